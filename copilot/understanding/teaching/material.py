"""Loads what examples are made from: the sentences and fillers beside this file, and real queries."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from copilot.index import stems, thesaurus
from copilot.understanding.budget import take_budget
from copilot.understanding.roles import spelled
from language.negation import NEGATORS

Sentence = list[list[str] | str]
"""Words, and the names of the slots between them."""

_HERE = Path(__file__).parent
_SLOT = re.compile(r"\{(\w+)\}")
_COMMON = 3


def tokens(text: str) -> list[str]:
    _, rest = take_budget(stems.fold(text), asked=False)
    return [spelled(word) for words, mark in stems.marked(rest) for word in (*words, *mark)]


def keywords(queries: Iterable[str]) -> Iterator[list[str]]:
    """The queries whose every word is wanted: those that refuse nothing and name no price."""
    for words in map(tokens, queries):
        if words and {"$", *NEGATORS}.isdisjoint(words):
            yield words


class Material:
    def __init__(self, common: Iterable[str], queries: Iterable[str]) -> None:
        """`common` are everyday words, and `queries` are searches as people type them into a plain box."""
        self.sentences: defaultdict[str, list[Sentence]] = defaultdict(list)
        self.bare: defaultdict[str, list[Sentence]] = defaultdict(list)
        """The shortest sentences of each section, which people type most."""
        counts: Counter[str] = Counter()
        for path in sorted(_HERE.glob("sentences/*.txt")):
            for section, sentence in _sentences(path):
                self.sentences[section].append(sentence)
                self.bare[section] += [sentence] * (path.stem in ("short", "replies"))
                counts.update(chain(*sentence[::2]))
        self.talk = set(counts)

        self.fillers = {path.stem: list(map(tokens, _lines(path))) for path in _HERE.glob("fillers/*.txt")}
        self.fillers["short"] = [words for words in self.fillers["wishes"] if len(words) <= 2]
        self.fillers["attributes"] = [*map(list, stems.ATTRIBUTE_NAMES), ["feature"], ["other"]]
        for saying, listed in thesaurus.entries():
            if set(saying).isdisjoint(NEGATORS):
                is_audience = stems.AUDIENCES.issuperset(stems.terms(listed))
                sayings = self.fillers.setdefault("audiences" if is_audience else "sayings", [])
                sayings += [list(map(spelled, words)) for words in (saying, listed)]
        # Any word may be what a shop sells, unless it is common in talk.
        others = sorted({*common, *self.talk} - stems.FILLER)
        self.fillers["any"] = [[word] for word in others if counts[word] < _COMMON and word.isalpha()]
        self.fillers["queries"] = list(keywords(queries)) or self.fillers["products"]


def _lines(path: Path) -> list[str]:
    return [line for line in path.read_text(encoding="utf-8").splitlines() if line and line[0] != "#"]


def _sentences(path: Path) -> Iterator[tuple[str, Sentence]]:
    section = ""
    for line in _lines(path):
        if line[0] == "[":
            section = line.strip("[]")
        else:
            yield section, [part if at % 2 else tokens(part) for at, part in enumerate(_SLOT.split(line))]
