"""The publication rule: a value is placed only where there is a positive reason to think it harmless.

No list of sensitive words is ever complete, so whatever the vocabulary cannot place stays private.
"""

from functools import cache, lru_cache
from typing import NamedTuple

from language import people
from language.lexicon import Lexicon
from language.qualities import quality_of
from language.sensitive import is_sensitive
from language.sizes import system_of
from language.spelling import normalize
from language.things import plain_words, thing
from language.tokens import split
from language.vocabulary import Vocabulary, line_of

VERSION = 4
"""Raise it when a change of code would place other values, so that stored profiles are written again."""


class Place(NamedTuple):
    kind: str | None = None


@lru_cache(maxsize=4096)
def place(
    vocabulary: Vocabulary, key: str, value: str, person: str | None = None, goods: str | None = None
) -> Place | None:
    """`person` is whose fact it is, and `goods` what was wanted for an owned thing."""
    if is_sensitive(value) or (person and (is_sensitive(person) or not _is_person(person))):
        return None
    if key == "owns":
        found = thing(vocabulary, value, goods)
        return Place(found.kind) if found and found.harmless else None
    if key == "person":
        return Place() if _is_person(value) else None
    if key == "prefers":
        return Place() if quality_of(vocabulary, value) else None
    if key not in vocabulary.keys:
        return None
    normalized = normalize(key, value)
    known = system_of(vocabulary.keys[key], normalized) or any(
        _is_listed(vocabulary, vocabulary.keys[key].opposes or key, text) for text in (value, normalized)
    )
    return Place() if known else None


def _meanings(lexicon: Lexicon, text: str) -> list[frozenset[str]]:
    words = _words(text)
    return [
        tags or frozenset(["plain"] if words[at.start][0].isdigit() else [])
        for at, tags in lexicon.scan(words)
    ]


def _words(text: str) -> list[str]:
    return [word for word in split(text) if word[:1].isalnum() or word in ("&", "+", "'s")]


def _is_listed(vocabulary: Vocabulary, key: str, value: str) -> bool:
    """Every word is known, but for a breed before an animal that nobody keeps for their health."""
    meanings = _meanings(_values(vocabulary, key), value)
    if meanings and "open" in meanings[-1]:
        return True
    return all(meanings) and any("value" in tags for tags in meanings)


@cache
def _values(vocabulary: Vocabulary, name: str) -> Lexicon:
    key = vocabulary.keys[name]
    lists = [*plain_words(), (key.nouns, ["plain"])]
    values = [(each.values, each.guarded) for each in (key, *key.departments.values())]
    if name == "brandLiked":
        aisles = [each for key in vocabulary.keys.values() for each in (key, *key.departments.values())]
        values.append((vocabulary.keys["brandAvoided"].values, True))
        for each in (*vocabulary.kinds.values(), *aisles):
            lists.append((each.nouns + each.goods, ["plain"]))
            values.append((each.brands, True))
        for kind in vocabulary.kinds.values():
            values.append(((*kind.makers, *kind.known_for, *map(line_of, kind.lines)), True))
    for listed, guarded in values:
        spelled = {" ".join(_words(text)) for each in listed for text in (each, normalize(name, each))}
        lists.append((spelled, ["value"] if guarded else ["value", "open"]))
    return Lexicon.tagged(lists)


def _is_person(label: str) -> bool:
    """Relationships, ages and listed names. Any other name must follow a relationship: "friend Thandiwe"."""
    meanings = _meanings(people.lexicon(), label)
    if len(meanings) > 1 and not meanings[-1] and not meanings[-2].isdisjoint(("relation", "named", "name")):
        meanings.pop()
    return all(meanings) and any(tags - {"plain", "named", "rank"} for tags in meanings)
