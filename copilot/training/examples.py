"""Makes tagged messages from the sentences and fillers beside this file, as people would mangle them."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from copilot import thesaurus, vocabulary
from copilot.budget import take_budget
from copilot.tagger import ACTS, UNKNOWN, spelled

_HERE = Path(__file__).parent
_SLOT = re.compile(r"\{(\w+)\}")
# How often each section makes a message, and those that may come before it in the same one.
_SECTIONS = {
    "open": (20, ["chat"]),
    "wish": (26, ["chat", "reject", "shrug", "open", "open", "wish", "refuse", "budget"]),
    "also": (2, ["chat"]),
    "refuse": (10, ["chat", "reject", "open", "wish"]),
    "swap": (10, ["chat"]),
    "swap first": (6, ["chat"]),
    "swap that": (6, ["chat"]),
    "hesitate": (1, ["chat"]),
    "product": (2, ["chat", "accept"]),
    "shrug": (7, ["chat", "wish", "open"]),
    "reject": (4, ["chat"]),
    "accept": (2, ["chat"]),
    "details": (1, ["chat"]),
    "cheaper": (1.5, ["reject", "wish"]),
    "dearer": (0.7, ["reject"]),
    "budget": (2, ["open", "wish"]),
    "restart": (0.6, ["chat"]),
    "chat": (0.6, ["chat"]),
}
_WANTED = ("wish", "must", "nice")
_JOINS = (",", ",", ",", ";", ".", "and", "and", "&", "plus", "also", ", also", ", and", "as well as", "n")
# How often the words of a slot are ones that the shopper has already asked for.
_WISHED = {"old": 0.85, "not": 0.15, "attribute": 0.0}


Sentence = list[list[str] | str]
"""Words, and the names of the slots between them."""


class Word(NamedTuple):
    text: str
    role: str
    wished: bool = False


@dataclass(frozen=True)
class Example:
    words: list[Word]
    acts: frozenset[str]


def _lines(path: Path) -> list[str]:
    return [line for line in path.read_text(encoding="utf-8").splitlines() if line and line[0] != "#"]


def _words(text: str) -> list[str]:
    _, rest = take_budget(vocabulary.fold(text), asked=False)
    return [spelled(word) for words, mark in vocabulary.marked(rest) for word in (*words, *mark)]


class Examples:
    def __init__(self, common: Iterable[str], seed: int) -> None:
        self._random = random.Random(seed)
        self._sentences: defaultdict[str, list[Sentence]] = defaultdict(list)
        self._bare: defaultdict[str, list[Sentence]] = defaultdict(list)
        for path in sorted((_HERE / "sentences").glob("*.txt")):
            for line in _lines(path):
                if line[0] == "[":
                    name = line.strip("[]")
                else:
                    parts = [part if at % 2 else _words(part) for at, part in enumerate(_SLOT.split(line))]
                    self._sentences[name].append(parts)
                    self._bare[name] += [parts] * (path.stem == "short")
        self._fillers = {path.stem: list(map(_words, _lines(path))) for path in _HERE.glob("fillers/*.txt")}
        self._fillers["short"] = [words for words in self._fillers["wishes"] if len(words) <= 2]
        self._fillers["attributes"] = [*map(list, vocabulary.ATTRIBUTE_NAMES), ["feature"], ["other"]]
        for saying, listed in thesaurus.entries():
            if not {*saying} & {*vocabulary.NEGATORS}:
                is_audience = vocabulary.AUDIENCES.issuperset(vocabulary.terms(listed))
                sayings = self._fillers.setdefault("audiences" if is_audience else "sayings", [])
                sayings += [list(map(spelled, words)) for words in (saying, listed)]
        self._joins = list(map(_words, _JOINS))
        sentences = (sentence for section in self._sentences.values() for sentence in section)
        self.talk = {word for parts in sentences for words in parts[::2] for word in words}
        # Any word may be what a shop sells, unless it is common in talk.
        counts = Counter(
            word
            for section in self._sentences.values()
            for parts in section
            for words in parts[::2]
            for word in words
        )
        self._fillers["any"] = [
            [word]
            for word in sorted({*common, *self.talk} - vocabulary.FILLER)
            if counts[word] < 3 and word.isalpha()
        ]
        self.filling = {word for fillers in self._fillers.values() for words in fillers for word in words}

    def __iter__(self) -> Iterator[Example]:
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
                yield Example(words, frozenset(sections).intersection(ACTS))

    def _chance(self, chance: float) -> bool:
        return self._random.random() < chance

    def _pick(self, fillers: str) -> list[str]:
        return self._random.choice(self._fillers[fillers])

    def _sentence(self, section: str) -> list[Word]:
        words = []
        for part in self._random.choice((self._bare if self._chance(0.15) else self._sentences)[section]):
            if isinstance(part, list):
                words += [Word(word, "talk", self._chance(0.005)) for word in part]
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
            elif part == "not" and self._chance(0.12):
                words += [
                    Word(self._random.choice(("or", "or", "or", "and")), part),
                    *self._slot(part, section),
                ]
        return words

    def _slot(self, role: str, section: str) -> list[Word]:
        if role == "attribute":
            filler = self._pick("attributes")
        elif role == "product" or (role == "old" and section == "product"):
            filler = self._product()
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
        kept = [word for word in words if word.text not in vocabulary.FILLER or not self._chance(0.03)]
        return [word._replace(text=UNKNOWN) if self._chance(0.04) else word for word in kept]
