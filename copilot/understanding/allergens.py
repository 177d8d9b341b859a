"""A refused allergen is kept out wherever a listing names it, and for the whole conversation."""

from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from copilot.index import stems
from copilot.understanding.clause import Clause
from language.lexicon import load

ROLE = "allergen"
_LISTS = load("allergens")
_CUES, _AROUND = _LISTS["cues"], _LISTS["around"] | {","}
_REACH = 14
LOOKALIKES = [tuple(stems.terms_of(entry)) for entry in _LISTS["lookalikes"]]
_SOURCES = {
    tuple(stems.terms_of(name)): [tuple(stems.terms_of(entry)) for entry in _LISTS[f"in.{tag[6:]}"]]
    for tag, names in _LISTS.items()
    if tag.startswith("names.")
    for name in names
}
_PLAIN = {*_SOURCES, *_SOURCES["nut",]}
"""These are refused as allergens with no word of an allergy. Cream may be a colour."""
_ANY = {*_SOURCES, *(source for sources in _SOURCES.values() for source in sources)}


def sources(clause: Clause) -> list[tuple[str, ...]]:
    """All that a listing may name where it has the allergen: "whey" for dairy."""
    return list(dict.fromkeys([clause.terms, *_SOURCES.get(clause.terms, ())]))


def marked(clause: Clause, words: Sequence[str]) -> list[Clause]:
    """A refusal, or the allergens that it is of: those that we know, or any where there is an allergy."""
    own = tuple(word for word in clause.words if word not in _CUES | _AROUND)
    if _CUES.isdisjoint(words):
        return [Clause(own, ROLE) if tuple(stems.terms(own)) in _PLAIN else clause]
    return [Clause((word,), ROLE) for word in own if (stems.term(word),) in _ANY] or [Clause(own, ROLE)]


def named_in(words: Sequence[str]) -> Iterator[Clause]:
    """Those that the words leave no doubt about, whatever the encoder reads: "nut allergy", "dairy free"."""
    for at, word in enumerate(words):
        before, after = words[max(at - _REACH, 0) : at][::-1], words[at + 1 : at + _REACH]
        if word in _CUES:
            yield from _run_of(after[1:] if after[:1] == ["to"] else takewhile(",".__ne__, before), _ANY)
        elif word == "free":
            yield from _run_of(takewhile(",".__ne__, before), _PLAIN)
        elif word in ("no", "nothing", "without"):
            yield from _run_of(takewhile(",".__ne__, after), _PLAIN, whole=True)


def without_allergens(clause: Clause, refused: Container[str]) -> Clause:
    """The "snack bars" of "snack bars for a peanut allergy"."""
    return replace(
        clause, words=tuple(w for w in clause.words if w not in _CUES and stems.term(w) not in refused)
    )


def _run_of(words: Iterable[str], known: Container[tuple[str, ...]], *, whole: bool = False) -> list[Clause]:
    """The allergens up to a word that is none and joins none. With `whole`, not that of "milk chocolate"."""
    found: list[Clause] = []
    for word in words:
        if (stems.term(word),) in known:
            found.append(Clause((word,), ROLE))
        elif word not in _AROUND:
            return found[:-1] if whole and stems.term(word) else found
    return found
