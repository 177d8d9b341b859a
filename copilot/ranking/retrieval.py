"""Finds candidates: three BM25 routes over the products that the conversation allows, fused by rank."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from copilot.dialogue.conversation import Conversation
from copilot.index.catalog import DESCRIPTION, Catalog, Rows, Scores
from copilot.index.stems import COLOURS
from copilot.tuning import Tuning
from copilot.understanding.clause import Clause

_DEPTH = 300
_FUSION = 60


@dataclass(frozen=True)
class Candidates:
    rows: Rows
    agreement: NDArray[np.float64]
    """Reciprocal rank fusion: 1 for a product that every route puts first."""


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

    fused = np.zeros(len(rows))
    for product_weight in tuning.routes:
        scores = product_weight * product + wishes + prior
        best = np.argpartition(-scores, _DEPTH)[:_DEPTH] if len(rows) > _DEPTH else np.arange(len(rows))
        # Equal scores share a rank, so that the order of the file decides nothing here.
        ranks = np.searchsorted(np.sort(-scores[best]), -scores[best])
        fused[best] += _FUSION / (_FUSION + ranks) / len(tuning.routes)
    found = np.flatnonzero(fused)
    return Candidates(rows[found], fused[found])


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
        left[_ruled_out(clause, catalog)] = False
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
