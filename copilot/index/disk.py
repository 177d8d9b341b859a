"""Keeps indexes on disk, each under the digest of its file and of all that shaped it."""

import hashlib
import json
import logging
import math
import os
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from tempfile import NamedTemporaryFile
from zipfile import BadZipFile

import numpy as np
from platformdirs import user_cache_path

from copilot.index.building import Index, build
from copilot.index.encoder import encoder
from copilot.index.product import Product

KEPT = 4
"""Indexes. The one used longest ago goes first."""


def indexed(
    path: Path, products: Callable[[], Iterable[Product]], also: bytes = b"", changes: Sequence[float] = ()
) -> Index:
    """The index of this file, from `products` only if none is kept.

    `also` is a digest of what else it depends on. Once the products are read, `changes` holds the times at
    which the same file will give others, as it does when a sale begins.
    """
    if not path.is_file():
        return build(products())  # A pipe can be read only once.
    folder = os.environ.get("SHOPPER_LEDGER_INDEXES") or user_cache_path("shopper-ledger") / "indexes"
    kept = Path(folder, f"{(key := _key(path, also))}.npz")
    with suppress(OSError, ValueError, KeyError, TypeError, EOFError, BadZipFile), kept.open("rb") as file:
        arrays = dict(np.load(file))
        if arrays.pop("until") > time.time():
            with suppress(OSError):
                kept.touch()
            return Index(**json.loads(arrays.pop("rest").tobytes()), **arrays)
    index = build(products())
    try:
        # A feed that was replaced while we read it must not be kept under the old one's digest.
        if key == _key(path, also):
            _keep(index, kept, min(changes, default=math.inf))
    except OSError as error:
        logging.getLogger(__name__).warning("the index is not kept for the next start: %s", error)
    return index


def _key(path: Path, also: bytes) -> str:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    digest.update(also + encoder().name.encode())
    for package in ("copilot.index", "language"):
        digest.update(sources(package))
    return digest.hexdigest()[:32]


def sources(package: str) -> bytes:
    """A digest of a package's code and word lists."""
    spec = find_spec(package)
    folder = Path(spec.origin).parent if spec and spec.origin else Path()
    files = sorted(path for pattern in ("*.py", "words/*.txt") for path in folder.glob(pattern))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).digest()


def _keep(index: Index, path: Path, until: float) -> None:
    arrays = {name: value for name, value in vars(index).items() if isinstance(value, np.ndarray)}
    rest = json.dumps({name: value for name, value in vars(index).items() if name not in arrays})
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Named when whole, as several processes may start at once.
    with NamedTemporaryFile(dir=path.parent) as file:
        np.savez(file, allow_pickle=False, until=until, rest=np.frombuffer(rest.encode(), np.uint8), **arrays)
        file.flush()
        path.unlink(missing_ok=True)
        os.link(file.name, path)
    for old in sorted(path.parent.glob("*.npz"), key=os.path.getmtime)[:-KEPT]:
        old.unlink(missing_ok=True)
