"""Kinds of product, the fact that each can use, and the phrases by which they are known."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

from language.entries import Goods
from language.lexicon import Lexicon, Tagged, load
from language.things import thing
from language.tokens import split
from language.vocabulary import Vocabulary, line_of

# The planner's cues that take in a list of the verifier's, as FILE.TAG.
_SHARED = {
    "person": "people.relation people.audience people.old english.stranger spanish.stranger",
    "name": "people.name",
    "gift": "people.gift",
    "period": "people.period",
    "idiom": "idioms.idiom",
    "animal": "things.animal",
    "modifier": "things.color",
    "purpose": "things.activity things.ordinary",
    "diet": "things.diet things.dieting",
    "skin_type": "things.skin_type",
    "hair_type": "things.hair_type",
    "size": "things.letter_size things.size",
    "currency": "things.currency",
    "foreign": "things.false_hair",
    "changed": "english.parted english.gone english.anymore",
}


@dataclass(frozen=True, eq=False)
class Department:
    """The goods of one kind, one key, or one department of a key. docs/vocabulary.md has the fields."""

    name: str
    key: str
    sizes: tuple[str, ...] = ()
    several: bool = False
    single: bool = False
    exact: bool = False


class Brand(NamedTuple):
    words: tuple[str, ...]
    sells: list[Department]


class Departments:
    """`phrases` have their cues ("gift") and their roles, both bare ("goods") and in full ("goods:phone")."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self._by_tag: dict[str, Department] = {}
        self._tags: defaultdict[str, set[str]] = defaultdict(set)
        phrases = defaultdict(frozenset, Lexicon.tagged([*self._cues(), *self._roles()]).phrases)
        # No list can hold a comma.
        for phrase, tags in {**Lexicon.of("requests").phrases, (",",): frozenset({"pause"})}.items():
            phrases[phrase] |= tags
        self.phrases = Lexicon(dict(phrases))
        # The same few thousand come back in every search.
        self.brand = lru_cache(4096)(self._brand)

    def _cues(self) -> Iterator[Tagged]:
        yield from ((entries, [cue]) for cue, entries in load("settings").items() if cue != "sound")
        for cue, sources in _SHARED.items():
            for file, tag in (source.split(".") for source in sources.split()):
                yield (self.vocabulary.things if file == "things" else load(file))[tag], [cue]
        yield load("things")["device"] - load("things")["instrument"], ["device"]

    def _roles(self) -> Iterator[Tagged]:
        for name, kind in self.vocabulary.kinds.items():
            yield from self._add(Department(name, "owns", single=kind.single, exact=kind.exact), kind)
            yield map(line_of, kind.lines), ["device", "names", f"names:{name}"]
            yield (*kind.makers, *kind.known_for), ["device", "brands", f"brands:{name}"]
        for key, entry in self.vocabulary.keys.items():
            for name, part in {"": entry, **entry.departments}.items():
                if part.goods or part.vague or part.parts:
                    several = entry.several or (entry.replaces == "none" and not entry.departments)
                    yield from self._add(Department(f"{key}.{name}", key, part.sizes, several), part)
                    yield part.values, ["names", f"names:{key}.{name}"]

    def _add(self, department: Department, goods: Goods) -> Iterator[Tagged]:
        for role in (*Goods.model_fields, "names"):
            self._by_tag[tag := f"{role}:{department.name}"] = department
            self._tags[role].add(tag)
        for role in Goods.model_fields:
            yield getattr(goods, role), [role, f"{role}:{department.name}"]

    def in_role(self, role: str, tags: frozenset[str]) -> list[Department]:
        return [self._by_tag[tag] for tag in sorted(self._tags[role] & tags)]

    def is_accessory(self, noun: str) -> bool:
        last = noun.split()[-1]
        return not self.vocabulary.things["accessory"].isdisjoint((last, last.removesuffix("s")))

    def _brand(self, name: str) -> Brand:
        return Brand(split(name), self.in_role("brands", frozenset().union(*self.phrases.meanings(name))))

    def suits(self, department: Department, value: str, kind: str | None) -> bool:
        """Whether a value belongs here: an iPhone among phones, a beagle among dogs."""
        if department.key == "owns":
            return department.name == (kind or ((found := thing(self.vocabulary, value)) and found.kind))
        part = self.vocabulary.keys[department.key].departments.get(department.name.partition(".")[2])
        if not (part and part.values):
            return True
        named = [tags for tags in self.phrases.meanings(value) if "names" in tags]
        return bool(named) and f"names:{department.name}" in named[-1]


departments = cache(Departments)
