"""Messages into sessions, by id or by silence, and type-ahead out of them."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import zip_longest
from operator import attrgetter

from language.identifiers import BLOT
from ledger.core.clock import MINUTE, SECOND, SESSION_GAP
from ledger.core.records import Arrival, Entry, Session, Text

TYPING_WINDOW = 2 * MINUTE
# Enough messages to get past a typo and its backspacing, while a flood stays linear.
TYPING_REACH = 64
BACKSPACE_WINDOW = 2 * SECOND
BACKSPACE_CHARACTERS = 3


def group(session_id: str | None, entries: list[Entry], before: Sequence[Session] = ()) -> list[Session]:
    """The sessions that these messages make, whatever the order in which they came.

    `before` is how they were grouped so far, and says whether more lie beyond the first and the last.
    """
    entries = ordered(entries)
    runs = [entries] if session_id else split(entries, SESSION_GAP)
    sessions = [Session(v=1, id=session_id, entries=run) for run in runs if run]
    if sessions and before:
        sessions[0].start, sessions[0].more_before = before[0].start, before[0].more_before
        sessions[-1].more_after = before[-1].more_after
    return sessions


def ordered(entries: list[Entry]) -> list[Entry]:
    tied = len({entry.at for entry in entries}) < len(entries)
    return sorted(entries, key=_order if tied else attrgetter("at"))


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
    """Each message that another repeats, completes ("size 1", "size 11") or backspaces, with that other."""
    held = _held(session, texts)
    for index, (entry, _) in enumerate(held):
        if final := _final(held, index):
            yield entry, final


def echoes(session: Session, texts: Mapping[str, Text]) -> list[Entry]:
    """The messages around a hidden one that hold all or the start of its words."""
    if not any(entry.hidden and entry.key in texts for entry in session.entries):
        return []
    held = _held(session, texts)
    return [
        other
        for index, (entry, typed) in enumerate(held)
        if entry.hidden
        for other, part in held[max(index - TYPING_REACH, 0) : index + 1 + TYPING_REACH]
        if abs(other.at - entry.at) <= TYPING_WINDOW and _continues(typed, part, abs(other.at - entry.at))
    ]


def _held(session: Session, texts: Mapping[str, Text]) -> list[tuple[Entry, str]]:
    return [(e, " ".join(texts[e.key].text.casefold().split())) for e in session.entries if e.key in texts]


def _continues(text: str, start: str, wait: int) -> bool:
    """Whether `text` begins with `start`. A blot stands for a number, or for what was just being typed."""
    if BLOT not in text and BLOT not in start:
        return text.startswith(start)
    covered = ""
    for pair in zip_longest(text[: len(start)], start, fillvalue=""):
        if pair[0] != pair[1]:
            if BLOT not in pair or " " in pair or "" in pair:
                return False
            covered += "".join(pair)
    return not covered or wait <= BACKSPACE_WINDOW or sum(map(str.isdigit, covered)) >= 4


def stored_unblotted(new: Arrival, entries: Iterable[Entry], texts: Mapping[str, Text]) -> bool:
    """Whether release 0.1.0 stored this message, under an id that it made from the text with no blots."""
    if BLOT not in new.text or new.id:
        return False
    held = (texts[e.key].text if e.key in texts else e.hidden and new.text for e in entries if e.at == new.at)
    return any(text and _continues(text, new.text, 0) for text in held)


def _final(held: list[tuple[Entry, str]], index: int) -> Entry | None:
    entry, typed = held[index]
    for later, other in held[index + 1 : index + 1 + TYPING_REACH]:
        wait = later.at - entry.at
        if wait > TYPING_WINDOW:
            break
        if _continues(other, typed, wait):
            return later
        # Clearing "my iPhone 17" passes through "my iPhone 1", which would replace it.
        cut = len(typed) - len(other)
        if 0 < wait <= BACKSPACE_WINDOW and cut <= BACKSPACE_CHARACTERS and _continues(typed, other, wait):
            return later
    # A clock that counts seconds or minutes leaves keystrokes in no particular order.
    for earlier, other in reversed(held[max(index - TYPING_REACH, 0) : index]):
        if earlier.at != entry.at:
            break
        if other != typed and _continues(other, typed, 0):
            return earlier
    return None
