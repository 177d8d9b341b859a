"""Messages into sessions, by id or by silence, and type-ahead out of them."""

import re
from collections.abc import Iterator, Mapping

from ledger.clock import MINUTE, SESSION_GAP
from ledger.records import Entry, Session, Text

TYPING_WINDOW = 2 * MINUTE
# Enough messages to get past a typo and its backspacing, while a flood stays linear.
TYPING_REACH = 64


def group(session_id: str | None, entries: list[Entry]) -> list[Session]:
    """The sessions that these messages make, whatever the order in which they came."""
    entries = sorted(entries, key=_order)
    runs = [entries] if session_id else split(entries, SESSION_GAP)
    return [Session(v=1, id=session_id, entries=run) for run in runs if run]


def _order(entry: Entry) -> tuple[int, str, str]:
    # Coarse clocks give equal times; then m2 comes before m10.
    return entry.at, re.sub(r"\d+", lambda number: number[0].zfill(20), entry.id), entry.key


def split(entries: list[Entry], silence: int) -> list[list[Entry]]:
    runs: list[list[Entry]] = []
    for entry in entries:
        if not runs or entry.at - runs[-1][-1].at >= silence:
            runs.append([])
        runs[-1].append(entry)
    return runs


def drafts(session: Session, texts: Mapping[str, Text]) -> Iterator[tuple[Entry, Entry]]:
    """Each message that a later one repeats or completes ("size 1", "size 11"), with that later one."""
    held = [(e, " ".join(texts[e.key].text.casefold().split())) for e in session.entries if e.key in texts]
    for index, (entry, typed) in enumerate(held, start=1):
        for later, fuller in held[index : index + TYPING_REACH]:
            if later.at - entry.at > TYPING_WINDOW:
                break
            if fuller.startswith(typed):
                yield entry, later
                break
