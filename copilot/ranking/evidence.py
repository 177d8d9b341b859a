"""Measures how well each candidate's listing says what the shopper has said."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from copilot.index import thesaurus
from copilot.index.analysis import FEATURES, TITLE
from copilot.index.catalog import CATEGORY_SHARE, Catalog, Rows
from copilot.index.listings import Column, Places
from copilot.index.stems import COLOURS, EDITIONS, PRODUCTS, terms
from copilot.tuning import Tuning
from copilot.understanding.clause import Clause
from copilot.understanding.naming import head_of
from language import negation

# By field: category, title, features, description.
_AS_PRODUCT = np.array([1.0, 0.75, 0.35, 0.25])
_AS_WISH = np.array([1.0, 1.0, 0.9, 0.75])
_AS_LEAD = np.array([0.5, 0.5, 1.0, 0.3])
_NOWHERE = np.zeros(0, np.intp)
_REPEATED = 0.3
_LONGEST_LINE = 5


class _Mentions(NamedTuple):
    """Where listings say a typed term, in any of its senses, and what each mention is worth."""

    starts: Places
    ends: Places
    credits: Column


class Evidence:
    """Each column has one entry for each of `rows`."""

    def __init__(self, rows: Rows, clauses: Iterable[Clause], catalog: Catalog, tuning: Tuning) -> None:
        self._listings = listings = catalog.listings(rows)
        self._catalog, self._tuning = catalog, tuning
        self._mentions: dict[Clause, dict[str, _Mentions]] = {}
        self._denials: dict[Clause, Column] = {}
        self._asked_for = np.zeros(len(listings.tokens), bool)
        for clause in clauses:
            self._seek(clause)
        self._focus = listings.share_of_line(self._asked_for)

    def _seek(self, clause: Clause) -> None:
        listings, words = self._listings, clause.words
        # Whoever asks for "padded, non wired" wants the one denial.
        negated = terms(words[at] for at in (*negation.openings(words), *negation.closings(words)))
        names_brand = any(self._catalog.brand_names.find(words))
        found = {term: [(_NOWHERE, _NOWHERE, np.zeros(0))] for term in clause.terms}
        denials = [_NOWHERE]
        for typed, listed, kind in clause.senses(self._catalog):
            starts = listings.find(listed)
            if listed == clause.terms[-1:] and listed[0].isdigit():
                # A case for the iPhone 17 Pro is not one for the iPhone 17.
                starts = starts[~listings.among(starts + 1, EDITIONS)]
            if COLOURS.issuperset(listed) and not names_brand:
                # The black shoes of Red Tape are not red.
                starts = listings.unbranded(starts)
            if typed.isdisjoint(negated):
                denied = listings.denies(starts, len(listed))
                denials += [starts[denied]] * (kind == "typed")
                starts = starts[~denied]
            if kind != "kindred":
                self._asked_for[starts[:, None] + np.arange(len(listed))] = True
            credits = np.full(len(starts), self._tuning.credit(kind))
            for term in typed:
                found[term].append((starts, starts + len(listed), credits))
        self._denials[clause] = listings.best(np.concatenate(denials))
        self._mentions[clause] = {
            term: _Mentions(*map(np.concatenate, zip(*parts, strict=True))) for term, parts in found.items()
        }

    def named(self, product: Clause, term: str) -> Column:
        """How surely each listing is what the term names."""
        mentions = self._mentions[product][term]
        fields = self._listings.fields[mentions.starts]
        if term == head_of(product) and self._catalog.category_share(term) >= CATEGORY_SHARE:
            # In a shop that has a category for T-shirts, the title "T-shirt bra" only mentions one.
            others = PRODUCTS.difference(*(sense.listed for sense in product.senses(self._catalog)))
            describes = self._listings.among(mentions.ends, others) & (fields == TITLE)
            fields = np.where(describes, FEATURES, fields)
        return self._best(mentions, _AS_PRODUCT[fields])

    def met(self, wish: Clause) -> Column:
        """The share of the wish that each listing has. A kindred word counts half."""
        found = (self._best(mentions, 1.0) for mentions in self._mentions[wish].values())
        shares = [(best > 0) * np.where(best >= self._tuning.synonym, 1, 0.5) for best in found]
        return np.asarray(np.mean(shares, axis=0))

    def signals(self, wish: Clause, met: Column, counted: set[str]) -> Iterator[tuple[str, Column]]:
        """What the wish adds to the signals that `Tuning` weighs. `counted` are terms of earlier wishes."""
        listings, mentions = self._listings, self._mentions[wish]
        for term, own in mentions.items():
            fields, early = listings.fields[own.starts], 1 / (1 + listings.depths[own.starts] / 4)
            yield "words", self._best(own, _AS_WISH[fields]) * (_REPEATED if term in counted else 1)
            yield "lead", self._best(own, _AS_LEAD[fields] * early) / len(mentions)
            focus = self._focus[listings.lines[own.starts]] * (fields == FEATURES)
            yield "focus", self._best(own, focus * early) / len(mentions)
        yield "complete", met**2
        yield "lack", -self._denials[wish] * (met < 1)
        for one, other in dict.fromkeys(pairwise(wish.terms)):
            yield "phrase", self._followed(mentions[one], mentions[other])
        yield (
            "whole",
            listings.best(listings.find_line(wish.terms)) * (min(len(wish.terms), _LONGEST_LINE) - 1),
        )

    def lacking(self, unwanted: Clause) -> Column:
        """1 if a listing says that it has none: "no lining", or "slip on" for no laces.

        -1 if it has a synonym, such as "checked" for no plaid. That is too unsure to filter by.
        """
        opposites = (
            sense.listed
            for negator in ("no", "not", "without")
            for sense in thesaurus.senses((negator, *unwanted.words))
            if negator in sense.typed and sense.kind == "synonym"
        )
        synonyms = (
            sense.listed
            for sense in thesaurus.senses(unwanted.words)
            if sense.kind == "synonym" and sense.typed == set(unwanted.terms)
        )
        lacks = self._says([unwanted.terms], denied=True) + self._says(opposites, denied=False)
        return np.where(lacks, 1.0, -1.0 * self._says(synonyms, denied=False))

    def _says(self, phrases: Iterable[tuple[str, ...]], *, denied: bool) -> Column:
        found = [_NOWHERE]
        for phrase in phrases:
            places = self._listings.find(phrase)
            found.append(places[self._listings.denies(places, len(phrase)) == denied])
        return self._listings.best(np.concatenate(found))

    def _best(self, mentions: _Mentions, weights: Column | float) -> Column:
        return self._listings.best(mentions.starts, mentions.credits * weights)

    def _followed(self, first: _Mentions, second: _Mentions) -> Column:
        after = np.zeros(len(self._listings.tokens))
        np.maximum.at(after, second.starts, second.credits)
        return self._listings.best(first.starts, np.minimum(first.credits, after[first.ends]))
