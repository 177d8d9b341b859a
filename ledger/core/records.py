"""What is stored about a shopper. Each record carries its format version in `v`."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from schemas.reading import Intent, Topic
from schemas.verified import ClaimKey, Drop, Standing

DIRECT = " set"
"""The id of the session that holds what was set directly, and of its entries. No event's id has padding."""


class Record(BaseModel):
    model_config = ConfigDict(hide_input_in_errors=True)

    def stored(self) -> str:
        return self.model_dump_json(exclude_defaults=True)


class Arrival(Record):
    """A message that is not yet in its session."""

    v: Literal[1]
    key: str
    session: str | None = None
    id: str = ""
    at: int
    arrived: int
    text: str


class Sighting(Record):
    """A verified claim, kept with the message that holds its words."""

    key: ClaimKey
    value: str
    start: int
    end: int
    person: str | None = None
    via: str | None = None
    """The key of the message that named the person, where that is another one."""
    stated: bool = False
    retracted: bool = False
    standalone: bool = False
    topic: Topic | None = None
    goods: str | None = None
    region: str | None = None
    standing: Standing | None = None
    unplaced: bool = False
    """No vocabulary has placed it since it was read, so it goes with the message's text."""
    model: str
    verifier: int


class Entry(Record):
    """A message without its text."""

    key: str
    """A digest of all of the message, which tells a redelivery. A hidden message's leaves the text out."""
    id: str = ""
    """The producer's id for it, if there is one."""
    at: int
    read: str | None = None
    """The layout of the segment in which it was last read."""
    hidden: bool = False
    collapsed: bool = False
    veiled: bool = False
    """Some message of its conversation is hidden, perhaps one that is too far away to be loaded with it."""
    tried: str | None = None
    """The layout that `failures` counts for."""
    failures: int = 0
    claims: list[Sighting] = Field(default_factory=list)

    @property
    def name(self) -> str:
        return message_name(self.id, self.at)

    @property
    def processed(self) -> bool:
        return not self.hidden and (self.read is not None or self.collapsed)


def message_name(message_id: str, at: int) -> str:
    """What `hide` takes. Commands are kept for long, so a name must tell nothing of the words."""
    return message_id or f"@{at}"


class Session(Record):
    """Messages in event order: a whole session, or a stretch of one. Those that silence ends have no id."""

    v: Literal[1]
    id: str | None = None
    start: int | None = None
    """When a session without an id began, if that is before these entries."""
    entries: list[Entry]
    more_before: bool = Field(default=False, exclude=True)
    more_after: bool = Field(default=False, exclude=True)

    @property
    def key(self) -> str:
        return session_key(self.id) if self.id else f"g:{self.start or self.entries[0].at}"

    @property
    def direct(self) -> bool:
        return self.id == DIRECT

    @property
    def partial(self) -> bool:
        return self.more_before or self.more_after

    def with_only(self, entries: list[Entry]) -> "Session":
        """Some of its messages, under the same key."""
        start = None if self.id else self.start or self.entries[0].at
        return Session(v=1, id=self.id, start=None if start == entries[0].at else start, entries=entries)


def session_key(session_id: str) -> str:
    return f"s:{session_id}"


class Text(Record):
    """A message's words. Intents and drops repeat those words, so they go when the text does."""

    text: str
    arrived: int
    read: int | None = None
    """When it was first read, or found to be a draft."""
    until: int
    screened: bool = False
    """Whether it has been searched for identifiers since it was placed."""
    intents: list[Intent] = Field(default_factory=list)
    drops: list[Drop] = Field(default_factory=list)
