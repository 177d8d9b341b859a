"""Reads one message: what it asks for, rules out and takes back. It knows nothing of earlier messages."""

import re
from dataclasses import dataclass, field
from itertools import pairwise

from copilot import vocabulary
from copilot.budget import Budget, take_budget
from copilot.catalog import Catalog
from copilot.vocabulary import ATTRIBUTE_NAMES, BROAD, CUES, term

_LONGEST_CUE = max(map(len, CUES))
_STANCES = ("negate", "withdraw", "swap", "quote", "indifferent", "irrelevant", "refused", "reject")
# The colon of "forget it: cotton" ends a thought; that of "Pattern: floral" does not.
_COLON = re.compile(r"\b(it|that|this|is|mind|plans?|before|earlier|said) ?:")


@dataclass(frozen=True)
class Clause:
    """Mended words, with their filler but without their cues."""

    words: tuple[str, ...]
    cues: frozenset[str] = frozenset()

    @property
    def terms(self) -> tuple[str, ...]:
        return tuple(vocabulary.terms(self.words))

    @property
    def content(self) -> tuple[str, ...]:
        return tuple(word for word in self.words if term(word))

    def __str__(self) -> str:
        return " ".join(self.content)


@dataclass
class Utterance:
    wanted: list[Clause] = field(default_factory=list)
    excluded: list[Clause] = field(default_factory=list)
    withdrawn: list[Clause] = field(default_factory=list)
    quoted: list[Clause] = field(default_factory=list)
    waived: set[str] = field(default_factory=set)
    """Attributes that no longer matter: "any colour"."""
    cues: set[str] = field(default_factory=set)
    budget: Budget | None = None
    unknown: list[str] = field(default_factory=list)
    """Wanted words that no listing has."""

    @property
    def reconsiders(self) -> bool:
        return bool(self.cues & {"withdraw", "change", "hesitate"})

    @property
    def rejects(self) -> bool:
        """Whether it turns down the list that was shown, or asks for another."""
        return bool(self.cues & {"reject", "more"}) or ("negate" in self.cues and not self.excluded)

    @property
    def is_content(self) -> bool:
        """Whether it only thanks us, or takes a product."""
        return "accept" in self.cues and not (
            self.wanted or self.cues & {"reject", "more", "negate", "indifferent"}
        )


def read(message: str, catalog: Catalog, *, asked: str | None = None) -> Utterance:
    """`asked` is the attribute of the question that the message may answer."""
    budget, text = take_budget(vocabulary.fold(message), asked=asked == "budget")
    heard = Utterance(budget=budget)
    for typed in vocabulary.clauses(_COLON.sub(r"\1,", text)):
        words = [word for one in typed for word in catalog.speller.mend(one)]
        # Again, for the pairs that mending has made: "t shrit".
        _read_clause(vocabulary.words(" ".join(words)), catalog, heard)
    # "I said red" insists, unless the message goes on to change its mind.
    (heard.withdrawn if heard.reconsiders else heard.wanted).extend(heard.quoted)
    return heard


def _read_clause(words: list[str], catalog: Catalog, heard: Utterance) -> None:
    stretches, cues, named = _stretches(words, catalog)
    heard.cues |= cues | ({"withdraw"} if "swap" in cues else set())
    if cues & {"withdraw", "indifferent", "irrelevant"} or words[0] == "any":
        heard.waived |= named
    for (stance, stretch), (following, _) in pairwise([*stretches, ("", [])]):
        clause = _searchable(stretch, cues, catalog)
        terse = len(stretch) - len(vocabulary.terms(stretch)) < 3 or bool(cues & {"request", "hard"})
        if stance == "request" and terse:
            heard.unknown += [word for word in stretch if term(word) not in ("", *BROAD, *clause.terms)]
        if not set(clause.terms) - {"size"} or stance == "reject":
            continue
        if stance == "indifferent" or following == "irrelevant":
            heard.withdrawn.append(Clause(clause.words, frozenset({"indifferent"})))
        elif stance in ("withdraw", "swap"):
            heard.withdrawn.append(clause)
        elif stance == "quote":
            heard.quoted.append(clause)
        elif stance == "negate" or following == "refused":
            heard.excluded += [part for part in _alternatives(clause) if _describes(part, catalog)]
        elif terse or _describes(clause, catalog):
            heard.wanted.append(clause)


def _stretches(words: list[str], catalog: Catalog) -> tuple[list[tuple[str, list[str]]], set[str], set[str]]:
    """Cuts a clause at its cues: "forget the red | I want blue". Also gives the cues and attributes named."""
    stretches: list[tuple[str, list[str]]] = [("request", [])]
    cues, named = set(), set()
    position = 0
    while position < len(words):
        stance, stretch = stretches[-1]
        cue, length = _longest(CUES, words, position)
        if cue and _is_description(words, position, length, catalog):
            cue = ""
        # "swap red for blue", and the "no" that answers us in "no and make it blue".
        if (stance == "swap" and words[position] in ("with", "for", "to")) or (
            stance == "negate" and not stretch and words[position] == "and"
        ):
            stretches.append(("request", []))
        elif not cue:
            name, length = _longest(ATTRIBUTE_NAMES, words, position)
            named.add(name)
            stretch.extend(words[position : position + length])
        elif stance == "negate" and _is_double_negative(
            words[position : position + length], stretch, catalog
        ):
            stretches[-1] = ("request", [])
            cue = "hard"
        elif cue in _STANCES:
            # In "forget what I said about red", the quote is what is withdrawn.
            stretches.append((stance if cue == "quote" and stance != "request" else cue, []))
        elif cue in ("request", "hard", "soft", "only") and _ends(stance, stretch, cue, length):
            stretches.append(("request", []))
        elif cue in ("change", "hesitate") and (stance != "negate" or vocabulary.terms(stretch)):
            stretches.append(
                ("withdraw" if words[position + length :][:1] in (["about"], ["on"]) else "request", [])
            )
        cues.add(cue)
        position += length
    return stretches, cues - {""}, named - {""}


def _describes(clause: Clause, catalog: Catalog) -> bool:
    """Whether any word is likelier about a product than small talk, as in "I trust your judgment"."""
    return max(map(catalog.relevance, clause.content)) > 0.5


def _is_double_negative(cue: list[str], denied: list[str], catalog: Catalog) -> bool:
    """To say "can't live without pockets" asks for pockets. "No wool without a lining" is left as it is."""
    between = Clause(tuple(denied))
    return cue[-1] in ("without", "except") and not (between.terms and _describes(between, catalog))


def _ends(stance: str, stretch: list[str], cue: str, length: int) -> bool:
    """Whether a cue of wanting starts a new wish. In "don't really want red" it does not."""
    if stance == "indifferent" and (cue == "only" or length > 2):
        # "I don't mind as long as it's red", but not "no particular need for red".
        return True
    if cue == "only":
        return stance != "request" and bool(vocabulary.terms(stretch))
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
    kind = CUES[tuple(words[position : position + length])]
    # "if it's not white" insists, though a listing may say "not white".
    if not cue or kind == "hard" or not all(map(catalog.frequency, cue)):
        return False
    before, after = vocabulary.terms(words[:position]), vocabulary.terms(words[position + length :])
    whole = [*before, *cue, *after]
    if (len(whole) >= 3 or (before and not after)) and catalog.saying(whole):
        return True
    if not after or words[position + length] in ("the", "that", "my", "about"):
        return False
    if kind == "negate":
        # One listing that boasts "no leather" does not make it a kind of leather.
        return any(
            len(catalog.saying([*cue, *thing])) > 0.3 * len(catalog.saying(thing))
            for thing in (after[:1], after[:2], after[:3])
        )
    return bool(catalog.saying([*cue, after[0]]))


def _searchable(words: list[str], cues: set[str], catalog: Catalog) -> Clause:
    def counts(found: str) -> bool:
        return catalog.category_share(found) >= 0.3 if found in BROAD else catalog.knows(found)

    return Clause(tuple(word for word in words if not term(word) or counts(term(word))), frozenset(cues))


def _alternatives(clause: Clause) -> list[Clause]:
    """Each colour in "not red or blue" is ruled out."""
    cuts = [-1, *(at for at, word in enumerate(clause.words) if word in ("or", "and")), len(clause.words)]
    parts = [Clause(clause.words[start + 1 : end]) for start, end in pairwise(cuts)]
    return [part for part in parts if part.terms]
