"""Finds the words that a text names only to say that the product lacks them."""

from collections.abc import Iterator, Sequence

from copilot.vocabulary import DENIAL_LINKS, FREEBIES, NEGATORS

_CUES = frozenset((*NEGATORS, "free"))


def openings(words: Sequence[str]) -> Iterator[int]:
    """The places where something lacked begins: "non polarized", "free of lead or nickel"."""
    for at, word in enumerate(() if _CUES.isdisjoint(words) else words):
        if word in NEGATORS or (word == "free" and _next(words, at) in ("of", "from")):
            place = at + 1
            while place < len(words) and words[place] in DENIAL_LINKS:
                place += 1
            while place < len(words):
                yield place
                place = place + 2 if _next(words, place) in ("or", "nor") else len(words)


def closings(words: Sequence[str]) -> Iterator[int]:
    """The places where something lacked ends: "latex free", "Lining: No"."""
    for at in () if _CUES.isdisjoint(words) else range(len(words) - 1):
        cue, after = words[at + 1], _next(words, at + 1)
        if (cue == "no" and not after) or (cue == "free" and after not in FREEBIES):
            yield at


def _next(words: Sequence[str], at: int) -> str:
    return words[at + 1] if at + 1 < len(words) else ""
