"""Stored format 2: a shopper's messages in compressed pages, sorted by session id and then by time.

One page holds many short sessions, which is what keeps it small, or a stretch of a long one, which is what
keeps a commit's cost flat. Format 1 had a page for each session, as plain JSON, and no list of pages.
"""

import zlib
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from math import ceil
from typing import Literal, NamedTuple

from pydantic import Field, TypeAdapter

from ledger.core.records import Entry, Record, Session, Text
from ledger.core.sessions import ordered

PAGE_MESSAGES = 96
WITNESSES = "claims"
"""The page that holds a copy of the sightings that count, so that a merge needs no other."""

Position = tuple[str, int]
"""A session id, or "" for the messages without one, and a time."""


class Listing(NamedTuple):
    """A page in the head's list."""

    first: Position
    messages: int
    name: str


class Mark(NamedTuple):
    """Where a segment that is still to be read begins."""

    at: int
    lane: str
    session: str
    """Its session's key."""


class Head(Record):
    """Totals over all of a shopper's sessions, so that a commit need not load them."""

    v: Literal[1, 2]
    revision: str
    """Random and not a counter, which would start again after an erase and match a stale writer's."""
    edition: str = ""
    """Changes whenever the public profile does."""
    sessions: int = 0
    queries: int = 0
    until: int = 0
    last_run: int | None = None
    model: str | None = None
    pages: list[Listing] = Field(default_factory=list)
    waiting: list[Mark] = Field(default_factory=list)
    parked: list[Mark] = Field(default_factory=list)


class Page(Record):
    v: Literal[2]
    sessions: list[Session]


class Texts(Record):
    """The held text of one page, by message key."""

    v: Literal[1]
    texts: dict[str, Text]


_EITHER_FORMAT: TypeAdapter[Page | Session] = TypeAdapter(
    Page | Session, config={"hide_input_in_errors": True, "title": "Page"}
)


def packed(stored: str) -> bytes:
    return zlib.compress(stored.encode())


def unpacked(value: bytes | None) -> bytes:
    """What is not compressed is left to the JSON parser: format 1 passes, and damage does not."""
    with suppress(zlib.error):
        return zlib.decompress(value or b"")
    return value or b""


def sessions_in(page: bytes) -> list[Session]:
    found = _EITHER_FORMAT.validate_json(page)
    return found.sessions if isinstance(found, Page) else [found]


def position(session: Session) -> Position:
    return session.id or "", session.entries[0].at


def joined(stretches: Iterable[Session]) -> list[Session]:
    """In page order, with the stretches of each session made one."""
    sessions = []
    for _, group in groupby(sorted(stretches, key=position), lambda stretch: stretch.key):
        first, *rest = group
        entries = [entry for stretch in (first, *rest) for entry in stretch.entries]
        sessions.append(first.with_only(ordered(entries)) if rest else first)
    return sessions


def around(pages: list[Listing], start: Position, end: Position, reach: int) -> range:
    """The pages from `start` to `end` of one lane, with more than `reach` messages on either side."""
    first, last = (page_of(pages, each) for each in (start, end))
    before = after = 0
    while first and pages[first].first[0] == start[0] and before <= reach:
        first -= 1
        before += pages[first].messages
    while last + 1 < len(pages) and pages[last + 1].first[0] == start[0] and after <= reach:
        last += 1
        after += pages[last].messages
    return range(first, min(last + 1, len(pages)))


def page_of(pages: list[Listing], where: Position) -> int:
    return max(bisect_right(pages, where, key=lambda page: page.first) - 1, 0)


def paginated(sessions: list[Session], pages: list[Listing]) -> Iterator[list[Session]]:
    """Sessions in page order, shared out among the listed pages. One that is too full comes in parts."""
    messages = [(session, entry) for session in sessions for entry in session.entries]
    for _, group in groupby(messages, lambda each: page_of(pages, _where(*each))):
        own = list(group)
        size = ceil(len(own) / ceil(len(own) / PAGE_MESSAGES))
        start = 0
        while start < len(own):
            end = start + size
            # A position must lead to one page.
            while end < len(own) and _where(*own[end]) == _where(*own[end - 1]):
                end += 1
            yield _stretches(own[start:end])
            start = end


def _where(session: Session, entry: Entry) -> Position:
    return session.id or "", entry.at


def _stretches(messages: list[tuple[Session, Entry]]) -> list[Session]:
    groups = (list(group) for _, group in groupby(messages, lambda each: id(each[0])))
    return [group[0][0].with_only([entry for _, entry in group]) for group in groups]
