"""Small records about the deployment as a whole, which any worker may change."""

from ledger.core.clock import COMMAND_LIFE
from ledger.store.link import Link
from ledger.store.script import Call, Script

_NOTE = Script("note")


async def read(link: Link, key: str) -> str:
    """Empty where there is none."""
    note: bytes = await link.call("GET", key) or b""
    return note.decode()


async def replace(link: Link, key: str, old: str, new: str) -> bool:
    """False if someone else has changed it since it was read. Unless it is renewed, it goes in a year."""
    [replaced] = await link.run(_NOTE, [Call([key], [old, new, COMMAND_LIFE])])
    return bool(replaced)
