"""Reads one message: what it asks for, rules out and takes back."""

from collections.abc import Container
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from copilot.index import stems
from copilot.index.brands import unpunctuated
from copilot.index.catalog import CATEGORY_SHARE, Catalog
from copilot.index.spelling import in_talk
from copilot.index.stems import ATTRIBUTE_NAMES, BROAD, PLACES, term
from copilot.understanding import allergens
from copilot.understanding.budget import Budget, take_budget
from copilot.understanding.clause import Clause
from copilot.understanding.roles import CHANGES, ORDERS, WANTED
from copilot.understanding.spans import Span, tagged
from language.negation import NEGATORS

_LONGEST = 24
_SURE, _LIKELY = 0.6, 0.5
_ADDING = frozenset({"also", "too", "same", "matching", "well", "it"})


@dataclass
class Utterance:
    wanted: list[Clause] = field(default_factory=list)
    excluded: list[Clause] = field(default_factory=list)
    withdrawn: list[Clause] = field(default_factory=list)
    waived: set[str] = field(default_factory=set)
    """Attributes that no longer matter: "any colour"."""
    acts: set[str] = field(default_factory=set)
    """The encoder's likely acts. What may or may not be a change of mind is "hesitate"."""
    budget: Budget | None = None
    unknown: list[str] = field(default_factory=list)
    """Wanted words that no listing has, as they were typed."""
    is_bare: bool = False
    """Whether it is one wanted clause and nothing else."""
    is_an_addition: bool = False
    """Whether it says "also", or points back: "a charger for it"."""
    place: int | None = None
    """The result that it points at, from 0; -1 for the last."""

    @property
    def changes_mind(self) -> bool:
        return not self.acts.isdisjoint(CHANGES)

    @property
    def reconsiders(self) -> bool:
        return self.changes_mind or "hesitate" in self.acts

    @property
    def is_content(self) -> bool:
        """Whether it only thanks us, takes a product or asks about one."""
        return bool(self.acts & {"accept", "details"}) and not (
            self.wanted or self.excluded or self.budget or self.acts - {"accept", "details"}
        )


def read(
    message: str,
    catalog: Catalog,
    *,
    asked: str | None = None,
    wished: Container[str] = (),
    opening: bool = False,
) -> Utterance:
    """`asked` is what our last question was about, and `wished` are the terms wanted so far."""
    budget, text = take_budget(stems.fold(message), asked=asked == "budget")
    heard = Utterance(budget=budget)
    words: list[str] = []
    as_typed: dict[str, str] = {}
    for typed, mark in stems.marked(text):
        meant = [
            (word, one) for before, one in pairwise(["", *typed]) for word in _mended(before, one, catalog)
        ]
        as_typed.update(meant)
        # Split again, for the pairs that mending has made: "t shrit".
        mended = stems.words(" ".join(word for word, _ in meant))
        words += [*mended, *mark]
    for name in reversed(list(catalog.brand_names.find(words))):
        # The marks in a brand's name end nothing.
        words[name.start : name.stop] = unpunctuated(words[name.start : name.stop])
    heard.place = next((PLACES[word] - 1 for word in words if word in PLACES), None)
    if asked == "place" and heard.place is not None and len(words) <= 4 and not budget:
        heard.acts = {"details"}
    if heard.acts or not words:
        return heard

    spans, acts = tagged(words, [term(word) in wished for word in words], catalog, opening=opening)
    for span in spans:
        _note(heard, span, catalog)
    _note_allergens(heard, words)
    heard.unknown = list(dict.fromkeys(as_typed.get(word, word) for word in heard.unknown))
    heard.acts = _likely(acts, named=bool(heard.withdrawn or heard.waived))
    if not NEGATORS.isdisjoint(words[:1]) and words[1:2] != [","]:
        heard.acts -= {*ORDERS}  # "not the cheapest"
    heard.is_an_addition = "also" in heard.acts or words[0] == "and" or not _ADDING.isdisjoint(words)
    heard.is_bare = len(heard.wanted) == len(spans) == 1
    return heard


def _mended(before: str, word: str, catalog: Catalog) -> list[str]:
    """What follows "by" is a brand, and only one of the shop's can be the word that was meant."""
    meant = catalog.speller.mend(word)
    if (
        word.isalpha()
        and len(word) < _LONGEST
        and not catalog.frequency(stems.named_term(meant[0]) or word)
        and term(word)
    ):
        # The index has "TuffScreen" as two words.
        pairs = ([word[:cut], word[cut:]] for cut in range(3, len(word) - 2))
        meant = next(
            (pair for pair in pairs if not in_talk(word) and catalog.in_titles(list(map(stems.stem, pair)))),
            meant,
        )
    return [word] if before in ("by", "from", "brand") and not catalog.brand_names.starts(meant[0]) else meant


def _likely(chances: dict[str, float], *, named: bool) -> set[str]:
    """It takes more evidence to lose a wish that is not `named`: "not what I meant" may be about the list."""
    acts = {act for act, chance in chances.items() if chance > (_SURE if act == "restart" else _LIKELY)}
    acts.difference_update(CHANGES)
    change = sum(chances[act] for act in CHANGES)
    if change > (_LIKELY if named else _SURE):
        acts.add(max(CHANGES, key=chances.__getitem__))
    elif change > _LIKELY:
        acts.add("hesitate")
    return acts


def _note(heard: Utterance, span: Span, catalog: Catalog) -> None:
    words = unpunctuated(span.words)
    if span.stance in ("attribute", "old"):
        heard.waived |= _attributes(words, alone=span.stance == "old")
    # To take a wish for a refusal, or the reverse, is worse than to miss it.
    if span.stance == "old" or (span.stance == "not" and span.chances["old"] > 1 - _SURE):
        heard.withdrawn.append(Clause(words, "old"))
    elif span.stance == "not" and span.chances["not"] > _SURE:
        heard.excluded += _alternatives(words, catalog)
    elif span.stance == "wanted" and span.chances["not"] < 1 - _SURE:
        clause = _searchable(Clause(words, max(WANTED, key=span.chances.__getitem__)), catalog)
        heard.unknown += [word for word in words if term(word) not in ("", *BROAD, *clause.terms)]
        if set(clause.terms) - {"size"}:
            heard.wanted.append(clause)


def _note_allergens(heard: Utterance, words: list[str]) -> None:
    refused = [each for clause in heard.excluded for each in allergens.marked(clause, words)]
    known = {found for clause in refused for found in clause.terms if clause.role == allergens.ROLE}
    certain = [clause for clause in allergens.named_in(words) if not known.issuperset(clause.terms)]
    heard.excluded = [clause for clause in (*refused, *certain) if clause.terms]
    if certain:
        # "gluten free" stays a wish too, so that listings which say so come first.
        named = {found for clause in certain["free" in words :] for found in clause.terms}
        rest = (allergens.without_allergens(clause, named) for clause in heard.wanted)
        heard.wanted = [clause for clause in rest if clause.terms]


def _attributes(words: tuple[str, ...], *, alone: bool) -> set[str]:
    """If `alone`, a name with a value is not the attribute: "forget size 9"."""
    if alone and set(stems.terms(words)) - {"size"}:
        return set()
    return {ATTRIBUTE_NAMES[name] for name in (*zip(words), *pairwise(words)) if name in ATTRIBUTE_NAMES}


def _searchable(clause: Clause, catalog: Catalog) -> Clause:
    # Sneakers are shoes where a category says so. One listing with a kindred word proves nothing.
    senses = (
        s for s in clause.senses(catalog) if s.kind != "kindred" or catalog.category_share(s.listed[-1])
    )
    known = {found for sense in senses for found in sense.typed}
    if clause.role == "product" or known <= BROAD:
        known -= {found for found in BROAD if catalog.category_share(found) < CATEGORY_SHARE}
    return Clause(tuple(word for word in clause.words if term(word) in ("", *known)), clause.role)


def _alternatives(words: tuple[str, ...], catalog: Catalog) -> list[Clause]:
    """Each colour in "not red or blue" is ruled out, and one brand in "not Jack and Jones"."""
    named = {at for name in catalog.brand_names.find(words) for at in name}
    parts = groupby(range(len(words)), lambda at: words[at] in ("or", "and", "nor") and at not in named)
    clauses = (Clause(tuple(words[at] for at in part), "not") for is_join, part in parts if not is_join)
    return [clause for clause in clauses if clause.terms]
