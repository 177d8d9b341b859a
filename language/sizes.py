"""The size parser. Each key's file gives the shapes of its sizes, by system."""

from text_to_num import alpha2digit

from language.entries import Key

REGIONS = ("us", "uk", "eu")
SYSTEMS = (*REGIONS, "waist", "dress", "letter")
"""Those that a profile names."""


def system_of(key: Key, normalized: str) -> str | None:
    """`letter` for "xl", `waist` for "32x30", `uk` for "uk 9", and none for what is no size of this key."""
    text = normalized
    if text.isascii() and text[:1].isalpha() and len(text) > 2:
        text = alpha2digit(alpha2digit(text, "en", 0), "es", 0)
    return next((system for system, shape in key.systems.items() if shape.fullmatch(text)), None)
