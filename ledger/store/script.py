"""The Lua scripts through which every write goes."""

from collections.abc import Sequence
from hashlib import sha1
from importlib.resources import files
from typing import NamedTuple


class Call(NamedTuple):
    """One run of a script. In a Cluster, its keys must share a slot."""

    keys: Sequence[str]
    arguments: Sequence[str | bytes | int] = ()


class Script:
    """The named files of `scripts/`, one after the other."""

    def __init__(self, *names: str) -> None:
        folder = files("ledger.store") / "scripts"
        self.source = "".join((folder / f"{name}.lua").read_text("utf-8") for name in names)
        self.sha = sha1(self.source.encode(), usedforsecurity=False).hexdigest()
