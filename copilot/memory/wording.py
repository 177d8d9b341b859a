"""A message as a row of known and unknown phrases."""

from collections import defaultdict
from functools import cache
from typing import NamedTuple, Self

from rapidfuzz.distance import OSA
from rapidfuzz.process import extractOne

from copilot.memory.departments import Department, Departments
from language.detection import Language, language_of
from language.lexicon import load
from language.tokens import split

_WARNINGS = frozenset({"person", "gift", "device"})


class Term(NamedTuple):
    """An unknown word has no tags."""

    text: str
    tags: frozenset[str]
    known: Departments | None = None

    def has(self, *tags: str) -> bool:
        return not self.tags.isdisjoint(tags)

    def in_role(self, role: str) -> list[Department]:
        return self.known.in_role(role, self.tags) if self.known and role in self.tags else []


EDGE = Term("", frozenset({"stop"}))


class Wording(NamedTuple):
    words: tuple[str, ...]
    terms: list[Term]
    tags: frozenset[str]
    language: Language
    known: Departments

    @classmethod
    def of(cls, text: str, known: Departments) -> Self:
        words = split(text)
        terms = []
        for span, tags in known.phrases.scan(words):
            typed = " ".join(words[span.start : span.stop])
            terms.append(Term(typed, tags or _guess(typed, known), known))
        # Without its accent, "para mí" differs from "para mi" only in that no noun follows.
        for place in range(len(terms) - 1) if "para" in words else ():
            following = terms[place + 2] if place + 2 < len(terms) else EDGE
            if (terms[place].text, terms[place + 1].text) == ("para", "mi") and following.has(
                "stop", "pause"
            ):
                terms[place : place + 2] = [Term("para mi", frozenset({"myself"}))] * 2
        return cls(words, terms, frozenset().union(*[term.tags for term in terms]), language_of(words), known)

    def has(self, *tags: str) -> bool:
        return not self.tags.isdisjoint(tags)

    def in_role(self, role: str) -> list[Department]:
        return self.known.in_role(role, self.tags)

    @property
    def is_plain(self) -> bool:
        """Whether every word is known."""
        return all(term.tags for term in self.terms)

    def past(self, place: int, *tags: str) -> int:
        """The first place from here on whose term has none of these tags."""
        while place < len(self.terms) and self.terms[place].has(*tags):
            place += 1
        return place

    def holds(self, phrase: tuple[str, ...]) -> bool:
        return f" {' '.join(phrase)} " in f" {' '.join(self.words)} "

    def at(self, place: int) -> Term:
        return self.terms[place] if 0 <= place < len(self.terms) else EDGE


def _guess(word: str, known: Departments) -> frozenset[str]:
    """A typo counts only where it withholds memory: "todler boots", "iphoen case"."""
    if word[0].isdigit():
        return frozenset({"number"})
    if len(word) <= 4 or word in load("settings")["sound"]:
        return frozenset()
    near = extractOne(word, _warning_words(known).get(word[0], ()), scorer=OSA.distance, score_cutoff=1)
    return known.phrases.phrases[near[0],] & _WARNINGS if near else frozenset()


@cache
def _warning_words(known: Departments) -> dict[str, list[str]]:
    by_initial = defaultdict(list)
    for (word, *rest), tags in known.phrases.phrases.items():
        if not rest and len(word) > 4 and tags & _WARNINGS and "brands" not in tags:
            by_initial[word[0]].append(word)
    return by_initial
