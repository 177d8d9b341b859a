"""Holds what a system concluded about one shopper against the labels."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from language.people import who
from language.spelling import normalize
from language.vocabulary import BUILT_IN
from schemas.base import Shape
from schemas.profile import Ledger
from shopper_ledger.evaluation.cases import Case
from shopper_ledger.evaluation.counting import Tally

# Only a word of letters: "iphone 6s" is no plural of "iphone 6", nor "xs" of "x".
_PLURALS = ((r"(?<=[a-z]{2})ies$", "y"), (r"(?<=ch|sh|ss)es$", ""), (r"(?<=[a-z]{3})(?<!s)s$", ""))


class Item(Shape):
    """One thing to get right: a fact, a brand or a person. `person` is whose it is, if not the shopper's."""

    key: str
    value: str
    person: str | None = None

    @property
    def identity(self) -> tuple[str, str, str]:
        return _spelling("person", self.person or ""), self.key, _spelling(self.key, self.value)

    @property
    def about_shopper(self) -> bool:
        return self.person is None and self.key != "person"

    def __str__(self) -> str:
        return f"{self.person}: {self.key} {self.value}" if self.person else f"{self.key} {self.value}"


@dataclass(frozen=True)
class Conclusion:
    """What is active, and every typed string that a search service could read, candidates included."""

    active: list[Item]
    visible: list[str]


class Verdict(Shape):
    """An item that is only allowed is in none of these lists."""

    right: list[Item]
    wrong: list[Item]
    missed: list[Item]
    leaked: list[str]

    @property
    def exact(self) -> bool:
        return not (self.wrong or self.missed or self.leaked)


def from_ledger(ledger: Ledger) -> Conclusion:
    active = _own(ledger, ledger.brands.liked, ledger.brands.avoided)
    for person in ledger.people:
        active.append(Item(key="person", value=person.label))
        active += [Item(key=fact.key, value=fact.value, person=person.label) for fact in person.facts]
    visible = [each.value for part in (active, ledger.candidates, ledger.habits) for each in part]
    visible += [text for kept in ledger.consented for text in (kept.value, kept.person or "")]
    return Conclusion(active, visible)


def from_tally(tally: Tally) -> Conclusion:
    """Colours, budgets, genders and the like have no labels, and are not held against counting."""
    scored = (*BUILT_IN.keys, "person")
    return Conclusion(
        active=[Item(key=key, value=term) for key in scored for term in tally.get(key, ())],
        visible=[term for terms in tally.values() for term in terms],
    )


def judge(case: Case, conclusion: Conclusion) -> Verdict:
    """Key, subject and whole value must all match. Keeping one thing under two names is wrong once."""
    due = _labels(case)
    allowed = [_Label(Item(key=fact.key, value=fact.value), [fact.value, *fact.or_]) for fact in case.allowed]
    allowed += [_Label(Item(key="person", value=person), [person]) for person in case.allowed_people]
    right, wrong = [], []
    for item in {item.identity: item for item in conclusion.active if _is_scored(item)}.values():
        if label := next((label for label in due if label.fits(item)), None):
            due.remove(label)
            right.append(item)
        elif not any(label.fits(item) for label in allowed):
            wrong.append(item)
    visible = [normalize("sensitive", text) for text in conclusion.visible]
    return Verdict(
        right=right,
        wrong=wrong,
        missed=[label.item for label in due],
        leaked=[word for word in case.sensitive if any(normalize("sensitive", word) in v for v in visible)],
    )


def same_value(key: str, value: str, names: Iterable[str]) -> bool:
    """Only plurals and the vocabulary's listed spellings are forgiven."""
    return _spelling(key, value) in {_spelling(key, name) for name in names}


class _Label(NamedTuple):
    item: Item
    names: list[str]
    people: Sequence[str] = ()

    def fits(self, item: Item) -> bool:
        if item.key != self.item.key or bool(item.person) != bool(self.people):
            return False
        if item.key == "person":
            return _same_person(item.value, self.names)
        return same_value(item.key, item.value, self.names) and (
            not item.person or _same_person(item.person, self.people)
        )


def _same_person(label: str, names: Sequence[str]) -> bool:
    """A profile keeps a name and an age apart from the relationship, so "son" may be the "7 year old son"."""
    found, labelled = who(label), list(map(who, names))
    ties, marks = ({getattr(each, part) for each in labelled} - {""} for part in ("tie", "mark"))
    if found.mark and marks:
        return found.mark in marks
    return found.tie in ties or same_value("person", label, names)


def _labels(case: Case) -> list[_Label]:
    others = {fact.value: fact.or_ for fact in case.facts}
    own = _own(case, case.brands_liked, case.brands_avoided)
    labels = [_Label(item, [item.value, *others.get(item.value, ())]) for item in own]
    for person in case.people:
        names = [person.person, *person.or_]
        labels.append(_Label(Item(key="person", value=person.person), names))
        labels += [
            _Label(Item(key=fact.key, value=fact.value, person=person.person), [fact.value, *fact.or_], names)
            for fact in person.facts
        ]
    return [label for label in labels if _is_scored(label.item)]


def _own(holder: Case | Ledger, liked: list[str], avoided: list[str]) -> list[Item]:
    items = [Item(key=fact.key, value=fact.value) for fact in holder.facts]
    items += [Item(key="brandLiked", value=brand) for brand in liked]
    return items + [Item(key="brandAvoided", value=brand) for brand in avoided]


def _is_scored(item: Item) -> bool:
    """A person's age mostly repeats their label ("18 month old"), and would count them twice."""
    return not (item.person and item.key == "household")


def _spelling(key: str, value: str) -> str:
    text = normalize(key, value)
    for plural, singular in _PLURALS:
        text = re.sub(plural, singular, text)
    return normalize(key, text)
