"""How far into Kafka each primary's data reaches. It is stored beside that data, so it goes back with it."""

from typing import Literal, NamedTuple

from ledger.core.clock import COMMAND_LIFE
from ledger.core.records import Record
from ledger.store.link import Link
from ledger.store.script import Call, Script

_CHECKPOINT = Script("checkpoint")


class Checkpoint(Record):
    v: Literal[1]
    run: str
    """The run of the primary that it was written to, after all that these offsets stand for."""
    offsets: dict[str, dict[int, int]]
    doubt_until: int = 0
    """Until then, a worker may still have been writing to the primary that this one replaced."""


class Found(NamedTuple):
    key: str
    run: str
    """It changes with each restart and each failover."""
    checkpoint: Checkpoint | None


async def read(link: Link, group: str) -> list[Found]:
    """One for each primary."""
    keys = await link.keys()
    names = [f"{keys.beside(primary.slot)}checkpoint:{group}" for primary in await link.primaries()]
    replies = await link.run(_CHECKPOINT, [Call([name]) for name in names])
    return [
        Found(name, run.decode(), Checkpoint.model_validate_json(stored) if stored else None)
        for name, (run, stored) in zip(names, replies, strict=True)
    ]


async def write(link: Link, key: str, checkpoint: Checkpoint) -> None:
    """Nothing is written if the primary is no longer in the checkpoint's run."""
    await link.run(_CHECKPOINT, [Call([key], [checkpoint.run, checkpoint.stored(), COMMAND_LIFE])])
