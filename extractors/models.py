"""From a `--model` value to a reader."""

from pathlib import Path

from extractors.reader import ModelUnavailable, Reader
from language.vocabulary import BUILT_IN, Vocabulary

QWEN3 = "hf:Qwen/Qwen3-4B-GGUF:Qwen3-4B-Q4_K_M.gguf"
ADAPTER = Path(__file__).parent / "adapter"
ALL_LAYERS = -1


def open_reader(
    model: str | None,
    *,
    gpu_layers: int | None = None,
    threads: int | None = None,
    progress: bool = True,
    server_model: str | None = None,
    server_key: str | None = None,
    vocabulary: Vocabulary = BUILT_IN,
) -> Reader:
    """Load a model; with none named, qwen3 on a GPU and compact without. Raises `ModelUnavailable`."""
    # Imported late, so that a process which only calls a server never loads llama.cpp.
    if model and model.lower().startswith(("http://", "https://")):
        from extractors.prompted.server import ServerReader

        return ServerReader(model, model=server_model, key=server_key, vocabulary=vocabulary)

    from extractors.prompted import engine
    from extractors.prompted.decoder import LocalReader

    gpu = engine.has_gpu()
    model = model or ("qwen3" if gpu and gpu_layers != 0 else "compact")
    if gpu_layers is None:
        gpu_layers = ALL_LAYERS if model == "qwen3" or (gpu and model != "compact") else 0
    if gpu_layers and not gpu:
        raise ModelUnavailable(
            "The model is to run on a GPU, but llama.cpp sees none: no device is visible, or "
            "llama-cpp-python was built without GPU support (see docs/models.md). On a CPU, use "
            "--model compact, or --gpu-layers 0 to run this model there."
        )
    return LocalReader(
        model_file(model, progress=progress), gpu_layers=gpu_layers, threads=threads, vocabulary=vocabulary
    )


def model_file(model: str, *, progress: bool = True) -> Path:
    """The GGUF file of a local model, fetched or built on first use. Raises `ModelUnavailable`."""
    from extractors import weights

    if model == "qwen3":
        model = QWEN3
    if model.startswith("hf:"):
        repo, _, file = model.removeprefix("hf:").partition(":")
        if not (repo and file):
            raise ModelUnavailable(f"A model from the hub is named hf:REPO:FILE, as in {QWEN3}.")
        return weights.download(repo, file, progress=progress)
    path = ADAPTER if model == "compact" else Path(model).expanduser()
    if path.is_dir():
        return weights.merged(path, progress=progress)
    if path.is_file():
        return path
    # The value is not quoted: a mistyped URL may hold a password.
    raise ModelUnavailable(
        "--model names no file or folder. It takes qwen3, compact, a GGUF file, a folder made by `train`, "
        "hf:REPO:FILE, or the http(s):// URL of an OpenAI-compatible server."
    )
