"""Lets remembered facts reorder results, among products that the conversation cannot tell apart."""

import re
from collections import defaultdict
from collections.abc import Sequence

from copilot.catalog import Catalog
from copilot.ranking import Ranking
from copilot.reply import Remembered
from copilot.vocabulary import EDITIONS, phrase, terms_of

_NUDGE = 2.5
"""A liked or avoided brand moves a product past two others at most."""
_BRANDS = {"brandLiked": -_NUDGE, "brandAvoided": _NUDGE}
_LETTERS = {"small": "s", "medium": "m", "larg": "l"}
_LETTERS |= {letter: size for size, letter in _LETTERS.items()}
# "size 8 | 8.5 | 9 |": the list after the word, up to the first entry that is no size.
_SIZES = re.compile(r" size((?: (?:\||[\d.]+|x*[sml]|x|small|medium|larg|us|uk|eu)(?= ))+)")


def first(
    limit: int, ranking: Ranking, facts: Sequence[Remembered], catalog: Catalog
) -> tuple[list[int], list[Remembered]]:
    """The places of the ranking to show, and the facts without which the list would be another."""
    rows = ranking.rows.tolist()
    suited = {fact: {row for row in rows if suits(fact, row, catalog)} for fact in facts}
    places = _reordered(ranking, suited, catalog)[:limit]
    # Of two facts that lift the same product, the one that is left after the other goes is named.
    for fact in facts:
        others = {other: found for other, found in suited.items() if other != fact}
        if _reordered(ranking, others, catalog)[:limit] == places:
            suited = others
    return places, list(suited)


def _reordered(ranking: Ranking, suited: dict[Remembered, set[int]], catalog: Catalog) -> list[int]:
    """The places of the ranking in their new order.

    Products swap places only with others of their category and standing. So the same products match,
    each place keeps its product type, and nothing passes a product that meets the conversation better.
    """
    rows = ranking.rows.tolist()
    order = list(range(len(rows)))
    if not suited:
        return order
    peers = defaultdict(list)
    for place, row in enumerate(rows):
        peers[catalog.kinds[row], ranking.standing(place)].append(place)
    for places in peers.values():
        keys = {}
        for position, place in enumerate(places):
            met = [fact.key for fact, found in suited.items() if rows[place] in found]
            nudge = sum(_BRANDS.get(key, 0) for key in set(met))
            keys[place] = (-sum(key not in _BRANDS for key in met), position + nudge)
        for place, newcomer in zip(places, sorted(places, key=keys.__getitem__), strict=True):
            order[place] = newcomer
    return order


def suits(fact: Remembered, row: int, catalog: Catalog) -> bool:
    """Whether the listing names the remembered value."""
    wanted, text = terms_of(fact.value), catalog.text(row)
    if not wanted:
        return False
    if fact.key in _BRANDS:
        return phrase(wanted) in phrase(terms_of(catalog.brands[row] or catalog.titles[row]))
    if fact.key in ("shoeSize", "clothingSize"):
        # The 9 of "9 colours" is no size.
        sizes = f"{' '.join(_SIZES.findall(text))} "
        return phrase(wanted) in sizes or phrase([_LETTERS.get(term, term) for term in wanted]) in sizes
    if fact.key in ("skinType", "hairType"):
        # A cream for dry skin is not one that leaves the skin dry to the touch.
        noun = fact.key.removesuffix("Type")
        return any(phrase(wanted) in part and f" {noun} " in part for part in text.split("|"))
    return any(after.split(" ", 1)[0] not in EDITIONS for after in text.split(phrase(wanted))[1:])
