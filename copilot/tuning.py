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
    complete: float = 3.0
    """For having every word of a wish; a quarter of it for half the words."""
    phrase: float = 2.8
    """For each two words of a wish that stand side by side."""
    whole: float = 2.6
    """For having the wish as a line of its own."""
    length: float = 0.75
    agreement: float = 1.7
    popularity: float = 0.1
    price: float = 2.5
    seen: float = 2.0
    open_question: float = 0.8
    """How often "anything else?" gets an answer."""
    feature_question: float = 0.9
    """The same for "any feature?", whose answer splits only as far as the listings differ."""
    narrow_question: float = 0.8
    """How often a question about colour does. Other attributes are scaled from it."""
