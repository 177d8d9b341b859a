"""What only the shopper and the shop's operators may see: evidence, prompts and held text."""

from datetime import datetime
from typing import Literal

from schemas.base import Shape
from schemas.profile import Profile
from schemas.reading import Intent, Topic
from schemas.verified import Drop

Status = Literal["fact", "candidate", "person", "habit", "brand", "consented", "unplaced"]


class Evidence(Shape):
    """One sighting. `text` is the whole message while it is held; `start` and `end` index it."""

    words: str
    session_id: str | None
    message_id: str
    at: datetime
    start: int
    end: int
    stated: bool
    model: str
    verifier: int
    text: str | None = None
    direct: bool = False
    """It came from a `set`, so there is no message, and `message_id` is empty."""


class Explained(Shape):
    """An entry of the ledger with the words behind it. `forget` takes its id, a brand's too."""

    id: str
    status: Status
    key: str
    value: str
    person: str | None = None
    evidence: list[Evidence]


class Prompt(Shape):
    """A "should I remember this?" question that waits in the quarantine."""

    id: str
    topic: Topic
    key: str
    value: str
    person: str | None = None
    expires_at: datetime
    evidence: list[Evidence]


class HeldMessage(Shape):
    """A message on record. Text, intents and drops go when the text expires or is hidden."""

    session_id: str | None
    message_id: str
    at: datetime
    state: Literal["unread", "parked", "read", "hidden"]
    text: str | None = None
    intents: list[Intent] = []
    drops: list[Drop] = []


class Explanation(Shape):
    """Why the ledger says what it says, and what was left out of it."""

    shopper_id: str
    paused: bool
    entries: list[Explained]
    unplaced: list[Explained] = []
    """What the vocabulary cannot show to be harmless, and so is in no profile."""
    prompts: list[Prompt]
    messages: list[HeldMessage]

    @property
    def empty(self) -> bool:
        return not (self.messages or self.entries or self.unplaced or self.prompts)


class Export(Shape):
    """Everything held on a shopper. `records` are the stored records themselves."""

    schema_version: Literal[1] = 1
    exported_at: datetime
    profile: Profile | None
    explanation: Explanation
    records: dict[str, object]
