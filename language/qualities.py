"""Finds the qualities that can become habits: "lightweight", "unscented"."""

from collections.abc import Iterator, Sequence
from functools import cache

from language.lexicon import Lexicon
from language.spelling import normalize
from language.tokens import split
from language.vocabulary import Vocabulary


@cache
def _lexicon(vocabulary: Vocabulary) -> Lexicon:
    """A longer name hides its quality: "wireless router", or any noun of a kind."""
    key = vocabulary.qualities
    values = {normalize("prefers", value) for value in key.all_values}
    names = (*key.nouns, *(noun for kind in vocabulary.kinds.values() for noun in kind.nouns))
    return Lexicon.tagged(
        [
            (set(names) - values, ["name"]),
            *(([value, *key.spellings.get(value, ())], ["quality"]) for value in values),
        ]
    )


def qualities_in(vocabulary: Vocabulary, words: Sequence[str]) -> Iterator[range]:
    return (places for places, tags in _lexicon(vocabulary).scan(words) if "quality" in tags)


def quality_of(vocabulary: Vocabulary, value: str) -> str | None:
    """Its one spelling, if the value is a listed quality and no more."""
    listed = "quality" in _lexicon(vocabulary).phrases.get(split(value), ())
    return normalize("prefers", value) if listed else None
