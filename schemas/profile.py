"""The document at `ledger:<shopperId>`, which is all that a search service reads."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from schemas.base import Shape
from schemas.reading import FactKey, Topic


class LedgerFact(Shape):
    """A value as it was typed, and the weight of the evidence behind it."""

    id: str
    key: FactKey
    value: str
    normalized: str
    kind: str | None = Field(None, description="What a thing is, a pet's species, or what a size is for.")
    system: str | None = Field(
        None, description="Of a size, where known: us, uk, eu, waist, dress or letter."
    )
    sessions: int
    stated: bool
    last_seen_at: datetime
    expires_at: datetime


class LedgerPerson(Shape):
    """Someone the shopper buys for, with their active facts."""

    id: str
    person: str = Field(description="A relationship; without one, a name or the age that was typed.")
    name: str | None = None
    age_months: int | None = Field(None, description="Today's, going by the last age that was typed.")
    months: list[int] = Field([], description="Those in which the shopper searched for them. January is 1.")
    sessions: int
    facts: list[LedgerFact] = []

    @property
    def label(self) -> str:
        """With the name, where `person` is not that already: "daughter nora"."""
        return " ".join(dict.fromkeys(filter(None, (self.person, self.name))))


class Habit(Shape):
    """A quality that the shopper keeps asking for, in different kinds of product."""

    id: str
    value: str
    sessions: int
    last_seen_at: datetime
    expires_at: datetime


class Brands(Shape):
    """Lasting likes and dislikes; never the brand typed for one product."""

    liked: list[str] = []
    avoided: list[str] = []


class Consented(Shape):
    """A sensitive value that the shopper asked us to remember."""

    id: str
    topic: Topic
    key: str
    value: str
    person: str | None = None
    last_seen_at: datetime
    expires_at: datetime


class Ledger(Shape):
    """`facts` are active. `candidates` are guesses, and must have no effect."""

    sessions: int = 0
    facts: list[LedgerFact] = []
    candidates: list[LedgerFact] = []
    people: list[LedgerPerson] = []
    habits: list[Habit] = []
    brands: Brands = Brands()
    consented: list[Consented] = []


class Stats(Shape):
    """How much has been read, when, and by which model."""

    sessions_processed: int = 0
    queries_processed: int = 0
    last_run_at: datetime | None = None
    model: str | None = None


class Profile(Shape):
    """It holds no message text and no sign of the quarantine."""

    schema_version: Literal[1] = 1
    shopper_id: str
    stats: Stats = Stats()
    ledger: Ledger = Ledger()


class Change(Shape):
    """A record of `ledger.changes`: this shopper's profile has changed or gone, so fetch it again."""

    schema_version: Literal[1] = 1
    shopper_id: str
    at: datetime
