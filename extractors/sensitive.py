"""Finds the words of a text that touch a sensitive topic."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import get_args

from extractors.words import Lexicon, load, split
from schemas.reading import Topic

TOPICS: tuple[Topic, ...] = get_args(Topic)


@cache
def _lexicon() -> Lexicon:
    return Lexicon.of("sensitive", plurals=True)


@cache
def _affixes() -> list[tuple[Topic, tuple[str, ...], tuple[str, ...]]]:
    entries = load("sensitive")
    return [
        (
            topic,
            tuple(split(entry)[0] for entry in entries[topic] if entry.endswith("*")),
            tuple(split(entry)[0] for entry in entries[topic] if entry.startswith("*")),
        )
        for topic in TOPICS
    ]


def _topic(word: str, tags: frozenset[str]) -> Topic | None:
    for topic, starts, ends in _affixes():
        if topic in tags or word.startswith(starts) or word.endswith(ends):
            return topic
    return None


def harmless(words: Sequence[str]) -> set[int]:
    """The places of words that only look sensitive, as in "christian dior"."""
    found = (_lexicon().at(words, start) for start in range(len(words)))
    return {at for start, (end, tags) in enumerate(found) if "harmless" in tags for at in range(start, end)}


def listed(words: Sequence[str]) -> Iterator[tuple[range, Topic]]:
    """Each listed phrase among folded words. Phrases may overlap."""
    excused = harmless(words)
    described = -1
    for start, word in enumerate(words):
        end, tags = _lexicon().at(words, start)
        topic = "ethnicity" if "origin" in tags and start == described else _topic(word, tags)
        if "self_description" in tags:
            described = end
        if topic and not excused.issuperset(range(start, end)):
            yield range(start, end), topic


def is_sensitive(text: str) -> bool:
    """Whether a text holds a listed term."""
    return any(listed(split(text)))
