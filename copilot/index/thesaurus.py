"""What a listing may say where a shopper says something else: "navy" for "dark blue"."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from copilot.index import stems
from copilot.index.stems import FILLER, stem, term
from language.lexicon import pairs

Kind = Literal["typed", "synonym", "kindred"]
"""Red is a synonym for one who types "crimson". For one who types "red", crimson is only kindred."""

_ARTICLES = frozenset(("a", "an", "the", "of"))


class Sense(NamedTuple):
    typed: frozenset[str]
    """The shopper's terms that it stands for."""
    listed: tuple[str, ...]
    kind: Kind


def _key(words: Sequence[str]) -> tuple[str, ...]:
    return tuple(stem(word) for word in words if word not in _ARTICLES)


def entries() -> Iterator[tuple[list[str], list[str]]]:
    """Each saying, and the term that listings have for it."""
    for saying, listed in pairs("thesaurus", "<"):
        yield stems.words(stems.fold(saying)), stems.words(listed)


def _table() -> dict[tuple[str, ...], dict[tuple[str, ...], Kind]]:
    table: defaultdict[tuple[str, ...], dict[tuple[str, ...], Kind]] = defaultdict(dict)
    for saying, listed in entries():
        if _key(saying) != _key(listed):
            table[_key(saying)][tuple(stems.terms(listed))] = "synonym"
            # Listings lose their filler, and "man made" without "made" is something else.
            if FILLER.isdisjoint(saying):
                table[_key(listed)].setdefault(tuple(stems.terms(saying)), "kindred")
    return dict(table)


_TABLE = _table()
_LONGEST = max(map(len, _TABLE))
WORDS = frozenset(word for entry in entries() for words in entry for word in words)
AUDIENCES = stems.AUDIENCES | {
    key[0]
    for key, meanings in _TABLE.items()
    for listed, kind in meanings.items()
    if len(key) == len(listed) == 1 and kind == "synonym" and listed[0] in stems.AUDIENCES
}
"""The terms that say whom a product is for: "women", "wife"."""


@lru_cache(maxsize=1024)
def senses(words: tuple[str, ...]) -> tuple[Sense, ...]:
    key = _key(words)
    terms = [term(word) for word in words if word not in _ARTICLES]
    found = (
        Sense(frozenset(terms[start:end]) - {""}, listed, kind)
        for start in range(len(key))
        for end in range(start + 1, min(start + _LONGEST, len(key)) + 1)
        for listed, kind in _TABLE.get(key[start:end], {}).items()
    )
    return tuple(sense for sense in dict.fromkeys(found) if sense.typed and sense.listed)
