"""What the encoder says of each word: the columns of its output.

Spans lie in four layers, so that one word can be both the `fits` of an intent and an `owns` fact. A layer
has one head for the kind of span, whose first class is none, and one for whether a span begins here.
"""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from extractors.compact.windows import Word

LAYERS: dict[str, tuple[str, ...]] = {
    "intent": (
        *("", "product", "name", "attributes", "colors", "colors_avoided", "sizes", "budget"),
        *("brands", "brands_avoided", "fits"),
    ),
    "fact": (
        *("", "owns", "shoeSize", "clothingSize", "height", "braSize", "ringSize", "bedSize", "skinType"),
        *("hairType", "diet", "pet", "activity", "household", "brandLiked", "brandAvoided"),
    ),
    "who": ("", "person", "audience"),
    "sensitive": ("", "health", "pregnancy", "religion", "sexuality", "politics", "ethnicity", "money"),
}
"""A `name` is a title or a product line: the product, unless a kind of product is typed with it."""
ROLES = ("talk", "product", "wish", "must", "nice", "old", "not", "attribute")
"""What a word does in a turn of the copilot's conversation. `old` is taken back, and `not` refused."""
ACTS = (
    *("also", "swap", "swap first", "swap that", "hesitate", "product", "restart", "shrug", "reject"),
    *("accept", "details", "cheaper", "dearer", "cheapest", "dearest", "best rated"),
)
"""What the whole turn does, as its first word tells."""
_YES_OR_NO = ("no", "yes")
HEADS: dict[str, tuple[str, ...]] = {
    **LAYERS,
    **{f"{layer}_begins": _YES_OR_NO for layer in LAYERS},
    "stance": ("stated", "implied", "retracted"),
    "anothers": _YES_OR_NO,
    "recipient": ("unclear", "shopper", "someone_else"),
    "corrected": _YES_OR_NO,
    "role": ROLES,
    **{f"act {act}": _YES_OR_NO for act in ACTS},
}
"""`stance` and `anothers` are said of facts, `recipient` and `corrected` of products."""

LINKS = ("product", "subject", "recipient")
"""From a detail to its product, from a fact to its person, and from a product to its person."""
LINK_WIDTH = 16

_EDGES = list(accumulate(map(len, HEADS.values()), initial=0))
COLUMNS = {head: slice(_EDGES[at], _EDGES[at + 1]) for at, head in enumerate(HEADS)}
CLASSES = _EDGES[-1]
OUTPUTS = CLASSES + 2 * LINK_WIDTH * len(LINKS)


def link_columns(link: str) -> tuple[slice, slice]:
    """The vectors of a link's two ends. Their dot product scores it."""
    start = CLASSES + 2 * LINK_WIDTH * LINKS.index(link)
    return slice(start, start + LINK_WIDTH), slice(start + LINK_WIDTH, start + 2 * LINK_WIDTH)


def nearness(words: Sequence[Word], source: int, targets: Sequence[int]) -> list[float]:
    """Added to each link's score: a link is mostly short, within its message, or else backward."""
    message = words[source].message
    return [
        -(abs(at - source) ** 0.5) / 2
        - 2 * (words[at].message != message)
        - 2 * (words[at].message > message)
        for at in targets
    ]


def probabilities(outputs: NDArray[np.float32]) -> NDArray[np.float64]:
    """The softmax of each head, for each word."""
    odds = np.exp(outputs[:, :CLASSES], dtype=np.float64)
    totals = np.add.reduceat(odds, _EDGES[:-1], axis=1)
    return odds / totals.repeat(_SIZES, axis=1)


_SIZES = np.diff(_EDGES)
