"""Turns products into the arrays that a catalog searches."""

import math
from array import array
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from copilot.index import meaning
from copilot.index.analysis import FEATURES, TITLE, Line, lines_of
from copilot.index.listings import BREAK
from copilot.index.product import Product

_FIELD_WEIGHTS = (3.0, 3.0, 1.5, 0.5)
_K1, _B = 1.2, 0.6
_SUMMARY, _LEADING = 240, 3


@dataclass(frozen=True)
class Index:
    """Only arrays and what JSON holds, so that it can lie on disk. A product is known by its row number."""

    ids: list[str]
    titles: list[str]
    brands: list[str]
    kinds: list[str]
    """The most specific category of each product."""
    summaries: list[str]
    """The start of what each listing says about its product."""
    terms: list[str]
    spellings: dict[str, int]
    """How many listings have each word."""
    prices: NDArray[np.float64]
    ratings: NDArray[np.float64]
    popularity: NDArray[np.float64]
    typicality: NDArray[np.float64]
    """How common the rarest of each product's first features is, from 0 to 1."""
    tokens: NDArray[np.int32]
    token_fields: NDArray[np.int8]
    marks: NDArray[np.int8]
    starts: NDArray[np.intp]
    """These four are a `listings.Text`."""
    holders: NDArray[np.int32]
    weights: NDArray[np.float32]
    fields: NDArray[np.int8]
    term_starts: NDArray[np.intp]
    """These four are the postings of one term after another."""
    pieces: NDArray[np.int32]
    piece_starts: NDArray[np.intp]
    """Each title and kind, as the encoder cuts them."""


def build(products: Iterable[Product]) -> Index:
    """Raises `ValueError`."""
    ids, titles, brands, kinds, summaries = [], [], [], [], []
    terms: dict[str, int] = {}
    spellings: Counter[str] = Counter()
    numbers, counts, fields = array("i"), array("f"), array("b")
    tokens, token_fields, marks, pieces = array("i"), array("b"), array("b"), array("i")
    sizes, starts, piece_starts, figures = [], [0], [0], []
    leading: list[list[int]] = []
    pieces_of = cache(meaning.pieces_of)
    for product in products:
        written = list(lines_of(product))
        lines = [line for line in written if line.terms] or [Line(TITLE, [], [], [])]
        found = _counted(lines)
        ids.append(product.id)
        titles.append(product.title)
        brands.append(product.store)
        kinds.append(product.categories[-1] if product.categories else "")
        said = "; ".join(product.features or product.description or product.details)
        summaries.append(said if len(said) <= _SUMMARY else f"{said[:_SUMMARY].rsplit(' ', 1)[0]}…")
        spellings.update({word for line in written for word in line.words})
        numbers.extend([terms.setdefault(term, len(terms)) for term in found])
        counts.extend([count for count, _ in found.values()])
        fields.extend([field for _, field in found.values()])
        sizes.append(len(found))
        for field, _, own_terms, own_marks in lines:
            tokens.extend([*map(terms.__getitem__, own_terms), BREAK])
            token_fields.extend([field] * (len(own_terms) + 1))
            marks.extend([*own_marks, 0])
        starts.append(len(tokens))
        named = (word for line in written if line.field <= TITLE for word in line.words)
        pieces.extend({0, *(piece for word in named for piece in pieces_of(word))})
        piece_starts.append(len(pieces))
        leading.append([hash(tuple(line.terms)) for line in lines if line.field == FEATURES][:_LEADING])
        figures.append((product.price, product.average_rating, product.rating_number or 0))
    if not ids:
        raise ValueError("has no products")
    [(commonest, times)] = Counter(ids).most_common(1)
    if times > 1:
        raise ValueError(f"has {times} products with the id {commonest!r}")

    prices, ratings, raters = np.array(figures, float).T
    lengths, order = np.diff(starts), np.argsort(numbers, kind="stable")
    holders = np.repeat(np.arange(len(ids), dtype=np.int32), sizes)[order]
    norms = (_K1 * (1 - _B + _B * lengths / lengths.mean())).astype(np.float32)
    frequencies = np.asarray(counts)[order]
    return Index(
        *(ids, titles, brands, kinds, summaries),
        terms=list(terms),
        spellings=dict(spellings),
        prices=prices,
        ratings=ratings,
        popularity=np.log1p(raters) / max(math.log1p(raters.max()), 1),
        typicality=_typicality(leading),
        tokens=np.asarray(tokens),
        token_fields=np.asarray(token_fields),
        marks=np.asarray(marks),
        starts=np.array(starts),
        holders=holders,
        weights=frequencies / (frequencies + norms[holders]),
        fields=np.asarray(fields)[order],
        term_starts=np.concatenate([[0], np.cumsum(np.bincount(numbers))]).astype(np.intp),
        pieces=np.asarray(pieces),
        piece_starts=np.array(piece_starts),
    )


def _typicality(leading: list[list[int]]) -> NDArray[np.float64]:
    counts = Counter(line for lines in leading for line in set(lines))
    # One rare feature is enough for a question to single a product out.
    rarest = np.log([min(map(counts.__getitem__, lines), default=1) for lines in leading])
    return np.asarray(rarest / max(rarest.max(), 1))


def _counted(lines: list[Line]) -> dict[str, tuple[float, int]]:
    """Each term's weighted count and foremost field."""
    found: dict[str, tuple[float, int]] = {}
    for line in lines:
        for term in line.terms:
            count, foremost = found.get(term, (0.0, line.field))
            found[term] = (count + _FIELD_WEIGHTS[line.field], foremost)
    return found
