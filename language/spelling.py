"""Where spellings meet."""

import re
from functools import cache, lru_cache

from language.entries import Key, shipped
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


def other_spellings(key: str, value: str) -> set[str]:
    """The value as typed, as normalised, and in each listed spelling of that."""
    normalized, listed = normalize(key, value), shipped("keys").keys.get(key, _PLAIN).spellings
    others = (
        f" {normalized} ".replace(f" {normal} ", f" {other} ").strip()
        for normal, each in listed.items()
        for other in each
    )
    return {value, normalized, *others}
