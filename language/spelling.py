"""Where spellings meet, and which values replace each other."""

import re
import tomllib
import unicodedata
from functools import lru_cache
from importlib.resources import files

_WORDS = files("language") / "words"
_LINES = tomllib.loads((_WORDS / "lines.toml").read_text("utf-8"))
_SPELLINGS = {
    key: {other: normal for normal, others in table.items() for other in others}
    for key, table in tomllib.loads((_WORDS / "spellings.toml").read_text("utf-8")).items()
}
# Longest first, so that "xx large" is not taken for "large".
_PATTERNS = {
    key: re.compile(rf"\b(?:{'|'.join(map(re.escape, sorted(table, key=len, reverse=True)))})\b")
    for key, table in _SPELLINGS.items()
}

_AGE = [
    (r"\b(\d+) ?(?:years?|yrs?|yo|y o|anos?)\b(?: olds?)?", r"\1 year old"),
    (r"\b(\d+) ?(?:months?|mos?|mes(?:es)?)\b(?: olds?)?", r"\1 month old"),
]
_SIZE = [(r"\b(?:size|sz|talla) ?", ""), (r"(?<=\d) ?(?:1 2|and a half)\b", ".5"), (r"(?<=\d)\.0\b", "")]
_REWRITES = {
    # "my moms ipad" is typed as often as "my mom's".
    "person": [(r"^(?:my|our|mi|mis) ", ""), *_AGE, (r"(?<=\w\w[^su])s$", "")],
    "household": [*_AGE, (r"^(\d+)$", r"\1 year old")],
    "owns": [(r"(?<=[a-z]{4})(?=\d)|(?<=\d)(?=[a-z]{3})", " "), (r"\b([a-z]) (?=\d)", r"\1")],
    "shoeSize": _SIZE,
    "clothingSize": [*_SIZE, (r"(?<=\d) ?x ?(?=\d)", "x")],
    "skinType": [(r" skin\b|\bpiel ", "")],
    "hairType": [(r" hair\b|\b(?:pelo|cabello) ", "")],
    "pet": [
        (r"(?<=pupp|kitt|bunn|husk|gupp|anar)ies$|(?<=pon)ies$", "y"),
        (r"(?<=sh|ch)es$|(?<![su])s$", ""),
    ],
}


@lru_cache(maxsize=4096)
def normalize(key: str, value: str) -> str:
    """One spelling for values that mean the same: "iPhone17" and "iphone 17", "mum" and "mother"."""
    text = unicodedata.normalize("NFKD", value.replace("½", ".5").replace("+", " plus ")).casefold()
    text = re.sub(r"[\u0300-\u036f'’]", "", re.sub(r"(?<=\d),(?=\d)", ".", text))
    text = " ".join(re.findall(r"(?:\w|(?<=\d)\.(?=\d))+", text)) or text
    for pattern, replacement in _REWRITES.get(key, ()):
        text = re.sub(pattern, replacement, text)
    if key in _PATTERNS:
        text = _PATTERNS[key].sub(lambda match: _SPELLINGS[key][match[0]], text)
    return text


@lru_cache(maxsize=4096)
def product_line(normalized: str) -> str:
    """A device without its model: "iphone" for "iphone 16 pro", but "galaxy watch" for "galaxy watch 6"."""
    words = normalized.split()
    lettered = not set(words).isdisjoint(_LINES["lettered"])
    stems = (re.sub(r"\w*\d.*" if lettered else r"\d.*", "", word) for word in words)
    return " ".join(stem for stem in stems if stem and stem not in _LINES["variants"]) or normalized


def slot(key: str, normalized: str) -> tuple[str, str]:
    """Values of one subject that share a slot cannot both be current."""
    if key == "owns":
        return key, product_line(normalized)
    if key == "clothingSize":
        return key, "letter" if re.search(r"(?:\b|x)[sml]$", normalized) else "number"
    if key in ("shoeSize", "skinType", "hairType", "household"):
        return key, ""
    return "brand" if key in ("brandLiked", "brandAvoided") else key, normalized


def covers(general: str, specific: str) -> bool:
    """Whether "iphone" or "iphone 13" could be a shorter way of typing "iphone 13 pro"."""
    return set(general.split()) <= set(specific.split())
