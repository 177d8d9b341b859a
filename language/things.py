"""Tells what kind of thing some words name, and whether the vocabulary can vouch for them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import dropwhile
from typing import NamedTuple

from language.lexicon import Lexicon, Tagged, load
from language.tokens import Token, split, tokenize
from language.vocabulary import Vocabulary, line_of

_LONGEST_CODE = 4
_NO_WORD = re.compile(r"[a-z]{1,2}|[b-df-hj-np-tv-xz]{3,4}")
"""Letters that spell nothing: the "xlt" of "ranger xlt"."""


class Thing(NamedTuple):
    """A part that the words do not give is absent. So is the kind of a bare "dewalt", which makes many."""

    kind: str | None
    maker: str | None = None
    line: str | None = None
    model: tuple[str, ...] = ()
    words: frozenset[str] = frozenset()
    """All that tells it from others of its kind."""
    harmless: bool = True
    """Not where an unknown word could name an app or a conversion: "ipad zorbo", "toyota zorbo"."""


class _Part(NamedTuple):
    text: str
    tags: frozenset[str]
    glued: bool = False
    """It goes on from a digit, as the "ghexnq" of "ed5ghexnq" does."""

    def named(self, role: str) -> set[str]:
        return {tag.partition(":")[2] for tag in self.tags if tag.startswith(f"{role}:")}


@lru_cache(maxsize=4096)
def thing(vocabulary: Vocabulary, value: str, goods: str | None = None) -> Thing | None:
    """None unless a noun, line or maker shows what it is, or the `goods` that were wanted for it.

    In place of goods, that may be the noun that it was called by: the "kiln" of "my kiln is a zorbo".
    """
    parts = list(_parts(vocabulary, value))
    wanted = _Part("", goods_lexicon(vocabulary).phrases.get(split(goods or ""), frozenset()))
    if goods and not wanted.tags and not any("nouns" in part.tags for part in parts):
        parts += [part for part in _parts(vocabulary, goods) if "nouns" in part.tags]
    noun, line, maker = (
        next((part for part in reversed(parts) if role in part.tags), None)
        for role in ("nouns", "lines", "makers")
    )
    named = next((part.named(role) for part, role in ((noun, "nouns"), (line, "lines")) if part), set())
    if line and noun and line.named("lines") & named:
        named &= line.named("lines")
    if not (_vouched(parts) or (noun and _described(vocabulary, parts, noun))):
        # "ink cartridge for my zorbo". Ear tips fit a hearing aid too, so their kind is guarded.
        named = wanted.named("goods")
        if noun or named != wanted.named("takes") or len(named) != 1 or _is_guarded(vocabulary, named):
            return None
    brand = maker or next((part for part in parts if "brands" in part.tags), None)
    made = brand.named("makers") | brand.named("brands") if brand else set()
    kinds = named or made
    for hint in (made, wanted.named("goods"), wanted.named("takes"), brand and brand.named("known_for")):
        kinds = kinds & (hint or kinds) or kinds
    implied = line and min(line.named("by"), default=None)
    made_by = brand.text if brand else implied or None
    telling = [part.text for part in parts if part is not noun and "modifier" not in part.tags]
    return Thing(
        kind=min(kinds) if len(kinds) == 1 else None,
        maker=made_by,
        line=line.text if line else None,
        model=tuple(part.text for part in parts if part.tags <= {"code", "number", "variant"}),
        words=frozenset(split(" ".join([made_by or "", *telling]))),
        harmless=_ends_known(parts),
    )


def _vouched(parts: list[_Part]) -> bool:
    """Whether a line or a maker tells what it is. No unknown word may come before it: "dexcom iphone".

    A line's own maker may, though it vouches for nothing alone: "parrot anafi".
    """
    unknown: set[str] = set()
    for part in parts:
        if not part.tags.isdisjoint(("lines", "makers")):
            return unknown <= set(split(" ".join(part.named("by"))))
        if not part.tags:
            unknown.update(split(part.text))
    return False


def _ends_known(parts: list[_Part]) -> bool:
    """Whether all that follows a line or a maker is listed, or is a code."""
    rest = dropwhile(lambda part: part.tags.isdisjoint(("lines", "makers")), parts)
    return all(
        part.tags or part.glued or _NO_WORD.fullmatch(part.text) or _model_words().holds(part.text)
        for part in rest
    )


def _described(vocabulary: Vocabulary, parts: list[_Part], noun: _Part) -> bool:
    """Any name may stand before "kiln". One before "watch" must be known: it may be a medical device's."""
    if not _is_guarded(vocabulary, noun.named("nouns")):
        return all(part.tags for part in parts[parts.index(noun) :])
    branded = any(part.named("brands") & noun.named("nouns") for part in parts)
    return all(part.tags and (branded or part.tags != {"code"}) for part in parts)


def _is_guarded(vocabulary: Vocabulary, kinds: set[str]) -> bool:
    return any(vocabulary.kinds[kind].guarded for kind in kinds)


def _parts(vocabulary: Vocabulary, value: str) -> Iterator[_Part]:
    tokens = [token for token in tokenize(value) if token.word[:1].isalnum() or token.word in ("&", "'s")]
    for places, tags in _names(vocabulary).scan([token.word for token in tokens]):
        text = "".join(" " * (not tokens[at].glued) + tokens[at].word for at in places).strip()
        weak = len(places) == 1 and tags <= {"plain", "variant", "modifier"}
        yield _Part(text, (weak and _shape(tokens, places.start)) or tags, tokens[places.start].glued)


def _shape(tokens: list[Token], at: int) -> frozenset[str]:
    """A number, or the letters of a model code: the "ts" of "ts3520"."""
    if tokens[at].word[0].isdigit():
        return frozenset({"number"})
    glued = any(token.glued for token in tokens[at : at + 2])
    return frozenset({"code"} if glued and len(tokens[at].word) <= _LONGEST_CODE else ())


def plain_words() -> Iterator[Tagged]:
    """Words that describe, and say nothing about a person: "old", "black", "electric"."""
    for file, tag in (("things", "modifier"), ("qualifiers", "plain"), ("people", "number")):
        yield load(file)[tag], ["plain"]


@cache
def _model_words() -> Lexicon:
    return Lexicon.of("models", plurals=True)


@cache
def _names(vocabulary: Vocabulary) -> Lexicon:
    lists = [
        *plain_words(),
        (load("qualifiers")["variant"], ["variant"]),
        (load("things")["unit"], ["plain"]),
        (load("things")["modifier"], ["modifier"]),
    ]
    lists.append((vocabulary.keys["brandLiked"].values, ["plain"]))
    for name, kind in vocabulary.kinds.items():
        for role in ("nouns", "makers", "brands"):
            lists.append((getattr(kind, role), [role, f"{role}:{name}"]))
        lists.append((kind.known_for, ["makers", f"makers:{name}", f"known_for:{name}"]))
        for entry in kind.lines:
            maker = [f"by:{entry.partition(':')[0]}"] if ":" in entry else []
            lists.append(([line_of(entry)], ["lines", f"lines:{name}", *maker]))
    return Lexicon.tagged(lists)


@cache
def goods_lexicon(vocabulary: Vocabulary) -> Lexicon:
    """All that is bought for a thing, tagged with the kinds that take it."""
    tags: defaultdict[str, set[str]] = defaultdict(set)
    for name, kind in vocabulary.kinds.items():
        for phrase in (*kind.goods, *kind.vague, *kind.parts):
            tags[phrase] |= {f"takes:{name}", *([f"goods:{name}"] if phrase in kind.goods else [])}
    return Lexicon.tagged(([phrase], found) for phrase, found in tags.items())
