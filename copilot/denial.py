"""Finds the words that a listing names only to say that the product lacks them."""

from collections.abc import Sequence

from copilot.vocabulary import DENIAL_LINKS, FREEBIES, NEGATORS

_CUES = frozenset((*NEGATORS, "free"))


def may_deny(words: Sequence[str]) -> bool:
    return not _CUES.isdisjoint(words)


def denied(words: Sequence[str]) -> list[bool]:
    """For each word of a line, whether it is as in "non polarized", "latex free" or "Lining: No"."""
    found = [False] * len(words)
    for at, word in enumerate(words if may_deny(words) else ()):
        after = next((place for place in range(at + 1, len(words)) if words[place] not in DENIAL_LINKS), None)
        if word in NEGATORS and after is not None:
            found[after] = True
        elif at and (word == "no" or (word == "free" and FREEBIES.isdisjoint(words[at + 1 : at + 2]))):
            found[at - 1] = True
    return found
