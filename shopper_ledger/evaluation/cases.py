"""A labelled history: what a shopper typed, and the ledger that it must give."""

from datetime import datetime, timedelta
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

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

    @field_validator("key")
    @classmethod
    def _is_a_key(cls, key: str, info: ValidationInfo) -> str:
        if key not in (keys := (info.context or BUILT_IN).keys):
            raise ValueError(f"must be one of {', '.join(keys)}")
        return key


class LabelledPerson(_Labels):
    """Someone who must be in the ledger, with the facts that must be theirs."""

    person: _Words
    facts: list[LabelledFact] = []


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

    def events(self, shopper_id: str, now: datetime) -> list[Message]:
        """The history as a shop would publish it, ending shortly before `now`."""
        first = now - len(self.sessions) * _BETWEEN_SESSIONS
        return [
            Message(
                shopper_id=shopper_id,
                session_id=f"s{day}",
                message_id=f"m{turn}",
                text=text,
                at=first + day * _BETWEEN_SESSIONS + turn * _BETWEEN_MESSAGES,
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
