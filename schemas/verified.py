"""What is left of a reading after the verifier: each value tied to its message and span."""

from typing import Literal

from pydantic import Field

from schemas.base import Shape
from schemas.reading import FactKey, Recipient, Topic

ClaimKey = FactKey
"""Or `person`, `prefers` or `sensitive`."""
Standing = Literal["beside", "new", "instead"]
"""How a thing stands to others of its kind: "my old phone", "my new phone", "I switched to"."""
Rule = Literal["typed", "subject", "first_person", "recipient", "asserted", "language"]


class Span(Shape):
    """Typed words: `value` is `messages[message][start:end]`, in lower case with single spaces."""

    value: str
    message: int
    start: int
    end: int


class Claim(Shape):
    """One piece of evidence.

    Key `person` says that someone was named, and `sensitive` that a topic came up outside any fact.
    A claim with a `topic` goes to the quarantine and nowhere else.
    """

    key: ClaimKey
    span: Span
    person: Span | None = Field(default=None, description="Whom it is about; absent for the shopper.")
    stated: bool = False
    retracted: bool = False
    topic: Topic | None = None
    standalone: bool = Field(
        default=False,
        description="Its own message names the subject, so no other message could make it someone else's.",
    )
    goods: str | None = Field(
        default=None, description="What was wanted for a thing or in a size; for a quality, a number for it."
    )
    region: str | None = Field(default=None, description="The us, uk or eu typed beside a size.")
    standing: Standing | None = None
    unplaced: bool = Field(default=False, description="The vocabulary could not show it to be harmless.")


class VerifiedIntent(Shape):
    """An intent with only typed, harmless values."""

    product: Span
    attributes: list[Span] = []
    colors: list[Span] = []
    colors_avoided: list[Span] = []
    sizes: list[Span] = []
    budget: Span | None = None
    brands: list[Span] = []
    brands_avoided: list[Span] = []
    fits: list[Span] = []
    corrected: bool = False
    for_: Recipient = Field(default="unclear", alias="for")
    person: Span | None = None


class Drop(Shape):
    """A value that the verifier dropped or weakened. No field holds a sensitive word."""

    rule: Rule
    key: str
    value: str
    reason: str
    message: int | None = Field(default=None, description="Absent where the value was never typed.")
    weakened: bool = False


class VerifiedReading(Shape):
    """All that the ledger takes from one session."""

    model: str
    verifier: int
    intents: list[VerifiedIntent] = []
    claims: list[Claim] = []
    drops: list[Drop] = []
    denied: list[tuple[int, int, int]] = Field(
        default=[], description="Message, start and end of each sensitive phrase that is said not to apply."
    )
