"""Orders the candidates by how well they meet the conversation, and says why."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from copilot.dialogue.conversation import Conversation
from copilot.index.catalog import Catalog, Rows
from copilot.index.listings import Column
from copilot.index.thesaurus import AUDIENCES
from copilot.ranking.evidence import Evidence
from copilot.ranking.retrieval import Candidates, closeness, merit
from copilot.tuning import Tuning
from copilot.understanding import allergens
from copilot.understanding.naming import are_common, label, products_named

_STRENGTH = {"hard": 1.2, "plain": 1.0, "soft": 0.7, "doubted": 0.3}
_PAGE = 10
_MENTIONED = 0.36
"""How surely a listing is a product, at most, if only its features or description mention it."""


@dataclass(frozen=True)
class Ranking:
    """In the order of showing. Each array has one entry for each row."""

    rows: Rows
    scores: Column
    product: Column
    """How surely it is the kind of product asked for, from 0 to 1."""
    wishes: dict[str, Column]
    """How much of each wish it meets, from 0 to 1."""
    standings: Column
    """A row for each product, equal for two that the conversation gives no reason to prefer to each other."""
    signals: dict[str, Column]
    """What the scores add up, by the names of their weights in `Tuning`."""

    def standing(self, place: int) -> tuple[float, ...]:
        return tuple(self.standings[place].tolist())

    def reasons(self, place: int, state: Conversation, catalog: Catalog) -> list[str]:
        reasons = []
        if self.product[place]:
            reasons.append(
                f"{'matches' if self.product[place] >= 0.7 else 'comes near'} “{label(state.product)}”"
            )
        for wish, met in self.wishes.items():
            reasons.append(
                f"{'has' if met[place] == 1 else 'has part of' if met[place] else 'lacks'} “{wish}”"
            )
        listing = catalog.listings(self.rows[place : place + 1])
        for clause in state.exclusions:
            if clause.role != allergens.ROLE:
                reasons.append(f"is not “{clause}”")
            elif listing.denies(listing.find(clause.terms), len(clause.terms)).any():
                reasons.append(f"says that it has no “{clause}”")
            else:
                reasons.append(f"does not mention “{clause}”: check its label")
        if state.budget:
            price = catalog.prices[self.rows[place]]
            reasons.append(
                "has no price" if np.isnan(price) else f"costs {price:,.2f}, for a budget of {state.budget}"
            )
        return reasons or ["is among the most rated"]


def rank(candidates: Candidates, state: Conversation, catalog: Catalog, tuning: Tuning) -> Ranking:
    rows = candidates.rows
    wishes = {wish.terms: wish for wish in state.wishes}.values()
    evidence = Evidence(rows, [state.product, *(wish.clause for wish in wishes)], catalog, tuning)
    signals: defaultdict[str, Column] = defaultdict(lambda: np.zeros(len(rows)))
    # These judge how a product is named. Later wishes are mostly met by its features, and weighed below.
    naming = [wish.clause for wish in wishes if wish.turn <= state.opened and (wish.naming or not state.head)]
    said = [word.lower() for clause in (state.product, *naming) for word in clause.content]
    share = 1 / (1 + 2 * (len(wishes) - len(naming)))
    signals["bm25"] += share * candidates.bm25
    signals["meaning"] = share * catalog.meanings.nearness([*said, *state.unknown], rows)
    signals["popularity"] = catalog.popularity[rows]
    signals["seen"] -= np.isin(rows, list(state.seen))
    if state.budget:
        prices, near = catalog.prices[rows], state.budget.near
        signals["price"] += closeness(prices, near) if near else ~np.isnan(prices)

    named = {term: evidence.named(state.product, term) for term in state.product.terms}
    for term, found in named.items():
        signal = "audience" if term in AUDIENCES else "category"
        signals[signal] += found / sum((other in AUDIENCES) == (term in AUDIENCES) for other in named)
    met = {str(wish.clause): evidence.met(wish.clause) for wish in wishes}
    counted = set(named)
    for wish in wishes:
        for signal, found in evidence.signals(wish.clause, met[str(wish.clause)], counted):
            signals[signal] += _STRENGTH[wish.strength] * found
        counted.update(wish.terms)
    for clause in state.exclusions:
        signals["lack"] += evidence.lacking(clause)

    scores = np.sum([getattr(tuning, signal) * found for signal, found in signals.items()], axis=0)
    order = np.lexsort((rows, -scores))
    if state.head and any(state.head in sense.typed for sense in state.product.senses(catalog)):
        # A list of blue cases is not filled up with blue jeans, nor with a charger that fits in a case.
        is_kind = named[state.head] > (_MENTIONED if len(products_named(state.product, catalog)) else 0)
        # But shoppers and shops name things differently: a "plant pot" is sold as a planter.
        lead = signals["words"] - max(signals["words"][is_kind], default=np.inf)
        is_nearer = lead > tuning.unusual_kind
        is_nearer[is_nearer] = (lead[is_nearer] > tuning.common_kind) | ~are_common(rows[is_nearer], catalog)
        order = order[(is_kind | is_nearer)[order]]
    product = signals["category" if state.head else "audience"]
    standings = np.column_stack(
        [product, signals["price"].round(1), signals["audience"], signals["lack"], *met.values()]
    )
    if state.order and len(order):
        # Only among those that meet the conversation as well as any: the cheapest "wool socks" are of wool.
        fit = np.sum([2 * (product >= 0.9 * product.max()), signals["audience"] > 0, *met.values()], axis=0)
        order = order[np.lexsort((-merit(state.order, rows[order], catalog), -fit[order].round(2)))]
        standings = np.column_stack([standings, merit(state.order, rows, catalog)])
    elif met:
        claims = scores + tuning.typical * catalog.typicality[rows] / len(met) ** 2
        finer = np.column_stack([standings, signals["phrase"], signals["seen"]])
        order = order[_paged(finer[order], claims[order])]
    return Ranking(
        rows=rows[order],
        scores=scores[order],
        product=product[order],
        wishes={wish: share[order] for wish, share in met.items()},
        standings=standings[order],
        signals={signal: found[order] for signal, found in signals.items()},
    )


def _paged(standings: Column, claims: Column) -> Rows:
    """The places in a new order: a product yields the first page to one of its standing with a greater claim.

    The best match stays first, and both the page and the rest stay in order of score.
    """
    on_page = np.arange(len(claims)) == 0
    by_claim = 1 + np.argsort(-claims[1:], kind="stable")
    for standing, count in zip(*np.unique(standings[1:_PAGE], axis=0, return_counts=True), strict=True):
        on_page[by_claim[(standings[by_claim] == standing).all(axis=1)][:count]] = True
    return np.argsort(~on_page, kind="stable")
