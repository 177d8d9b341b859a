"""The products, indexed: postings in numpy arrays, and each listing as a run of terms."""

import gzip
from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from copilot.index import stems
from copilot.index.analysis import CATEGORY, DESCRIPTION, TITLE
from copilot.index.brands import Brands
from copilot.index.building import Index, build
from copilot.index.disk import indexed
from copilot.index.listings import Listings, Text
from copilot.index.meaning import Meanings
from copilot.index.product import Product
from copilot.index.spelling import Speller

Rows = NDArray[np.intp]
Scores = NDArray[np.float32]

_SAMPLE = 500
CATEGORY_SHARE = 0.3
"""A term names a category if this share of the products that hold it is filed under it."""


class Postings(NamedTuple):
    """The products that hold a term, its BM25 weight in each, and the foremost field that has it."""

    rows: NDArray[np.int32]
    weights: Scores
    fields: NDArray[np.int8]

    def part(self, which: slice | Rows) -> "Postings":
        return Postings(self.rows[which], self.weights[which], self.fields[which])


class Catalog:
    """Never changes once built, so threads may share it. A product is known by its row number."""

    def __init__(self, products: Iterable[Product] | Index) -> None:
        index = products if isinstance(products, Index) else build(products)
        self.ids, self.titles, self.brands, self.kinds = index.ids, index.titles, index.brands, index.kinds
        self.summaries, self.prices, self.ratings = index.summaries, index.prices, index.ratings
        self.popularity, self.typicality = index.popularity, index.typicality
        self.brand_names = Brands(self.brands)
        self.meanings = Meanings(index.pieces, index.piece_starts)
        self._numbers = {term: number for number, term in enumerate(index.terms)}
        self._terms = [*index.terms, "|"]
        self._text = Text(self._numbers, index.tokens, index.token_fields, index.marks, index.starts)
        self._postings = Postings(index.holders, index.weights, index.fields)
        self._starts = index.term_starts.tolist()
        shares = {word: count / len(self) for word, count in index.spellings.items()}
        self.speller = Speller(shares, self._numbers)
        self.values = {name: self._main_values(values) for name, values in stems.VALUES.items()}
        """Each product's main colour, material and so on, as a place in `stems.VALUES`; -1 for none."""

    def _main_values(self, values: Sequence[str]) -> NDArray[np.int8]:
        main, strongest = np.full(len(self), -1, np.int8), np.zeros(len(self))
        for number, value in enumerate(values):
            rows, weights, fields = self.postings(stems.term(value))
            better = (weights > strongest[rows]) & (fields < DESCRIPTION)
            main[rows[better]], strongest[rows[better]] = number, weights[better]
        return main

    @classmethod
    def read(cls, path: str | Path) -> "Catalog":
        """From JSON Lines, gzipped if the name ends in .gz. Its index is kept for the next time."""

        def products() -> Iterator[Product]:
            with (gzip.open if str(path).endswith(".gz") else open)(
                path, "rt", encoding="utf-8-sig"
            ) as lines:
                yield from _parsed(lines)

        return cls(indexed(Path(path), products))

    @classmethod
    def sample(cls) -> "Catalog":
        """A small shop of invented products."""
        return cls(_parsed((files("copilot") / "sample-catalog.jsonl").read_text("utf-8").splitlines()))

    def __len__(self) -> int:
        return len(self.ids)

    def listings(self, rows: Rows) -> Listings:
        return Listings(self._text, rows)

    def text(self, row: int) -> str:
        """A listing's terms, with "|" where its punctuation was."""
        tokens = self._text.tokens[self._text.starts[row] : self._text.starts[row + 1]]
        return f"| {' '.join([self._terms[token] for token in tokens.tolist()])}"

    def postings(self, term: str) -> Postings:
        number = self._numbers.get(term)
        span = slice(0) if number is None else slice(self._starts[number], self._starts[number + 1])
        return self._postings.part(span)

    def locate(self, term: str, rows: Rows) -> tuple[Rows, Postings]:
        """The places in `rows` of the products that hold the term, and their postings."""
        postings = self.postings(term)
        holders = postings.rows
        # With unlike types, numpy would convert the whole posting list for each search.
        at = holders.searchsorted(rows.astype(np.int32))
        places = np.flatnonzero(holders.take(at, mode="clip") == rows) if len(holders) else at[:0]
        return places, postings.part(at[places])

    def frequency(self, term: str) -> int:
        """How many products hold the term."""
        number = self._numbers.get(term)
        return 0 if number is None else int(self._starts[number + 1] - self._starts[number])

    def category_share(self, term: str) -> float:
        """Of the products that hold the term, the share that is filed under it."""
        fields = self.postings(term).fields
        return np.count_nonzero(fields == CATEGORY) / max(len(fields), 1)

    def holding(self, terms: Sequence[str]) -> NDArray[np.int32]:
        """The products that hold every one of the terms."""
        first, *rest = sorted(terms, key=self.frequency)
        rows = self.postings(first).rows
        for term in rest:
            rows = rows[np.isin(rows, self.postings(term).rows, kind="table")]
        return rows

    def in_titles(self, terms: Sequence[str]) -> bool:
        """Whether some title or category has the terms side by side."""
        listings = self.listings(self.holding(terms)[:_SAMPLE].astype(np.intp))
        return bool((listings.fields[listings.find(terms)] <= TITLE).any())

    def saying(self, terms: Sequence[str]) -> Rows:
        """The products that hold the terms side by side."""
        rows = self.holding(terms).astype(np.intp)
        if len(terms) == 1 or not len(rows):
            return rows
        listings = self.listings(rows)
        return rows[np.unique(listings.owners[listings.find(terms)])]


def _parsed(lines: Iterable[str]) -> Iterator[Product]:
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                yield Product.model_validate_json(line)
            except ValueError as error:
                raise ValueError(f"Line {number} of the catalog is no product: {error}") from None
