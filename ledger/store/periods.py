"""The deployment's retention. Were it each process's own, a `forget` without the flags would delete facts."""

from dataclasses import replace
from typing import Literal

from ledger.core.clock import Periods
from ledger.core.records import Record
from ledger.store import keys, notes
from ledger.store.link import Link


class _Note(Record):
    v: Literal[1]
    periods: Periods


async def read(link: Link) -> Periods | None:
    stored = await notes.read(link, keys.PERIODS)
    return _Note.model_validate_json(stored).periods if stored else None


async def keep(link: Link, fallback: Periods, **changes: int) -> Periods:
    """Renew the note with these changes, and return what it says. `fallback` stands in for a lost one."""
    while True:
        stored = await notes.read(link, keys.PERIODS)
        kept = replace(_Note.model_validate_json(stored).periods if stored else fallback, **changes)
        if await notes.replace(link, keys.PERIODS, stored, _Note(v=1, periods=kept).model_dump_json()):
            return kept
