"""A session cut into the bounded pieces that a model reads."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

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
    for run in split([entry for entry in session.entries if not entry.collapsed], CONTEXT_SILENCE):
        for start, end in _cuts(run, texts):
            window = run[max(start - BEFORE, 0) : end + AFTER]
            layout = digest(*(entry.key for entry in window), length=8)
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


def _cuts(run: list[Entry], texts: Mapping[str, Text]) -> Iterator[tuple[int, int]]:
    start = size = 0
    for index, entry in enumerate(run):
        length = len(texts[entry.key].text) if entry.key in texts else 0
        if index > start and (index - start == BODY_MESSAGES or size + length > BODY_CHARACTERS):
            yield start, index
            start, size = index, 0
        size += length
    yield start, len(run)


def _shorten(context: str) -> str:
    """A long neighbour's opening and close. It is read in full in its own segment."""
    if len(context) <= CONTEXT_CHARACTERS:
        return context
    half = CONTEXT_CHARACTERS // 2 - 2
    return f"{context[:half].rpartition(' ')[0]} … {context[-half:].partition(' ')[2]}"
