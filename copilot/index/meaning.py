"""How near titles come to some words in meaning, by the encoder's embeddings of word pieces.

Each piece of the words counts by its rarity, for its likeness to the nearest piece of the title. That ranks
about as well as running the whole base model on each title, and needs no pass of the network.
"""

from collections.abc import Iterable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from copilot.index.encoder import encoder

_MOST_PIECES = 64


def pieces_of(word: str) -> list[int]:
    return encoder().vocabulary.tokens(word)


@cache
def _table() -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    table = encoder().embeddings()
    lengths = np.sqrt(np.einsum("ij,ij->i", table, table, dtype=np.float32, casting="unsafe"))
    return table, np.maximum(lengths, 1)[:, None]


def _vectors(pieces: NDArray[np.integer]) -> NDArray[np.float32]:
    table, lengths = _table()
    return np.asarray(table[pieces] / lengths[pieces])


class Meanings:
    def __init__(self, pieces: NDArray[np.int32], starts: NDArray[np.intp]) -> None:
        """The distinct pieces of each title, at least one, and where each title's begin."""
        self._pieces, self._starts = pieces, starts
        self._rarity = np.log(1 + len(starts) / (1 + np.bincount(pieces, minlength=len(_table()[0]))))

    def nearness(self, words: Iterable[str], rows: NDArray[np.intp]) -> NDArray[np.float64]:
        """1 for a title that has every piece."""
        asked = np.array(
            [*dict.fromkeys(piece for word in words for piece in pieces_of(word))][:_MOST_PIECES]
        )
        if not (len(asked) and len(rows)):
            return np.zeros(len(rows))
        sizes = self._starts[rows + 1] - self._starts[rows]
        firsts = np.cumsum(sizes) - sizes
        held = self._pieces[np.arange(sizes.sum()) + np.repeat(self._starts[rows] - firsts, sizes)]
        distinct, places = np.unique(held, return_inverse=True)
        best = np.maximum.reduceat((_vectors(distinct) @ _vectors(asked).T)[places], firsts)
        return np.asarray(best @ self._rarity[asked] / self._rarity[asked].sum())
