"""Orders the candidates by how well they meet the conversation, and says why."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from copilot.catalog import Catalog, Rows
from copilot.conversation import Conversation, Wish
from copilot.retrieval import Candidates, closeness
from copilot.tuning import Tuning
from copilot.vocabulary import AUDIENCES, RELATED, phrase

Column = NDArray[np.float64]

# By the foremost field that has the term: category, title, features, description.
_AS_PRODUCT = np.array([1.0, 0.75, 0.35, 0.25])
_AS_WISH = np.array([1.0, 1.0, 0.9, 0.75])
_STRENGTH = {"hard": 1.2, "plain": 1.0, "soft": 0.7, "doubted": 0.3}


@dataclass(frozen=True)
class Ranking:
    """Best first. Each array has one entry for each row."""

    rows: Rows
    scores: Column
    product: Column
    """How surely it is the kind of product asked for, from 0 to 1."""
    wishes: dict[str, Column]
    """How much of each wish it meets, from 0 to 1."""
    price: Column
    """How well it suits the budget, from 0 to 1."""

    def standing(self, place: int) -> tuple[float, ...]:
        """Equal for two products that the conversation gives no reason to prefer to each other."""
        return (
            self.product[place],
            round(self.price[place], 1),
            *(met[place] for met in self.wishes.values()),
        )

    def reasons(self, place: int, state: Conversation, catalog: Catalog) -> list[str]:
        reasons = []
        if self.product[place]:
            reasons.append(f"{'matches' if self.product[place] >= 0.7 else 'comes near'} “{state.product}”")
        for wish, met in self.wishes.items():
            reasons.append(
                f"{'has' if met[place] == 1 else 'has part of' if met[place] else 'lacks'} “{wish}”"
            )
        reasons += [f"is not “{clause}”" for clause in state.exclusions]
        if state.budget:
            price = catalog.prices[self.rows[place]]
            reasons.append(
                "has no price" if np.isnan(price) else f"costs {price:,.2f}, for a budget of {state.budget}"
            )
        return reasons or ["is among the most rated"]


def rank(candidates: Candidates, state: Conversation, catalog: Catalog, tuning: Tuning) -> Ranking:
    rows = candidates.rows
    listings = _Listings(rows, catalog, tuning)
    product = listings.kind(state.product.terms)
    scores = tuning.category * product + tuning.agreement * candidates.agreement
    scores += tuning.popularity * catalog.popularity[rows] - tuning.seen * np.isin(rows, list(state.seen))
    price = np.zeros(len(rows))
    if state.budget:
        prices, near = catalog.prices[rows], state.budget.near
        price += closeness(prices, near) if near else ~np.isnan(prices)
    scores += tuning.price * price
    if state.wishes:
        # A long listing matches more words by chance.
        scores -= tuning.length * np.log(catalog.lengths[rows])

    wishes = {}
    counted: set[str] = set(state.product.terms)
    for wish in {wish.terms: wish for wish in state.wishes}.values():
        gain, wishes[str(wish.clause)] = listings.wish(wish, counted)
        scores += _STRENGTH[wish.strength] * gain
        counted.update(wish.terms)

    order = np.lexsort((rows, -scores))
    if state.head and catalog.knows(state.head):
        # A list of blue cases is not filled up with blue jeans.
        is_kind = listings.presence(state.head, _AS_WISH) > 0
        order = order[(is_kind | (scores >= scores[is_kind].max(initial=-np.inf)))[order] & is_kind.any()]
    wishes = {wish: met[order] for wish, met in wishes.items()}
    return Ranking(rows[order], scores[order], product[order], wishes, price[order])


class _Listings:
    """Compares terms with the candidates' listings."""

    def __init__(self, rows: Rows, catalog: Catalog, tuning: Tuning) -> None:
        self._rows, self._catalog, self._tuning = rows, catalog, tuning
        self._texts = [catalog.texts[row] for row in rows.tolist()]

    def presence(self, term: str, by_field: Column) -> Column:
        found = np.zeros(len(self._rows))
        for other in (term, *RELATED.get(term, ())):
            places, postings = self._catalog.locate(other, self._rows)
            credit = by_field[postings.fields] * (1 if other == term else self._tuning.synonym)
            found[places] = np.maximum(found[places], credit)
        return found

    def kind(self, product: tuple[str, ...]) -> Column:
        weights = {term: 0.7 if term in AUDIENCES else 1.0 for term in product}
        total = np.zeros(len(self._rows))
        for term, weight in weights.items():
            total += weight * self.presence(term, _AS_PRODUCT)
        return total / (sum(weights.values()) or 1)

    def wish(self, wish: Wish, counted: set[str]) -> tuple[Column, Column]:
        """What the wish adds to each score, and how much of it each product meets."""
        tuning, wanted = self._tuning, wish.terms
        present = {term: self.presence(term, _AS_WISH) for term in wanted}
        rarity = {term: self._catalog.rarity(term) for term in wanted}
        gain, met = np.zeros(len(self._rows)), np.zeros(len(self._rows))
        for term, found in present.items():
            gain += tuning.coverage * rarity[term] * found * (0.3 if term in counted else 1)
            met += found > 0
        complete = met == len(present)
        gain += tuning.complete * (met / len(present)) ** 2
        for pair in dict.fromkeys(pairwise(wanted)):
            gain += tuning.phrase * self._say(phrase(pair), present[pair[0]] * present[pair[1]] > 0)
        # A listing that gives the wish a line of its own is about it; "cotton" is not "cotton lining".
        gain += tuning.whole * (1 if len(wanted) > 1 else 0.2) * self._say(f"|{phrase(wanted)}|", complete)
        return gain, met / len(present)

    def _say(self, text: str, among: NDArray[np.bool_]) -> Column:
        said = np.zeros(len(self._rows))
        places = np.flatnonzero(among).tolist()
        said[places] = [text in self._texts[place] for place in places]
        return said
