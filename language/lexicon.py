"""Loads the word lists and finds their phrases in a text.

A file of words/ has `[tag tag]` headings, each followed by comma-separated entries. `#` starts a comment.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Self

from language.tokens import split

Phrase = tuple[str, ...]
Tagged = tuple[Iterable[str], Iterable[str]]
"""Entries, and the tags that they all get."""

_NO_TAGS = frozenset[str]()
# Each entry goes into several lexicons.
_phrase = cache(split)


def _lines(name: str) -> list[str]:
    text = files("language").joinpath(f"words/{name}.txt").read_text(encoding="utf-8")
    return [line for line in text.splitlines() if line and not line.startswith("#")]


def _entries(line: str) -> Iterator[str]:
    return filter(None, map(str.strip, line.split(",")))


def in_order(name: str) -> Mapping[str, list[str]]:
    """The entries of `name`.txt by tag, as written."""
    entries: defaultdict[str, list[str]] = defaultdict(list)
    tags: list[str] = []
    for line in _lines(name):
        if line.startswith("["):
            tags = line.strip("[]").split()
        else:
            for tag in tags:
                entries[tag] += _entries(line)
    return dict(entries)


@cache
def load(name: str) -> Mapping[str, frozenset[str]]:
    return {tag: frozenset(found) for tag, found in in_order(name).items()}


def pairs(name: str, sign: str) -> Iterator[tuple[str, str]]:
    """A line "a = b, c" gives (b, a) and (c, a)."""
    for line in _lines(name):
        word, others = line.split(f" {sign} ")
        yield from ((other, word) for other in _entries(others))


@cache
def _plurals(phrase: Phrase) -> tuple[Phrase, ...]:
    *rest, word = phrase
    if len(word) < 3 or not word.isalpha():
        return ()
    return (*rest, f"{word}s"), (*rest, f"{word[:-1]}ies" if word.endswith("y") else f"{word}es")


class Lexicon:
    """Phrases with their tags."""

    def __init__(self, phrases: Mapping[Phrase, frozenset[str]]) -> None:
        self.phrases = phrases
        self._longest = {phrase[0]: len(phrase) for phrase in sorted(phrases, key=len)}

    @classmethod
    def of(cls, *names: str, plurals: bool = False) -> Self:
        """All entries of these files."""
        lists = ((entries, [tag]) for name in names for tag, entries in load(name).items())
        return cls.tagged(lists, plurals=plurals)

    @classmethod
    def tagged(cls, lists: Iterable[Tagged], *, plurals: bool = True) -> Self:
        """With `plurals`, "puppy" also finds "puppies", unless that is an entry itself."""
        phrases: dict[Phrase, frozenset[str]] = {}
        for entries, listed in lists:
            tags = frozenset(listed)
            for phrase in map(_phrase, entries):
                phrases[phrase] = phrases[phrase] | tags if phrase in phrases else tags
        guessed: dict[Phrase, frozenset[str]] = {}
        for phrase, tags in phrases.items() if plurals else ():
            for plural in _plurals(phrase):
                guessed[plural] = guessed[plural] | tags if plural in guessed else tags
        return cls(guessed | phrases)

    def holds(self, text: str) -> bool:
        return _phrase(text) in self.phrases

    def meanings(self, text: str) -> list[frozenset[str]]:
        """The tags of each phrase of a text, which are none for an unknown word."""
        return [tags for _, tags in self.scan(split(text))]

    def at(self, words: Sequence[str], start: int) -> tuple[int, frozenset[str]]:
        """The end and the tags of the longest phrase that starts here; one word and no tags without one."""
        for end in range(min(start + self._longest.get(words[start], 0), len(words)), start, -1):
            if tags := self.phrases.get(tuple(words[start:end])):
                return end, tags
        return start + 1, _NO_TAGS

    def scan(self, words: Sequence[str]) -> Iterator[tuple[range, frozenset[str]]]:
        """Cut words into phrases from the left. The longest wins, so "hot dog" hides "dog"."""
        start = 0
        while start < len(words):
            end, tags = self.at(words, start) if words[start] in self._longest else (start + 1, _NO_TAGS)
            yield range(start, end), tags
            start = end
