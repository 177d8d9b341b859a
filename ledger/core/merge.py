"""The merge rules: a shopper's sightings, replayed in event time, become beliefs."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from language.identity import Identity, identify, meet, succeeds
from language.spelling import normalize
from language.vocabulary import Vocabulary
from ledger.core.beliefs import Belief, Seen
from ledger.core.people import Person, label_of, resolve
from ledger.core.records import Session
from ledger.core.retention import Retention

_COMPARED = 64
"""A new value is held against so many others of its key, the last ones. That keeps a flood linear."""


@dataclass
class Beliefs:
    """They never mix: nothing that is sensitive or unplaced can replace or promote a fact."""

    facts: list[Belief]
    people: dict[Person, list[Belief]]
    """Each with their facts."""
    habits: list[Belief]
    sensitive: list[Belief]
    unplaced: list[Belief]


def merge(sessions: Iterable[Session], retention: Retention) -> Beliefs:
    sightings = [
        Seen(session, entry, claim, key)
        for session in sessions
        for key in [session.key]
        for entry in session.entries
        for claim in entry.claims
        if retention.keeps(entry, claim)
    ]
    # The sort is stable, so messages of one session with equal times keep their order.
    sightings.sort(key=lambda seen: (seen.entry.at, seen.visit))
    harmless: list[Seen] = []
    unplaced: list[Seen] = []
    sensitive: list[Seen] = []
    for seen in sightings:
        placed = seen.claim.topic is None and retention.place(seen.claim)
        # A retraction can only remove, so it needs no place.
        if placed or (seen.claim.retracted and seen.claim.topic is None):
            harmless.append(seen)
        if not placed or seen.claim.retracted:
            (sensitive if seen.claim.topic else unplaced).append(seen)
    own = _replay((seen for seen in harmless if not seen.claim.person), retention)
    return Beliefs(
        facts=[belief for belief in own if belief.key != "prefers"],
        people=_people(harmless, retention),
        habits=[belief for belief in own if belief.key == "prefers" and belief.habit_expires],
        sensitive=_by_label(sensitive, retention),
        unplaced=_by_label(unplaced, retention),
    )


def _people(sightings: list[Seen], retention: Retention) -> dict[Person, list[Belief]]:
    people, keys = resolve(sightings), retention.policy.vocabulary.keys
    about: defaultdict[Person, list[Seen]] = defaultdict(list)
    for seen in sightings if people else ():
        claim, label = seen.claim, label_of(seen)
        meant = [people[label]] if label in people else []
        if claim.retracted and claim.person and not meant:
            # It could be about either daughter, or was typed before the second was known.
            meant = [person for person in about if person.who.tie == label]
        for person in meant:
            if claim.key == "person" and claim.retracted:
                about.pop(person, None)
            else:
                about[person].append(seen)
    found = {}
    for person in sorted(about, key=lambda person: min(person.labels)):
        facts = []
        for seen in about[person]:
            claim, at = seen.claim, seen.entry.at
            if not claim.retracted:
                person.belief.add(seen)
            grows = claim.key in keys and keys[claim.key].outgrown
            if claim.key in keys and not (grows and at + person.size_life(at) <= retention.now):
                facts.append(seen)
        if person.belief.seen:
            found[person] = _replay(facts, retention)
            for belief in (belief for belief in found[person] if keys[belief.key].outgrown):
                belief.life = int(min(belief.life, person.size_life(belief.latest.entry.at)))
    return found


def _by_label(sightings: list[Seen], retention: Retention) -> list[Belief]:
    """For what stays private. A consent is given to one spelling, so these do not meet."""
    subjects = defaultdict(list)
    for seen in sightings:
        subjects[label_of(seen)].append(seen)
    return [b for label in sorted(subjects) for b in _replay(subjects[label], retention, exact=True)]


def _replay(sightings: Iterable[Seen], retention: Retention, *, exact: bool = False) -> list[Belief]:
    """Of one subject."""
    vocabulary, life = retention.policy.vocabulary, retention.policy.periods.evidence
    shelves: dict[str, _Shelf] = {}
    for seen in sightings:
        claim = seen.claim
        entry = vocabulary.keys.get(claim.key)
        name = (entry and entry.opposes) or claim.key
        if name not in shelves:
            shelves[name] = _Shelf(vocabulary, life, exact=exact)
        if exact:
            identity = Identity(frozenset(normalize(claim.key, claim.value).split()))
        else:
            identity = identify(vocabulary, claim.key, claim.value, claim.goods, claim.region)
        (shelves[name].remove if claim.retracted else shelves[name].add)(seen, identity)
    beliefs = [belief for shelf in shelves.values() for belief in shelf.beliefs()]
    return sorted(beliefs, key=lambda belief: (belief.key, belief.normalized))


class _Shelf:
    """What stands under one key. A liked and an avoided brand share one."""

    def __init__(self, vocabulary: Vocabulary, life: int, *, exact: bool) -> None:
        self._vocabulary, self._life, self._exact = vocabulary, life, exact
        self._beliefs: list[Belief] = []
        self._named: dict[tuple[str, Identity], Belief] = {}

    def add(self, seen: Seen, name: Identity) -> None:
        key = seen.claim.key
        belief = self._named.get((key, name)) or self._meeting(seen, name)
        if belief is None:
            self._beliefs.append(belief := Belief(key, self._life))
        # Naming a thing again says nothing of the others that have become facts beside it.
        again = key == "owns" and belief.active and not seen.claim.standing
        self._named[key, name] = belief
        belief.add(seen, name)
        if len(self._beliefs) > 1 and belief.active:
            rivals = [b for b in self._beliefs[-_COMPARED:] if b is not belief and not (again and b.active)]
            self._drop([rival for rival in rivals if self._replaces(belief, rival)])

    def remove(self, seen: Seen, name: Identity) -> None:
        key, claim = seen.claim.key, seen.claim
        # "forget my shoe size"
        whole_key = "".join(claim.value.split()).removesuffix("s") == key.lower()
        found = [b for b in self._beliefs if b.key == key and (whole_key or meet(key, name, b.name))]
        if name.words:
            # The iPhone 15 that was sold is not the iPhone 15 Pro beside it.
            found = [belief for belief in found if belief.name.words == name.words] or found
        else:
            # "I got a Mazda and sold my car". And a truck is a car, but not every car a truck.
            noun = normalize(key, claim.value)
            found = [
                belief
                for belief in found
                if belief.latest.entry is not seen.entry
                and (key != "owns" or noun in (name.kind or "") or noun in belief.normalized)
            ]
        if claim.standing == "beside" and len(found) > 1:
            # "I sold my old iPhone"
            found = [min(found, key=lambda belief: (not belief.beside, belief.seen[0].entry.at))]
        elif claim.standing == "beside" and not name.words:
            found = [belief for belief in found if belief.beside]
        self._drop(found)

    def beliefs(self) -> list[Belief]:
        """Without an "iPhone" that has come to stand beside an "iPhone 13"."""
        if self._exact or not self._beliefs or self._beliefs[0].key not in ("owns", "pet"):
            return self._beliefs
        facts = [(b, b.name) for b in self._beliefs[-_COMPARED:] if b.active and not b.beside]
        return [
            belief
            for belief in self._beliefs
            for own in [belief.name]
            if belief.beside or not any(own.words < name.words and own.covers(name) for _, name in facts)
        ]

    def _meeting(self, seen: Seen, name: Identity) -> Belief | None:
        key, second = seen.claim.key, seen.claim.standing == "beside"
        found = [
            belief
            for belief in ([] if self._exact else self._beliefs[-_COMPARED:])
            if belief.key == key
            and all(meet(key, name, other) for other in belief.names)
            # "I also have a Switch Lite" is not the Switch.
            and not (second and not name.covers(belief.name))
        ]
        return max(found, key=lambda belief: (belief.active, belief.latest.entry.at), default=None)

    def _replaces(self, newer: Belief, older: Belief) -> bool:
        claim = newer.latest.claim
        # "My hair is thick and curly": neither word of one message is the newer.
        if newer.latest.entry is older.latest.entry:
            return False
        if newer.key != older.key:
            return newer.name == older.name
        if newer.key == "owns":
            if newer.beside or older.beside:
                return False
            kind = newer.name.kind
            if claim.standing and kind and kind == older.name.kind:
                return claim.standing == "instead" or self._vocabulary.kinds[kind].single
        # A new size in shirts leaves the medium that is also that of their trousers.
        if (
            newer.key == "clothingSize"
            and newer.name.kind
            and {n.kind for n in older.names} - {None, newer.name.kind}
        ):
            return False
        # Two searches for vegan cheese do not unsay "I'm vegetarian".
        if newer.key == "diet" and older.stated and not claim.stated:
            return False
        return succeeds(self._vocabulary, newer.key, newer.name, older.name)

    def _drop(self, gone: list[Belief]) -> None:
        for belief in gone:
            self._beliefs.remove(belief)
            for name in belief.names:
                del self._named[belief.key, name]
