"""Finds candidates: three BM25 routes over the products that the conversation allows, fused by rank."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from copilot.catalog import DESCRIPTION, Catalog, Rows, Scores
from copilot.conversation import Conversation
from copilot.tuning import Tuning
from copilot.vocabulary import RELATED

_DEPTH = 300
_FUSION = 60
_NEGATORS = ("no", "not", "non", "without", "never", "wont", "dont", "doesnt", "faux")


@dataclass(frozen=True)
class Candidates:
    rows: Rows
    agreement: NDArray[np.float64]
    """Reciprocal rank fusion: 1 for a product that every route puts first."""


def retrieve(state: Conversation, catalog: Catalog, tuning: Tuning) -> Candidates:
    product = _bm25(set(state.product.terms), catalog, tuning)
    wishes = _bm25({term for wish in state.wishes for term in wish.terms}, catalog, tuning)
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


def _bm25(terms: set[str], catalog: Catalog, tuning: Tuning) -> Scores:
    scores = np.zeros(len(catalog), np.float32)
    for term in sorted(terms):
        rows, weights, _ = catalog.postings(term)
        if tuning.synonym and term in RELATED:
            best = np.zeros(len(catalog), np.float32)
            for other in map(catalog.postings, RELATED[term]):
                best[other.rows] = tuning.synonym * other.weights
            best[rows] = weights
            scores += catalog.rarity(term) * best
        else:
            scores[rows] += catalog.rarity(term) * weights
    return scores


def allowed(state: Conversation, catalog: Catalog) -> NDArray[np.bool_]:
    """The products that are within the budget, not ruled out and not turned down."""
    left = np.ones(len(catalog), bool)
    if state.budget:
        # A product with no price stays: it may well be within the budget.
        left &= ~((catalog.prices < state.budget.low) | (catalog.prices > state.budget.high))
    for clause in state.exclusions:
        terms = clause.terms
        rows = np.array(catalog.saying(terms), np.intp)
        # A description that says "pair it with red shoes" does not make the dress red.
        places, postings = catalog.locate(terms[0], rows)
        rows = rows[places[postings.fields < DESCRIPTION]]
        # A listing that says "no parabens" or "paraben free" is what the shopper asks for.
        denials = [(negator, terms[0]) for negator in _NEGATORS] + [(terms[-1], "free"), (terms[-1], "no")]
        spared = [row for denial in denials for row in catalog.saying(denial)]
        left[rows[~np.isin(rows, spared)]] = False
    left[list(state.turned_down)] = False
    return left
