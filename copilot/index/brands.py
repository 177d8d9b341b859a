"""The catalog's brands, so that one of several words is read as one name: "Marks & Spencer"."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from copilot.index import stems

_LONGEST = 10
"""In words and marks."""


def _spelled(words: Iterable[str]) -> tuple[str, ...]:
    return tuple("and" if word == "&" else word for word in words)


def unpunctuated(words: Iterable[str]) -> tuple[str, ...]:
    return tuple(word for word in _spelled(words) if word[0].isalnum())


class Brands:
    def __init__(self, names: Sequence[str]) -> None:
        """`names` has the brand of each product."""
        keys = {}
        self._written: set[tuple[str, ...]] = set()
        """Each name with its own punctuation, and with none."""
        for name in set(names):
            marked = stems.marked(stems.fold(name).rstrip(".!"))
            written = _spelled(chain.from_iterable(words + mark for words, mark in marked))
            keys[name] = unpunctuated(written)
            if stems.terms(keys[name]):
                self._written |= {written, keys[name]}
        self._first_words = {name[0] for name in self._written}
        self._rows: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
        for row, name in enumerate(names):
            for length in range(1, len(keys[name]) + 1):
                if keys[name][:length] in self._written:
                    self._rows[keys[name][:length]].append(row)

    def rows(self, words: Iterable[str]) -> list[int]:
        """The products of the brand so named, and of its other lines: Gap has Gap Kids."""
        return self._rows.get(unpunctuated(words), [])

    def starts(self, word: str) -> bool:
        return word in self._first_words

    def find(self, words: Sequence[str]) -> Iterator[range]:
        """Where the names of several words stand, among words and marks."""
        spelled, start = _spelled(words), 0
        while start < len(words):
            ends = range(min(start + _LONGEST, len(words)), start + 1, -1)
            end = next((end for end in ends if spelled[start:end] in self._written), start + 1)
            if end > start + 1:
                yield range(start, end)
            start = end
