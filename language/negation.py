"""What a negation covers in a row of words. The verifier, which knows subjects and verbs, adds moods."""

from collections.abc import Callable, Container, Iterator, Sequence
from itertools import dropwhile

from language.lexicon import load

_LISTS = load("listings")
NEGATORS = _LISTS["negators"]
_CUES = NEGATORS | {"free"}
_DOUBTS = _LISTS["doubts"]
_REACH = 6


def scope(words: Sequence[str], cue: int, is_link: Callable[[int], bool]) -> Iterator[int]:
    """What a cue denies: the first word past its links, and each that "or" joins to that one."""
    place = cue + 1
    while place < len(words) and is_link(place):
        place += 1
    while place < len(words):
        yield place
        place = place + 2 if _next(words, place) in ("or", "nor") else len(words)


def openings(words: Sequence[str]) -> Iterator[int]:
    """The places where something lacked begins: "non polarized", "free of lead or nickel"."""
    for at, word in enumerate(() if _CUES.isdisjoint(words) else words):
        if word in _DOUBTS and "free" in words[at : at + _REACH]:
            return  # "not peanut free"
        if word in NEGATORS or (word == "free" and _next(words, at) in ("of", "from")):
            yield from scope(words, at, lambda place: words[place] in _LISTS["denial_links"])


def closings(words: Sequence[str]) -> Iterator[int]:
    """The places where something lacked ends: "latex free", "Lining: No"."""
    for at in () if _CUES.isdisjoint(words) else range(len(words) - 1):
        if words[at] in _DOUBTS:
            return
        cue, after = words[at + 1], _next(words, at + 1)
        if (cue == "no" and not after) or (cue == "free" and after not in _LISTS["freebies"]):
            yield at


def refused(words: Sequence[str], clause: range, names: Container[int] = ()) -> list[int]:
    """What follows the cue of a clause that is a plain refusal: "nothing in red". `names` start a name."""
    if words[clause[0]] not in _LISTS["refusals"]:
        return []
    return list(dropwhile(lambda at: words[at] in _LISTS["refusal_links"] and at not in names, clause[1:]))


def ends_negated(clause: Sequence[str]) -> bool:
    """Whether what comes next is under a negation: "I dont want to pay more than"."""
    return not _LISTS["clause_negators"].isdisjoint(clause[-_REACH - 1 :])


def _next(words: Sequence[str], at: int) -> str:
    return words[at + 1] if at + 1 < len(words) else ""
