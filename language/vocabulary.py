"""What the product knows about the world: our keys and kinds, with those that a shop adds."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any, Self

from language.entries import BadVocabulary, Entries, Key, Kind, shipped, shipped_text
from language.lexicon import Lexicon, load

MAX_BYTES = 5_000_000
# A fact's id follows from its spelling, and must be the same with and without a shop's file.
_OURS_ALONE = {"signs", "rewrites", "spellings", "opposes"}
_LISTS = ("models", "people", "things", "qualifiers", "sensitive")
_NO_FACTS = ("person", "sensitive", "prefers")
_TAGS = {
    "pet": "animal",
    "skinType": "skin_type",
    "hairType": "hair_type",
    "diet": "diet",
    "activity": "activity",
}


@dataclass(frozen=True)
class Vocabulary:
    """Loads on first use. `shop` is the text of a shop's own file."""

    shop: str = ""

    @classmethod
    def read(cls, path: str | Path) -> Self:
        """Ours and this file's. Raises `BadVocabulary`."""
        try:
            with Path(path).open("rb") as file:
                saved = file.read(MAX_BYTES + 1)
            if len(saved) > MAX_BYTES:
                raise BadVocabulary(f"it is over {MAX_BYTES:,} bytes")
            text = saved.decode("utf-16" if saved[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
            vocabulary = cls("\n".join(text.splitlines()))
            for name, key in vocabulary.added.keys.items():
                _check_key(name, key, vocabulary)
            for name, kind in vocabulary.added.kinds.items():
                _check_kind(name, kind)
        except OSError as error:
            raise BadVocabulary(f"{path}: {error.strerror}.") from None
        except UnicodeDecodeError:
            raise BadVocabulary(f"{path}: it is not text in UTF-8.") from None
        except BadVocabulary as error:
            raise BadVocabulary(f"{path}: {error}.") from None
        return vocabulary

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.shop,)

    @cached_property
    def added(self) -> Entries:
        """What the shop's file holds."""
        return Entries.parse(self.shop)

    @cached_property
    def kinds(self) -> Mapping[str, Kind]:
        return shipped("kinds").joined(self.added).kinds

    @cached_property
    def keys(self) -> Mapping[str, Key]:
        """Those that a fact can have."""
        return {name: key for name, key in self._all_keys.items() if name not in _NO_FACTS}

    @cached_property
    def qualities(self) -> Key:
        """What a habit can be."""
        return self._all_keys["prefers"]

    @cached_property
    def _all_keys(self) -> Mapping[str, Key]:
        return shipped("keys").joined(self.added).keys

    @cached_property
    def fingerprint(self) -> str:
        """Changes with any entry or word list."""
        lists = [repr(sorted(map(sorted, load(name).values()))) for name in _LISTS]
        parts = [*shipped_text("keys"), *shipped_text("kinds"), *lists, self.shop]
        return sha256("\0".join(parts).encode()).hexdigest()[:16]

    @cached_property
    def things(self) -> Mapping[str, frozenset[str]]:
        """The entries of things.txt by tag, with every name and value of the vocabulary.

        A phrase that a word list has keeps that meaning alone: Martin is a name before it is a guitar.
        """
        lists = Lexicon.of("people", "things", "idioms", "english", "spanish", plurals=True)
        entries = defaultdict(set, {tag: set(found) for tag, found in load("things").items()})
        for tag, phrase in self._tagged():
            first, *_ = meanings = lists.meanings(phrase)
            # As one phrase, a "dog crate" would hide its dog, and "my bike" is in "I ride my bike".
            hides = tag != "animal" and not first.isdisjoint(("audience", "relation", "self"))
            if not (lists.holds(phrase) or hides or any("self" in tags for tags in meanings)):
                entries[tag].add(phrase)
        animals = Lexicon.tagged([(entries["animal"], ["animal"])])
        entries["device"] -= {
            noun for kind in self.kinds.values() for noun in kind.nouns if animals.meanings(noun)[0]
        }
        return {tag: frozenset(found) for tag, found in entries.items()}

    def _tagged(self) -> Iterator[tuple[str, str]]:
        for kind in self.kinds.values():
            names = (*kind.nouns, *kind.makers, *kind.known_for, *map(line_of, kind.lines))
            yield from (("device", name) for name in names)
            yield from (("accessory", each.split()[-1]) for each in kind.goods)
        for name, tag in _TAGS.items():
            yield from ((tag, value) for value in self.keys[name].all_values)


def line_of(entry: str) -> str:
    """The "civic" of "honda: civic"."""
    return entry.rpartition(":")[2].strip()


def _check_kind(name: str, kind: Kind) -> None:
    if name not in shipped("kinds").kinds and not (kind.nouns or kind.lines or kind.makers):
        raise BadVocabulary(f"kinds.{name} needs nouns, lines or makers")
    for number, entry in enumerate(kind.lines, 1):
        if not any(map(str.isalnum, line_of(entry))):
            raise BadVocabulary(f"kinds.{name}.lines.{number} names no line after its colon")


def _check_key(name: str, key: Key, vocabulary: Vocabulary) -> None:
    ours = shipped("keys").keys.get(name)
    if name in ("person", "sensitive", "owns"):
        raise BadVocabulary(f"keys.{name} has a meaning of its own, and cannot be changed")
    fixed = _OURS_ALONE | ({"replaces", "systems", "exclusive", "outgrown"} if ours else set())
    if field := min(fixed & key.model_fields_set, default=None):
        raise BadVocabulary(f"keys.{name}.{field} cannot be set by a shop")
    if not ours and not (key.about and (key.systems or any(key.all_values))):
        raise BadVocabulary(f"keys.{name} needs about, and values or systems")
    for at, side in key.departments.items():
        if unknown := min(set(side.goods_of) - vocabulary.keys.keys(), default=None):
            raise BadVocabulary(f"keys.{name}.departments.{at}.goods_of names {unknown}, which is no key")


BUILT_IN = Vocabulary()
