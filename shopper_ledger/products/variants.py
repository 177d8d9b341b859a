"""Makes one product of its variants. It shows only what can be had, so no size that is sold out is found."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from enum import Enum, auto
from typing import NamedTuple

from copilot import Product
from shopper_ledger.feeds.paths import folded
from shopper_ledger.products import markup


class Stock(Enum):
    IN = auto()
    UNKNOWN = auto()
    BACKORDER = auto()
    PREORDER = auto()
    OUT = auto()


class Variant(NamedTuple):
    title: str
    description: str
    """HTML or plain text."""
    brand: str
    categories: list[str]
    features: list[str]
    details: list[str]
    options: dict[str, str]
    """What a shopper picks it by, such as its size."""
    labels: dict[str, list[str]]
    """What else the shop files it under."""
    price: float | None
    stock: Stock


_BEST_FIRST = {
    (Stock.IN, Stock.UNKNOWN): "",
    (Stock.BACKORDER,): " (backorder)",
    (Stock.PREORDER,): " (preorder)",
}
_WORD = re.compile(r"\w+(?:[.'’]\w+)*")
_GAP = re.compile(r"(?:[\s,/|:(\[–—-]*(?:\b(?:size|colou?r|in)\b[\s:]*)?\0[)\]\"]?)+", re.IGNORECASE)
_ADULTS, _CHILDREN = {"male": "Men", "female": "Women"}, {"male": "Boys", "female": "Girls"}


def department(gender: str, age_group: str) -> list[str]:
    """Google's values, in a listing's words."""
    if age_group.lower() in ("newborn", "infant", "toddler", "kids"):
        return [_CHILDREN.get(gender.lower(), ""), age_group.title()]
    return [_ADULTS.get(gender.lower(), gender.title())]


def merged(name: str, variants: list[Variant]) -> Product | None:
    """None if it cannot be ordered. The title says so where it can be ordered, but is not in stock."""
    variants = [variant._replace(options=_as_labelled(variant.options)) for variant in variants]
    for stocks, note in _BEST_FIRST.items():
        if offered := [variant for variant in variants if variant.stock in stocks]:
            return _product(name, offered, _spellings(variants) - _spellings(offered), note)
    return None


def _as_labelled(options: dict[str, str]) -> dict[str, str]:
    """A data frame writes size 9 as 9.0, which no shopper types."""
    return {
        name: text.removesuffix(".0") if "size" in name.lower() else text for name, text in options.items()
    }


def _product(name: str, offered: list[Variant], gone: set[str], note: str) -> Product:
    options: dict[str, list[str]] = defaultdict(list)
    labels: dict[str, list[str]] = defaultdict(list)
    for variant in offered:
        for option, value in variant.options.items():
            options[option].append(value)
        for label, values in variant.labels.items():
            labels[label] += [value for value in values if folded(value) not in gone]
    listed = {label: _distinct(values) for label, values in (labels | options).items()}
    title, others = _title(_distinct(variant.title for variant in offered), options)
    features = _distinct(feature for variant in offered for feature in variant.features)
    # Each variant's own words are kept: one flavour may list an allergen that the others lack.
    texts = dict.fromkeys(variant.description for variant in offered)
    description = list(dict.fromkeys([*(line for text in texts for line in markup.lines(text)), *others]))
    (features or description)[:0] = _combinations(offered, {option: listed[option] for option in options})
    details = [f"{label}: {', '.join(values)}" for label, values in listed.items() if values]
    return Product(
        id=name,
        title=title + note,
        features=features,
        description=description,
        details=details + _distinct(detail for variant in offered for detail in variant.details),
        categories=_distinct(offered[0].categories),
        store=markup.plain(offered[0].brand),
        price=min((variant.price for variant in offered if variant.price), default=None),
    )


def _distinct(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(markup.plain, dict.fromkeys(texts)))))


def _spellings(variants: list[Variant]) -> set[str]:
    """How a tag may name one of their options: "red", or "size-9"."""
    pairs = {pair for variant in variants for pair in variant.options.items()}
    return {folded(text) for option, value in pairs for text in (value, option + value)}


def _title(titles: list[str], options: dict[str, list[str]]) -> tuple[str, list[str]]:
    """The words that all have, and the titles that say more than those and the options do."""
    if len(titles) < 2:
        return "".join(titles), []
    words = [_words(title) for title in titles]
    shared = set.intersection(*words)
    gapped = _WORD.sub(lambda word: word[0] if word[0].lower() in shared else "\0", titles[0])
    known = shared | _words(" ".join(value for values in options.values() for value in values))
    title = " ".join(_GAP.sub(" ", gapped).replace(" ,", ",").split()).strip(" ,/|:–—-")
    return title or titles[0], [title for title, own in zip(titles, words, strict=True) if own - known]


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))


def _combinations(offered: list[Variant], options: dict[str, list[str]]) -> list[str]:
    """Where the lists of options would promise too much: "Only as Red in 8, 9; Blue in 9"."""
    varied = [option for option, values in options.items() if len(values) > 1]
    varied.sort(key=lambda option: "size" in option.lower())
    held = dict.fromkeys(tuple(variant.options.get(option, "") for option in varied) for variant in offered)
    if len(varied) < 2 or len(held) >= math.prod(len(options[option]) for option in varied):
        return []
    sizes = defaultdict(list)
    for *rest, last in held:
        sizes[" ".join(rest)].append(last)
    return ["Only as " + "; ".join(f"{rest} in {', '.join(lasts)}" for rest, lasts in sizes.items())]
