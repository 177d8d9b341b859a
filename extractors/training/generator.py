"""An endless, seeded stream of lessons, which dwells on the templates that the model still gets wrong."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import cycle
from random import Random

from extractors.prompted.form import parse, render
from extractors.training import queryner
from extractors.training.examples import Example
from extractors.training.templates import expand, load_slots, load_templates
from schemas.reading import Reading

OWN_SHARE = 0.3
REAL_SHARE = 0.17
_REAL_SLOTS = {"product": "core_product_type", "brand": "creator", "theme": "content", "feature": "modifier"}
_JOIN_SHARE = 0.12
_MASTERED = 0.15
"""The weight of a template that is always read rightly; one that is misread has up to 1 more."""
_UNSEEN = 0.5
_KIND_WEIGHTS = {"common": 6, "asides": 3, "searches": 3}
"""These files have few lines for how often shoppers type such sessions."""


def fingerprint(message: str) -> str:
    """The same for two messages that differ only in case, spacing or punctuation."""
    return "".join(re.findall(r"\w", message.lower()))


class Generator:
    """Mixes templates, real queries and a shop's own sessions, and never gives an `excluded` message."""

    def __init__(
        self,
        seed: int,
        queries: Iterable[queryner.Query] = (),
        own: Sequence[Example] = (),
        excluded: Collection[str] = (),
    ) -> None:
        self._random = Random(seed)
        self._excluded = set(map(fingerprint, excluded))
        self._templates = load_templates()
        self._priors = [_KIND_WEIGHTS.get(template.kind, 1) for template in self._templates]
        self._weights = [prior * (_MASTERED + _UNSEEN) for prior in self._priors]
        self._slots = load_slots()
        usable = [query for query in queryner.usable(queries) if self._allows([" ".join(query.tokens)])]
        # Thousands of real names teach the reader to copy a value, where a short list would be memorised.
        for slot, kind in _REAL_SLOTS.items():
            names = {name for query in usable for name in query.spans(kind)}
            if real := sorted(
                name for name in names if re.fullmatch(r"(?!for|with)[a-z]{3,}( [a-z]+)?", name)
            ):
                self._slots[f"real_{slot}"] = real
                self._slots[slot] += [f"{{real_{slot}}}"] * (len(self._slots[slot]) // 2)
        self._own = self._shuffled(own)
        self._real = self._shuffled(filter(None, map(queryner.example, usable)))

    def __iter__(self) -> Iterator[Example]:
        while True:
            example = self._next()
            if self._allows(example.messages) and not example.untyped():
                yield example

    def report(self, template: int, loss: float) -> None:
        """Tell how badly the model read a lesson from this template."""
        weight = self._priors[template] * (_MASTERED + min(loss, 1))
        self._weights[template] = (self._weights[template] + weight) / 2

    def _allows(self, messages: Iterable[str]) -> bool:
        return self._excluded.isdisjoint(map(fingerprint, messages))

    def _shuffled(self, examples: Iterable[Example]) -> Iterator[Example]:
        pool = list(examples)
        self._random.shuffle(pool)
        return cycle(pool)

    def _next(self) -> Example:
        if self._random.random() < OWN_SHARE and (own := next(self._own, None)):
            return own
        example = self._single()
        if self._random.random() < _JOIN_SHARE:
            for _ in range(self._random.choice((1, 1, 1, 1, 2, 2, 4))):
                example = join(example, self._single()) or example
        return self._roughen(example) if self._allows(example.messages) else example

    def _single(self) -> Example:
        if self._random.random() < REAL_SHARE and (real := next(self._real, None)):
            return real
        [index] = self._random.choices(range(len(self._templates)), self._weights)
        return replace(self._templates[index].fill(self._slots, self._random), template=index)

    def _roughen(self, example: Example) -> Example:
        """Slips of the finger change the reply too, because a value is always the typed words."""
        random = self._random
        # One string, so that each change reaches the messages and the reply alike.
        text = "\n".join([*example.messages, example.reply])
        words = re.findall(r"\b[a-z]{5,}\b", text)
        if words and random.random() < 0.06:
            word = random.choice(words)
            text = re.sub(rf"\b{word}\b", _misspell(word, random), text)
        if random.random() < 0.15:
            text = text.replace("'", "’")
        *messages, reply = text.split("\n")
        if random.random() < 0.08:
            messages = [re.sub(r",(?= )", "", message) for message in messages]
        if random.random() < 0.08 and messages[-1][-1].isalnum():
            messages[-1] += random.choice((".", ".", "?", "!", " please", " pls"))
        if random.random() < 0.03:
            greeting = expand("{greeting}", self._slots, random)
            messages[:1] = random.choice(([greeting, messages[0]], [f"{greeting}, {messages[0]}"]))
        if random.random() < 0.03:
            messages.append(expand("{thanks}", self._slots, random))
        return replace(example, messages=tuple(messages), reply=reply)


def join(first: Example, second: Example) -> Example | None:
    """Two sessions as one, or None where the second could change what the first means."""
    one, two = parse(first.reply), parse(second.reply)
    opens_with_product = two.intents and two.intents[0].product in second.messages[0]
    same_key = {fact.key for fact in one.shopper_facts} & {fact.key for fact in two.shopper_facts}
    # After "boots for my niece", a bare "sandals size 4" may well be hers too.
    inherits = any(intent.person for intent in one.intents) or one.people
    unsure = inherits and any(fact.confidence == "implied" for fact in two.shopper_facts)
    if not opens_with_product or same_key or unsure or set(first.values()) & set(second.values()):
        return None
    reading = Reading(
        intents=one.intents + two.intents,
        shopper_facts=one.shopper_facts + two.shopper_facts,
        people=one.people + two.people,
        sensitive=one.sensitive + two.sensitive,
    )
    return Example(first.messages + second.messages, render(reading))


def _misspell(word: str, random: Random) -> str:
    at = random.randrange(1, len(word) - 1)
    head, letter, following, tail = word[:at], word[at], word[at + 1], word[at + 2 :]
    return head + random.choice((following, following + letter, letter * 2 + following)) + tail
