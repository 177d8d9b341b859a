"""Asks the compact encoder what each word of a message is for, and what the message does."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from copilot.index.encoder import encoder
from extractors.compact import tags
from extractors.compact.windows import Word

Matrix = NDArray[np.float64]

WANTED = ("product", "wish", "must", "nice")
CHANGES = ("swap", "swap first", "swap that")
ORDERS = ("cheapest", "dearest", "best rated")
UNKNOWN = "*"
"""Stands for a word whose meaning must not count."""


def spelled(word: str) -> str:
    """All numbers are one word."""
    return "0" if word[0].isdigit() else word


@dataclass(frozen=True)
class Tags:
    roles: Matrix
    """For each word, the chance of each of `tags.ROLES`."""
    acts: dict[str, float]
    """The chance of each of `tags.ACTS`."""


def tag(words: Sequence[str], wished: Sequence[bool]) -> Tags:
    """`wished` marks the words that the shopper has asked for before."""
    shown = [Word(spelled(word), 0, 0, mark) for word, mark in zip(words, wished, strict=True)]
    windows = list(encoder().vocabulary.windows(shown))
    outputs = zip(windows, map(tags.probabilities, encoder().encode(windows)), strict=True)
    chances = [(rows[window.fresh - window.words.start :], rows[0]) for window, rows in outputs]
    acts = np.max([first for _, first in chances], axis=0)
    return Tags(
        np.concatenate([rows for rows, _ in chances])[:, tags.COLUMNS["role"]],
        {act: float(acts[tags.COLUMNS[f"act {act}"]][1]) for act in tags.ACTS},
    )
