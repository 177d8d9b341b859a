"""What the copilot answers, as it goes over HTTP."""

from typing import Literal

from schemas.base import Shape


class Remembered(Shape):
    """A fact from the ledger."""

    fact_id: str
    key: str
    value: str
    recipients: bool = False
    """It is about the person whom the search is for, and not the shopper."""


class Result(Shape):
    id: str
    title: str
    price: float | None
    brand: str
    reasons: list[str]
    remembered: list[Remembered]
    """The facts that moved this product up."""
    rank_without_memory: int


class Question(Shape):
    attribute: str
    text: str
    options: list[str]
    """The commonest answers among the candidates."""


class Understood(Shape):
    """The conversation's state, in the shopper's words."""

    product: str
    wishes: list[str]
    exclusions: list[str]
    allergens: list[str] = []
    """Those of the exclusions that hold for the whole conversation."""
    budget: str | None
    overridden: list[str]


class Reply(Shape):
    message: str
    mode: Literal["buying", "browsing", "override"]
    question: Question | None
    results: list[Result]
    understood: Understood
    remembered: list[Remembered]
    """Only the facts that changed the order."""
    unmatched: list[Remembered] = []
    """Facts that bear on this search, and that none of the products found names."""
    withheld: list[str]
    """The planner's reasons for leaving memory out."""
