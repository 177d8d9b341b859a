"""What the merge holds true: one thing, size, person or habit, with the sightings behind it."""

from dataclasses import dataclass, field
from typing import NamedTuple

from language.identity import Identity
from language.spelling import normalize
from ledger.core.records import Entry, Session, Sighting

HABIT_SIGHTINGS = 3
"""In so many sessions, and for so many kinds of product."""


class Seen(NamedTuple):
    session: Session
    entry: Entry
    claim: Sighting
    visit: str
    """The session's key."""


@dataclass(eq=False)
class Belief:
    """One value of one key about one subject. `seen` is oldest first, and `names` groups it."""

    key: str
    life: int
    """For how long a sighting counts."""
    seen: list[Seen] = field(default_factory=list)
    names: dict[Identity, list[Seen]] = field(default_factory=dict)
    last_in_session: dict[str, int] = field(default_factory=dict)
    last_stated: int | None = None
    beside: bool = False
    """It was called a second or an old one, so another does not replace it."""

    def add(self, seen: Seen, name: Identity | None = None) -> None:
        self.seen.append(seen)
        if name:
            self.names.setdefault(name, []).append(seen)
        self.last_in_session[seen.visit] = seen.entry.at
        self.beside = self.beside or seen.claim.standing == "beside"
        if seen.claim.stated:
            self.last_stated = seen.entry.at

    @property
    def latest(self) -> Seen:
        return self.seen[-1]

    @property
    def sessions(self) -> int:
        return len(self.last_in_session)

    @property
    def stated(self) -> bool:
        return self.last_stated is not None

    @property
    def active(self) -> bool:
        return self.stated or self.sessions > 1

    @property
    def name(self) -> Identity:
        """The fullest name that would be a fact by itself. One "iphone 12 case" makes no iPhone a 12."""
        if len(self.names) == 1:
            return next(iter(self.names))

        def rank(name: Identity) -> tuple[bool, int, int]:
            support = [seen for other, own in self.names.items() if name.covers(other) for seen in own]
            holds = any(seen.claim.stated for seen in support) or len({seen.visit for seen in support}) > 1
            return holds, len(name.words) * (1 if holds else -1), self.names[name][-1].entry.at

        best = max(self.names, key=rank)
        kinds, lines = ({getattr(name, part) for name in self.names} - {None} for part in ("kind", "line"))
        return best._replace(
            kind=kinds.pop() if len(kinds) == 1 else None, line=best.line or min(lines, default=None)
        )

    @property
    def shown(self) -> list[Sighting]:
        """The sightings that give it that name, oldest first."""
        if len(self.names) < 2:
            return [seen.claim for seen in self.seen]
        words = self.name.words
        own = [seen for name, each in self.names.items() if name.words == words for seen in each]
        return [seen.claim for seen in sorted(own, key=lambda seen: seen.entry.at)]

    @property
    def normalized(self) -> str:
        """The fullest spelling of that name."""
        spelled = {normalize(self.key, value) for value in {claim.value for claim in self.shown}}
        return max(sorted(spelled), key=len)

    @property
    def expires(self) -> int:
        """When an active belief stops being active, or a candidate goes."""
        if not self.active:
            return self.latest.entry.at + self.life
        second_newest = sorted(self.last_in_session.values())[-2:-1]
        return max([self.last_stated or 0, *second_newest]) + self.life

    @property
    def habit_expires(self) -> int | None:
        """None where too few sessions or kinds of product make it a habit."""
        by_kind = {seen.claim.goods: seen.entry.at for seen in self.seen}
        if min(len(by_kind), self.sessions) < HABIT_SIGHTINGS:
            return None
        return (
            min(sorted(each.values())[-HABIT_SIGHTINGS] for each in (by_kind, self.last_in_session))
            + self.life
        )
