"""Which labels are one person, and how old they are by now."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from language.people import Who, is_listed, months_of, vouches_for_its_name, who
from language.spelling import normalize
from ledger.core.beliefs import Belief, Seen
from ledger.core.clock import GROWTH, MONTH

# "7 years old" is true for twelve months, and an age in months is rounded.
_SLACK_IN_YEARS, _SLACK_IN_MONTHS = 13 * MONTH, 3 * MONTH
_GUESSED_MONTHS = {"infant": 12, "growing": 120}
_COMPARED = 64


@dataclass(eq=False)
class Person:
    """`born` follows from the last age that was typed, and is sure to within `slack`."""

    who: Who
    born: float | None = None
    slack: int = 0
    labels: list[str] = field(default_factory=list)
    belief: Belief = field(default_factory=lambda: Belief("person", 0))

    def months(self, at: int) -> int | None:
        return None if self.born is None else max(round((at - self.born) / MONTH), 0)

    @property
    def public_name(self) -> str | None:
        """An unlisted word may be a brand or an illness, until something else shows a person."""
        claims = [seen.claim for seen in self.belief.seen if who(seen.claim.person or "").name]
        sure = any(claim.key != "person" or vouches_for_its_name(claim.value) for claim in claims)
        return self.who.name if sure else None

    def size_life(self, at: int) -> float:
        """For how long a size that was typed at this time still fits."""
        guessed = (months for tag, months in _GUESSED_MONTHS.items() if is_listed(tag, self.who))
        age = next(guessed, None) if self.born is None else self.months(at)
        return next((life for under, life in GROWTH if age is not None and age < under), float("inf"))

    def may_be(self, other: "Person") -> bool:
        """Something must tie the two, and nothing part them."""
        one, two = self.who, other.who
        related = [each.tie for each in (one, two) if each.tie and not is_listed("audience", each)]
        if len(set(related)) > 1 or (one.mark and two.mark and one.mark != two.mark):
            return False
        if one.name and two.name:
            return True
        if self.born is not None and other.born is not None:
            near = abs(self.born - other.born) <= max(self.slack, other.slack)
            return near and not (len(related) == 2 and is_listed("many", one))
        return bool(one.tie) and one.tie == two.tie and not is_listed("many", one)

    def take(self, other: "Person") -> None:
        self.who = Who(*(own or theirs for own, theirs in zip(self.who, other.who, strict=True)))
        self.labels += other.labels


def label_of(seen: Seen) -> str:
    return normalize("person", seen.claim.person or "")


def resolve(sightings: Iterable[Seen]) -> dict[str, Person]:
    """By normalised label. One that could be either of two is nobody's. Sightings come oldest first."""
    by_label: defaultdict[str, list[Seen]] = defaultdict(list)
    ordered = [seen for seen in sightings if seen.claim.person]
    for seen in ordered:
        by_label[label_of(seen)].append(seen)
    drafts = [_draft(label, own) for label, own in sorted(by_label.items())]
    drafts.sort(key=lambda each: (not each.who.mark, not each.who.relation, each.born is None))
    people: list[Person] = []
    for draft in drafts:
        own = by_label[draft.labels[0]]
        # "my son" is not "my other son".
        recent = [person for person in people[-_COMPARED:] if person.who.rank != "other"]
        matches = [person for person in recent if person.may_be(draft)]
        if draft.labels[0] == draft.who.tie and not is_listed("many", draft.who):
            # An age that was once said of "my son" does not tell which son each other message means.
            matches = max(matches, [person for person in recent if person.who.tie == draft.who.tie], key=len)
        if len(matches) == 1 and matches[0].may_be(draft):
            matches[0].take(draft)
        elif len(matches) < 2 and not all(seen.claim.retracted for seen in own):
            people.append(draft)
    found = {label: person for person in people for label in person.labels}
    for seen in ordered:
        if person := found.get(label_of(seen)):
            _note_age(person, seen)
    return found


def _draft(label: str, sightings: list[Seen]) -> Person:
    person = Person(who(sightings[-1].claim.person or ""), labels=[label])
    for seen in sightings:
        _note_age(person, seen)
    return person


def _note_age(person: Person, seen: Seen) -> None:
    claim = seen.claim
    if claim.key == "household" and not claim.retracted and (months := months_of(claim.value)) is not None:
        person.born = seen.entry.at - months * MONTH
        person.slack = _SLACK_IN_MONTHS if months % 12 else _SLACK_IN_YEARS
