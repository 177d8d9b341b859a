"""A refused allergen is kept out wherever a listing names it, and for the whole conversation."""

from collections.abc import Iterator, Sequence

from copilot.index import stems
from copilot.understanding.clause import Clause
from language.lexicon import load

ROLE = "allergen"
_LISTS = load("allergens")
_CUES = _LISTS["cues"]
LOOKALIKES = [tuple(stems.terms_of(entry)) for entry in _LISTS["lookalikes"]]
_SOURCES = {
    tuple(stems.terms_of(name)): [tuple(stems.terms_of(entry)) for entry in _LISTS[f"in.{tag[6:]}"]]
    for tag, names in _LISTS.items()
    if tag.startswith("names.")
    for name in names
}
_ANY = {*_SOURCES, *(source for sources in _SOURCES.values() for source in sources)}


def sources(clause: Clause) -> list[tuple[str, ...]]:
    """All that a listing may name where it has the allergen: "whey" for dairy."""
    return list(dict.fromkeys([clause.terms, *_SOURCES.get(clause.terms, ())]))


def marked(clause: Clause, words: Sequence[str]) -> Clause:
    """A refusal, which is of an allergen if we know it for one or the message speaks of an allergy."""
    own = tuple(word for word in clause.words if word not in _CUES)
    is_allergen = tuple(stems.terms(own)) in _ANY or not _CUES.isdisjoint(words)
    return Clause(own, ROLE) if is_allergen else clause


def named_in(words: Sequence[str]) -> Iterator[Clause]:
    """Those that the words leave no doubt about, whatever the encoder reads: "nut allergy", "dairy free"."""
    for at, word in enumerate(words):
        if word in _CUES:
            after = words[at + 1 : at + 12] if words[at + 1 : at + 2] == ["to"] else []
            listed = [*reversed(words[:at])] if not after else after[1:]
            yield from _run_of(listed, step=1 if after else -1)
        elif word == "free" and at and (stems.term(words[at - 1]),) in _SOURCES:
            yield Clause((words[at - 1],), ROLE)


def _run_of(words: Sequence[str], step: int) -> Iterator[Clause]:
    """The allergens up to the first word that is none and joins none."""
    for word in words:
        if (stems.term(word),) in _ANY:
            yield Clause((word,), ROLE)
        elif word not in ("and", "or", "&", "tree", "all", "both", *[","] * (step > 0)):
            break
