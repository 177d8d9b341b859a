"""Finds the words of a clause that name a product."""

from dataclasses import replace

from copilot.catalog import Catalog
from copilot.utterance import Clause
from copilot.vocabulary import ATTRIBUTE_OF, AUDIENCES, LINKS, PRODUCTS, RELATED, term

_LONGEST_NAME = 12


def head_of(name: Clause) -> str | None:
    return next((found for found in reversed(name.terms) if found not in AUDIENCES), None)


def is_product(found: str, catalog: Catalog) -> bool:
    """Whether the term is a product noun, or one that this catalog mostly uses for a category."""
    if found in PRODUCTS or catalog.category_share(found) >= (0.5 if found in ATTRIBUTE_OF else 0.3):
        return found not in AUDIENCES
    others = RELATED.get(found, ())
    return catalog.frequency(found) < 3 and any(catalog.category_share(other) >= 0.3 for other in others)


def before_link(clause: Clause) -> tuple[str, ...]:
    """The clause up to the first link that follows a noun: "a blue case" in "a blue case for my phone"."""
    started = False
    for position, word in enumerate(clause.words):
        if started and word in LINKS:
            return clause.words[:position]
        started = started or not (term(word) in AUDIENCES or term(word) in ATTRIBUTE_OF or not term(word))
    return clause.words


def split_name(clause: Clause, catalog: Catalog, *, opening: bool) -> tuple[Clause, list[Clause]]:
    """The words that name a product, and the wishes before and after them."""
    front = before_link(clause)
    if opening and not any(is_product(found, catalog) for found in Clause(front).terms):
        # "something to wear to a party, like a dress"
        front = clause.words if any(is_product(found, catalog) for found in clause.terms) else front
    back = clause.words[len(front) :]
    content = Clause(front).content
    if len(content) > _LONGEST_NAME:
        return Clause(()), []
    nouns = [at for at, word in enumerate(content) if is_product(term(word), catalog)]
    # Beside a product noun, only what the categories add to it: "phone case", "running shoes".
    least = 0.1 if nouns else 0
    name = [word for word in clause.content if term(word) in AUDIENCES]
    name += [
        word
        for at, word in enumerate(content[: nouns[-1] + 1] if nouns else content)
        if at in nouns or (catalog.category_share(term(word)) > least and term(word) not in AUDIENCES)
    ]
    rest = [replace(clause, words=tuple(word for word in part if word not in name)) for part in (front, back)]
    return Clause(tuple({term(word): word for word in name}.values())), [part for part in rest if part.terms]
