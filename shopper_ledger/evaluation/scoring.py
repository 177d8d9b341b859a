"""Holds what a system concluded about one shopper against the labels."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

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
    active = _items(ledger, ledger.brands.liked, ledger.brands.avoided)
    visible = [item.value for item in active] + [fact.value for fact in ledger.candidates]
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
    """Key, subject and whole value must all match. Only plurals and the ledger's spellings are forgiven."""
    found = _scored(conclusion.active)
    expected = _scored(_items(case, case.brands_liked, case.brands_avoided))
    allowed = _scored(
        [Item(key=fact.key, value=fact.value) for fact in case.allowed]
        + [Item(key="person", value=person) for person in case.allowed_people]
    )
    visible = [normalize("sensitive", text) for text in conclusion.visible]
    return Verdict(
        right=[item for identity, item in found.items() if identity in expected],
        wrong=[item for identity, item in found.items() if identity not in expected | allowed],
        missed=[item for identity, item in expected.items() if identity not in found],
        leaked=[word for word in case.sensitive if any(normalize("sensitive", word) in v for v in visible)],
    )


def _items(holder: Case | Ledger, liked: list[str], avoided: list[str]) -> list[Item]:
    items = [Item(key=fact.key, value=fact.value) for fact in holder.facts]
    items += [Item(key="brandLiked", value=brand) for brand in liked]
    items += [Item(key="brandAvoided", value=brand) for brand in avoided]
    for person in holder.people:
        items.append(Item(key="person", value=person.person))
        items += [Item(key=fact.key, value=fact.value, person=person.person) for fact in person.facts]
    return items


def _scored(items: Iterable[Item]) -> dict[tuple[str, str, str], Item]:
    """A person's age mostly repeats their label ("18 month old"), and would count them twice."""
    return {item.identity: item for item in items if not (item.person and item.key == "household")}


def _spelling(key: str, value: str) -> str:
    text = normalize(key, value)
    for plural, singular in _PLURALS:
        text = re.sub(plural, singular, text)
    return normalize(key, text)
