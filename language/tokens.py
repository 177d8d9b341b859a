"""Typed text as comparable words, each with its place in the original string."""

import re
import unicodedata
from typing import NamedTuple

# Accents typed as marks of their own, soft hyphens and zero-width characters do not end a word.
_HIDDEN = "\u0300-\u036f\u00ad\u200b-\u200d\u2060\ufeff"
_LETTERS = rf"[^\W\d_](?:[^\W\d_]|[{_HIDDEN}])*"
_TOKEN = re.compile(
    rf"""(?P<clitic>['’‘`´][sS](?![^\W_]))
      | (?P<word>{_LETTERS}(?:['’‘`´](?![sS](?![^\W_])){_LETTERS})*)
      | (?P<number>\d+(?:\.\d+|,5(?!\d)|(?:,\d\d\d)+|\ 1/2|\ ?½)?)
      | █+ | [.,;:!?¿¡()\[\]{{}}<>="“”«»'‘’$€£%&/+…—–] | (?<!\S)-+(?!\S)""",
    re.VERBOSE,
)
_MARKS = re.compile(f"[{_HIDDEN}]")
_ACCENTS = re.compile("[\u0300-\u036f]")
_UNWRITTEN = re.compile(r"['’‘`\ud800-\udfff]|(?<=\d),(?=\d{3}\b)")
_RUN = re.compile(r"\d+(?:\.\d+)?|[^\W\d_]+")
_PLAIN = str.maketrans("’‘`´“”«»—–", "''''\"\"\"\"--")
_ENDINGS = {"n't": "not", "'m": "am", "'re": "are", "'ve": "have", "'ll": "will", "'d": "would"}
_NEGATIVES = ("do", "does", "did", "is", "are", "was", "were", "have", "has", "would", "could", "should")
_CONTRACTIONS = {
    **{f"{verb}nt": (verb, "not") for verb in _NEGATIVES},
    **{f"{pronoun}s": (pronoun, "'s") for pronoun in ("she", "he", "it", "that", "who")},
    **dict.fromkeys(("can't", "cant", "cannot"), ("can", "not")),
    **dict.fromkeys(("won't", "wont"), ("will", "not")),
    **dict.fromkeys(("ain't", "aint"), ("am", "not")),
    "im": ("i", "am"),
    "ive": ("i", "have"),
    "weve": ("we", "have"),
    "theyre": ("they", "are"),
}


class Token(NamedTuple):
    """A word, number or mark. `glued` says that it continues the word before, as 17 does in "iphone17"."""

    word: str
    start: int
    end: int
    glued: bool


def _spell(typed: str) -> tuple[str, ...]:
    word = typed.lower()
    if not (word.isascii() and word.isalnum()):
        word = _MARKS.sub("", unicodedata.normalize("NFKD", typed.translate(_PLAIN)).casefold())
        for ending, full in _ENDINGS.items():
            if word.endswith(ending) and word != ending and word not in _CONTRACTIONS:
                return word.removesuffix(ending), full
    return _CONTRACTIONS.get(word, (word,))


def tokenize(text: str) -> list[Token]:
    """Case and accents are folded and contractions spelled out, so "Don't" and "dont" both give do, not."""
    tokens: list[Token] = []
    word_end = -1
    for match in _TOKEN.finditer(text):
        start, end = match.span()
        is_word = match.lastgroup in ("word", "number")
        for place, word in enumerate(_spell(match[0])):
            tokens.append(Token(word, start, end, place > 0 or (is_word and start == word_end)))
        word_end = end if is_word else -1
    return tokens


def split(text: str) -> tuple[str, ...]:
    """The words of `tokenize` alone."""
    words = text.lower().split()
    if text.isascii() and "".join(words).isalpha() and _CONTRACTIONS.keys().isdisjoint(words):
        return tuple(words)  # Most of a vocabulary, and several times as fast.
    return tuple([word for match in _TOKEN.finditer(text) for word in _spell(match[0])])


def unaccented(text: str) -> str:
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text))


def flattened(text: str) -> str:
    """Lower case, without accents, apostrophes or thousands separators."""
    return _UNWRITTEN.sub("", unaccented(text)).lower()


def runs(flat: str) -> list[str]:
    """The words and numbers of flattened text, for an index: no places are kept, and "dont" stays whole."""
    return _RUN.findall(flat)
