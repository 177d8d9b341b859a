"""Kinds of product, the fact that each can use, and the phrases by which they are known."""

import re
import tomllib
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from language.lexicon import Lexicon, load
from language.tokens import split

_ROLES = ("goods", "vague", "parts", "nouns", "names", "makers", "brands")


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads((files("copilot.memory") / "words" / f"{name}.toml").read_text("utf-8"))


def _entries(text: str) -> list[str]:
    return [entry.strip() for entry in re.split(r"[,\n]", text) if entry.strip()]


_TABLES = _read("devices") | _read("goods")


@dataclass(frozen=True, eq=False)
class Department:
    """See words/goods.toml for the fields."""

    name: str
    key: str
    names: bool
    sizes: tuple[str, ...]
    several: bool
    newest: bool
    exact: bool


DEPARTMENTS = [
    Department(
        name,
        table.get("key", "owns"),
        "names" in table,
        tuple(table.get("sizes", ())),
        table.get("several", False),
        table.get("newest", False),
        table.get("exact", False),
    )
    for name, table in _TABLES.items()
]


@cache
def phrases() -> Lexicon:
    """Each phrase with its cues ("gift") and its roles, both bare ("goods") and in full ("goods:shoes")."""
    tags: defaultdict[tuple[str, ...], set[str]] = defaultdict(set)
    plurals: defaultdict[tuple[str, ...], set[str]] = defaultdict(set)

    def add(entries: list[str], *new: str, plural: bool = True) -> None:
        for phrase in map(split, entries):
            tags[phrase].update(new)
            if plural and len(last := phrase[-1]) > 2:
                for form in (f"{last}s", f"{last}es", f"{last.removesuffix('y')}ies"):
                    plurals[*phrase[:-1], form].update(new)

    # The one entry that a comma-separated list cannot hold.
    add([","], "pause")
    cues = _read("cues")
    for section in ("grammar", "content"):
        for cue, text in cues[section].items():
            add(_entries(text), cue, plural=section == "content")
    for cue, sources in cues["shared"].items():
        for file, tag in (source.split(".") for source in sources):
            add(sorted(load(file)[tag]), cue, plural=file in ("people", "things", "idioms"))
    for name, table in _TABLES.items():
        for role in _ROLES:
            add(_entries(table.get(role, "")), role, f"{role}:{name}")
        if "key" not in table:
            add(_entries(table.get("names", "")) + _entries(table.get("makers", "")), "device")
    return Lexicon({phrase: frozenset(found) for phrase, found in (plurals | tags).items()})


@cache
def sound_words() -> frozenset[str]:
    """Unlisted words that are never taken for a typo."""
    return frozenset(_entries(_read("cues")["spelling"]["sound"]))


def in_role(role: str, tags: frozenset[str]) -> list[Department]:
    return (
        [department for department in DEPARTMENTS if f"{role}:{department.name}" in tags]
        if role in tags
        else []
    )


def department_of(key: str, value: str) -> Department | None:
    """Where a device or a pet belongs. The most telling word decides: a "honda mower" is no car."""
    found = [tags for _, tags in phrases().scan(split(value))]
    for role in ("nouns", "names", "makers"):
        for tags in reversed(found):
            if departments := [department for department in in_role(role, tags) if department.key == key]:
                return departments[0] if len(departments) == 1 else None
    return None


def size_system(normalized: str) -> str | None:
    """`letter` for "xl", `waist` for "34" and "32x30", `dress` for "8"."""
    if re.search(r"(?:\b|x)[sml]$", normalized):
        return "letter"
    number = re.search(r"\d+", normalized)
    return None if number is None else "dress" if int(number[0]) < 24 else "waist"
