"""A session as the encoder takes it: words, their pieces, and windows of a bounded length.

The pieces are BERT's WordPiece. They are cut here, a word at a time, because tags belong to words and
each must lead back to its typed characters.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

WIDTH = 128
"""The most tokens in a window. Attention costs the square of this, and never that of a session's length."""
_CONTEXT = 32
"""How many of them may repeat the end of the window before."""
_MOST_PIECES = 8
_LONGEST_PIECE = 18
_WORD = re.compile(r"[^\W_](?:[^\W_]|[\u0300-\u036f])*|\S")
_QUOTES = str.maketrans("’‘´`′“”″", "'''''\"\"\"")
_SENTENCE_ENDS = frozenset(".?!")


class Word(NamedTuple):
    """A run of letters and digits, or one other character. `start` is its place in its message."""

    text: str
    message: int
    start: int
    wished: bool = False
    """In a turn of the copilot's: the shopper has asked for this word before."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)


class Window(NamedTuple):
    """What one pass of the encoder sees."""

    words: range
    fresh: int
    """The words before this one are only context: an earlier window has tagged them."""
    tokens: list[int]
    turns: list[int]
    """0 or 1 for each token, changing from one message to the next. A wished word has 1."""
    firsts: list[int]
    """For each word, the place of its first token, which carries its tags."""


def split(messages: Sequence[str]) -> list[Word]:
    """The words of a session's messages."""
    return [
        Word(found[0], number, found.start())
        for number, message in enumerate(messages)
        for found in _WORD.finditer(message)
    ]


class Vocabulary:
    """The encoder's pieces, in the order of their numbers."""

    def __init__(self, pieces: Sequence[str]) -> None:
        self.pieces = pieces
        self._numbers = {piece: number for number, piece in enumerate(pieces)}
        self._unknown, self._opening, self._closing = (self._numbers[p] for p in ("[UNK]", "[CLS]", "[SEP]"))

    def windows(self, words: Sequence[Word]) -> Iterator[Window]:
        """Windows that tag each word once. They end with a message, or failing that with a sentence."""
        tokens = [self.tokens(word.text) for word in words]
        closes = [at + 1 == len(words) or words[at + 1].message != w.message for at, w in enumerate(words)]
        costs = [len(pieces) + closed for pieces, closed in zip(tokens, closes, strict=True)]
        fresh = 0
        while fresh < len(words):
            start, stop, used = fresh, fresh, 1
            while start and used + costs[start - 1] <= _CONTEXT:
                start -= 1
                used += costs[start]
            while stop < len(words) and used + costs[stop] <= WIDTH:
                used += costs[stop]
                stop += 1
            if stop < len(words):
                later_half = range((fresh + stop) // 2, stop)
                stop = 1 + max(later_half, key=lambda at: (closes[at], words[at].text in _SENTENCE_ENDS, at))
            window, turn = Window(range(start, stop), fresh, [self._opening], [0], []), 0
            for at in window.words:
                window.firsts.append(len(window.tokens))
                window.tokens.extend(tokens[at] + [self._closing] * closes[at])
                window.turns.extend([turn | words[at].wished] * costs[at])
                turn ^= closes[at]
            yield window
            fresh = stop

    def tokens(self, word: str) -> list[int]:
        if not word.isascii():
            word = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", word.translate(_QUOTES)))
        tokens: list[int] = []
        start = 0
        while start < len(word) and len(tokens) < _MOST_PIECES:
            for stop in range(min(len(word), start + _LONGEST_PIECE), start, -1):
                if (
                    number := self._numbers.get(f"##{word[start:stop]}" if start else word[:stop])
                ) is not None:
                    break
            else:
                return [self._unknown]
            tokens.append(number)
            start = stop
        return tokens or [self._unknown]
