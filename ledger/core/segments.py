"""A session cut into the bounded pieces that a model reads."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise

from ledger.core.clock import DAY
from ledger.core.ids import digest
from ledger.core.records import Entry, Session, Text
from ledger.core.sessions import split

BODY_MESSAGES = 8
BODY_CHARACTERS = 1_000
BEFORE, AFTER = 3, 1
CONTEXT_CHARACTERS = 400
# A session id can live for weeks, but last week's "for my brother" is no context for today's search.
CONTEXT_SILENCE = DAY
MAX_FAILURES = 3
# Past this many messages, about one in as many starts a segment whatever came before it. So a late
# message moves the cuts up to the next such message only, and not to the session's end.
FIXED_CUTS = 16


@dataclass(frozen=True)
class Segment:
    """Give `texts` to the reader, and hand its result back under `id`."""

    id: str
    session_id: str | None
    texts: tuple[str, ...] = field(repr=False)
    arrived: int
    """When its newest message reached the table, in epoch milliseconds."""
    layout: str
    """Which messages it spans. Unlike `id`, it stays the same when a text is hidden or expires."""
    shown: tuple[Entry, ...] = field(repr=False)
    """The message behind each of `texts`."""
    body: tuple[Entry, ...] = field(repr=False)
    """The messages that it is read for. The others are context, and have segments of their own."""
    alone: frozenset[str] = field(repr=False)
    """The keys of messages that are missing a neighbour, as one is that comes or is unparked a week late."""

    @property
    def failures(self) -> int:
        return self.body[0].failures if self.body[0].tried == self.layout else 0

    @property
    def parked(self) -> bool:
        return self.failures >= MAX_FAILURES


def unread_segments(session: Session, texts: Mapping[str, Text]) -> Iterator[Segment]:
    """The segments whose messages have not been read in their present company, parked ones included."""
    for run, start, end in _cuts(session, texts):
        window, layout = _window(run, start, end)
        shown = tuple(entry for entry in window if entry.key in texts)
        whole = len(shown) == len(window)
        # Read again without "for my brother", "boots size 11" would become the shopper's.
        body = tuple(e for e in run[start:end] if e.key in texts and (whole or e.read is None))
        if any(entry.read != layout for entry in body):
            own = {entry.key for entry in body}
            yield Segment(
                id=digest(layout, run[start].key, *(entry.key for entry in shown)),
                session_id=session.id,
                texts=tuple(
                    texts[e.key].text if e.key in own else _shorten(texts[e.key].text) for e in shown
                ),
                arrived=max(texts[entry.key].arrived for entry in shown),
                layout=layout,
                shown=shown,
                body=body,
                alone=frozenset(
                    entry.key
                    for index, entry in enumerate(window)
                    if any(e.key not in texts for e in window[max(index - BEFORE, 0) : index + 1 + AFTER])
                ),
            )


def layouts(session: Session, texts: Mapping[str, Text]) -> set[str]:
    return {_window(*cut)[1] for cut in _cuts(session, texts)}


def fringes(session: Session) -> tuple[list[Entry], list[Entry]]:
    """The ends of a partial session, whose segments depend on messages that are not at hand.

    While a change leaves both as they are, it cannot reach those messages either.
    """
    entries = session.entries
    blocks = _blocks(session) if session.partial else []
    if not blocks:
        return (entries, entries) if session.partial else ([], [])
    place = {entry.key: index for index, entry in enumerate(entries)}
    (first, start, _), (last, _, end) = blocks[0], blocks[-1]
    return (
        entries[: place[first[start].key] + 1] if session.more_before else [],
        entries[place[last[max(end - BEFORE, 0)].key] :] if session.more_after else [],
    )


def _window(run: list[Entry], start: int, end: int) -> tuple[list[Entry], str]:
    window = run[max(start - BEFORE, 0) : end + AFTER]
    return window, digest(*(entry.key for entry in window), length=8)


def _blocks(session: Session) -> list[tuple[list[Entry], int, int]]:
    """The stretches between fixed cuts, as far as both of their ends are at hand."""
    blocks = []
    for run in split([entry for entry in session.entries if not entry.collapsed], CONTEXT_SILENCE):
        fixed = [at for at in range(FIXED_CUTS, len(run)) if int(run[at].key, 16) % FIXED_CUTS == 0]
        blocks += [(run, start, end) for start, end in pairwise([0, *fixed, len(run)])]
    return blocks[session.more_before : len(blocks) - session.more_after]


def _cuts(session: Session, texts: Mapping[str, Text]) -> Iterator[tuple[list[Entry], int, int]]:
    for run, start, end in _blocks(session):
        size = 0
        for index, entry in enumerate(run[start:end], start):
            length = len(texts[entry.key].text) if entry.key in texts else 0
            if index > start and (index - start == BODY_MESSAGES or size + length > BODY_CHARACTERS):
                yield run, start, index
                start, size = index, 0
            size += length
        yield run, start, end


def _shorten(context: str) -> str:
    """A long neighbour's opening and close. It is read in full in its own segment."""
    if len(context) <= CONTEXT_CHARACTERS:
        return context
    half = CONTEXT_CHARACTERS // 2 - 2
    return f"{context[:half].rpartition(' ')[0]} … {context[-half:].partition(' ')[2]}"
