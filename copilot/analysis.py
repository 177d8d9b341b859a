"""Cuts a product's listing into lines of terms, for the index."""

from collections.abc import Iterator
from itertools import compress
from typing import NamedTuple

from copilot import denial, vocabulary
from copilot.listings import BRAND, CLOSES_DENIAL, OPENS_DENIAL
from copilot.product import Product


class Line(NamedTuple):
    field: int
    """A place in the order: category, title, features, description."""
    words: list[str]
    terms: list[str]
    marks: list[int]
    """For each term."""


def lines_of(product: Product) -> Iterator[Line]:
    brand = vocabulary.words(vocabulary.fold(product.store))
    entries = (
        product.categories,
        [product.title],
        [*product.features, *product.details, product.store],
        product.description,
    )
    for field, texts in enumerate(entries):
        for words in vocabulary.clauses(vocabulary.fold("\n".join(texts))):
            terms = list(map(vocabulary.term, words))
            yield Line(field, words, list(filter(None, terms)), list(compress(_marks(words, brand), terms)))


def _marks(words: list[str], brand: list[str]) -> list[int]:
    marks = [0] * len(words)
    for at in denial.openings(words):
        marks[at] |= OPENS_DENIAL
    for at in denial.closings(words):
        marks[at] |= CLOSES_DENIAL
    # "Nike Free" is not free of Nike.
    for at in range(len(words)) if brand and brand[0] in words else ():
        if words[at : at + len(brand)] == brand:
            marks[at : at + len(brand)] = [BRAND] * len(brand)
    return marks
