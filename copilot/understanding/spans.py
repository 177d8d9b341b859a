"""Cuts a message into spans by the encoder's roles, which it corrects by what the catalog says."""

from collections.abc import Iterator
from itertools import compress, groupby, pairwise, takewhile
from typing import NamedTuple

import numpy as np

from copilot.index import stems, thesaurus
from copilot.index.catalog import Catalog
from copilot.index.spelling import in_talk
from copilot.index.stems import ATTRIBUTE_OF, AUDIENCES, term
from copilot.understanding import quotation
from copilot.understanding.roles import ORDERS, UNKNOWN, WANTED, Matrix, Tags, tag
from extractors.compact.tags import ROLES
from language import negation
from language.negation import NEGATORS

_STANCES = ("talk", "wanted", "old", "not", "attribute")
_KEYWORDS = 8
_IN_A_NAME = frozenset({"in", "on", "of", "to", "for", "with", "and", "the", "a", "color", "&"})
_OF_PRICE = ("cheaper", "dearer", *ORDERS)
_OF_STANCE = np.array([[("wanted" if role in WANTED else role) == one for one in _STANCES] for role in ROLES])


class Span(NamedTuple):
    words: list[str]
    stance: str
    """Talk, wanted, old, not or attribute."""
    chances: dict[str, float]
    """Of each role."""


def tagged(
    words: list[str], wished: list[bool], catalog: Catalog, *, opening: bool
) -> tuple[list[Span], dict[str, float]]:
    """The spans, and the chance of each act. `words` has the punctuation too."""
    runs, brands = list(_runs(words)), list(catalog.brand_names.find(words))
    tags = _tags(words, wished, brands)
    pasted = list(quotation.pasted(words, runs, wished, _stances(tags.roles), tags.acts, catalog))
    if pasted:
        hidden = set(pasted)
        tags = _tags([UNKNOWN if at in hidden else word for at, word in enumerate(words)], wished, brands)
        tags.roles[pasted] = _surely("wish")
    if opening and _is_keywords(words, catalog) and max(map(tags.acts.__getitem__, _OF_PRICE)) < 0.5:
        # With no list yet to speak of, "beech blocked" and "eureka" are searches.
        for at, stance in enumerate(_stances(tags.roles)):
            if stance != "wanted":
                tags.roles[at] = _surely("product")
        tags.acts.update(dict.fromkeys(tags.acts, 0))
    stances = _stances(tags.roles)
    words = list(words)
    for run in runs:
        for at in _naming_filler(words, run, stances, catalog):
            words[at] = stems.counted(words[at])
        for pair in pairwise(run):
            talk, other = sorted(pair, key=lambda at: stances[at] != "talk")
            is_cut = stances[talk] == "talk" and stances[other] not in ("talk", "attribute")
            if is_cut and _belong_together(words[pair[0]], words[pair[1]], words[talk], catalog):
                tags.roles[talk] = tags.roles[other]
    if len(words) == 1 and (term(words[0]) in ATTRIBUTE_OF or term(words[0]) in AUDIENCES):
        return [Span(words, "wanted", dict(zip(ROLES, _surely("wish"), strict=True)))], dict.fromkeys(
            tags.acts, 0
        )
    for name in brands:
        if stances[name.start] == "talk" and not all(in_talk(words[at]) > 0.002 for at in name):
            tags.roles[name.start : name.stop] = _surely("wish")
    meant = {at for at, stance in enumerate(stances) if stance != "talk"}.difference(pasted)
    for run in runs:
        for cue, refused in _plain_refusals(words, run, brands, meant, catalog):
            tags.roles[cue] = _surely("talk")
            tags.roles[refused] = _surely("not")
    return list(_spans(words, tags.roles)), tags.acts


def _is_keywords(words: list[str], catalog: Catalog) -> bool:
    """A few words of the catalog's, with no talk between them and nothing refused."""
    meant = [word for word in words if word not in _IN_A_NAME]
    return (
        len(words) <= _KEYWORDS
        and NEGATORS.isdisjoint(words)
        and all(word[0].isalnum() and stems.named_term(word) for word in meant)
        and 2 * sum(bool(catalog.frequency(term(word))) for word in meant) > len(meant)
    )


def _runs(words: list[str]) -> Iterator[range]:
    """The stretches of words between punctuation."""
    for is_word, group in groupby(range(len(words)), lambda at: words[at][0].isalnum()):
        if is_word:
            places = list(group)
            yield range(places[0], places[-1] + 1)


def _tags(words: list[str], wished: list[bool], brands: list[range]) -> Tags:
    """The encoder sees a brand of several words as one word that it does not know."""
    shown, opens = list(words), np.ones(len(words), bool)
    for name in brands:
        shown[name.start], opens[name[1:]] = UNKNOWN, False
    tags = tag(list(compress(shown, opens)), list(compress(wished, opens)))
    return Tags(tags.roles[np.cumsum(opens) - 1], tags.acts)


def _surely(role: str) -> list[bool]:
    """The chances of a word that has this role."""
    return [other == role for other in ROLES]


def _stances(chances: Matrix) -> list[str]:
    return [_STANCES[best] for best in (chances @ _OF_STANCE).argmax(axis=1)]


def _naming_filler(words: list[str], run: range, stances: list[str], catalog: Catalog) -> Iterator[int]:
    """Filler that is meant, and stands as it does in a title: the "shop" of "shop lights"."""
    for pair in pairwise(run):
        terms = [stems.named_term(words[at]) for at in pair]
        weak = [at for at in pair if words[at] in stems.NAMING]
        # Of "shop lights" alone, the encoder may take the first word for a request.
        meant = any(stances[at] != "talk" for at in (pair if len(words) <= 4 else weak))
        if weak and meant and all(terms) and catalog.in_titles(terms):
            yield from weak


def _belong_together(first: str, second: str, doubtful: str, catalog: Catalog) -> bool:
    """Whether a word that seems talk is half of a name: "long" in "long sleeves", "up" in "button up"."""
    terms = stems.terms([first, second])
    if len(terms) < 2 or doubtful in NEGATORS:
        return False
    if doubtful.isupper() or any(len(sense.typed) == 2 for sense in thesaurus.senses((first, second))):
        return True
    return len(catalog.saying(terms)) / len(catalog) > max(in_talk(doubtful), 0.002)


def _plain_refusals(
    words: list[str], run: range, brands: list[range], meant: set[int], catalog: Catalog
) -> Iterator[tuple[int, list[int]]]:
    """The cue and the refused words, where there can be no doubt: "not for kids", "leather free".

    `meant` are the places of words about the product: "latex" in "no latex", but nothing in "no rush".
    """
    for one, other in pairwise(run):
        if words[one] == "non" and term(words[other]) in ATTRIBUTE_OF:
            yield one, [other]
        elif words[other] == "free" and ATTRIBUTE_OF.get(term(words[one])) == "material":
            yield other, [one]
    starts = {name.start: name for name in brands}
    rest = negation.refused(words, run, starts)
    named = list(
        starts[rest[0]] if rest and rest[0] in starts else takewhile(lambda at: term(words[at]), rest)
    )
    is_known = (
        catalog.brand_names.rows(words[at] for at in named)
        or all(term(words[at]) in ATTRIBUTE_OF or term(words[at]) in AUDIENCES for at in named)
        or (len(named) == 1 and named[0] in meant)
    )
    if named and is_known and all(words[at] in ("please", "thanks") for at in rest[len(named) :]):
        yield run[0], named


def _spans(words: list[str], chances: Matrix) -> Iterator[Span]:
    """Punctuation ends a span, but not the colon of "pattern: floral"."""
    stances = _stances(chances)
    for stance, group in groupby(range(len(words)), lambda at: words[at] not in ",.?$" and stances[at]):
        if stance:
            places = list(group)
            means = dict(zip(ROLES, chances[places].mean(axis=0).tolist(), strict=True))
            yield Span([words[at] for at in places], stance, means)
