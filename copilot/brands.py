"""The catalog's brands, so that one of several words is read as one name: "Jack & Jones", "U.S. Polo"."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from copilot import vocabulary

_JOINS = frozenset(("and", "&", "."))
_LONGEST = 10
"""In words and marks."""


def _key(words: Iterable[str]) -> tuple[str, ...]:
    return tuple(word for word in words if word not in _JOINS)


class Brands:
    def __init__(self, names: Sequence[str]) -> None:
        """`names` has the brand of each product."""
        keys = {name: _key(vocabulary.words(vocabulary.fold(name))) for name in set(names)}
        self._keys = {key for key in keys.values() if vocabulary.terms(key)}
        self._rows: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
        for row, name in enumerate(names):
            for length in range(1, len(keys[name]) + 1):
                if keys[name][:length] in self._keys:
                    self._rows[keys[name][:length]].append(row)

    def rows(self, words: Iterable[str]) -> list[int]:
        """The products of the brand so named, and of its other lines: Gap has Gap Kids."""
        return self._rows.get(_key(words), [])

    def find(self, words: Sequence[str]) -> Iterator[range]:
        """Where the names of several words stand, among words and marks."""
        start = 0
        while start < len(words):
            ends = range(min(start + _LONGEST, len(words)), start + 1, -1)
            end = next((end for end in ends if self._is_name(words[start:end])), start + 1)
            if end > start + 1:
                yield range(start, end)
            start = end

    def _is_name(self, words: Sequence[str]) -> bool:
        return words[0] not in _JOINS and words[-1] not in _JOINS and _key(words) in self._keys
