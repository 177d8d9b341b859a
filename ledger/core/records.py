"""What is stored about a shopper. Each record carries its format version in `v`."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from schemas.reading import Intent, Topic
from schemas.verified import ClaimKey, Drop


class Record(BaseModel):
    model_config = ConfigDict(hide_input_in_errors=True)

    def stored(self) -> str:
        return self.model_dump_json(exclude_defaults=True)


class Arrival(Record):
    """A message that is not yet in its session."""

    v: Literal[1]
    key: str
    session: str | None = None
    id: str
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
    model: str
    verifier: int


class Entry(Record):
    """A message without its text."""

    key: str
    id: str
    at: int
    read: str | None = None
    """The layout of the segment in which it was last read."""
    hidden: bool = False
    collapsed: bool = False
    tried: str | None = None
    """The layout that `failures` counts for."""
    failures: int = 0
    claims: list[Sighting] = Field(default_factory=list)

    @property
    def processed(self) -> bool:
        return not self.hidden and (self.read is not None or self.collapsed)


class Session(Record):
    """Messages in event order. Sessions that silence ends have no id."""

    v: Literal[1]
    id: str | None = None
    entries: list[Entry]

    @property
    def key(self) -> str:
        return session_key(self.id) if self.id else f"g:{self.entries[0].at}"

    @property
    def has_claims(self) -> bool:
        return any(entry.claims for entry in self.entries)


def session_key(session_id: str) -> str:
    return f"s:{session_id}"


class Text(Record):
    """A message's words. Intents and drops repeat those words, so they go when the text does."""

    text: str
    arrived: int
    until: int
    intents: list[Intent] = Field(default_factory=list)
    drops: list[Drop] = Field(default_factory=list)


class Texts(Record):
    """The held text of one session, by message key."""

    v: Literal[1]
    texts: dict[str, Text]


class Head(Record):
    """Totals over all of a shopper's sessions, so that a commit need not load them."""

    v: Literal[1]
    revision: str
    """Random and not a counter, which would start again after an erase and match a stale writer's."""
    sessions: int = 0
    queries: int = 0
    until: int = 0
    last_run: int | None = None
    model: str | None = None
    unread: list[str] = Field(default_factory=list)
