"""Model files, fetched from the hub and kept for next time."""

from contextlib import nullcontext
from pathlib import Path

import httpx

from extractors.reader import ModelUnavailable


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
