"""Lets remembered facts reorder results, among products that the conversation cannot tell apart."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile

from copilot.index.catalog import Catalog
from copilot.index.stems import EDITIONS, phrase, stem, terms_of
from copilot.ranking.order import Ranking
from copilot.reply import Remembered
from language.sizes import system_of
from language.spelling import normalize, other_spellings
from language.vocabulary import BUILT_IN

_NUDGE = 2.5
"""A liked or avoided brand moves a product past two others at most."""
_BRANDS = {"brandLiked": -_NUDGE, "brandAvoided": _NUDGE}
_WITHIN_A_SIZE = ("|", "x", "us", "uk", "eu")
_LONGEST_LIST = 60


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


def unmatched(ranking: Ranking, facts: Sequence[Remembered], catalog: Catalog) -> list[Remembered]:
    """The facts that no product of the ranking suits. That an avoided brand is absent is no news."""
    wanted = (fact for fact in facts if fact.key != "brandAvoided")
    return [fact for fact in wanted if not any(suits(fact, row, catalog) for row in ranking.rows.tolist())]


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
    if (key := BUILT_IN.keys.get(fact.key)) and key.systems and fact.key != "height":
        # "size 8 | 8.5 | 9 |". The 9 of "9 colours" is no size.
        listed = (_sizes(fact.key, after.split()) for after in text.split(" size")[1:])
        return any(phrase(_spelled(fact.key, wanted)) in phrase(sizes) for sizes in listed)
    if fact.key in ("skinType", "hairType"):
        # A cream for dry skin is not one that leaves the skin dry to the touch.
        noun = fact.key.removesuffix("Type")
        return any(phrase(wanted) in part and f" {noun} " in part for part in text.split("|"))
    return any(
        after.split(" ", 1)[0] not in EDITIONS
        for spelled in _spellings(fact.key, fact.value)
        for after in text.split(spelled)[1:]
    )


@lru_cache(maxsize=1024)
def _spellings(key: str, value: str) -> set[str]:
    """A listing may say "PlayStation 5" for a "ps5", and "fragrance free" for "unscented"."""
    return {phrase(terms) for each in other_spellings(key, value) if (terms := terms_of(each))}


def _sizes(key: str, terms: list[str]) -> list[str]:
    """Up to the first term that is no size."""

    def belongs(word: str) -> bool:
        return word in _WITHIN_A_SIZE or word[0].isdigit() or bool(system_of(BUILT_IN.keys[key], word))

    return list(takewhile(belongs, _spelled(key, terms[:_LONGEST_LIST])))


def _spelled(key: str, terms: list[str]) -> list[str]:
    return [normalize(key, "large" if term == stem("large") else term) or term for term in terms]
