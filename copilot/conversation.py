"""What a shopper wants so far, and how each message changes it."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from copilot.budget import Budget
from copilot.catalog import DESCRIPTION, Catalog
from copilot.naming import before_link, head_of, is_product, split_name
from copilot.utterance import Clause, Utterance
from copilot.vocabulary import ATTRIBUTE_OF, AUDIENCES, HAVING, LEADS, LINKS, RELATED, term

Mode = Literal["buying", "browsing", "override"]
Strength = Literal["hard", "plain", "soft", "doubted"]

_MOST_WISHES = 40


@dataclass(frozen=True)
class Wish:
    clause: Clause
    turn: int
    strength: Strength = "plain"
    naming: bool = False
    """Part of how the product was named: "black" in "black boots"."""

    @property
    def terms(self) -> tuple[str, ...]:
        return self.clause.terms


@dataclass
class Conversation:
    product: Clause = field(default_factory=lambda: Clause(()))
    wishes: list[Wish] = field(default_factory=list)
    exclusions: list[Clause] = field(default_factory=list)
    budget: Budget | None = None
    overridden: list[str] = field(default_factory=list)
    mode: Mode = "browsing"
    turn: int = 0
    opened: int = 1
    """The turn that named the product."""
    messages: list[str] | None = field(default_factory=list)
    """For the planner; None once there are too many."""
    interests: tuple[str, ...] = ()
    """What the shopper's earlier purchases stress, such as "material"."""
    question: str | None = None
    asked: list[str] = field(default_factory=list)
    unanswered: Counter[str] = field(default_factory=Counter)
    shown: list[int] = field(default_factory=list)
    seen: set[int] = field(default_factory=set)
    """Shown since the last change of mind. These lose ties."""
    turned_down: set[int] = field(default_factory=set)
    """Shown under the present wishes, and passed over. These are not shown again."""

    @property
    def head(self) -> str | None:
        """The noun that names the product: "case" in "phone case"."""
        return head_of(self.product)

    def hear(self, heard: Utterance, catalog: Catalog) -> None:
        self.turn += 1
        before = self._wants()
        overridden = len(self.overridden)
        if "restart" in heard.cues:
            self._start(Clause(()))
        wishes = self._take_product(heard, catalog)
        self._take_back(heard, wishes)
        self._add(heard, wishes, catalog)

        changed_mind = len(self.overridden) > overridden or bool(heard.cues & {"withdraw", "change"})
        same = before == self._wants()
        # Saying a wish again insists on it; it does not turn the list down.
        insists = bool(wishes or heard.budget) and not heard.cues & {"reject", "more"}
        if changed_mind or (same and insists):
            self.seen.clear()
        elif not heard.is_content:
            self.seen.update(self.shown)
        if changed_mind or insists or not same:
            self.turned_down.clear()
        elif not heard.is_content:
            self.turned_down.update(self.shown)
        if self.question and same and not changed_mind:
            self.unanswered[self.question] += 1
        self.asked += sorted(heard.waived - set(self.asked))
        specific = self.wishes or self.exclusions or self.budget
        self.mode = "override" if changed_mind else "buying" if specific else "browsing"
        del self.wishes[:-_MOST_WISHES], self.exclusions[:-_MOST_WISHES], self.overridden[:-_MOST_WISHES]

    def answered(self, shown: list[int], question: str | None) -> None:
        self.shown, self.question = shown, question
        if question and question not in self.asked:
            self.asked.append(question)

    def _wants(self) -> object:
        return self.product.terms, {wish.terms for wish in self.wishes}, list(self.exclusions), self.budget

    def _start(self, product: Clause) -> None:
        self.overridden += [str(self.product)] if self.product.terms else []
        self._drop(lambda wish: True)
        self.product, self.opened, self.budget, self.question = product, self.turn, None, None
        self.exclusions, self.asked, self.unanswered = [], [], Counter()

    def _take_product(self, heard: Utterance, catalog: Catalog) -> list[Wish]:
        """Set the product if the message names one, and return the rest of what it wants."""
        wishes: list[Wish] = []
        named = False
        for clause in heard.wanted:
            name, rest = split_name(clause, catalog, opening=self.head is None)
            if not named and name.terms and self._is_new_product(name, clause, heard, catalog):
                if self.head:
                    self._start(name)
                else:
                    audience = self.product.words if AUDIENCES.isdisjoint(name.terms) else ()
                    self.product, self.opened = Clause((*audience, *name.words)), self.turn
                for part in rest:
                    wishes += self._wishes(part, naming=part.words[0] not in LINKS - {"for"})
                named = True
            elif AUDIENCES.issuperset(clause.terms) and (
                AUDIENCES.isdisjoint(self.product.terms)
                or len(heard.wanted) == 1
                or heard.cues & {"change", "hesitate", "negate"}
            ):
                kept = (word for word in self.product.words if term(word) not in AUDIENCES)
                self.product = Clause((*clause.words, *kept))
            elif not set(clause.terms) <= set(self.product.terms):
                wishes += self._wishes(clause)
        return wishes

    def _wishes(self, clause: Clause, *, naming: bool = False) -> list[Wish]:
        strength: Strength = "hard" if "hard" in clause.cues else "soft" if "soft" in clause.cues else "plain"
        return [Wish(part, self.turn, strength, naming) for part in _apart(clause)]

    def _is_new_product(self, name: Clause, clause: Clause, heard: Utterance, catalog: Catalog) -> bool:
        """After "dress", "with a belt" is a wish and "show me belts" another product."""
        head = head_of(name)
        if head is None or head in self.product.terms:
            return False
        if self.head is None and self.wishes and len(clause.terms) > 4:
            # "It should fold up and fit in my purse" describes; it does not ask for a purse.
            return False
        if self.head is None:
            return is_product(head, catalog) or (
                self.turn == 1 and clause is heard.wanted[0] and len(name.terms) > 1
            )
        if not is_product(head, catalog) or head in RELATED.get(self.head, ()):
            return False
        if any(
            self.head in other.terms for other in (*heard.withdrawn, *heard.excluded) if len(other.terms) <= 2
        ):
            return True

        front = before_link(clause)
        signalled = heard.reconsiders
        if term(Clause(front).content[-1]) != head or not HAVING.isdisjoint(front):
            return False
        # Unannounced, a new product is a noun phrase on its own. "That covers it" asks for no covers.
        alone = all(term(word) or word in LEADS for word in front) and clause is heard.wanted[0]
        if not (signalled or "request" in clause.cues or alone):
            return False
        current = catalog.postings(self.head).rows
        if len(clause.terms) > 2 and np.isin(catalog.saying(clause.terms), current).any():
            return False
        _, postings = catalog.locate(head, current.astype(np.intp))
        mentions = int(np.count_nonzero(postings.fields < DESCRIPTION)) / max(len(current), 1)
        return mentions <= (
            0.2 if signalled and len(clause.terms) <= 3 else 0.02 if len(heard.wanted) == 1 else 0
        )

    def _take_back(self, heard: Utterance, new: list[Wish]) -> None:
        """Remove what the message names or contradicts. Failing that, work out what "forget that" means."""
        before = len(self.overridden)
        for clause in heard.withdrawn:
            self._withdraw(set(clause.terms), least=0.6 if "indifferent" in clause.cues else 0)
        for clause in heard.excluded:
            self._withdraw(set(clause.terms), least=0.6)
        # "No other colour in mind" answers our question; it takes nothing back.
        waived = heard.waived if "withdraw" in heard.cues else heard.waived - {self.question}
        self._strip(lambda found: ATTRIBUTE_OF.get(found) in waived)
        if "budget" in heard.waived and self.budget and not heard.budget:
            self.overridden.append(str(self.budget))
            self.budget = None
        named = len(self.overridden) > before or "budget" in heard.waived

        signalled = heard.reconsiders
        held = {found for wish in self.wishes for found in wish.terms}
        for wish in new:
            if not held.issuperset(wish.terms) and (signalled or (len(new) == 1 and "add" not in heard.cues)):
                self._replace_rivals(wish, signalled=signalled)
        if named or self.opened == self.turn:
            return
        if heard.cues & {"withdraw", "change"} and "earlier" in heard.cues:
            self._drop_vaguely_named(earliest=True)
        elif len(self.overridden) > before or heard.budget:
            return
        elif "withdraw" in heard.cues or ("change" in heard.cues and new):
            # Whoever repeats a later wish is not taking that one back.
            later = {found for wish in self.wishes if wish.turn > self.opened for found in wish.terms}
            repeated = any(not later.isdisjoint(wish.terms) for wish in new)
            self._drop_vaguely_named(earliest=repeated, latest=not new)
        elif "hesitate" in heard.cues and new:
            self.wishes = [
                replace(wish, strength="doubted") if wish.turn == self.opened else wish
                for wish in self.wishes
            ]

    def _drop_vaguely_named(self, *, earliest: bool, latest: bool = False) -> None:
        """A wish that the shopper volunteered is likelier meant than an answer to our question."""
        opening = [wish for wish in self.wishes if wish.turn <= self.opened]
        last = [wish for wish in self.wishes if wish.turn == self.wishes[-1].turn]
        volunteered = [wish for wish in opening if not wish.naming]
        meant = last if latest else volunteered or (opening if earliest else last)
        self._drop(lambda wish: wish in meant)

    def _withdraw(self, terms: set[str], *, least: float) -> None:
        """Take the terms out of the wishes that they describe best, if those have the `least` share."""
        terms = terms - set(self.product.terms)
        self.exclusions = [clause for clause in self.exclusions if set(clause.terms) != terms]
        overlaps = [len(terms.intersection(wish.terms)) for wish in self.wishes]
        needed = max(*overlaps, least * len(terms), 1)
        meant = [wish for wish, overlap in zip(self.wishes, overlaps, strict=True) if overlap >= needed]
        self._strip(terms.__contains__, meant)

    def _replace_rivals(self, new: Wish, *, signalled: bool) -> None:
        """Blue replaces red, size 10 replaces size 9, and "long sleeves" replaces "short sleeves"."""
        attributes = {ATTRIBUTE_OF.get(found) for found in new.terms} & {"color", "material", "size"}
        if signalled or all(found in ATTRIBUTE_OF or found == "size" for found in new.terms):
            plain = [wish for wish in self.wishes if signalled or len(wish.terms) <= 2]
            rivals = [wish for wish in plain if set(wish.terms).isdisjoint(set(new.terms) - {"size"})]
            self._strip(lambda found: ATTRIBUTE_OF.get(found) in attributes, rivals)

        def rival(old: Wish) -> bool:
            if max(len(old.terms), len(new.terms)) > 3 or set(old.terms) <= set(new.terms):
                return False
            numbered = all(any(found[0].isdigit() for found in wish.terms[1:]) for wish in (old, new))
            return (numbered and old.terms[0] == new.terms[0]) or (
                signalled and old.terms[-1] == new.terms[-1]
            )

        self._drop(rival)

    def _strip(self, unwanted: Callable[[str], bool], among: list[Wish] | None = None) -> None:
        """Remove terms from wishes, and a wish altogether if little is left: "neck" without "round"."""
        kept = []
        for wish in self.wishes:
            gone = [word for word in wish.clause.words if term(word) and unwanted(term(word))]
            if not gone or (among is not None and wish not in among):
                kept.append(wish)
                continue
            rest = replace(wish.clause, words=tuple(word for word in wish.clause.words if word not in gone))
            qualities = all(ATTRIBUTE_OF.get(term(word)) in ("color", "material") for word in gone)
            if (
                len(rest.terms) > len(gone)
                or (rest.terms and qualities)
                or ATTRIBUTE_OF.keys() & set(rest.terms)
            ):
                kept.append(replace(wish, clause=rest))
                self.overridden.append(" ".join(gone))
            else:
                self.overridden.append(str(wish.clause))
        self.wishes = kept

    def _drop(self, unwanted: Callable[[Wish], bool]) -> None:
        self.overridden += [str(wish.clause) for wish in self.wishes if unwanted(wish)]
        self.wishes = [wish for wish in self.wishes if not unwanted(wish)]

    def _add(self, heard: Utterance, wishes: list[Wish], catalog: Catalog) -> None:
        for wish in wishes:
            self.exclusions = [
                clause for clause in self.exclusions if not set(clause.terms) <= set(wish.terms)
            ]
        self.wishes += wishes
        for clause in heard.excluded:
            # "Not those boots" turns a list down; it does not rule out boots.
            if not set(clause.terms) <= set(self.product.terms) and clause not in self.exclusions:
                self.exclusions.append(clause)
        prices = catalog.prices[self.shown]
        if heard.budget:
            self.overridden += [str(self.budget)] if self.budget not in (None, heard.budget) else []
            self.budget = heard.budget
        elif heard.cues & {"cheaper", "dearer"} and self.opened < self.turn and not np.isnan(prices).all():
            # Only for the same product: the lamps that were shown say nothing about "cheap boots".
            middle = round(float(np.nanmedian(prices)), 2)
            self.budget = Budget(high=middle) if "cheaper" in heard.cues else Budget(low=middle)


def _apart(clause: Clause) -> list[Clause]:
    """A size is a wish of its own: "black boots size 9"."""
    at = clause.words.index("size") if "size" in clause.words[:-1] else 0
    parts = [replace(clause, words=words) for words in (clause.words[:at], clause.words[at:])]
    return [part for part in parts if part.terms] if len(parts[1].terms) == 2 else [clause]
