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
MAX_VALUE = 100
MAX_EVENT_BYTES = 64 * 1024

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_SURROGATE = re.compile(r"[\ud800-\udfff]")
# What code writes where nobody is signed in. Taken as an id, it would make strangers one shopper.
# "Nan" and "Na" are names, so those two count only as data frames spell them.
_PLACEHOLDER = re.compile(
    r"""[{]?0[0-]*(\.0)?[}]? | -1(\.0)? | (guest|anon|anonymous|unknown)([ _-]?user)?
    | null | nil | none | undefined | true | false | n/a | \\n | (?-i:NA|NaN|nan|NAN) | <na> | <nil>
    | \[object\ object\] | \(not\ set\) | \(none\) | \{\{.*\}\} | \$\{.*\}""",
    re.IGNORECASE | re.VERBOSE,
)
COMMAND_TYPES = ("hide", "forget", "consent", "erase", "pause", "resume", "set")
_COMMAND_TYPE = re.compile(rb'"type"\s*:\s*"\s*(%b)\s*"' % "|".join(COMMAND_TYPES).encode(), re.IGNORECASE)


class Refused(ValueError):
    """A record is no valid event. The reason names the field and never holds a value."""

    def __init__(self, reason: str, *, command: bool = False) -> None:
        super().__init__(reason)
        self.command = command
        """Whether it was meant as a shopper's command."""


def is_placeholder(shopper_id: str) -> bool:
    return _PLACEHOLDER.fullmatch(shopper_id) is not None


def names_command(raw: bytes) -> bool:
    """Whether a record of our own format, however broken, has a command's type."""
    return _COMMAND_TYPE.search(raw) is not None


def _unless_placeholder(shopper_id: str | None) -> str | None:
    return None if shopper_id is None or is_placeholder(shopper_id) else shopper_id


def _whole_characters(value: object) -> object:
    """JavaScript cuts a string in the middle of an emoji, and sends the half."""
    return _SURROGATE.sub("\ufffd", value) if isinstance(value, str) else value


def _id_text(value: object) -> object:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        value = int(value)
    return str(value) if type(value) is int else value


def _value_text(value: object) -> object:
    if isinstance(value, str):
        return " ".join(value.split())
    return f"{value}".removesuffix(".0") if type(value) in (int, float) else value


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
ShopperId = Annotated[OptionalId, AfterValidator(_unless_placeholder)]
"""None for a guest. A command's id is taken as it is, so that what a placeholder holds can be erased."""
Text = Annotated[str, Field(max_length=MAX_TEXT), BeforeValidator(_whole_characters)]
Value = Annotated[
    str,
    Field(min_length=1, max_length=MAX_VALUE, pattern=r"^[^\x00-\x1f\x7f]*$"),
    BeforeValidator(_value_text, json_schema_input_type=Annotated[str, Field(max_length=MAX_VALUE)] | float),
]
Time = Annotated[
    datetime,
    BeforeValidator(_from_epoch),
    AfterValidator(_in_utc),
    WithJsonSchema({"type": ["string", "number"]}, mode="validation"),
]

SHOPPER_ROLES = frozenset({"shopper", "user", "customer", "human"})


class _Event(Shape):
    shopper_id: OptionalId = None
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

    shopper_id: ShopperId = Field(None, description="Absent, or a placeholder such as 0, for a guest.")
    type: Literal["message"] | None = "message"
    session_id: OptionalId = Field(None, description="Without it, 30 minutes of silence end a session.")
    message_id: OptionalId = Field(None, description="Defaults to a digest of time and text.")
    text: Text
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


class SetFact(_Command):
    """State a fact directly, about the shopper or one of their people."""

    shopper_id: ShopperId = Field(None, description="A placeholder such as 0 names no shopper.")
    type: Literal["set"] = "set"
    key: Id = Field(description="A key of the vocabulary, such as shoeSize, owns or brandAvoided.")
    value: Value = Field(repr=False)
    person: Annotated[Value | None, BeforeValidator(_blank_is_absent)] = Field(
        None, description="Whom it is about, such as niece; absent for the shopper.", repr=False
    )


Command = Hide | Forget | Consent | Erase | Pause | Resume | SetFact


def with_plain_type(value: Any) -> Any:
    """A `type` counts in any case, and with padding."""
    if isinstance(value, dict) and isinstance(value.get("type"), str):
        return value | {"type": _lower(value["type"])}
    return value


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
    | Annotated[Resume, Tag("resume")]
    | Annotated[SetFact, Tag("set")],
    Discriminator(
        _type_of,
        custom_error_type="unknown_type",
        custom_error_message="must be message, hide, forget, consent, erase, pause, resume or set",
    ),
    BeforeValidator(with_plain_type),
]
EVENT: TypeAdapter[Message | Command] = TypeAdapter(Event, config={"hide_input_in_errors": True})


def reason_for(error: ValidationError) -> str:
    """Name the field at fault and what is wrong with it, never its value."""
    first = error.errors(include_input=False, include_url=False)[0]
    whole = "type" if first["type"] == "unknown_type" else "event"
    field = first["loc"][1] if len(first["loc"]) > 1 else whole
    return f"{field}: {first['msg'].removeprefix('Value error, ')}"
