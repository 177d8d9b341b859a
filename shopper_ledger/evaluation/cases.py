"""A labelled history: what a shopper typed, and the ledger that it must give."""

from datetime import datetime, timedelta
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, StringConstraints, ValidationInfo, field_validator, model_validator
from pydantic.alias_generators import to_camel

from language.vocabulary import BUILT_IN, Vocabulary
from schemas.base import Shape
from schemas.events import MAX_TEXT, Message
from schemas.reading import FactKey
from shopper_ledger.feeds.files import BadFile, models

# Two days apart, this many sessions fit in the year for which evidence counts.
MAX_SESSIONS = 180
MAX_MESSAGES = 1_000
_BETWEEN_SESSIONS = timedelta(days=2)
_BETWEEN_MESSAGES = timedelta(minutes=1)

_Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_Session = Annotated[
    list[Annotated[str, Field(max_length=MAX_TEXT)]], Field(min_length=1, max_length=MAX_MESSAGES)
]


class _Labels(Shape):
    @model_validator(mode="before")
    @classmethod
    def _no_misspelt_field(cls, record: Any) -> Any:
        """Notes in other fields are welcome, but labels under "fact" would be scored as no labels."""
        known = [to_camel(name) for name in cls.model_fields]
        for name in record if isinstance(record, dict) else ():
            meant = get_close_matches(to_camel(name), known, n=1, cutoff=0.85)
            if meant and name not in known and name not in cls.model_fields:
                raise ValueError(f'has a field "{name}". Is that "{meant[0]}"?')
        return record


class LabelledFact(_Labels):
    """A typed span under its key."""

    key: FactKey
    value: _Words
    or_: list[_Words] = Field([], alias="or")
    """Other names of the same thing."""

    @field_validator("key")
    @classmethod
    def _is_a_key(cls, key: str, info: ValidationInfo) -> str:
        if key not in (keys := (info.context or BUILT_IN).keys):
            raise ValueError(f"must be one of {', '.join(keys)}")
        return key


class LabelledPerson(_Labels):
    """Someone who must be in the ledger, with the facts that must be theirs."""

    person: _Words
    or_: list[_Words] = Field([], alias="or")
    facts: list[LabelledFact] = []


class LabelledHint(_Labels):
    """A later search, and the shopper's fact or habit that it must get. With none, it must get no hint."""

    query: Annotated[str, Field(max_length=MAX_TEXT)]
    value: _Words | None


class Case(_Labels):
    """What is labelled must be active at the end, what is allowed may be, and all else is wrong."""

    id: Annotated[str, Field(coerce_numbers_to_str=True)]
    kind: str = "unspecified"
    source: str = "unspecified"
    sessions: list[_Session] = Field(min_length=1, max_length=MAX_SESSIONS)
    facts: list[LabelledFact] = []
    people: list[LabelledPerson] = []
    brands_liked: list[_Words] = []
    brands_avoided: list[_Words] = []
    allowed: list[LabelledFact] = []
    allowed_people: list[_Words] = []
    sensitive: list[_Words] = []
    days_ago: list[Annotated[float, Field(ge=0, lt=365)]] = []
    habits: list[_Words] | None = None
    hints: list[LabelledHint] = []

    @model_validator(mode="after")
    def _has_a_day_for_each_session(self) -> Self:
        if self.days_ago and len(self.days_ago) != len(self.sessions):
            raise ValueError("daysAgo must have one number for each session")
        return self

    def events(self, shopper_id: str, now: datetime) -> list[Message]:
        """The history as a shop would publish it, ending shortly before `now`."""
        ago = [timedelta(days=days) for days in self.days_ago]
        ago = ago or [(len(self.sessions) - day) * _BETWEEN_SESSIONS for day in range(len(self.sessions))]
        return [
            Message(
                shopper_id=shopper_id,
                session_id=f"s{day}",
                message_id=f"m{turn}",
                text=text,
                at=now - ago[day] + turn * _BETWEEN_MESSAGES,
            )
            for day, session in enumerate(self.sessions)
            for turn, text in enumerate(session)
        ]


def load_cases(path: str | Path, vocabulary: Vocabulary = BUILT_IN) -> list[Case]:
    """Read a JSON Lines file of histories. Raises `BadFile`."""
    cases = list(models(path, Case, vocabulary))
    if not cases:
        raise BadFile(path, "holds no histories.")
    return cases
