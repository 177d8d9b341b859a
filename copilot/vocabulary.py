"""Turns text into search terms, the same way for a listing and for a message."""

import re
import threading
import tomllib
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from importlib.resources import files
from itertools import zip_longest

import Stemmer

_WORD = re.compile(r"\d+(?:\.\d+)?|[^\W\d_]+")
_UNWRITTEN = re.compile(r"['’‘`\u0300-\u036f\ud800-\udfff]|(?<=\d),(?=\d{3}\b)")
# Listings lose their line breaks on the way into a feed: "Pattern: FloralLining: No".
_GLUED = re.compile(r"(?<=[a-z]{3})(?=[A-Z][a-z]{3})")
_STOP = r"[,;!?\n|•—–()]|\.(?!\d)|(?<!\d)\.|\s-+\s"
_BREAK = re.compile(rf"{_STOP}|\sbut\s|\sand (?=(?:the|it|i|also) )")
_MARK = re.compile(rf"((?:{_STOP}|[-=]>|[:&+=>→$])(?:\s*(?:{_STOP}))*)")
_MARKS = {"-": ",", "(": ",", ")": ",", "—": ",", "–": ",", ";": ",", "|": ",", "•": ",", "!": ".", "": "."}
_MARKS |= {"+": "&", "->": "→", "=>": "→"}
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


def pairs(name: str, sign: str) -> Iterator[tuple[str, str]]:
    """A line "a = b, c" of a word list gives (b, a) and (c, a)."""
    for line in _lines(name):
        word, others = line.split(f" {sign} ")
        yield from ((other, word) for other in _listed(others))


FILLER = frozenset(" ".join(_lines("filler.txt")).split())
_LANGUAGE = tomllib.loads(_text("language.toml"))
_UNSTEMMED = frozenset(_listed(_LANGUAGE["unstemmed"]))
_SAME = dict(pairs("synonyms.txt", "="))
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


def marked(folded: str) -> Iterator[tuple[list[str], list[str]]]:
    """Each run of words, and the punctuation after it as one of , . ? : & = > → $, or as none at the end."""
    parts = _MARK.split(folded)
    for text, typed in zip_longest(parts[::2], parts[1::2]):
        mark = typed and (typed[:2] if typed[:2] in _MARKS else typed.strip()[:1])
        yield words(text), [] if typed is None else [_MARKS.get(mark, mark)]


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    with _STEMMING:
        stemmed: str = _STEMMER.stemWord(_SAME.get(word, word))
    return word if word in _UNSTEMMED else stemmed


def term(word: str) -> str:
    """The form under which a word is indexed; empty for filler."""
    return "" if word in FILLER else stem(word)


def terms(typed: Iterable[str]) -> list[str]:
    return [found for found in map(term, typed) if found]


def terms_of(text: str) -> list[str]:
    return terms(words(fold(text)))


def phrase(sequence: Sequence[str]) -> str:
    """Terms in the form in which `Catalog.text` gives them."""
    return f" {' '.join(sequence)} "


def _phrases(table: dict[str, str]) -> dict[tuple[str, ...], str]:
    return {tuple(text.split()): name for name, listed in table.items() for text in _listed(listed)}


_PRODUCT_WORDS = " ".join(_lines("products.txt")).split()
ATTRIBUTE_NAMES = _phrases(_LANGUAGE["names"])
LINKS = frozenset(_listed(_LANGUAGE["links"]))
NEGATORS = _listed(_LANGUAGE["negators"])
DENIAL_LINKS = frozenset(_listed(_LANGUAGE["denial_links"]))
FREEBIES = frozenset(_listed(_LANGUAGE["freebies"]))
REFUSALS = frozenset(_listed(_LANGUAGE["refusals"]))
REFUSAL_LINKS = frozenset(_listed(_LANGUAGE["refusal_links"]))
PLACES: dict[str, int] = _LANGUAGE["places"] | {str(place): place for place in range(1, 101)}
EDITIONS = frozenset(_listed(_LANGUAGE["editions"]))
BROAD = frozenset(terms(_listed(_LANGUAGE["broad"])))
AUDIENCES = frozenset(terms(_listed(_LANGUAGE["audiences"])))
PRODUCTS = frozenset(terms(_PRODUCT_WORDS))
VALUES: dict[str, list[str]] = {name: _listed(listed) for name, listed in _LANGUAGE["values"].items()}
COLOURS = frozenset(terms(VALUES["color"]))
ATTRIBUTE_OF = {term(value): name for name, values in VALUES.items() for value in values}
KNOWN = FILLER.union(_PRODUCT_WORDS, _SAME, *ATTRIBUTE_NAMES, *VALUES.values(), _SAME.values())
"""Words that are spelled right whether or not a catalog has them."""
