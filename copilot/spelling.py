"""Mends a typed word that neither the catalog nor everyday language has."""

from collections import defaultdict
from collections.abc import Container, Mapping

from rapidfuzz import process
from rapidfuzz.distance import OSA

from copilot.vocabulary import KNOWN, term

_SHORTEST, _TWO_SLIPS_FROM, _LONGEST = 3, 8, 24


class Speller:
    def __init__(self, counts: Mapping[str, int], indexed: Container[str]) -> None:
        """`counts` says in how many listings each word is written."""
        self._indexed = indexed
        common = max(counts.values(), default=0) // 50 + 1
        self._counts = {word: count for word, count in counts.items() if word.isalpha()}
        self._counts.update({word: max(counts.get(word, 0), common) for word in KNOWN if word.isalpha()})
        self._by_length: defaultdict[int, list[str]] = defaultdict(list)
        for word in sorted(self._counts):
            self._by_length[len(word)].append(word)

    def mend(self, word: str) -> list[str]:
        """The word meant, or the two that were run together, or else the word as typed."""
        if word in KNOWN or not word.isalpha() or not _SHORTEST <= len(word) <= _LONGEST:
            return [word]
        if term(word) in self._indexed:
            return [word]
        if near := self._nearest(word, 1):
            return [near]
        halves = [[word[:cut], word[cut:]] for cut in range(1, len(word) - 2)]
        rarer = lambda pair: min(self._counts.get(half, 0) for half in pair)  # noqa: E731
        if halves and rarer(best := max(halves, key=rarer)) > 1 and (len(best[0]) > 2 or best[0] == "v"):
            return best
        return [(len(word) >= _TWO_SLIPS_FROM and self._nearest(word, 2)) or word]

    def _nearest(self, word: str, slips: int) -> str | None:
        near = [
            found
            for length in range(len(word) - slips, len(word) + slips + 1)
            for found, _, _ in process.extract(
                word, self._by_length.get(length, []), scorer=OSA.distance, score_cutoff=slips, limit=None
            )
        ]
        if len(word) <= 4:
            # One letter turns most short words into others: "sofa" is no slip for "soft".
            near = [found for found in near if len(found) > len(word) or _same_letters(word, found)] or [
                found for found in near if len(word) == 4 and found in KNOWN
            ]
        # People rarely miss the first letter.
        return max(
            near, key=lambda found: self._counts[found] * (20 if found[0] == word[0] else 1), default=None
        )


def _same_letters(word: str, other: str) -> bool:
    return set(word) == set(other)
