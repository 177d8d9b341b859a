"""From a `--model` value to a reader."""

from pathlib import Path

from extractors.reader import ModelUnavailable, Reader
from language.vocabulary import BUILT_IN, Vocabulary

QWEN3 = "hf:Qwen/Qwen3-4B-GGUF:Qwen3-4B-Q4_K_M.gguf"
COMPACT = Path(__file__).parent / "compact"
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
    # Imported late, so that a process loads only the runtime that it uses.
    if model and model.lower().startswith(("http://", "https://")):
        from extractors.prompted.server import ServerReader

        return ServerReader(model, model=server_model, key=server_key, vocabulary=vocabulary)

    if model is None and gpu_layers != 0 and _has_gpu():
        model = "qwen3"
    folder = COMPACT if model in (None, "", "compact") else Path(str(model)).expanduser()
    if not model or (model != "qwen3" and folder.is_dir()):
        from extractors.compact.reader import CompactReader

        return CompactReader(folder, threads=threads)

    from extractors.prompted.decoder import LocalReader

    gpu = _has_gpu()
    if gpu_layers is None:
        gpu_layers = ALL_LAYERS if model == "qwen3" or gpu else 0
    if gpu_layers and not gpu:
        raise ModelUnavailable(
            "The model is to run on a GPU, but llama.cpp sees none: no device is visible, or "
            "llama-cpp-python was built without GPU support (see docs/models.md). On a CPU, use "
            "--model compact, or --gpu-layers 0 to run this model there."
        )
    return LocalReader(
        model_file(model, progress=progress), gpu_layers=gpu_layers, threads=threads, vocabulary=vocabulary
    )


def _has_gpu() -> bool:
    from extractors.prompted import engine

    return engine.has_gpu()


def model_file(model: str, *, progress: bool = True) -> Path:
    """The GGUF file of a prompted model, fetched on first use. Raises `ModelUnavailable`."""
    from extractors import weights

    if model == "qwen3":
        model = QWEN3
    if model.startswith("hf:"):
        repo, _, file = model.removeprefix("hf:").partition(":")
        if not (repo and file):
            raise ModelUnavailable(f"A model from the hub is named hf:REPO:FILE, as in {QWEN3}.")
        return weights.download(repo, file, progress=progress)
    if (path := Path(model).expanduser()).is_file():
        return path
    # The value is not quoted: a mistyped URL may hold a password.
    raise ModelUnavailable(
        "--model names no file or folder. It takes qwen3, compact, a GGUF file, a folder made by `train`, "
        "hf:REPO:FILE, or the http(s):// URL of an OpenAI-compatible server."
    )
