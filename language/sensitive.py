"""Finds the words of a text that touch a sensitive topic."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import get_args

from language.lexicon import Lexicon, load
from language.tokens import split
from schemas.reading import Topic

TOPICS: tuple[Topic, ...] = get_args(Topic)


@cache
def _lexicon() -> Lexicon:
    return Lexicon.of("sensitive", plurals=True)


@cache
def _starred() -> re.Pattern[str]:
    """The entries with a `*`, as one pattern with a group for each topic."""

    def pattern(entry: str) -> str:
        return f".*{split(entry)[0]}" if entry.startswith("*") else f"{split(entry)[0]}.*"

    entries = load("sensitive")
    groups = {
        topic: "|".join(pattern(each) for each in sorted(entries[topic]) if "*" in each) for topic in TOPICS
    }
    return re.compile("|".join(f"(?P<{topic}>{group})" for topic, group in groups.items() if group))


def _topic(word: str, tags: frozenset[str]) -> Topic | None:
    if match := _starred().fullmatch(word):
        tags |= {str(match.lastgroup)}
    return next((topic for topic in TOPICS if topic in tags), None) if tags else None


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


def suggests(words: Sequence[str], topic: Topic) -> bool:
    """Whether these words hold one that often goes with the topic, and proves nothing alone: "tablets"."""
    return any(f"{topic}_context" in tags for _, tags in _lexicon().scan(words))


def is_sensitive(text: str) -> bool:
    """Whether a text holds a listed term."""
    return any(listed(split(text)))
