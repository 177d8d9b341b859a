"""Cuts a product's listing into lines of terms, for the index."""

from collections.abc import Iterator
from itertools import compress
from typing import NamedTuple

from copilot.index import stems
from copilot.index.listings import BRAND, CLOSES_DENIAL, OPENS_DENIAL
from copilot.index.product import Product
from language import negation


class Line(NamedTuple):
    field: int
    """A place in the order: category, title, features, description."""
    words: list[str]
    terms: list[str]
    marks: list[int]
    """For each term."""


def lines_of(product: Product) -> Iterator[Line]:
    brand = stems.words(stems.fold(product.store))
    entries = (
        product.categories,
        [product.title],
        [*product.features, *product.details, product.store],
        product.description,
    )
    for field, texts in enumerate(entries):
        for words in stems.clauses(stems.fold("\n".join(texts))):
            terms = list(map(stems.term, words))
            yield Line(field, words, list(filter(None, terms)), list(compress(_marks(words, brand), terms)))


def _marks(words: list[str], brand: list[str]) -> list[int]:
    marks = [0] * len(words)
    for at in negation.openings(words):
        marks[at] |= OPENS_DENIAL
    for at in negation.closings(words):
        marks[at] |= CLOSES_DENIAL
    # "Nike Free" is not free of Nike.
    for at in range(len(words)) if brand and brand[0] in words else ():
        if words[at : at + len(brand)] == brand:
            marks[at : at + len(brand)] = [BRAND] * len(brand)
    return marks
