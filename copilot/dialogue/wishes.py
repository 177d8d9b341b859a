"""What a shopper wants of a product, and how a message takes some of it back."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

from copilot.index.stems import ATTRIBUTE_OF, term
from copilot.understanding.clause import Clause

Strength = Literal["hard", "plain", "soft", "doubted"]

_STRENGTHS: dict[str, Strength] = {"must": "hard", "nice": "soft"}
_SINGLE = {"color", "material", "size"}
"""The attributes for which a new value replaces the old."""


@dataclass(frozen=True)
class Wish:
    clause: Clause
    turn: int
    strength: Strength = "plain"
    naming: bool = False
    """Part of how the product was named: "black" in "black boots"."""

    @property
    def terms(self) -> tuple[str, ...]:
        return self.clause.terms


def wishes_in(clause: Clause, turn: int, *, naming: bool = False) -> list[Wish]:
    """A size is a wish of its own: "black boots size 9"."""
    at = clause.words.index("size") if "size" in clause.words[:-1] else 0
    parts = [replace(clause, words=words) for words in (clause.words[:at], clause.words[at:])]
    kept = [part for part in parts if part.terms] if len(parts[1].terms) == 2 else [clause]
    return [Wish(part, turn, _STRENGTHS.get(clause.role, "plain"), naming) for part in kept]


@dataclass
class Wishes:
    held: list[Wish] = field(default_factory=list)
    overridden: list[str] = field(default_factory=list)
    """All that was taken back, in the shopper's words."""

    def __iter__(self) -> Iterator[Wish]:
        return iter(self.held)

    def __len__(self) -> int:
        return len(self.held)

    @property
    def terms(self) -> set[str]:
        return {found for wish in self for found in wish.terms}

    def drop(self, unwanted: Callable[[Wish], bool]) -> None:
        self.overridden += [str(wish.clause) for wish in self if unwanted(wish)]
        self.held = [wish for wish in self if not unwanted(wish)]

    def doubt(self, turn: int) -> None:
        self.held = [replace(wish, strength="doubted") if wish.turn == turn else wish for wish in self]

    def drop_unnamed(self, opened: int, which: Literal["earliest", "latest", "either"]) -> None:
        """A wish that the shopper volunteered is likelier meant than an answer to our question."""
        opening = [wish for wish in self if wish.turn <= opened]
        last = [wish for wish in self if wish.turn == self.held[-1].turn]
        volunteered = [wish for wish in opening if not wish.naming]
        meant = last if which == "latest" else volunteered or (opening if which == "earliest" else last)
        self.drop(lambda wish: wish in meant)

    def withdraw(self, terms: set[str], least: float) -> None:
        """Take the terms out of the wishes that they describe best, if those have at `least` so many."""
        overlaps = [len(terms.intersection(wish.terms)) for wish in self]
        needed = max(*overlaps, least, 1)
        self.strip(terms.__contains__, [wish for wish, n in zip(self, overlaps, strict=True) if n >= needed])

    def replace_rivals(self, new: Wish, *, signalled: bool) -> None:
        """Blue replaces red, size 10 replaces size 9, and "long sleeves" replaces "short sleeves"."""
        attributes = {ATTRIBUTE_OF.get(found) for found in new.terms} & _SINGLE
        if signalled or all(found in ATTRIBUTE_OF or found == "size" for found in new.terms):
            plain = [wish for wish in self if signalled or len(wish.terms) <= 2]
            rivals = [wish for wish in plain if set(wish.terms).isdisjoint(set(new.terms) - {"size"})]
            self.strip(lambda found: ATTRIBUTE_OF.get(found) in attributes, rivals)

        def rival(old: Wish) -> bool:
            if max(len(old.terms), len(new.terms)) > 3 or set(old.terms) <= set(new.terms):
                return False
            numbered = all(any(found[0].isdigit() for found in wish.terms[1:]) for wish in (old, new))
            return (numbered and old.terms[0] == new.terms[0]) or (
                signalled and old.terms[-1] == new.terms[-1]
            )

        self.drop(rival)

    def strip(
        self, unwanted: Callable[[str], bool], among: list[Wish] | None = None, *, keep_rest: bool = False
    ) -> None:
        """Remove terms from wishes, and a wish altogether if little is left: "neck" without "round"."""
        kept = []
        for wish in self:
            gone = [word for word in wish.clause.words if term(word) and unwanted(term(word))]
            if not gone or (among is not None and wish not in among):
                kept.append(wish)
                continue
            rest = replace(wish.clause, words=tuple(word for word in wish.clause.words if word not in gone))
            qualities = all(ATTRIBUTE_OF.get(term(word)) in ("color", "material") for word in gone)
            if (
                len(rest.terms) > len(gone)
                or (rest.terms and (qualities or keep_rest))
                or ATTRIBUTE_OF.keys() & set(rest.terms)
            ):
                kept.append(replace(wish, clause=rest))
                self.overridden.append(" ".join(gone))
            else:
                self.overridden.append(str(wish.clause))
        self.held = kept
