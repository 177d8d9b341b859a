"""An endless, seeded stream of lessons, which dwells on the templates that the model still gets wrong."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, cycle
from random import Random
from typing import TypeVar

from extractors.prompted.form import parse
from extractors.training import queryner, variation
from extractors.training.examples import Example, fingerprint
from extractors.training.joining import can_follow, run_together
from extractors.training.lessons import Lesson, leave_open, lesson
from extractors.training.templates import expand, load_slots, load_templates

OWN_SHARE = 0.3
_TURN_SHARE = 0.5
_QUERY_SHARE = 0.32
_REAL_SHARE = 0.17
_REAL_SLOTS = {"product": "core_product_type", "brand": "creator", "theme": "content", "feature": "modifier"}
_NAME = re.compile(r"(?!for|with)[a-z]{3,}( [a-z]+)?")
_THING = re.compile(r"[\w-]+( [\w-]+){0,3}")
_JOIN_SHARE = 0.13
_JOINED = (1, 1, 1, 1, 2, 2, 3, 4, 5, 7, 9)
_RAMBLE_SHARE = 0.1
_ALONE_SHARE = 0.15
_RENAMED_SHARE = 0.3
_MASTERED = 0.12
"""The weight of a template that is always read rightly; one that is misread has up to 1 more."""
_UNSEEN = 0.5
_KIND_WEIGHTS = {
    **dict.fromkeys(("fit", "numbers", "systems"), 1.5),
    **dict.fromkeys(("asides", "names", "belongings", "passing", "qualities", "turns"), 2),
    **dict.fromkeys(("common", "searches", "questions"), 3),
}
"""These files have few lines for how often shoppers type such sessions."""
_DRAWN_AT_ONCE = 200

Item = TypeVar("Item")


class Generator:
    """Mixes templates, real text, the copilot's `turns` and a shop's own sessions.

    It never gives an `excluded` message, nor a query of QueryNER's other splits.
    """

    def __init__(
        self,
        seed: int,
        queries: Collection[queryner.Query] = (),
        real: Iterable[Example] = (),
        own: Sequence[Example] = (),
        excluded: Iterable[str] = (),
        turns: Iterable[Lesson] = (),
    ) -> None:
        self._random = Random(seed)
        self._turns = iter(turns)
        held_out = [query.text for query in queries if query.split != "train"]
        self._excluded = set(map(fingerprint, [*excluded, *held_out]))
        self._templates = load_templates()
        self._priors = [_KIND_WEIGHTS.get(template.kind, 1) for template in self._templates]
        self._weights = [prior * (_MASTERED + _UNSEEN) for prior in self._priors]
        self._drawn: list[int] = []
        self._slots = load_slots()
        queries = [query for query in queries if self._allows([query.text])]
        real = [example for example in real if self._allows(example.messages)]
        self._widen_slots(list(filter(queryner.is_plain, queries)), real)
        self._queries, self._real = self._shuffled(queries), self._shuffled(real)
        self._own = self._shuffled(example for example in own if self._allows(example.messages))
        self._chatter = self._shuffled(example for example in real if not example.values())

    def __iter__(self) -> Iterator[Lesson]:
        while True:
            yield self._next()

    def report(self, template: int, loss: float) -> None:
        """Tell how badly the model read a lesson from this template."""
        weight = self._priors[template] * (_MASTERED + min(loss, 1))
        self._weights[template] = (self._weights[template] + weight) / 2

    def _widen_slots(self, queries: list[queryner.Query], real: list[Example]) -> None:
        """Thousands of real names teach the reader to go by context; a short list would be memorised."""
        found = {
            slot: {name for query in queries for name in query.spans(kind) if _NAME.fullmatch(name)}
            for slot, kind in _REAL_SLOTS.items()
        }
        facts = (fact for example in real for fact in parse(example.reply).shopper_facts)
        found["thing"] = {fact.value for fact in facts if fact.key == "owns" and _THING.fullmatch(fact.value)}
        for slot, names in found.items():
            if names:
                self._slots[f"real_{slot}"] = sorted(names)
                self._slots[slot] += [f"{{real_{slot}}}"] * (len(self._slots[slot]) // 2)

    def _allows(self, messages: Iterable[str]) -> bool:
        return self._excluded.isdisjoint(map(fingerprint, messages))

    def _shuffled(self, items: Iterable[Item]) -> Iterator[Item]:
        pool = list(items)
        self._random.shuffle(pool)
        return cycle(pool)

    def _next(self) -> Lesson:
        random = self._random
        if random.random() < OWN_SHARE and (own := next(self._own, None)):
            return lesson(own)
        if random.random() < _TURN_SHARE and (turn := next(self._turns, None)):
            return turn
        session = self._single()
        if random.random() < _JOIN_SHARE:
            for _ in range(random.choice(_JOINED)):
                if can_follow(session, following := self._single()):
                    session += following
        return variation.mistyped(session, random)

    def _single(self) -> Lesson:
        random, draw = self._random, self._random.random()
        if draw < _QUERY_SHARE and (query := next(self._queries, None)):
            return queryner.lesson(self._renamed(query) if random.random() < _RENAMED_SHARE else query)
        if draw > 1 - _REAL_SHARE and (real := next(self._real, None)):
            marks = lesson(variation.with_other_values(variation.claimed(real, random), self._slots, random))
            # QueryNER and the templates teach intents. Our labels draw a product's edges differently.
            if len(marks) < 8:
                for mark in marks:
                    mark.classes.pop("intent", None)
                    mark.classes.pop("intent_begins", None)
        else:
            marks = lesson(self._composed())
            if random.random() < _ALONE_SHARE:
                marks = variation.last_turn(marks)
        if random.random() < _RAMBLE_SHARE and any(mark.classes.get("stance") == "stated" for mark in marks):
            for _ in range(random.randint(1, 3)):
                if chatter := next(self._chatter, None):
                    aside = lesson(chatter)
                    leave_open(aside, "intent")
                    marks = run_together(*random.sample([marks, aside], 2))
        return marks

    def _renamed(self, query: queryner.Query) -> queryner.Query:
        """With another brand and colour. A product line would not suit another maker."""
        if query.spans("product_name", "product_number"):
            return query
        other = query
        for kind, slot in (("creator", "brand"), ("color", "color")):
            other = other.with_span(kind, expand(f"{{{slot}}}", self._slots, self._random))
        return other if self._allows([other.text]) else query

    def _composed(self) -> Example:
        while True:
            if not self._drawn:
                totals = list(accumulate(self._weights))
                self._drawn = self._random.choices(range(len(totals)), cum_weights=totals, k=_DRAWN_AT_ONCE)
            index = self._drawn.pop()
            example = replace(self._templates[index].fill(self._slots, self._random), template=index)
            rough = variation.roughened(example, self._slots, self._random)
            if self._allows([*example.messages, *rough.messages]):
                return rough
