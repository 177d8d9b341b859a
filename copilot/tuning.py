"""The weight of each part of the search. The ablation benchmark switches them off one at a time."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    """Ranking weights are log odds, rounded from a fit on simulated shoppers."""

    routes: tuple[float, ...] = (1.0, 0.3, 4.0)
    """The product's weight against the wishes: balanced, preference-heavy and category-heavy."""
    synonym: float = 0.7
    category: float = 10.0
    coverage: float = 0.7
    complete: float = 2.3
    """For having every word of a wish."""
    phrase: float = 2.8
    """For each two words of a wish that stand side by side."""
    whole: float = 2.6
    """For having the wish as a line of its own."""
    length: float = 0.75
    agreement: float = 1.7
    popularity: float = 0.15
    price: float = 2.5
    seen: float = 1.5
    feature: float = 0.6
    open_question: float = 0.8
    """How often "anything else?" gets an answer."""
    narrow_question: float = 0.8
    """How often a question about colour does. Other attributes are scaled from it."""
