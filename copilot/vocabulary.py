"""Turns text into search terms, the same way for a listing and for a message."""

import re
import threading
import tomllib
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from importlib.resources import files

import Stemmer

_WORD = re.compile(r"\d+(?:\.\d+)?|[^\W\d_]+")
_UNWRITTEN = re.compile(r"['’‘`\u0300-\u036f]|(?<=\d),(?=\d{3}\b)")
# Listings lose their line breaks on the way into a feed: "Pattern: FloralLining: No".
_GLUED = re.compile(r"(?<=[a-z]{3})(?=[A-Z][a-z]{3})")
_BREAK = re.compile(
    r"[,;!?\n|•—–()]|\.(?!\d)|(?<!\d)\.|\s-+\s|(?<!anything)\sbut\s|\sand (?=(?:the|it|i|also) )"
)
_SHORTHAND = {"w/o": "without", "w/": "with", "3/4": "three quarter"}
_SHORTENED = re.compile(r"\b(?:w/o\b|w/|3/4\b)")
_STEMMER = Stemmer.Stemmer("english", 0)
_STEMMING = threading.Lock()


def _text(name: str) -> str:
    return (files("copilot") / "words" / name).read_text(encoding="utf-8")


def _lines(name: str) -> list[str]:
    return [line for line in _text(name).splitlines() if line and not line.startswith("#")]


def _listed(text: str) -> list[str]:
    return [" ".join(phrase.split()) for phrase in text.split(",")]


def _synonyms(sign: str) -> Iterator[tuple[str, str]]:
    for line in _lines("synonyms.txt"):
        word, found, others = line.partition(f" {sign} ")
        if found:
            yield from ((other, word) for other in _listed(others))


FILLER = frozenset(" ".join(_lines("filler.txt")).split())
_LANGUAGE = tomllib.loads(_text("language.toml"))
_UNSTEMMED = frozenset(_listed(_LANGUAGE["unstemmed"]))
_SAME = dict(_synonyms("="))
_PAIR_STARTS = frozenset(phrase.split()[0] for phrase in _SAME if " " in phrase)


def fold(text: str) -> str:
    """Lower case, without accents, apostrophes, thousands separators or shorthand."""
    plain = _UNWRITTEN.sub("", unicodedata.normalize("NFKD", _GLUED.sub(" ", text))).lower()
    return _SHORTENED.sub(lambda found: f"{_SHORTHAND[found[0]]} ", plain)


def words(folded: str) -> list[str]:
    """Letters and digits part ways, so "iphone17" meets "iphone 17"."""
    found: list[str] = []
    for word in _WORD.findall(folded):
        if found and found[-1] in _PAIR_STARTS and (pair := _SAME.get(f"{found[-1]} {word}")):
            found[-1] = pair
        else:
            found.append(word)
    return found


def clauses(folded: str) -> list[list[str]]:
    """The words between punctuation marks."""
    return [found for part in _BREAK.split(folded) if (found := words(part))]


@lru_cache(maxsize=100_000)
def term(word: str) -> str:
    """The form under which a word is indexed; empty for filler."""
    if word in FILLER:
        return ""
    with _STEMMING:
        stem: str = _STEMMER.stemWord(_SAME.get(word, word))
    return word if word in _UNSTEMMED else stem


def terms(typed: Iterable[str]) -> list[str]:
    return [found for found in map(term, typed) if found]


def phrase(sequence: Sequence[str]) -> str:
    """Terms in the form in which `Catalog.texts` holds them."""
    return f" {' '.join(sequence)} "


def _phrases(table: dict[str, str]) -> dict[tuple[str, ...], str]:
    return {tuple(text.split()): name for name, listed in table.items() for text in _listed(listed)}


_PRODUCT_WORDS = " ".join(_lines("products.txt")).split()
CUES = _phrases(_LANGUAGE["cues"])
ATTRIBUTE_NAMES = _phrases(_LANGUAGE["names"])
LINKS = frozenset(_listed(_LANGUAGE["links"]))
HAVING = frozenset(_listed(_LANGUAGE["having"]))
LEADS = frozenset(_listed(_LANGUAGE["leads"]))
EDITIONS = frozenset(_listed(_LANGUAGE["editions"]))
BROAD = frozenset(terms(_listed(_LANGUAGE["broad"])))
AUDIENCES = frozenset(terms(_listed(_LANGUAGE["audiences"])))
PRODUCTS = frozenset(terms(_PRODUCT_WORDS))
VALUES: dict[str, list[str]] = {name: _listed(listed) for name, listed in _LANGUAGE["values"].items()}
ATTRIBUTE_OF = {term(value): name for name, values in VALUES.items() for value in values}
RELATED: dict[str, list[str]] = {}
for _one, _other in _synonyms("~"):
    RELATED.setdefault(term(_one), []).append(term(_other))
    RELATED.setdefault(term(_other), []).append(term(_one))
KNOWN = FILLER.union(
    _PRODUCT_WORDS, _SAME, *CUES, *ATTRIBUTE_NAMES, *VALUES.values(), *_synonyms("~"), _SAME.values()
)
"""Words that are spelled right whether or not a catalog has them."""
