"""Reads one message: what it asks for, rules out and takes back. It knows nothing of earlier messages."""

from dataclasses import dataclass, field
from itertools import pairwise

from copilot import vocabulary
from copilot.budget import Budget, take_budget
from copilot.catalog import Catalog
from copilot.vocabulary import ATTRIBUTE_NAMES, BROAD, CUES, term

_LONGEST_CUE = max(map(len, CUES))
_NEGATIVE = ("negate", "withdraw", "indifferent")


@dataclass(frozen=True)
class Clause:
    """Mended words, with their filler but without their cues."""

    words: tuple[str, ...]
    cues: frozenset[str] = frozenset()

    @property
    def terms(self) -> tuple[str, ...]:
        return tuple(vocabulary.terms(self.words))

    def __str__(self) -> str:
        return " ".join(word for word in self.words if term(word))


@dataclass
class Utterance:
    wanted: list[Clause] = field(default_factory=list)
    excluded: list[Clause] = field(default_factory=list)
    withdrawn: list[Clause] = field(default_factory=list)
    waived: set[str] = field(default_factory=set)
    """Attributes that no longer matter: "any colour"."""
    cues: set[str] = field(default_factory=set)
    budget: Budget | None = None
    unknown: list[str] = field(default_factory=list)
    """Wanted words that no listing has."""


def read(message: str, catalog: Catalog, *, asked: str | None = None) -> Utterance:
    """`asked` is the attribute of the question that the message may answer."""
    budget, text = take_budget(vocabulary.fold(message), asked=asked == "budget")
    heard = Utterance(budget=budget)
    for typed in vocabulary.clauses(text):
        words = [word for one in typed for word in catalog.speller.mend(one)]
        # Again, for the pairs that mending has made: "t shrit".
        _read_clause(vocabulary.words(" ".join(words)), catalog, heard)
    return heard


def _read_clause(words: list[str], catalog: Catalog, heard: Utterance) -> None:
    """Cues cut a clause into stretches: "forget the red | I want blue"."""
    stretches: list[tuple[str, list[str]]] = [("request", [])]
    cues, named = set(), set()
    position = 0
    while position < len(words):
        cue, length = _longest(CUES, words, position)
        if cue and _is_description(words, position, length, catalog):
            cue = ""
        if not cue:
            name, length = _longest(ATTRIBUTE_NAMES, words, position)
            named.add(name)
            stretches[-1][1].extend(words[position : position + length])
        elif cue in _NEGATIVE:
            stretches.append((cue, []))
        elif cue in ("request", "hard", "soft") and _ends(*stretches[-1]):
            stretches.append(("request", []))
        elif cue in ("change", "hesitate") and stretches[-1][0] != "negate":
            stretches.append(
                (stretches[-1][0] if "about" in words[position:][: length + 1] else "request", [])
            )
        cues.add(cue)
        position += length
    heard.cues |= cues
    if cues & {"withdraw", "indifferent"} or words[0] == "any":
        heard.waived |= named - {""}

    for stance, stretch in stretches:
        clause = _searchable(stretch, cues, catalog)
        if "indifferent" in cues and (stance == "indifferent" or stretch is stretches[0][1]):
            # The cue may follow its subject: "the sleeves don't matter".
            heard.withdrawn += [Clause(clause.words, frozenset({"indifferent"}))] if clause.terms else []
        elif stance == "request":
            heard.unknown += [word for word in stretch if term(word) and word not in clause.words]
            heard.wanted += [clause] if set(clause.terms) - {"size"} else []
        elif stance == "withdraw":
            heard.withdrawn += [clause] if clause.terms else []
        elif "reject" not in cues:
            heard.excluded += _alternatives(clause)


def _ends(stance: str, stretch: list[str]) -> bool:
    """Whether a verb of wanting starts a new wish. In "don't really want red" it does not."""
    if stance == "negate":
        return bool(vocabulary.terms(stretch)) or "i" in stretch or "it" in stretch
    return stance != "request" and bool(stretch)


def _longest(table: dict[tuple[str, ...], str], words: list[str], position: int) -> tuple[str, int]:
    for length in range(min(_LONGEST_CUE, len(words) - position), 0, -1):
        if name := table.get(tuple(words[position : position + length])):
            return name, length
    return "", 1


def _is_description(words: list[str], position: int, length: int, catalog: Catalog) -> bool:
    """Whether listings use these words themselves: "drop earrings", "no show socks", "do not bleach"."""
    cue = vocabulary.terms(words[position : position + length])
    if not cue or not all(map(catalog.frequency, cue)):
        return False
    before, after = vocabulary.terms(words[:position]), vocabulary.terms(words[position + length :])
    whole = [*before, *cue, *after]
    if (len(whole) >= 4 or (before and not after)) and catalog.saying(whole):
        return True
    if not after or words[position + length] in ("the", "that", "my", "about"):
        return False
    said = len(catalog.saying([*cue, after[0]]))
    if CUES[tuple(words[position : position + length])] == "negate":
        # One listing that boasts "no leather" does not make it a kind of leather.
        return said > 0.3 * catalog.frequency(after[0])
    return said > 0


def _searchable(words: list[str], cues: set[str], catalog: Catalog) -> Clause:
    def counts(found: str) -> bool:
        return catalog.category_share(found) > 0 if found in BROAD else catalog.knows(found)

    return Clause(tuple(word for word in words if not term(word) or counts(term(word))), frozenset(cues))


def _alternatives(clause: Clause) -> list[Clause]:
    """Each colour in "not red or blue" is ruled out."""
    cuts = [-1, *(at for at, word in enumerate(clause.words) if word in ("or", "and")), len(clause.words)]
    parts = [Clause(clause.words[start + 1 : end]) for start, end in pairwise(cuts)]
    return [part for part in parts if part.terms]
