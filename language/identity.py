"""When two values are the same thing, animal or size, and when one takes the place of another."""

import re
from functools import cache, lru_cache
from itertools import combinations
from typing import NamedTuple

from language.lexicon import Lexicon, load, pairs
from language.sizes import REGIONS, system_of
from language.spelling import normalize
from language.things import thing
from language.tokens import split
from language.vocabulary import Vocabulary

_YEAR = re.compile(r"(?:19[5-9]|20[0-3])\d")
_DOER = re.compile(r"(?<=\w\w)(?:(\w)\1)?(?:ing|ers?|ists?|s|e)$")
_MOST_WORDS = 6
_NICKNAMES = dict(pairs("nicknames", "="))


class Identity(NamedTuple):
    """What a value says, whatever its spelling. A part that the words leave open is absent."""

    words: frozenset[str]
    kind: str | None = None
    """A kind of thing, a species, or the clothes that a size is for."""
    line: str | None = None
    """A product line, or a size's system."""
    model: tuple[str, ...] = ()

    def covers(self, other: "Identity") -> bool:
        """Whether this could be a shorter name for the other: "iphone" for "iphone 13 pro"."""
        if _differ(self.kind, other.kind):
            return False
        return self.words <= other.words if self.words else self.kind == other.kind


@lru_cache(maxsize=4096)
def identify(
    vocabulary: Vocabulary, key: str, value: str, goods: str | None = None, region: str | None = None
) -> Identity:
    """`goods` were wanted for the thing or in the size. `region` was typed beside a size: "uk"."""
    normalized, entry = normalize(key, value), vocabulary.keys.get(key)
    if key == "owns":
        found = thing(vocabulary, normalized, goods) or thing(vocabulary, value, goods)
        if not found:
            return Identity(frozenset(split(normalized)))
        # The list has a "playstation 5" beside its "playstation".
        line = split(found.line or "")
        numbers = tuple(word for word in line if word.isdecimal())
        words = frozenset(_NICKNAMES.get(word, word) for word in found.words)
        return Identity(words, found.kind, line[0] if line else None, numbers + found.model)
    if key == "pet":
        return _animal(vocabulary, normalized)
    if key == "activity":
        return Identity(frozenset([" ".join(_DOER.sub(r"\1", word) for word in normalized.split())]))
    if entry and entry.replaces == "system":
        return _size(vocabulary, key, normalized, goods, region)
    return Identity(frozenset([normalized]))


@cache
def _departments(vocabulary: Vocabulary, key: str, *fields: str) -> Lexicon:
    return Lexicon.tagged(
        ({spelled for each in getattr(part, field) for spelled in (each, normalize(key, each))}, [name])
        for name, part in vocabulary.keys[key].departments.items()
        for field in fields
    )


def _last_department(lexicon: Lexicon, text: str) -> str | None:
    named = [tags for tags in lexicon.meanings(text) if tags]
    return min(named[-1]) if named and len(named[-1]) == 1 else None


def _animal(vocabulary: Vocabulary, normalized: str) -> Identity:
    species = _last_department(_departments(vocabulary, "pet", "values"), normalized)
    words = frozenset(normalized.split())
    if not species:
        return Identity(words)
    plain = load("things")["modifier"] | load("qualifiers")["plain"] | set(species.split("-"))
    return Identity(words - plain, species)


def _size(
    vocabulary: Vocabulary, key: str, normalized: str, goods: str | None, region: str | None
) -> Identity:
    kind = goods and _last_department(_departments(vocabulary, key, "goods", "vague"), goods)
    shape = system_of(vocabulary.keys[key], normalized)
    if normalized[:2] in REGIONS:
        region, normalized = normalized[:2], normalized[2:].strip()
    # A dress comes in no waist size, so its 38 is a dress size.
    if kind and shape != "letter" and shape not in (sizes := vocabulary.keys[key].departments[kind].sizes):
        shape = "dress" if "dress" in sizes else shape
    system = shape if shape == "letter" else region or (None if shape == "number" else shape)
    return Identity(frozenset([normalized]), kind or None, system)


def _differ(one: str | None, other: str | None) -> bool:
    return bool(one and other and one != other)


def meet(key: str, one: Identity, other: Identity) -> bool:
    """Whether both can name the same thing, animal or size."""
    if key not in ("owns", "pet"):
        return one.words == other.words and _one_system(one.line, other.line)
    if one.covers(other) or other.covers(one):
        return True
    if _differ(one.kind, other.kind) or one.words.isdisjoint(other.words):
        # "lab" and "labrador"
        short, long = sorted((" ".join(sorted(each.words)) for each in (one, other)), key=len)
        return key == "pet" and one.kind == other.kind and len(short) > 2 and long.startswith(short)
    years = [{word for word in each.words if _YEAR.fullmatch(word)} for each in (one, other)]
    if all(years) and years[0] != years[1]:
        return False
    first, second = one.words - years[0], other.words - years[1]
    numbers = [{word for word in words if word.isdecimal()} for words in (first, second)]
    # "2018 civic" and "civic si"; "sony a6400" and "sony alpha 6400".
    same_code = numbers[0] == numbers[1] and any(len(number) > 3 for number in numbers[0])
    return first <= second or second <= first or same_code


def _one_system(one: str | None, other: str | None) -> bool:
    """A bare shoe or dress size may be American or British."""
    both = {one, other}
    return one == other or (not both.isdisjoint((None, "dress")) and not both.isdisjoint(("us", "uk")))


def succeeds(vocabulary: Vocabulary, key: str, newer: Identity, older: Identity) -> bool:
    """Whether a newer value takes the place of another, with no words to say so."""
    entry = vocabulary.keys.get(key)
    match entry and entry.replaces:
        case "all":
            return True
        case "system":
            return _one_system(newer.line, older.line) and not _differ(newer.kind, older.kind)
        case "line":
            kind = vocabulary.kinds.get(newer.kind or "")
            one_line = newer.line and (newer.line, newer.kind) == (older.line, older.kind)
            return bool(kind and kind.single and one_line) and not _is_earlier(newer.model, older.model)
    both = newer.words | older.words
    return any(both <= set(group) for group in (entry.exclusive if entry else ()))


def _is_earlier(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    """Only numbers of one series compare: a Galaxy S24 is no earlier than an A54."""
    for mine, theirs in zip(one, other, strict=False):
        if mine != theirs:
            return mine.isdecimal() and theirs.isdecimal() and float(mine) < float(theirs)
    return False


@lru_cache(maxsize=1024)
def spellings(vocabulary: Vocabulary, key: str, value: str, goods: str | None = None) -> frozenset[str]:
    """The value as it is normalised, with its shorter names and those that add only its maker or kind."""
    normalized, whole = normalize(key, value), identify(vocabulary, key, value, goods)
    if key not in ("owns", "pet") or len(words := normalized.split()) > _MOST_WORDS:
        return frozenset([normalized])
    found = thing(vocabulary, normalized, goods) if key == "owns" else None
    if found and found.maker and not set(split(found.maker)) <= set(split(normalized)):
        words.insert(bool(_YEAR.fullmatch(words[0])), found.maker)
    if whole.kind and (noun := whole.kind.replace("-", " ")) not in normalized:
        words.append(noun)
    names = (" ".join(part) for length in range(len(words)) for part in combinations(words, length + 1))
    fitting = (name for name in names if identify(vocabulary, key, name).covers(whole))
    return frozenset([normalized, *(normalize(key, name) for name in fitting)])
