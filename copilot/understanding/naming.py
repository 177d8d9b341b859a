"""Finds the words of a clause that name a product, and whether the shopper is after it."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from copilot.index import stems
from copilot.index.analysis import DESCRIPTION, TITLE
from copilot.index.catalog import CATEGORY_SHARE, Catalog, Rows
from copilot.index.stems import ATTRIBUTE_OF, LINKS, PRODUCTS, term
from copilot.index.thesaurus import AUDIENCES
from copilot.understanding.clause import Clause
from copilot.understanding.utterance import Utterance
from language.things import thing
from language.tokens import split
from language.vocabulary import BUILT_IN

_LONGEST_NAME = 12


def head_of(name: Clause) -> str | None:
    return next((found for found in reversed(name.terms) if found not in AUDIENCES), None)


def label(name: Clause) -> str:
    """As a person would say it: "women boots", but "boots for wife"."""
    people = [word for word in name.content if term(word) in AUDIENCES - stems.AUDIENCES]
    rest = [word for word in name.content if word not in people]
    return " ".join([*rest, *["for"] * bool(people), *people]).lower()


def _is_product(found: str, catalog: Catalog) -> bool:
    return found in PRODUCTS or catalog.category_share(found) >= (
        0.5 if found in ATTRIBUTE_OF else CATEGORY_SHARE
    )


def nouns(clause: Clause, catalog: Catalog) -> set[str]:
    """The terms that name a product, by their commonest sense: "frock" does, and "blk" does not."""
    senses = [sense for sense in clause.senses(catalog) if sense.kind != "kindred"]
    named = set(PRODUCTS.intersection(clause.terms))
    for found in clause.terms:
        own = [sense.listed for sense in senses if sense.typed == {found}]
        if own and _is_product(max(own, key=lambda listed: min(map(catalog.frequency, listed)))[-1], catalog):
            named.add(found)
    for sense in senses:
        if len(sense.typed) > 1 and _is_product(sense.listed[-1], catalog):
            named |= sense.typed
    return named - AUDIENCES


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
    named, front = nouns(clause, catalog), before_link(clause)
    if opening and named and named.isdisjoint(Clause(front).terms):
        # "something to wear to a party, like a dress"
        front = clause.words
    back = clause.words[len(front) :]
    content = Clause(front).content
    if len(content) > _LONGEST_NAME:
        return Clause(), []
    places = [at for at, word in enumerate(content) if term(word) in named]
    after = Clause(content[places[-1] + 1 :][:1]).terms if places else ()
    if (
        after
        and not catalog.category_share(term(content[places[-1]]))
        and _heads_titles(content[places[-1]], after[0], catalog)
    ):
        return Clause(), []
    # Beside a product noun, only what the categories add to it: "phone case", "running shoes".
    least = 0.1 if places else 0
    # "For my wife" names a department, and "for my wife's Pixel" does not.
    last = clause.content[-1:]
    name = [
        word
        for word in clause.content
        if term(word) in AUDIENCES and (word in front or word in last or term(word) in stems.AUDIENCES)
    ]
    name += [
        word
        for at, word in enumerate(content[: places[-1] + 1] if places else content)
        if at in places or (catalog.category_share(term(word)) > least and term(word) not in AUDIENCES)
    ]
    rest = [replace(clause, words=tuple(word for word in part if word not in name)) for part in (front, back)]
    return Clause(tuple({term(word): word for word in name}.values())), [part for part in rest if part.terms]


def _heads_titles(noun: str, following: str, catalog: Catalog) -> bool:
    """Whether the word after a noun is the product, as in "towel bar", and no detail, as in "towel blue"."""
    return (
        following.isalpha() and following not in ATTRIBUTE_OF and catalog.in_titles([term(noun), following])
    )


def names_product(name: Clause, clause: Clause, catalog: Catalog, *, described: bool) -> bool:
    """Whether a name, taken from the clause, says what the shopper is after when nothing has yet."""
    if head_of(name) is None:
        return False
    # Once it is `described`, "it should fold up and fit in my purse" does not ask for a purse.
    is_noun = head_of(name) in nouns(name, catalog) and not (described and len(clause.terms) > 4)
    return is_noun or clause.role == "product"


def moves_on(product: Clause, name: Clause, clause: Clause, heard: Utterance, catalog: Catalog) -> bool:
    """Whether a name is another product's. After "dress", "belts" is one, and "with a belt" a wish."""
    head = head_of(name)
    if head is None or head not in nouns(name, catalog):
        return False
    if head in product.terms:
        # "granola bars" after "chocolate bar" is another kind, and "running shoes" after "shoes" is not.
        old, new = (set(each.terms) - AUDIENCES for each in (product, name))
        return clause.role == "product" and bool(old - new and new - old)
    if not _meanings(name, catalog).isdisjoint(_meanings(product, catalog)):
        return False
    given_up = (other for other in (*heard.withdrawn, *heard.excluded) if len(other.terms) <= 2)
    if any(head_of(product) in other.terms for other in given_up):
        return True
    if term(Clause(before_link(clause)).content[-1]) != head or clause.words[0] in LINKS:
        return False
    # What sounds like a wish must be the very name of a product: an "adjustable arm" is no sleeve.
    is_plain = (heard.is_bare or heard.reconsiders) and _is_product(head, catalog)
    if not (clause.role == "product" or "product" in heard.acts or is_plain):
        return False

    if clause.role == "product" and ("product" in heard.acts or heard.reconsiders or len(name.terms) > 1):
        return True
    if heard.reconsiders and len(clause.terms) == 1 and catalog.category_share(head) >= CATEGORY_SHARE:
        return True
    # The more listings of the present product mention the noun, the likelier it is one of its parts.
    current = products_named(product, catalog)
    if len(clause.terms) > 2 and np.isin(catalog.saying(clause.terms), current).any():
        return False
    _, postings = catalog.locate(head, current)
    mentions = int(np.count_nonzero(postings.fields < DESCRIPTION)) / max(len(current), 1)
    announced = "product" in heard.acts or (heard.reconsiders and len(clause.terms) <= 3)
    return mentions <= (0.2 if announced else 0.02 if len(heard.wanted) == 1 else 0)


def device_in(clause: Clause) -> Clause | None:
    """The words that name a model which things are made for, with its numbers: "2018 honda civic"."""
    words = clause.content[:_LONGEST_NAME]
    for start in range(len(words)):
        for stop in range(min(start + 5, len(words)), start, -1):
            found = thing(BUILT_IN, " ".join(words[start:stop]))
            if (
                found
                and found.line
                and set(words[start:stop]) <= {*split(f"{found.maker} {found.line}"), *found.model}
            ):
                return Clause(words[start:stop])
    return None


def is_sold_for(name: Clause, device: Clause, catalog: Catalog) -> bool:
    """Whether a listing of the product names the device."""
    return bool(np.isin(catalog.holding(device.terms), products_named(name, catalog)).any())


def products_named(name: Clause, catalog: Catalog) -> Rows:
    """The products whose category or title has the name's noun."""
    postings = map(catalog.postings, sorted(_meanings(name, catalog)))
    return np.unique(np.concatenate([rows[fields <= TITLE] for rows, _, fields in postings])).astype(np.intp)


def are_common(rows: Rows, catalog: Catalog) -> NDArray[np.bool_]:
    """Whether the title or category of each product has a noun that every shopper knows it by."""
    found = np.zeros(len(rows), bool)
    for noun in PRODUCTS if len(rows) else ():
        places, postings = catalog.locate(noun, rows)
        found[places[postings.fields <= TITLE]] = True
    return found


def _meanings(name: Clause, catalog: Catalog) -> set[str]:
    """The nouns by which listings call the product: "jumper" and "sweater" have one in common."""
    head = head_of(name) or ""
    senses = (sense for sense in name.senses(catalog) if head in sense.typed and sense.kind != "kindred")
    return {head, *(sense.listed[-1] for sense in senses)}
