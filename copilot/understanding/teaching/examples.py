"""Makes tagged messages by filling the slots of sentences, and mangles them as people would."""

import random
from collections.abc import Iterator
from typing import NamedTuple

from copilot.index import stems
from copilot.understanding.roles import UNKNOWN
from copilot.understanding.teaching.material import Material, tokens
from extractors.compact.tags import ACTS
from extractors.training.lessons import Lesson, Mark

# How often each section makes a message, and those that may come before it in the same one.
_SECTIONS = {
    "query": (14, ["chat"]),
    "open": (20, ["chat"]),
    "wish": (26, ["chat", "reject", "shrug", "open", "open", "wish", "refuse", "budget"]),
    "also": (2, ["chat"]),
    "refuse": (10, ["chat", "reject", "open", "wish"]),
    "swap": (10, ["chat"]),
    "swap first": (6, ["chat"]),
    "swap that": (6, ["chat"]),
    "hesitate": (1.5, ["chat"]),
    "product": (5, ["chat", "accept"]),
    "shrug": (7, ["chat", "wish", "open"]),
    "reject": (4, ["chat"]),
    "accept": (3, ["chat"]),
    "details": (2, ["chat"]),
    "cheaper": (1.5, ["reject", "wish"]),
    "dearer": (1, ["reject"]),
    "cheapest": (1.5, ["wish", "accept", "refuse"]),
    "dearest": (0.4, ["wish"]),
    "best rated": (1.5, ["wish", "accept", "refuse"]),
    "budget": (2, ["open", "wish"]),
    "restart": (1, ["chat"]),
    "chat": (0.6, ["chat"]),
}
_WANTED = ("wish", "must", "nice")
_JOINS = (
    ",",
    ",",
    ",",
    ";",
    ".",
    "and",
    "and",
    "&",
    "plus",
    "also",
    ", also",
    ", and",
    "as well as",
    "n",
    "or",
)
# How often the words of a slot are ones that the shopper has already asked for.
_WISHED = {"old": 0.92, "not": 0.15, "attribute": 0.0}


class Word(NamedTuple):
    text: str
    role: str
    wished: bool = False


class Examples:
    """An endless stream."""

    def __init__(self, material: Material, seed: int) -> None:
        self._material = material
        self._random = random.Random(seed)
        self._joins = list(map(tokens, _JOINS))

    def __iter__(self) -> Iterator[Lesson]:
        names, shares = list(_SECTIONS), [share for share, _ in _SECTIONS.values()]
        while True:
            [name] = sections = self._random.choices(names, shares)
            words = self._sentence(name)
            if self._chance(0.15):
                sections.append(self._random.choice(_SECTIONS[name][1]))
                words = [*self._sentence(sections[-1]), Word(self._random.choice(".,"), "talk"), *words]
            if self._chance(0.06):
                words += [Word(self._random.choice(".,"), "talk"), *self._sentence("chat")]
            if words := self._mangled(words):
                marks = [
                    Mark(w.text, not at, {"role": w.role}, wished=w.wished) for at, w in enumerate(words)
                ]
                marks[0].classes |= {f"act {act}": "yes" if act in sections else "no" for act in ACTS}
                yield marks

    def _chance(self, chance: float) -> bool:
        return self._random.random() < chance

    def _pick(self, fillers: str) -> list[str]:
        return self._random.choice(self._material.fillers[fillers])

    def _sentence(self, section: str) -> list[Word]:
        if section == "query":
            return self._marked(self._pick("queries"), "product")
        words = []
        sentences = self._material.bare if self._chance(0.25) else self._material.sentences
        for part in self._random.choice(sentences[section]):
            if isinstance(part, list):
                words += [Word(word, "talk", self._chance(0.005)) for word in part]
                continue
            if self._chance(0.2 if part == "not" else 0.07 * (part in _WANTED)):
                words += self._list(part, section)
                continue
            words += self._slot(part, section)
            if part in _WANTED and self._chance(0.03):
                # "blue no pattern shirt"
                negator = Word(self._random.choice(("no", "no", "without")), "talk")
                words += [negator, *self._marked(self._pick("short")[-1:], "not")]
                words += self._marked(self._pick("products")[-1:] * self._chance(0.4), part)
            if part in _WANTED and self._chance(0.25):
                join = self._random.choice(self._joins)
                words += [Word(word, part if join == ["and"] else "talk") for word in join]
                words += self._slot(part, section)
        return words

    def _list(self, role: str, section: str) -> list[Word]:
        """As in "red, blue or green". Wishes have lists too, or "or" would be learnt as a refusal."""
        first, *others = (
            self._marked(self._pick("short"), role) if self._chance(0.7) else self._slot(role, section)
            for _ in range(self._random.choice((2, 2, 2, 3, 3, 4)))
        )
        last = self._random.choice(("or", "or", "or", "and"))
        joins = [[self._random.choice((",", ",", ",", last))] for _ in others]
        joins[-1] = [*[","] * (len(others) > 1 and self._chance(0.3)), last]
        for join, item in zip(joins, others, strict=True):
            first += [*(Word(word, "talk" if word == "," else role) for word in join), *item]
        return first

    def _slot(self, role: str, section: str) -> list[Word]:
        if role == "attribute":
            filler = self._pick("attributes")
        elif role == "product" or (role == "old" and section == "product"):
            filler = self._product()
        elif self._chance(0.04):
            filler = [*self._random.choice(([], ["for"], ["for", "my"])), *self._pick("audiences")]
        elif self._chance(0.06):
            # A brand, say.
            filler = self._pick("queries")[: self._random.randint(1, 2)]
        elif self._chance(0.75 if role == "not" else 0.2):
            filler = self._pick("sayings" if self._chance(0.3) else "short")
        else:
            filler = self._wish()
        if role != "attribute":
            filler = [self._pick("any")[0] if self._chance(0.03) else word for word in filler]
        return self._marked(filler, role)

    def _marked(self, filler: list[str], role: str) -> list[Word]:
        wished = self._chance(_WISHED.get(role, 0.08))
        return [Word(word, role, self._chance(0.92 if wished else 0.06)) for word in filler]

    def _product(self) -> list[str]:
        if self._chance(0.2):
            return self._pick("queries")
        words = self._pick("products")
        if self._chance(0.3):
            words = words[-1:] if self._chance(0.7) else self._pick("any" if self._chance(0.5) else "sayings")
        if self._chance(0.2):
            audience = self._pick("audiences")
            words = self._random.choice(
                ([*audience, *words], [*audience, *words], [*words, "for", *audience])
            )
        if self._chance(0.03):
            return [*words, "size", "0"]
        return [*words[: self._random.randint(0, 3)], *self._code()] if self._chance(0.05) else words

    def _code(self) -> list[str]:
        """A model number, such as "wh-1000xm5"."""
        return self._random.choices(
            ["0", "0", "0", UNKNOWN, UNKNOWN, "x", "s", "e"], k=self._random.randint(2, 5)
        )

    def _wish(self) -> list[str]:
        if self._chance(0.03):
            return self._random.choice((self._code(), ["size", "0"], ["0", *self._pick("short")]))
        if self._chance(0.04):
            return self._pick("queries")[-3:]
        if self._chance(0.08):
            line = self._pick("lines")
            return line[: self._random.randint(3, 30)]
        words = list(self._pick("sayings" if self._chance(0.2) else "wishes"))
        if self._chance(0.2):
            words = [
                *self._pick("sayings" if self._chance(0.3) else "short"),
                *["and"] * self._chance(0.3),
                *words,
            ]
        elif self._chance(0.02):
            words = ["non", *self._pick("short")]
        if self._chance(0.12):
            words += self._pick("products")[-1:]
        if self._chance(0.08):
            words = [*self._random.choice((["a"], ["has"], ["has", "a"], ["the"], ["and"])), *words]
        if self._chance(0.06):
            words = [*self._pick("attributes"), *[":"] * self._chance(0.6), *words]
        return [words[-1], *words[:-1]] if self._chance(0.08) else words

    def _mangled(self, words: list[Word]) -> list[Word]:
        """Loses punctuation and small words, and has words that we have never seen."""
        if self._chance(0.2):
            words = [word for word in words if word.text not in ",.?:"]
        elif self._chance(0.3) and words and words[-1].text[0].isalnum():
            words = [*words, Word(".", "talk")]
        kept = [word for word in words if word.text not in stems.FILLER or not self._chance(0.02)]
        # Seldom in talk: "* that, blue" must not teach that "that, blue" is a change of mind.
        hidden = (self._chance(0.012 if word.role == "talk" else 0.04) for word in kept)
        return [
            word._replace(text=UNKNOWN) if hide else word for word, hide in zip(kept, hidden, strict=True)
        ]
