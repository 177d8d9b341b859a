"""The part of a shopper's sessions that one turn works on, and whether it was enough. No I/O."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Mapping
from operator import attrgetter

from ledger.core.clock import SESSION_GAP
from ledger.core.limits import REPEATS, sense, witnesses
from ledger.core.records import Session
from ledger.core.segments import fringes
from ledger.store.pages import Mark, Position, joined

Spans = Mapping[str, tuple[int, int]]
"""The first and last time of interest in each lane: a session id, or "" for the messages without one."""

_AT = attrgetter("at")


def spans(positions: Iterable[Position]) -> Spans:
    found: dict[str, tuple[int, int]] = {}
    for lane, at in positions:
        first, last = found.get(lane, (at, at))
        found[lane] = min(first, at), max(last, at)
    return found


class Excerpt:
    """Splits loaded sessions into `taken`, which are `reach` messages around the spans, and the `rest`."""

    def __init__(self, loaded: list[Session], wanted: Spans, reach: int) -> None:
        self.taken: list[Session] = []
        self.rest: list[Session] = []
        for session in loaded:
            self._split(session, wanted, reach)
        self.had_claims = any(entry.claims for session in self.taken for entry in session.entries)
        self._keys = {session.key for session in self.taken}
        self._messages = {entry.key for session in self.taken for entry in session.entries}
        self._edges = _edges(self.taken)
        self._bounds = {}
        for session in self.taken:
            before, after = fringes(session)
            self._bounds[session.key] = before[-1].at if before else 0, after[0].at if after else float("inf")

    def _split(self, session: Session, wanted: Spans, reach: int) -> None:
        entries = session.entries
        first, last = wanted.get(session.id or "", (0, 0))
        far = entries[-1].at < first - SESSION_GAP or entries[0].at > last + SESSION_GAP
        if not last or (far and not session.id):
            self.rest.append(session)
            return
        start = max(bisect_left(entries, first, key=_AT) - reach, 0)
        end = bisect_right(entries, last, key=_AT) + reach
        before, after = entries[:start], entries[end:]
        self.rest += [session.with_only(part) for part in (before, after) if part]
        self.taken.append(stretch := session.with_only(entries[start:end]))
        stretch.more_before, stretch.more_after = bool(before), bool(after)

    def covers(self, mark: Mark) -> bool:
        """Whether the excerpt shows if this segment is still to be read."""
        first, last = self._bounds.get(mark.session, (0, 0))
        return first < mark.at < last

    def contains(self, changed: list[Session]) -> bool:
        """Whether the change from `taken` to these sessions has no effect on any other message."""
        return _edges(changed) == self._edges

    def witnesses(self, stored: list[Session], changed: list[Session]) -> list[Session] | None:
        """All witnesses after a change, or None if a sighting that is not at hand must replace one."""
        others = [
            session.with_only(entries)
            for session in stored
            if session.key in self._keys
            and (entries := [entry for entry in session.entries if entry.key not in self._messages])
        ]
        own = witnesses(joined([*others, *changed]))
        partial = {session.key for session in changed if session.partial}
        before, after = (_sightings(each, partial) for each in (stored, own))
        if any(number >= REPEATS > after[claim] for claim, number in before.items()):
            return None
        return [*(session for session in stored if session.key not in self._keys), *own]


def _edges(sessions: list[Session]) -> dict[str, object]:
    """What the messages beyond each partial session rely on. The totals count a session once it is read."""
    return {
        session.key: (
            [[entry.stored() for entry in fringe] for fringe in fringes(session)],
            any(entry.read is not None and not entry.hidden for entry in session.entries),
        )
        for session in sessions
        if session.partial
    }


def _sightings(sessions: list[Session], keys: set[str]) -> Counter[object]:
    return Counter(
        (session.key, sense(claim))
        for session in sessions
        if session.key in keys
        for entry in session.entries
        for claim in entry.claims
    )
