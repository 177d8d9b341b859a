"""What a person's label says: a relationship, a name, an age."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from text_to_num import alpha2digit

from language.lexicon import Lexicon, load
from language.spelling import normalize
from language.things import plain_words
from language.tokens import tokenize

_AGE = re.compile(r"(\d+(?:\.\d+)?|\ban?)\b ?(and a half )?(y|an|mo|mt|me|w)?")
_MONTHS = {"mo": 1, "mt": 1, "me": 1, "w": 0.23}


class Who(NamedTuple):
    """Each part as it was typed, or empty."""

    relation: str = ""
    name: str = ""
    rank: str = ""
    """The "youngest" of "youngest son"."""

    @property
    def tie(self) -> str:
        """The relationship, in one spelling."""
        return normalize("person", self.relation)

    @property
    def mark(self) -> str:
        """What tells two of one relationship apart."""
        return normalize("person", self.name or self.rank)


@cache
def lexicon() -> Lexicon:
    tags = ("relation", "audience", "kin", "name", "named", "period", "aged", "rank")
    return Lexicon.tagged([*plain_words(), *((load("people")[tag], [tag]) for tag in tags)])


@lru_cache(maxsize=4096)
def who(label: str) -> Who:
    """A word that no list holds is a name: the publication rule lets in no other."""
    tokens = [token for token in tokenize(label) if token.word[:1].isalnum()]
    found: dict[str, str] = {}
    for places, tags in lexicon().scan([token.word for token in tokens]):
        typed = label[tokens[places[0]].start : tokens[places[-1]].end]
        if "rank" in tags:
            found["rank"] = typed
        elif "relation" in tags or (tags & {"audience", "kin"} and not tags & {"name"}):
            # The "sister" of "baby sister", and the "daughter" of "daughter nina".
            if "relation" in tags or "relation" not in found:
                found["relation"] = typed
        elif ("name" in tags or not tags) and typed[0].isalpha():
            found["name"] = f"{found.get('name', '')} {typed}".strip()
    if "name" in found and found.get("rank") == "other":
        del found["rank"]
    return Who(**found)


@lru_cache(maxsize=1024)
def months_of(age: str) -> float | None:
    """Of a typed age. A bare number counts years."""
    spelled = alpha2digit(alpha2digit(normalize("sensitive", age), "en", 0), "es", 0)
    parts = _AGE.findall(re.sub(r"(?<=\d)(?=[a-z])", " ", spelled))
    if len(parts) != 2 or _MONTHS.get(parts[0][2]) or not _MONTHS.get(parts[1][2]):
        parts = parts[:1]  # All but "2 years 3 months".
    months = [
        ((float(n) if n[0].isdigit() else 1) + bool(half) / 2) * _MONTHS.get(unit, 12)
        for n, half, unit in parts
    ]
    return sum(months) if months else None


def vouches_for_its_name(label: str) -> bool:
    """Whether the name is listed, or given as one. The last word of "pads for my wife tena" is neither."""
    return any(not tags.isdisjoint(("name", "named")) for tags in lexicon().meanings(label))


def is_listed(tag: str, person: Who) -> bool:
    """Whether the relationship is under this tag of people.txt."""
    return person.tie in _ties(tag)


@cache
def _ties(tag: str) -> frozenset[str]:
    return frozenset(normalize("person", entry) for entry in load("people")[tag])


@lru_cache(maxsize=1024)
def labels(label: str) -> frozenset[str]:
    """The label as it is normalised, and those parts of it that would be taken for the same person."""
    person = who(label)
    parts = (label, person.name, "" if is_listed("many", person) else person.relation)
    return frozenset(normalize("person", part) for part in parts if part)
