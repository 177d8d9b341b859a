"""Weighs a typed word against the catalog and everyday English, and mends one that neither has."""

from collections import Counter, defaultdict
from collections.abc import Container, Mapping
from functools import cache

from rapidfuzz import process
from rapidfuzz.distance import OSA
from spellchecker import SpellChecker

from copilot.index import thesaurus
from copilot.index.stems import FILLER, KNOWN, fold, term
from language.lexicon import load
from language.vocabulary import BUILT_IN

_SHORTEST, _TWO_SLIPS_FROM, _LONGEST = 3, 8, 24
# Further down the list, a word is likelier a slip than meant: "blu".
_EVERYDAY_WORDS = 22_000
_STAPLE = 0.03
_WORDS_IN_A_MESSAGE = 10
_TALK = load("listings")["talk"]


@cache
def everyday() -> dict[str, float]:
    """The chance that a line of conversation has each word."""
    counts = SpellChecker().word_frequency
    rarest_first = reversed(Counter(counts.dictionary).most_common(_EVERYDAY_WORDS))
    return {fold(word): _WORDS_IN_A_MESSAGE * count / counts.total_words for word, count in rarest_first}


@cache
def _names() -> frozenset[str]:
    """Brands that we know of, and that this shop may not have."""
    makers = (
        name for kind in BUILT_IN.kinds.values() for name in (*kind.makers, *kind.known_for, *kind.brands)
    )
    return frozenset(map(fold, (*makers, *BUILT_IN.keys["brandLiked"].values)))


def in_talk(word: str) -> float:
    """The chance that a message has the word, whatever it is about."""
    return max(everyday().get(word, 0), 0.002 * (word in _TALK))


class Speller:
    def __init__(self, listed: Mapping[str, float], indexed: Container[str]) -> None:
        """`listed` is the share of listings in which each word is written."""
        self._listed, self._indexed = listed, indexed
        self._everyday = everyday()
        self._chances = {word: chance for word, chance in self._everyday.items() if chance > 1e-4}
        self._known = KNOWN | thesaurus.WORDS | _TALK
        for word in (*listed, *self._known):
            floor = 0.02 if word in FILLER else 0.002 if word in KNOWN else 0.0002 * (word in self._known)
            self._chances[word] = max(listed.get(word, 0) + self._everyday.get(word, 0), floor)
        self._shortened = {
            word[:at] + word[at + 1 :]: word
            for word in sorted(listed, key=lambda word: (listed[word], word))
            if listed[word] >= _STAPLE and len(word) > 4
            for at in range(1, len(word) - 1)
        }
        self._by_length: defaultdict[int, list[str]] = defaultdict(list)
        for word in sorted(filter(str.isalpha, self._chances)):
            self._by_length[len(word)].append(word)

    def mend(self, word: str) -> list[str]:
        """The word meant, or the two that were run together, or else the word as typed."""
        if not word.isalpha() or not _SHORTEST <= len(word) <= _LONGEST:
            return [word]
        if word in self._known or word in self._listed:
            return [word]
        if term(word) in self._indexed:
            # "protecter" has the stem of "protects", by chance.
            near = None if word in self._everyday or word.endswith("s") else self._nearest(word, 1)
            return [near if near and near in self._listed else word]
        if word in self._everyday:
            # "fight" may be "flight" less a letter. But a shop with cables must not answer "table" with them.
            return [self._shortened.get(word, word)]
        if word in _names():
            return [word]
        if near := self._nearest(word, 1):
            return [near]
        cuts = [cut for cut in range(1, len(word) - 2) if cut > 2 or word[:cut] == "v"]
        pairs = [[word[:cut], word[cut:]] for cut in cuts]
        best = max(pairs, key=self._chance_of_both, default=[word])
        if self._chance_of_both(best) > 1e-3:
            return best
        return [(len(word) >= _TWO_SLIPS_FROM and self._nearest(word, 2)) or word]

    def _chance_of_both(self, pair: list[str]) -> float:
        return min(self._chances.get(word, 0) for word in pair)

    def _nearest(self, word: str, slips: int) -> str | None:
        near = [
            found
            for length in range(len(word) - slips, len(word) + slips + 1)
            for found, _, _ in process.extract(
                word, self._by_length.get(length, []), scorer=OSA.distance, score_cutoff=slips, limit=None
            )
            # Two slips would turn "unlined" into its opposite.
            if slips == 1 or found[0] == word[0]
        ]

        def likelihood(found: str) -> float:
            # People rarely miss the first letter, and mostly drop, double or swap letters.
            usual_slip = len(found) > len(word) or set(found) == set(word)
            return self._chances[found] * (20 if found[0] == word[0] else 1) * (5 if usual_slip else 1)

        return max(near, key=likelihood, default=None)
