"""Turns text into search terms, the same way for a listing and for a message."""

import re
import threading
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import zip_longest

import Stemmer

from language.lexicon import in_order, pairs
from language.tokens import flattened, runs

# Listings lose their line breaks on the way into a feed: "Pattern: FloralLining: No".
_GLUED = re.compile(r"(?<=[a-z]{3})(?=[A-Z][a-z]{3})")
_STOP = r"[,;!?\n|•—–()]|\.(?!\d)|(?<!\d)\.|\s-+\s"
_BREAK = re.compile(rf"{_STOP}|\sbut\s|\sand (?=(?:the|it|i|also) )")
_MARK = re.compile(rf"((?:{_STOP}|[-=]>|[:&+=>→$])(?:\s*(?:{_STOP}))*)")
_MARKS = {"-": ",", "(": ",", ")": ",", "—": ",", "–": ",", ";": ",", "|": ",", "•": ",", "!": ".", "": "."}
_MARKS |= {"+": "&", "->": "→", "=>": "→"}
_SHORTHAND = {"w/o": "without", "w/": "with", "3/4": "three quarter"}
_SHORTENED = re.compile(r"\b(?:w/o\b|w/|3/4\b(?=(?:th)?[ -]*(?:sle|len)))")
# "2 in. x 4 in." must meet "2x4", and "36 in. Vanity" "36 inch vanity".
_BEFORE_BY = re.compile(r"(?<=\d)[ -]?(?:in|inch|inches|ft|cm|mm)\.?(?: [wdhl])? ?(?=x ?\d)")
_INCHES = re.compile(r"(?<=\d)[ -]?in\.")
_ABBREVIATED = re.compile(r"(?<=\b(?:ft|oz|lb|cu|sq|qt))\.|(?<=\bgal)\.")
_STEMMER = Stemmer.Stemmer("english", 0)
_STEMMING = threading.Lock()
_LISTS = in_order("listings")
FILLER = frozenset(_LISTS["filler"])
NAMING = frozenset(_LISTS["naming"])
_UNSTEMMED = frozenset(_LISTS["unstemmed"])
_SAME = dict(pairs("synonyms", "="))
_PAIR_STARTS = frozenset(phrase.split()[0] for phrase in _SAME if " " in phrase)


def fold(text: str) -> str:
    """Lower case, without accents, apostrophes, thousands separators or shorthand."""
    plain = flattened(_GLUED.sub(" ", text))
    plain = _ABBREVIATED.sub(" ", _INCHES.sub(" inch ", _BEFORE_BY.sub(" ", plain)))
    return _SHORTENED.sub(lambda found: f"{_SHORTHAND[found[0]]} ", plain)


def words(folded: str) -> list[str]:
    """Letters and digits part ways, so "iphone17" meets "iphone 17"."""
    found: list[str] = []
    for word in runs(folded):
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
    return "" if word in FILLER else stem(word.lower())


def named_term(word: str) -> str:
    """The same within a product's name, where some filler counts."""
    return stem(word) if word in NAMING else term(word)


def counted(word: str) -> str:
    """Filler as it stands in a message where it is part of a name. All else there is in lower case."""
    return word.upper()


def terms(typed: Iterable[str]) -> list[str]:
    return [found for found in map(term, typed) if found]


def terms_of(text: str) -> list[str]:
    return terms(words(fold(text)))


def phrase(sequence: Sequence[str]) -> str:
    """Terms in the form in which `Catalog.text` gives them."""
    return f" {' '.join(sequence)} "


def _table(name: str) -> dict[str, list[str]]:
    return {tag.partition(".")[2]: entries for tag, entries in _LISTS.items() if tag.startswith(f"{name}.")}


ATTRIBUTE_NAMES = {tuple(text.split()): name for name, texts in _table("names").items() for text in texts}
LINKS = frozenset(_LISTS["links"])
PLACES = {"top": 1, "first": 1, "second": 2, "third": 3, "last": 0, "bottom": 0, "final": 0}
"""In a list of results; 0 is the last. From "fourth" on, they are read as digits."""
PLACES |= {str(place): place for place in range(1, 101)}
EDITIONS = frozenset(_LISTS["editions"])
BROAD = frozenset(terms(_LISTS["broad"]))
AUDIENCES = frozenset(terms(_LISTS["audiences"]))
PRODUCTS = frozenset(terms(_LISTS["products"]))
VALUES = _table("values")
COLOURS = frozenset(terms(VALUES["color"]))
ATTRIBUTE_OF = {term(value): name for name, values in VALUES.items() for value in values}
KNOWN = FILLER.union(_LISTS["products"], _SAME, *ATTRIBUTE_NAMES, *VALUES.values(), _SAME.values())
"""Words that are spelled right whether or not a catalog has them."""
