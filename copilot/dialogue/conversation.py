"""What a shopper wants so far, and how each message changes it."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from copilot.dialogue.wishes import Wish, Wishes, wishes_in
from copilot.index.catalog import Catalog
from copilot.index.stems import ATTRIBUTE_OF, LINKS, term
from copilot.index.thesaurus import AUDIENCES
from copilot.understanding import allergens
from copilot.understanding.budget import Budget
from copilot.understanding.clause import Clause
from copilot.understanding.naming import (
    device_in,
    head_of,
    is_sold_for,
    moves_on,
    names_product,
    products_named,
    split_name,
)
from copilot.understanding.roles import ORDERS
from copilot.understanding.utterance import Utterance
from language.lexicon import load

Mode = Literal["buying", "browsing", "override"]

_MOST_WISHES = 40
_YEAR = re.compile(r"(?:19|20)\d\d")


@dataclass
class Conversation:
    product: Clause = field(default_factory=Clause)
    wishes: Wishes = field(default_factory=Wishes)
    exclusions: list[Clause] = field(default_factory=list)
    budget: Budget | None = None
    refusing: bool = False
    """Whether the latest message ruled something out."""
    order: str | None = None
    """One of `ORDERS`."""
    unknown: list[str] = field(default_factory=list)
    """What the latest message wants and no listing has. Kept for as long as nothing else is wanted."""
    mode: Mode = "browsing"
    turn: int = 0
    opened: int = 1
    """The turn that began the search for this product."""
    messages: list[str] | None = field(default_factory=list)
    """For the planner; None once there are too many."""
    interests: tuple[str, ...] = ()
    """What the shopper's earlier purchases stress, such as "material"."""
    simulated: bool = False
    """The benchmark's shopper stops on seeing their product, and tells more at each open question.

    So any reply turns a list down, and an open question is worth asking again. With people, neither holds.
    """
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

    @property
    def is_blank(self) -> bool:
        return not (self.product.terms or self.wishes)

    @property
    def overridden(self) -> list[str]:
        return self.wishes.overridden

    def hear(self, heard: Utterance, catalog: Catalog) -> None:
        self.turn += 1
        if self.refusing and heard.is_an_addition and "product" not in heard.acts:
            _refuse_allergens_too(heard)
        self.refusing = bool(heard.excluded)
        before = self._wants()
        overridden = len(self.overridden)
        if "restart" in heard.acts:
            self._start(Clause())
        wishes = self._take_product(heard, catalog)
        self._take_back(heard, wishes, catalog)
        self._add(heard, wishes)
        self._take_budget(heard, catalog, new_product=self.product.terms != before[0])
        self.order = next((order for order in ORDERS if order in heard.acts), self.order)
        if heard.unknown or not self.is_blank or "restart" in heard.acts:
            self.unknown = heard.unknown

        changed_mind = len(self.overridden) > overridden or heard.changes_mind
        same = before == self._wants()
        # Saying a wish again insists on it; it does not turn the list down.
        insists = bool(wishes or heard.budget or heard.acts & {*ORDERS}) and "reject" not in heard.acts
        passes = "reject" in heard.acts or (self.simulated and not heard.is_content)
        if changed_mind or (same and insists):
            self.seen.clear()
        elif passes:
            self.seen.update(self.shown)
        if changed_mind or insists or not same:
            self.turned_down.clear()
        elif passes:
            self.turned_down.update(self.shown)
        if self.question and same and not changed_mind:
            self.unanswered[self.question] += 1
        self.asked += sorted(heard.waived - set(self.asked))
        specific = self.wishes or self.exclusions or self.budget
        self.mode = "override" if changed_mind else "buying" if specific else "browsing"
        for kept in (self.wishes.held, self.exclusions, self.overridden):
            del kept[:-_MOST_WISHES]

    def answered(self, shown: list[int], question: str | None) -> None:
        self.shown, self.question = shown, question
        if question and question not in self.asked:
            self.asked.append(question)

    def _wants(self) -> tuple[object, ...]:
        return self.product.terms, {wish.terms for wish in self.wishes}, list(self.exclusions), self.budget

    def _start(self, product: Clause) -> None:
        if self.product.terms:
            self.overridden.append(str(self.product))
        self.wishes.drop(lambda wish: True)
        self.product, self.opened, self.budget, self.question = product, self.turn, None, None
        self.exclusions = [clause for clause in self.exclusions if clause.role == allergens.ROLE]
        self.asked, self.unanswered, self.order = [], Counter(), None

    def _take_product(self, heard: Utterance, catalog: Catalog) -> list[Wish]:
        """Set the product if the message names one, and return the rest of what it wants."""
        wishes: list[Wish] = []
        named = False
        for clause in sorted(heard.wanted, key=lambda clause: clause.role != "product"):
            name, rest = split_name(clause, catalog, opening=self.head is None)
            if not named and self._takes(name, clause, heard, catalog):
                for part in rest:
                    wishes += wishes_in(part, self.turn, naming=part.words[0] not in LINKS - {"for"})
                named = True
            elif AUDIENCES.issuperset(clause.terms) and (
                AUDIENCES.isdisjoint(self.product.terms)
                or len(heard.wanted) == 1
                or heard.reconsiders
                or heard.excluded
            ):
                kept = (word for word in self.product.words if term(word) not in AUDIENCES)
                self.product = Clause((*dict.fromkeys(clause.content), *kept))
            elif not set(clause.terms) <= set(self.product.terms):
                wishes += wishes_in(clause, self.turn)
        return wishes

    def _takes(self, name: Clause, clause: Clause, heard: Utterance, catalog: Catalog) -> bool:
        """Makes the name that of the product, if it is the first or the shopper has moved on to it."""
        if self.head is None and names_product(name, clause, catalog, described=bool(self.wishes)):
            audience = self.product.words if AUDIENCES.isdisjoint(name.terms) else ()
            self.product = Clause((*audience, *name.words))
            self.opened = self.opened if self.wishes else self.turn
            return True
        if self.head and moves_on(self.product, name, clause, heard, catalog):
            # "also a charger" is for the same phone, unless another is named.
            devices = [] if any(map(device_in, heard.wanted)) else self._devices(heard.is_an_addition)
            fitting = [each for each in devices if is_sold_for(name, each, catalog)]
            self._start(name)
            self.wishes.held += [Wish(each, self.turn) for each in fitting]
            return True
        return False

    def _devices(self, or_a_kind: bool) -> list[Clause]:
        """What the products so far had to fit: "iphone 13", or else just the "phone" of "phone case"."""
        said = [self.product, *(wish.clause for wish in self.wishes)]
        if named := [found for found in map(device_in, said) if found]:
            years = [each for each in said if len(each.terms) == 1 and each.terms[0].isdigit()]
            return [*named, *years]
        kinds = (word for clause in said for word in clause.content if word in load("things")["generic"])
        return [Clause((word,)) for word in kinds if or_a_kind and term(word) != self.head]

    def _take_back(self, heard: Utterance, new: list[Wish], catalog: Catalog) -> None:
        """Remove what the message names or contradicts. Failing that, work out what "forget that" means."""
        before = len(self.overridden)
        for clause in heard.withdrawn:
            self._withdraw(clause, catalog, share=0 if heard.changes_mind else 0.6)
        for clause in heard.excluded:
            if not any("free" in wish.clause.words for wish in self.wishes) or clause.role != allergens.ROLE:
                self._withdraw(clause, catalog, share=0.6)
        # "No other colour in mind" answers our question; it takes nothing back.
        waived = heard.waived if heard.changes_mind else heard.waived - {self.question}
        self.wishes.strip(lambda found: ATTRIBUTE_OF.get(found) in waived)
        if "budget" in heard.waived and self.budget and not heard.budget:
            self.overridden.append(str(self.budget))
            self.budget = None
        named = len(self.overridden) > before or "budget" in heard.waived

        held = self.wishes.terms
        if "also" not in heard.acts and self.opened < self.turn:
            self._replace_device(new)
        if heard.reconsiders or (len(new) == 1 and "also" not in heard.acts):
            for wish in new:
                if not held.issuperset(wish.terms):
                    self.wishes.replace_rivals(wish, signalled=heard.reconsiders)
        if named or self.opened == self.turn:
            return
        if "swap first" in heard.acts:
            self.wishes.drop_unnamed(self.opened, "earliest")
        elif len(self.overridden) > before or heard.budget:
            return
        elif heard.changes_mind and not (heard.withdrawn or heard.excluded or heard.waived):
            # Whoever repeats a later wish is not taking that one back.
            later = {found for wish in self.wishes if wish.turn > self.opened for found in wish.terms}
            repeated = any(not later.isdisjoint(wish.terms) for wish in new)
            self.wishes.drop_unnamed(self.opened, "earliest" if repeated else "either" if new else "latest")
        elif heard.reconsiders and new:
            self.wishes.doubt(self.opened)

    def _replace_device(self, new: list[Wish]) -> None:
        """A product fits one phone, and a car of one year."""
        said = {found for wish in new for found in wish.terms}
        if any(device_in(wish.clause) for wish in new):
            old = (device_in(wish.clause) for wish in self.wishes)
            gone = {t for each in old if each for t in each.terms if not _YEAR.fullmatch(t)} - said
            self.wishes.strip(gone.__contains__)
        if any(map(_YEAR.fullmatch, said)):
            self.wishes.strip(
                lambda found: bool(_YEAR.fullmatch(found)) and found not in said, keep_rest=True
            )

    def _withdraw(self, named: Clause, catalog: Catalog, *, share: float) -> None:
        """`share` is how much of what is named a wish must have, to be the one meant."""
        terms = set(named.terms) - set(self.product.terms)
        self.exclusions = [c for c in self.exclusions if c.role == allergens.ROLE or set(c.terms) != terms]
        least = share * len(terms)
        if terms.isdisjoint(self.wishes.terms):
            # "Forget the plaid", after "checked".
            terms = {sense.listed[0] for sense in named.senses(catalog) if len(sense.listed) == 1}
        self.wishes.withdraw(terms - set(self.product.terms), least)

    def _add(self, heard: Utterance, wishes: list[Wish]) -> None:
        for wish in wishes:
            self.exclusions = [
                clause
                for clause in self.exclusions
                if clause.role == allergens.ROLE or not set(clause.terms) <= set(wish.terms)
            ]
        self.wishes.held += wishes
        for clause in heard.excluded:
            # "Not those boots" turns a list down; it does not rule out boots.
            is_the_product = clause.role != allergens.ROLE and set(clause.terms) <= set(self.product.terms)
            if not is_the_product and clause not in self.exclusions:
                self.exclusions.append(clause)

    def _take_budget(self, heard: Utterance, catalog: Catalog, *, new_product: bool) -> None:
        if heard.budget:
            if self.budget not in (None, heard.budget):
                self.overridden.append(str(self.budget))
            self.budget = heard.budget
        elif heard.acts & {"cheaper", "dearer"} and heard.acts.isdisjoint(ORDERS):
            # The lamps that were shown say nothing about "cheap boots".
            prices = catalog.prices[products_named(self.product, catalog) if new_product else self.shown]
            if not np.isnan(prices).all():
                middle = round(float(np.nanmedian(prices)), 2)
                self.budget = Budget(high=middle) if "cheaper" in heard.acts else Budget(low=middle)


def _refuse_allergens_too(heard: Utterance) -> None:
    """After "no wheat", "sesame too" is no wish for sesame."""
    marked = {clause: allergens.marked(clause, ())[0] for clause in heard.wanted}
    heard.excluded += [clause for clause in marked.values() if clause.role == allergens.ROLE]
    heard.wanted = [clause for clause, found in marked.items() if found.role != allergens.ROLE]
