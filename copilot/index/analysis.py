"""Cuts a product's listing into lines of terms, for the index."""

import re
from collections.abc import Iterator
from itertools import compress
from typing import NamedTuple

from copilot.index import stems
from copilot.index.listings import BRAND, CLOSES_DENIAL, OPENS_DENIAL
from copilot.index.product import Product
from language import negation

CATEGORY, TITLE, FEATURES, DESCRIPTION = range(4)
_YEARS = re.compile(r"\b(19[5-9]\d|20[0-4]\d) ?(?:-|–|to|thru|through) ?(?:19|20)?(\d\d)\b(?![-./]\d)")
_MOST_YEARS = 30


class Line(NamedTuple):
    field: int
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
        folded = stems.fold("\n".join(texts))
        for words in (*stems.clauses(folded), *_years(folded)):
            # A title holds no talk: its "shop" is that of "shop light".
            terms = list(map(stems.named_term if field <= TITLE else stems.term, words))
            yield Line(field, words, list(filter(None, terms)), list(compress(_marks(words, brand), terms)))


def _years(folded: str) -> Iterator[list[str]]:
    """Each year of "2016-2021" or "2016-21", so that a search for a 2018 finds it."""
    for first, last in _YEARS.findall(folded):
        if (span := (int(last) - int(first)) % 100) <= _MOST_YEARS:
            yield [str(int(first) + more) for more in range(1, span + 1 - (f"{int(first) + span}" in folded))]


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
