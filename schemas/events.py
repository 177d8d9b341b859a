"""What a shop publishes: search messages, and shoppers' commands."""

import re
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    Tag,
    TypeAdapter,
    ValidationError,
    WithJsonSchema,
    model_validator,
)

from schemas.base import Shape

MAX_TEXT = 4_000
MAX_ID = 200
MAX_EVENT_BYTES = 64 * 1024

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")


def _id_text(value: object) -> object:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        value = int(value)
    return str(value) if type(value) is int else value


def _blank_is_absent(value: object) -> object:
    return None if isinstance(value, str) and not value.strip() else value


def _from_epoch(value: object) -> object:
    if isinstance(value, str):
        value = float(value) if _NUMBER.fullmatch(value.strip()) else value.strip()
    if isinstance(value, bool) or not isinstance(value, int | float):
        return value
    # The three units do not overlap between 1973 and 2286. Outside that, 20261021 is a date and no epoch.
    for per_second in (1, 1_000, 1_000_000):
        if 1e8 * per_second <= value < 1e10 * per_second:
            return _EPOCH + timedelta(microseconds=round(value * (1_000_000 // per_second)))
    raise ValueError("is not epoch seconds, milliseconds or microseconds")


def _in_utc(value: datetime) -> datetime:
    if not 1970 < value.year < 9000:
        raise ValueError("is out of range")
    return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


Id = Annotated[
    str,
    Field(min_length=1, max_length=MAX_ID, pattern=r"^[^\x00-\x1f\x7f]*$"),
    BeforeValidator(_id_text, json_schema_input_type=Annotated[str, Field(max_length=MAX_ID)] | int),
]
OptionalId = Annotated[Id | None, BeforeValidator(_blank_is_absent)]
Time = Annotated[
    datetime,
    BeforeValidator(_from_epoch),
    AfterValidator(_in_utc),
    WithJsonSchema({"type": ["string", "number"]}, mode="validation"),
]

SHOPPER_ROLES = frozenset({"shopper", "user", "customer", "human"})


class _Event(Shape):
    shopper_id: OptionalId = Field(None, description="Absent, null or empty for a guest.")
    at: Annotated[Time | None, BeforeValidator(_blank_is_absent)] = Field(
        None, description="RFC 3339, or epoch seconds, milliseconds or microseconds. No zone means UTC."
    )


def _type_is_required(schema: dict[str, Any]) -> None:
    schema["required"] = list(dict.fromkeys(["type", *schema.get("required", [])]))


class _Command(_Event):
    # `type` has a default for Python callers, but on the wire an event without one is a message.
    model_config = ConfigDict(json_schema_extra=_type_is_required)


class Message(_Event):
    """One search, or one turn of a chat."""

    type: Literal["message"] | None = "message"
    session_id: OptionalId = Field(None, description="Without it, 30 minutes of silence end a session.")
    message_id: OptionalId = Field(None, description="Defaults to a digest of time and text.")
    text: str = Field(max_length=MAX_TEXT)
    role: Annotated[str | None, BeforeValidator(_blank_is_absent), BeforeValidator(_lower)] = Field(
        None, description=f"Only absent or one of {sorted(SHOPPER_ROLES)} is the shopper speaking."
    )
    hidden: Annotated[bool | None, BeforeValidator(_blank_is_absent)] = None


class Hide(_Command):
    """Delete a message or a whole session, with all that was learned through it."""

    type: Literal["hide"] = "hide"
    session_id: OptionalId = None
    message_id: OptionalId = None

    @model_validator(mode="after")
    def _has_target(self) -> Self:
        if self.session_id is None and self.message_id is None:
            raise ValueError("sessionId or messageId is required")
        return self


class Forget(_Command):
    """Suppress the evidence that a fact or a person has gathered so far."""

    type: Literal["forget"] = "forget"
    fact_id: Id


class Consent(_Command):
    """Answer a "should I remember this?" prompt."""

    type: Literal["consent"] = "consent"
    prompt_id: Id
    accept: bool


class Erase(_Command):
    """Remove everything that the shopper has typed so far."""

    type: Literal["erase"] = "erase"


class Pause(_Command):
    """Empty the public profile, and store nothing until `resume`."""

    type: Literal["pause"] = "pause"


class Resume(_Command):
    """End a pause, or opt in where the shop asks for that."""

    type: Literal["resume"] = "resume"


Command = Hide | Forget | Consent | Erase | Pause | Resume


def _type_of(value: Any) -> str:
    kind = value.get("type") if isinstance(value, dict) else getattr(value, "type", None)
    return "message" if kind is None else str(kind)


Event = Annotated[
    Annotated[Message, Tag("message")]
    | Annotated[Hide, Tag("hide")]
    | Annotated[Forget, Tag("forget")]
    | Annotated[Consent, Tag("consent")]
    | Annotated[Erase, Tag("erase")]
    | Annotated[Pause, Tag("pause")]
    | Annotated[Resume, Tag("resume")],
    Discriminator(
        _type_of,
        custom_error_type="unknown_type",
        custom_error_message="must be message, hide, forget, consent, erase, pause or resume",
    ),
]
EVENT: TypeAdapter[Message | Command] = TypeAdapter(Event, config={"hide_input_in_errors": True})


def reason_for(error: ValidationError) -> str:
    """Name the field at fault and what is wrong with it, never its value."""
    first = error.errors(include_input=False, include_url=False)[0]
    whole = "type" if first["type"] == "unknown_type" else "event"
    field = first["loc"][1] if len(first["loc"]) > 1 else whole
    return f"{field}: {first['msg'].removeprefix('Value error, ')}"
