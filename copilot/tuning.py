"""The weight of each part of the search. The ablation benchmark switches them off one at a time."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    """Ranking weights are in units of a term's rarity, which is about 2 for a common colour."""

    routes: tuple[float, ...] = (1.0, 0.3, 4.0)
    """The product's weight against the wishes: balanced, preference-heavy and category-heavy."""
    synonym: float = 0.7
    category: float = 12.0
    coverage: float = 1.0
    phrase: float = 1.0
    whole: float = 1.0
    agreement: float = 0.5
    popularity: float = 0.3
    price: float = 4.0
    seen: float = 1.0
    open_question: float = 0.8
    """How often "anything else?" gets an answer."""
    narrow_question: float = 0.8
    """How often a question about colour does. Other attributes are scaled from it."""
