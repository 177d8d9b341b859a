"""Where spellings meet, and which values replace each other."""

import re
from functools import cache, lru_cache

from language.entries import Key, shipped
from language.lexicon import load
from language.sizes import system_of
from language.tokens import unaccented

_PLAIN = Key()


@cache
def _spellings(key: str) -> tuple[dict[str, str], re.Pattern[str]]:
    table = {
        other: normal for normal, others in shipped("keys").keys[key].spellings.items() for other in others
    }
    # Longest first, so that "xx large" is not taken for "large".
    return table, re.compile(rf"\b(?:{'|'.join(map(re.escape, sorted(table, key=len, reverse=True)))})\b")


@lru_cache(maxsize=4096)
def normalize(key: str, value: str) -> str:
    """One spelling for values that mean the same: "iPhone17" and "iphone 17", "mum" and "mother".

    Fact ids are digests of this, and stored commands name those ids: a released result must never change.
    """
    rules = shipped("keys").keys.get(key, _PLAIN)
    for sign, spelled in {"½": ".5", "+": " plus ", **rules.signs}.items():
        value = value.replace(sign, spelled)
    text = re.sub(r"['’]", "", re.sub(r"(?<=\d),(?=\d)", ".", unaccented(value).casefold()))
    text = " ".join(re.findall(r"(?:\w|(?<=\d)\.(?=\d))+", text)) or text
    for pattern, replacement in rules.rewrites:
        text = pattern.sub(replacement, text)
    if rules.spellings:
        table, pattern = _spellings(key)
        text = pattern.sub(lambda match: table[match[0]], text)
    return text


@lru_cache(maxsize=4096)
def product_line(normalized: str) -> str:
    """A device without its model: "iphone" for "iphone 16 pro", but "galaxy watch" for "galaxy watch 6"."""
    words, models = normalized.split(), load("qualifiers")
    lettered = not models["lettered"].isdisjoint(words)
    stems = (re.sub(r"\w*\d.*" if lettered else r"\d.*", "", word) for word in words)
    return " ".join(stem for stem in stems if stem and stem not in models["variant"]) or normalized


def slot(name: str, key: Key | None, normalized: str) -> tuple[str, str]:
    """Values of one subject that share a slot cannot both be current."""
    if key is None or key.replaces == "none":
        return (key and key.opposes) or name, normalized
    if key.replaces == "line":
        return name, product_line(normalized)
    return name, (key.replaces == "system" and system_of(key, normalized)) or ""


def covers(general: str, specific: str) -> bool:
    """Whether "iphone" or "iphone 13" could be a shorter way of typing "iphone 13 pro"."""
    return set(general.split()) <= set(specific.split())
