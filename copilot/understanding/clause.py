"""Some words of a message that belong together, and the ways in which a catalog may say them."""

import math
from dataclasses import dataclass

from copilot.index import stems, thesaurus
from copilot.index.catalog import Catalog
from copilot.index.stems import term
from copilot.index.thesaurus import Sense


@dataclass(frozen=True)
class Clause:
    """Mended words, with their filler."""

    words: tuple[str, ...] = ()
    role: str = "wish"
    """One of the encoder's roles."""

    @property
    def terms(self) -> tuple[str, ...]:
        return tuple(stems.terms(self.words))

    @property
    def content(self) -> tuple[str, ...]:
        return tuple(word for word in self.words if term(word))

    def senses(self, catalog: Catalog) -> list[Sense]:
        """Its own terms and the thesaurus's, as far as the catalog has them."""
        own = (Sense(frozenset([found]), (found,), "typed") for found in dict.fromkeys(self.terms))
        return [
            sense
            for sense in (*own, *thesaurus.senses(self.words))
            if all(map(catalog.frequency, sense.listed))
        ]

    def rarities(self, catalog: Catalog) -> dict[str, float]:
        """Inverse document frequencies. A saying is no rarer than the term that it stands for."""
        counts = dict.fromkeys(self.terms, 0)
        for sense in self.senses(catalog):
            if sense.kind != "kindred":
                for found in sense.typed:
                    counts[found] = max(counts[found], min(map(catalog.frequency, sense.listed)))
        return {found: math.log(1 + len(catalog) / (count + 1)) for found, count in counts.items()}

    def __str__(self) -> str:
        return " ".join(self.content).lower()
