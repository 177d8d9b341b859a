"""Model files: fetched from the hub, merged with an adapter, and kept for next time."""

import hashlib
from contextlib import nullcontext
from pathlib import Path

import httpx
from filelock import FileLock
from platformdirs import user_cache_path
from pydantic import ValidationError

from extractors.reader import ModelUnavailable
from schemas.base import Shape

# Part of each cached file's key. Raise it when `conversion` comes to write other bytes.
_CONVERSION = b"1"
_BASE_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")


class _Adapter(Shape):
    base: str
    base_sha256: str
    version: int | str


def cache_folder() -> Path:
    return user_cache_path("shopper-ledger", appauthor=False) / "models"


def download(repo: str, file: str, *, progress: bool = True) -> Path:
    """A file of the hub. Once it is in the hub's cache, nothing is asked of the network."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import EntryNotFoundError
    from huggingface_hub.utils.tqdm import disable_progress_bars

    try:
        if isinstance(cached := try_to_load_from_cache(repo, file), str):
            return Path(cached)
        with nullcontext() if progress else disable_progress_bars():
            return Path(hf_hub_download(repo, file))
    except (OSError, ValueError, EntryNotFoundError, httpx.HTTPError) as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise ModelUnavailable(
            f"Cannot fetch {file} of {repo} from Hugging Face ({cause}). Check the name, the network and "
            "HF_TOKEN, or copy a GGUF file to this machine and give its path to --model."
        ) from error


def base_files(base: str, *, progress: bool = True) -> dict[str, Path]:
    """The files of a model in the hub's own format, from a folder or a repository."""
    if Path(base).is_dir():
        return {file: Path(base, file) for file in _BASE_FILES}
    return {file: download(base, file, progress=progress) for file in _BASE_FILES}


def merged(folder: Path, *, progress: bool = True) -> Path:
    """The GGUF file of an adapter and its base model, built once for each adapter."""
    try:
        tensors = (folder / "adapter.safetensors").read_bytes()
        adapter = _Adapter.model_validate_json((folder / "adapter.json").read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeError, ValidationError) as error:
        raise ModelUnavailable(
            f"{folder} is not an adapter made by `train`: it needs adapter.safetensors, and adapter.json "
            "with base, baseSha256 and version."
        ) from error
    digest = hashlib.sha256(tensors + adapter.model_dump_json().encode() + _CONVERSION).hexdigest()
    target = cache_folder() / f"compact-{digest[:16]}.gguf"
    if target.exists():
        return target

    from extractors.prompted.conversion import convert

    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(target.parent / "build.lock"):
            if not target.exists():
                files = base_files(adapter.base, progress=progress)
                _check_digest(files["model.safetensors"], adapter)
                # Renamed when whole, so that a crash leaves nothing that would be loaded.
                partial = target.with_name("build.partial")
                name = f"compact-{adapter.version}-{digest[:8]}"
                convert(files, partial, name=name, adapter=tensors, progress=progress)
                partial.replace(target)
    except OSError as error:
        raise ModelUnavailable(
            f"Cannot build the model in {target.parent}: {error}. It needs a writable folder with room for "
            "the model; XDG_CACHE_HOME moves it."
        ) from error
    return target


def _check_digest(weights: Path, adapter: _Adapter) -> None:
    with weights.open("rb") as file:
        found = hashlib.file_digest(file, "sha256").hexdigest()
    if found != adapter.base_sha256:
        raise ModelUnavailable(
            f"{weights} is not the {adapter.base} that the adapter was trained on (SHA-256 {found[:12]}, "
            f"expected {adapter.base_sha256[:12]}). Delete the file that it points to and try again; "
            "if the model itself has changed, run `train` on the new one."
        )
