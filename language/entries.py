"""The format of a vocabulary file, ours or a shop's. docs/vocabulary.md explains each field."""

import re
import tomllib
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints, ValidationError


class BadVocabulary(ValueError):
    """The message names the entry at fault."""


def _has_words(phrase: str) -> str:
    if not any(map(str.isalnum, phrase)):
        raise ValueError("has no letter or digit")
    return phrase


Phrases = tuple[Annotated[str, StringConstraints(max_length=200), AfterValidator(_has_words)], ...]
Name = Annotated[str, StringConstraints(pattern=r"^[a-z0-9][A-Za-z0-9_-]{0,39}$")]


class Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    def joined(self, other: Self) -> Self:
        """Lists add up, tables meet by name, and the other's settings win."""
        changes = {}
        for name in other.model_fields_set:
            ours, theirs = getattr(self, name), getattr(other, name)
            if name in ("kinds", "keys", "departments"):
                theirs = ours | {
                    at: ours[at].joined(new) if at in ours else new for at, new in theirs.items()
                }
            changes[name] = ours + theirs if isinstance(ours, tuple) else theirs
        return self.model_copy(update=changes)


class Goods(Entry):
    """The searches that a fact can help."""

    nouns: Phrases = ()
    goods: Phrases = ()
    vague: Phrases = ()
    parts: Phrases = ()
    brands: Phrases = ()


class Kind(Goods):
    """A kind of thing that can be owned."""

    makers: Phrases = ()
    known_for: Phrases = ()
    lines: Phrases = ()
    single: bool = False
    exact: bool = False
    guarded: bool = False


class Department(Goods):
    """Goods that only some of a key's values help: those for dogs, or those in waist sizes."""

    values: Phrases = ()
    sizes: tuple[str, ...] = ()
    goods_of: tuple[str, ...] = ()
    guarded: bool = True


class Key(Department):
    """A kind of fact."""

    about: str = ""
    examples: Phrases = ()
    replaces: Literal["all", "system", "line", "none"] = "all"
    exclusive: tuple[Phrases, ...] = ()
    outgrown: bool = False
    several: bool = False
    opposes: str | None = None
    systems: dict[str, re.Pattern[str]] = {}
    signs: dict[str, str] = {}
    rewrites: tuple[tuple[re.Pattern[str], str], ...] = ()
    spellings: dict[str, Phrases] = {}
    departments: dict[Name, Department] = {}

    @property
    def all_values(self) -> Iterator[str]:
        for each in (self, *self.departments.values()):
            yield from each.values


class Entries(Entry):
    kinds: dict[Name, Kind] = {}
    keys: dict[Name, Key] = {}

    @classmethod
    def parse(cls, text: str) -> Self:
        """Raises `BadVocabulary`."""
        try:
            return cls.model_validate(tomllib.loads(text))
        except tomllib.TOMLDecodeError as error:
            raise BadVocabulary(f"it is not TOML: {error}") from None
        except (OverflowError, RecursionError):
            raise BadVocabulary("a list or a pattern is too large, or nested too deep") from None
        except ValidationError as error:
            first = error.errors()[0]
            entry = ".".join(
                str(at + 1 if isinstance(at, int) else at) for at in first["loc"] if at != "[key]"
            )
            fault = _FAULTS.get(first["type"], first["msg"].replace("Input should", "must"))
            raise BadVocabulary(f"{entry} {fault}") from None


_FAULTS = {
    "extra_forbidden": "is no field of a vocabulary",
    "tuple_type": 'must be a list, as in ["one", "another"]',
    "model_type": "must be a table, as in [kinds.kiln]",
    "dict_type": "must be a table",
    "value_error": "has no letter or digit",
    "string_pattern_mismatch": "must be one word of at most 40 characters that starts in lower case",
}


@cache
def shipped_text(folder: str) -> tuple[str, ...]:
    paths = sorted(files("language").joinpath(folder).iterdir(), key=lambda path: path.name)
    return tuple(path.read_text("utf-8") for path in paths if path.name.endswith(".toml"))


@cache
def shipped(folder: Literal["keys", "kinds"]) -> Entries:
    """All files of one of our folders."""
    entries = Entries()
    for text in shipped_text(folder):
        entries = entries.joined(Entries.parse(text))
    return entries
