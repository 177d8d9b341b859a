"""Loads the word lists and finds their phrases in a text.

A file of words/ has `[tag tag]` headings, each followed by comma-separated entries. `#` starts a comment.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Self

from language.tokens import split

Phrase = tuple[str, ...]


@cache
def load(name: str) -> Mapping[str, frozenset[str]]:
    """The entries of `name`.txt by tag, as written."""
    entries: defaultdict[str, set[str]] = defaultdict(set)
    tags: list[str] = []
    for line in files("language").joinpath(f"words/{name}.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            tags = line.strip("[]").split()
        elif not line.startswith("#"):
            for tag in tags:
                entries[tag].update(filter(None, map(str.strip, line.split(","))))
    return {tag: frozenset(found) for tag, found in entries.items()}


def _plurals(word: str) -> list[str]:
    if len(word) < 3 or not word.isalpha():
        return []
    return [f"{word}s", f"{word[:-1]}ies" if word.endswith("y") else f"{word}es"]


class Lexicon:
    """Phrases with their tags."""

    def __init__(self, phrases: Mapping[Phrase, frozenset[str]]) -> None:
        self.phrases = phrases
        self._longest: dict[str, int] = {}
        for phrase in phrases:
            self._longest[phrase[0]] = max(len(phrase), self._longest.get(phrase[0], 0))

    @classmethod
    def of(cls, *names: str, plurals: bool = False) -> Self:
        """All entries of these files. With `plurals`, "puppy" also finds "puppies"."""
        phrases: defaultdict[Phrase, frozenset[str]] = defaultdict(frozenset)
        for name in names:
            for tag, entries in load(name).items():
                for phrase in map(split, entries):
                    phrases[phrase] |= {tag}
        guessed = {
            (*phrase[:-1], plural): tags
            for phrase, tags in phrases.items()
            for plural in (_plurals(phrase[-1]) if plurals else [])
        }
        return cls(guessed | phrases)

    def at(self, words: Sequence[str], start: int) -> tuple[int, frozenset[str]]:
        """The end and the tags of the longest phrase that starts here; one word and no tags without one."""
        for end in range(min(start + self._longest.get(words[start], 0), len(words)), start, -1):
            if tags := self.phrases.get(tuple(words[start:end])):
                return end, tags
        return start + 1, frozenset()

    def scan(self, words: Sequence[str]) -> Iterator[tuple[range, frozenset[str]]]:
        """Cut words into phrases from the left. The longest wins, so "hot dog" hides "dog"."""
        start = 0
        while start < len(words):
            end, tags = self.at(words, start)
            yield range(start, end), tags
            start = end
