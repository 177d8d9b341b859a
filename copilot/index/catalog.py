"""The products, indexed in memory: postings in numpy arrays, and each listing as a run of terms."""

import gzip
import math
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from copilot.index import stems
from copilot.index.analysis import Line, lines_of
from copilot.index.brands import Brands
from copilot.index.listings import BREAK, Listings, Text
from copilot.index.product import Product
from copilot.index.spelling import Speller

Rows = NDArray[np.intp]
Scores = NDArray[np.float32]

CATEGORY, TITLE, FEATURES, DESCRIPTION = range(4)
CATEGORY_SHARE = 0.3
"""A term names a category if this share of the products that hold it is filed under it."""
_FIELD_WEIGHTS = (3.0, 3.0, 1.5, 0.5)
_K1, _B = 1.2, 0.6
_SUMMARY, _LEADING = 240, 3


class Postings(NamedTuple):
    """The products that hold a term, its BM25 weight in each, and the foremost field that has it."""

    rows: NDArray[np.int32]
    weights: Scores
    fields: NDArray[np.int8]

    def part(self, which: slice | Rows) -> "Postings":
        return Postings(self.rows[which], self.weights[which], self.fields[which])


class Catalog:
    """Never changes once built, so threads may share it. A product is known by its row number."""

    def __init__(self, products: Iterable[Product]) -> None:
        self.ids: list[str] = []
        self.titles: list[str] = []
        self.brands: list[str] = []
        self.kinds: list[str] = []
        """The most specific category of each product."""
        self.summaries: list[str] = []
        """The start of what each listing says about its product."""
        self._numbers: dict[str, int] = {}
        spellings: Counter[str] = Counter()
        numbers, counts, fields = array("i"), array("f"), array("b")
        tokens, token_fields, marks = array("i"), array("b"), array("b")
        sizes, starts, prices, ratings = [], [0], [], []
        leading: list[list[int]] = []
        for product in products:
            written = list(lines_of(product))
            lines = [line for line in written if line.terms] or [Line(TITLE, [], [], [])]
            found = _counted(lines)
            self.ids.append(product.id)
            self.titles.append(product.title)
            self.brands.append(product.store)
            self.kinds.append(product.categories[-1] if product.categories else "")
            said = "; ".join(product.features or product.description or product.details)
            self.summaries.append(said if len(said) <= _SUMMARY else f"{said[:_SUMMARY].rsplit(' ', 1)[0]}…")
            spellings.update({word for line in written for word in line.words})
            numbers.extend([self._numbers.setdefault(term, len(self._numbers)) for term in found])
            counts.extend([count for count, _ in found.values()])
            fields.extend([field for _, field in found.values()])
            sizes.append(len(found))
            for field, _, terms, own_marks in lines:
                tokens.extend([*map(self._numbers.__getitem__, terms), BREAK])
                token_fields.extend([field] * (len(terms) + 1))
                marks.extend([*own_marks, 0])
            starts.append(len(tokens))
            leading.append([hash(tuple(line.terms)) for line in lines if line.field == FEATURES][:_LEADING])
            prices.append(math.nan if product.price is None else product.price)
            ratings.append(product.rating_number or 0)
        if not self.ids:
            raise ValueError("has no products")
        [(commonest, times)] = Counter(self.ids).most_common(1)
        if times > 1:
            raise ValueError(f"has {times} products with the id {commonest!r}")

        self.brand_names = Brands(self.brands)
        self.prices = np.array(prices)
        self._terms = [*self._numbers, "|"]
        self._text = Text(
            self._numbers,
            np.asarray(tokens),
            np.asarray(token_fields),
            np.asarray(marks),
            np.array(starts),
        )
        self.lengths = np.diff(starts)
        self.typicality = _typicality(leading)
        """How common the rarest of each product's first features is, from 0 to 1."""
        self.popularity = np.log1p(ratings) / max(math.log1p(max(ratings)), 1)
        order = np.argsort(numbers, kind="stable")
        rows = np.repeat(np.arange(len(self), dtype=np.int32), sizes)[order]
        norms = (_K1 * (1 - _B + _B * self.lengths / self.lengths.mean())).astype(np.float32)
        frequencies = np.asarray(counts)[order]
        weights = frequencies / (frequencies + norms[rows])
        self._postings = Postings(rows, weights, np.asarray(fields)[order])
        self._starts = np.concatenate([[0], np.cumsum(np.bincount(numbers))]).astype(int).tolist()
        self.speller = Speller({word: count / len(self) for word, count in spellings.items()}, self._numbers)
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
        """From JSON Lines, gzipped if the name ends in .gz."""
        with (gzip.open if str(path).endswith(".gz") else open)(path, "rt", encoding="utf-8-sig") as lines:
            return cls(_parsed(lines))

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

    def saying(self, terms: Sequence[str]) -> Rows:
        """The products that hold the terms side by side."""
        rows = self.holding(terms).astype(np.intp)
        if len(terms) == 1 or not len(rows):
            return rows
        listings = self.listings(rows)
        return rows[np.unique(listings.owners[listings.find(terms)])]


def _typicality(leading: list[list[int]]) -> NDArray[np.float64]:
    counts = Counter(line for lines in leading for line in set(lines))
    # One rare feature is enough for a question to single a product out.
    rarest = np.log([min(map(counts.__getitem__, lines), default=1) for lines in leading])
    return np.asarray(rarest / max(rarest.max(), 1))


def _parsed(lines: Iterable[str]) -> Iterator[Product]:
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                yield Product.model_validate_json(line)
            except ValueError as error:
                raise ValueError(f"Line {number} of the catalog is no product: {error}") from None


def _counted(lines: list[Line]) -> dict[str, tuple[float, int]]:
    """Each term's weighted count and foremost field."""
    found: dict[str, tuple[float, int]] = {}
    for line in lines:
        for term in line.terms:
            count, foremost = found.get(term, (0.0, line.field))
            found[term] = (count + _FIELD_WEIGHTS[line.field], foremost)
    return found
