"""The merge rules: a shopper's sightings, replayed in event time, become beliefs."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from language.spelling import covers, normalize, slot
from language.vocabulary import Vocabulary
from ledger.core.records import Entry, Session, Sighting
from ledger.core.retention import Retention


class Seen(NamedTuple):
    session: Session
    entry: Entry
    claim: Sighting


@dataclass
class Belief:
    """One value of one key about one subject, with the sightings that still stand, oldest first."""

    key: str
    normalized: str
    seen: list[Seen] = field(default_factory=list)
    last_in_session: dict[str, int] = field(default_factory=dict)
    last_stated: int | None = None

    def add(self, seen: Seen) -> None:
        self.seen.append(seen)
        self.last_in_session[seen.session.key] = seen.entry.at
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

    def expires(self, life: int) -> int:
        """When an active belief stops being active, or a candidate goes, if evidence lasts for `life`."""
        if not self.active:
            return self.latest.entry.at + life
        second_newest = sorted(self.last_in_session.values())[-2:-1]
        return max([self.last_stated or 0, *second_newest]) + life


@dataclass
class Beliefs:
    """They never mix: nothing that is sensitive or unplaced can replace or promote a fact."""

    facts: list[Belief]
    people: list[Belief]
    sensitive: list[Belief]
    unplaced: list[Belief]


def merge(sessions: Iterable[Session], retention: Retention) -> Beliefs:
    sightings = [
        Seen(session, entry, claim)
        for session in sessions
        for entry in session.entries
        for claim in entry.claims
        if retention.keeps(entry, claim)
    ]
    # The sort is stable, so messages of one session with equal times keep their order.
    sightings.sort(key=lambda seen: (seen.entry.at, seen.session.key))
    harmless, unplaced = [], []
    for seen in sightings:
        if seen.claim.topic is None:
            placed = retention.place(seen.claim)
            # A retraction can only remove, so it needs no place.
            if placed or seen.claim.retracted:
                harmless.append(seen)
            if not placed or seen.claim.retracted:
                unplaced.append(seen)
    vocabulary = retention.policy.vocabulary
    return Beliefs(
        facts=_replay((seen for seen in harmless if seen.claim.key != "person"), vocabulary),
        people=_people(
            [seen for seen in harmless if not seen.claim.retracted or retention.place(seen.claim)]
        ),
        sensitive=_replay((seen for seen in sightings if seen.claim.topic), vocabulary),
        unplaced=_replay(unplaced, vocabulary),
    )


def _people(sightings: list[Seen]) -> list[Belief]:
    people: dict[str, Belief] = {}
    for seen in sightings:
        if seen.claim.person:
            label = normalize("person", seen.claim.person)
            people.setdefault(label, Belief("person", label)).add(seen)
    return [people[label] for label in sorted(people)]


def _replay(sightings: Iterable[Seen], vocabulary: Vocabulary) -> list[Belief]:
    subjects: dict[str, dict[tuple[str, str], list[Belief]]] = defaultdict(dict)
    for seen in sightings:
        claim = seen.claim
        value = normalize(claim.key, claim.value)
        slots = subjects[normalize("person", claim.person or "")]
        rivals = slots.setdefault(slot(claim.key, vocabulary.keys.get(claim.key), value), [])
        if claim.retracted:
            # "I sold my Civic" is no product line of its own beside "2015 Honda Civic".
            for beliefs in slots.values() if claim.key in ("owns", "pet") else [rivals]:
                beliefs[:] = [belief for belief in beliefs if not _retracts(claim.key, value, belief)]
            continue
        belief = next((b for b in rivals if (b.key, b.normalized) == (claim.key, value)), None)
        if belief is None:
            rivals.append(belief := Belief(claim.key, value))
        belief.add(seen)
        if belief.active:
            rivals[:] = [rival for rival in rivals if not _replaces(belief, rival)]
    return [b for _, slots in sorted(subjects.items()) for place in sorted(slots) for b in slots[place]]


def _retracts(key: str, value: str, belief: Belief) -> bool:
    """ "I sold my iPhone" takes the iPhone 13 too, and the other way round."""
    return key == belief.key and (covers(value, belief.normalized) or covers(belief.normalized, value))


def _replaces(newer: Belief, older: Belief) -> bool:
    # "My hair is thick and curly": neither word of one message is the newer.
    if newer.latest.entry is older.latest.entry:
        return False
    # A later "my iPhone" says less than "my iPhone 17", not something else.
    return not (newer.key == "owns" and covers(newer.normalized, older.normalized))
