"""The form that a model fills in for one session. Nothing here has been checked yet."""

from typing import Literal

from pydantic import Field

from schemas.base import Shape

FactKey = str
"""A key of the vocabulary: one of language/keys/, or one that a shop adds."""
Confidence = Literal["stated", "implied"]
Recipient = Literal["unclear", "shopper", "someone_else"]
Topic = Literal["health", "pregnancy", "religion", "sexuality", "politics", "ethnicity", "money"]


class Intent(Shape):
    """One product, with only what was typed for it."""

    product: str
    attributes: list[str] = []
    colors: list[str] = []
    colors_avoided: list[str] = []
    sizes: list[str] = []
    budget: str | None = None
    brands: list[str] = []
    brands_avoided: list[str] = []
    fits: list[str] = []
    corrected: bool = False
    for_: Recipient = Field(default="unclear", alias="for")
    person: str | None = None


class Fact(Shape):
    """Something lasting about the shopper or a person; with `retracted`, something no longer true."""

    key: FactKey
    value: str
    confidence: Confidence = "implied"
    retracted: bool = False


class Person(Shape):
    """Someone the shopper buys for: a relationship, a name or an age."""

    person: str
    facts: list[Fact] = []


class Sensitive(Shape):
    """Typed words that touch a sensitive topic, about anyone."""

    topic: Topic
    value: str


class Reading(Shape):
    """A model's account of one session."""

    intents: list[Intent] = []
    shopper_facts: list[Fact] = []
    people: list[Person] = []
    sensitive: list[Sensitive] = []
