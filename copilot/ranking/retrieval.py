"""Finds candidates: by BM25, among the products that the conversation allows."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from copilot.dialogue.conversation import Conversation
from copilot.index.analysis import DESCRIPTION
from copilot.index.catalog import Catalog, Rows, Scores
from copilot.index.stems import COLOURS
from copilot.tuning import Tuning
from copilot.understanding import allergens
from copilot.understanding.clause import Clause

_DEPTH = 300


@dataclass(frozen=True)
class Candidates:
    rows: Rows
    bm25: Scores
    """1 for the best."""


def retrieve(state: Conversation, catalog: Catalog, tuning: Tuning) -> Candidates:
    product = _bm25([state.product], catalog, tuning)
    wishes = _bm25((wish.clause for wish in state.wishes), catalog, tuning)
    matching = allowed(state, catalog)
    if state.product.terms or state.wishes:
        matching &= (product + wishes) > 0
    rows = np.flatnonzero(matching)
    prior = 0.01 * catalog.popularity[rows]
    if state.budget and state.budget.near:
        prior += 2 * closeness(catalog.prices[rows], state.budget.near)
    product, wishes = product[rows], wishes[rows]

    routes = [weight * product + wishes + prior for weight in tuning.routes]
    if state.order:
        # Of many equal matches, the cheapest must be among those kept.
        routes.append(routes[0] + routes[0].max(initial=0) * 0.3 * _shares(merit(state.order, rows, catalog)))
    found = np.unique(
        np.concatenate([np.argpartition(-each, min(_DEPTH, len(rows)) - 1)[:_DEPTH] for each in routes])
    )
    scores = (product + wishes)[found]
    return Candidates(rows[found], scores / max(scores.max(initial=0), 1e-9))


def merit(order: str, rows: Rows, catalog: Catalog) -> NDArray[np.float64]:
    """Greater for what comes first in that order. With no stars in the catalog, more ratings are better."""
    if order == "best rated":
        return np.asarray(np.nan_to_num(catalog.ratings[rows]) + 0.01 * catalog.popularity[rows])
    return np.nan_to_num(catalog.prices[rows] * (-1 if order == "cheapest" else 1), nan=-np.inf)


def _shares(values: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.searchsorted(np.sort(values), values) / max(len(values), 1)


def closeness(prices: NDArray[np.float64], near: float) -> NDArray[np.float64]:
    """1 at the price named, a half at a tenth away from it, and 0 where the price is unknown."""
    return np.where(np.isnan(prices), 0, 1 / (1 + 10 * np.abs(prices - near) / near))


def _bm25(clauses: Iterable[Clause], catalog: Catalog, tuning: Tuning) -> Scores:
    """Each typed term counts once, by its best sense. A phrase is sought by its rarest term."""
    rarities: dict[str, float] = {}
    credits: dict[str, dict[str, float]] = {}
    for clause in clauses:
        rarities |= clause.rarities(catalog)
        for sense in clause.senses(catalog):
            rarest = min(sense.listed, key=catalog.frequency)
            for found in sense.typed:
                own = credits.setdefault(found, {})
                own[rarest] = max(own.get(rarest, 0), tuning.credit(sense.kind))
    scores = np.zeros(len(catalog), np.float32)
    for found in sorted(credits):
        best = np.zeros(len(catalog), np.float32)
        for listed, credit in credits[found].items():
            rows, weights, _ = catalog.postings(listed)
            best[rows] = np.maximum(best[rows], credit * weights)
        scores += rarities[found] * best
    return scores


def allowed(state: Conversation, catalog: Catalog) -> NDArray[np.bool_]:
    """The products that are within the budget, not ruled out and not turned down."""
    left = np.ones(len(catalog), bool)
    if state.budget:
        # A product with no price stays: it may well be within the budget.
        left &= ~((catalog.prices < state.budget.low) | (catalog.prices > state.budget.high))
    for clause in state.exclusions:
        left[(_containing if clause.role == allergens.ROLE else _ruled_out)(clause, catalog)] = False
    left[list(state.turned_down)] = False
    return left


def _ruled_out(clause: Clause, catalog: Catalog) -> Rows:
    branded = np.array(catalog.brand_names.rows(clause.words), np.intp)
    if len(branded) and len(clause.terms) == 1 < len(clause.words):
        # All that is indexed of the brand "Next Look" is "next".
        return branded
    rows = catalog.holding(clause.terms).astype(np.intp)
    listings = catalog.listings(rows)
    places = listings.find(clause.terms)
    places = listings.unbranded(places) if COLOURS.issuperset(clause.terms) else places
    # A description that says "pair it with red shoes" does not make the dress red.
    has = listings.best(places, listings.fields[places] < DESCRIPTION)
    lacks = listings.best(places, listings.denies(places, len(clause.terms)))
    return np.union1d(branded, rows[has > lacks])


def _containing(allergen: Clause, catalog: Catalog) -> Rows:
    """The products that name it anywhere, other than to say that they lack it."""
    found = []
    for terms in allergens.sources(allergen):
        rows = catalog.holding(terms).astype(np.intp)
        listings = catalog.listings(rows)
        places = listings.find(terms)
        harmless = [
            listings.find(each) + len(each) - 1 for each in allergens.LOOKALIKES if each[-1:] == terms
        ]
        places = np.setdiff1d(places[~listings.denies(places, len(terms))], np.concatenate([[], *harmless]))
        found.append(rows[listings.owners[places]])
    return np.concatenate(found)
