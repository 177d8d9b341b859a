"""The listings of some products, laid end to end, so that a phrase is sought in all of them at once."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Places = NDArray[np.intp]
Column = NDArray[np.float64]

BREAK = -1
"""Stands where a listing has punctuation, and at its end. What lies between two is a line."""
OPENS_DENIAL, CLOSES_DENIAL, BRAND = 1, 2, 4
"""The bits of a term's mark: it begins or ends something lacked, or is in the name of the product's brand."""


class Text(NamedTuple):
    """Every listing of a catalog, as the numbers of its terms."""

    numbers: Mapping[str, int]
    tokens: NDArray[np.int32]
    fields: NDArray[np.int8]
    marks: NDArray[np.int8]
    starts: Places
    """Where each listing begins, and where the last one ends."""


class Listings:
    """A place is that of a term in the joined listings. An owner is a position in `rows`."""

    def __init__(self, text: Text, rows: Places) -> None:
        sizes = text.starts[rows + 1] - text.starts[rows]
        self._numbers = text.numbers
        self._found: dict[str, Places] = {}
        self.starts = np.cumsum(sizes) - sizes
        self.owners = np.repeat(np.arange(len(rows)), sizes)
        taken = np.arange(len(self.owners)) + (text.starts[rows] - self.starts)[self.owners]
        self.tokens, self.fields, self._marks = text.tokens[taken], text.fields[taken], text.marks[taken]

    @cached_property
    def lines(self) -> Places:
        """The line of each place, counted through all the listings."""
        breaks = self.tokens == BREAK
        return np.asarray(np.cumsum(breaks) - breaks)

    @cached_property
    def depths(self) -> Places:
        """For each place, how many lines of its field come before it."""
        opens = (np.diff(self.fields, prepend=-1) != 0) | (np.diff(self.owners, prepend=-1) != 0)
        return np.asarray(self.lines - np.maximum.accumulate(np.where(opens, self.lines, 0)))

    def share_of_line(self, marked: NDArray[np.bool_]) -> Column:
        """For each line, the share of its terms that is marked."""
        return np.bincount(self.lines, marked) / np.maximum(np.bincount(self.lines) - 1, 1)

    def find(self, phrase: Sequence[str]) -> Places:
        """Where the terms begin to stand side by side."""
        first, *rest = phrase
        if first not in self._found:
            self._found[first] = np.flatnonzero(self._is(first, self.tokens))
        places = self._found[first]
        for offset, term in enumerate(rest, 1):
            places = places[self._is(term, self.tokens[places + offset])]
        return places

    def denies(self, places: Places, length: int) -> NDArray[np.bool_]:
        """Whether the phrase at each place is something lacked: "no back strap", "palm oil free"."""
        opens, closes = self._marks[places] & OPENS_DENIAL, self._marks[places + length - 1] & CLOSES_DENIAL
        return np.asarray(opens | closes, bool)

    def unbranded(self, places: Places) -> Places:
        """Those that are not in the name of the product's brand."""
        return np.extract(self._marks[places] & BRAND == 0, places)

    def among(self, places: Places, terms: Iterable[str]) -> NDArray[np.bool_]:
        """Whether each place has one of the terms."""
        return np.isin(self.tokens[places], [self._numbers[term] for term in terms if term in self._numbers])

    def find_line(self, phrase: Sequence[str]) -> Places:
        """Where the terms are a line of their own."""
        places = self.find(phrase)
        return np.extract(
            (self.tokens[places - 1] == BREAK) & (self.tokens[places + len(phrase)] == BREAK), places
        )

    def best(self, places: Places, values: Column | NDArray[np.bool_] | float = 1.0) -> Column:
        """For each listing, the greatest value among its places; 0 if it has none."""
        found = np.zeros(len(self.starts))
        np.maximum.at(found, self.owners[places], values)
        return found

    def _is(self, term: str, tokens: NDArray[np.int32]) -> NDArray[np.bool_]:
        return np.equal(tokens, self._numbers.get(term, BREAK - 1))
