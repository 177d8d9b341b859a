"""One of a shop's records becomes an event, is filtered out, or is refused."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError

from schemas.events import EVENT, MAX_EVENT_BYTES, Command, Message, reason_for
from shopper_ledger.feeds.files import json_object
from shopper_ledger.feeds.paths import Path, Record, folded
from shopper_ledger.feeds.presets import PRESETS
from shopper_ledger.feeds.times import AmbiguousDate, DateOrder, read_time

TOO_LARGE = f"is larger than {MAX_EVENT_BYTES // 1024} KiB"

_MESSAGE_FIELDS = ("shopperId", "sessionId", "messageId", "text", "at", "role", "hidden")
_COMMAND_FIELDS = ("type", "factId", "promptId", "accept")
_FIELDS = {folded(name): name for name in _MESSAGE_FIELDS + _COMMAND_FIELDS}
_TYPES = {"message", "hide", "forget", "consent", "erase", "pause", "resume"}

# How databases and data frames write "no value". Taken as an id, it would make all guests one shopper.
_ABSENT = {
    "",
    "null",
    "NULL",
    "Null",
    "\\N",
    "None",
    "NA",
    "N/A",
    "n/a",
    "NaN",
    "nan",
    "undefined",
    "(not set)",
}
_ROUNDED_ID = re.compile(r"\d([.,]\d+)?[eE]\+\d+")
# A data frame turns a column of whole numbers into floats as soon as one guest leaves a gap in it.
_FLOAT_ID = re.compile(r"\d{1,15}\.0")
_CONDITION = re.compile(r"((?:\[[^\]]*\]|[^=\[])+?)(!=|==?)(.*)", re.DOTALL)


class Refused(ValueError):
    """The record is no valid event. The reason names the field and never holds a value."""


@dataclass
class _Condition:
    path: Path
    wanted: set[str] = field(default_factory=set)
    unwanted: set[str] = field(default_factory=set)

    def holds(self, record: Record) -> bool:
        value = self.path.find(record)
        text = "" if value is None else str(value).strip().casefold()
        return text not in self.unwanted and (not self.wanted or text in self.wanted)


class Feed:
    """Raises `ValueError` for settings that cannot work."""

    def __init__(
        self,
        format: str = "native",
        maps: Sequence[str] = (),
        where: Sequence[str] = (),
        date_order: DateOrder | None = None,
    ) -> None:
        preset = PRESETS.get(format)
        self._date_order = date_order
        self._conditions = _conditions([*(preset.where if preset else ()), *where])
        self.is_native = not (preset or maps or where or date_order)
        # A shop's own `type` may well be "hide" or "pause", about a banner or a video.
        foreign = bool(preset or maps) or any(
            condition.path.name == "type" and condition.wanted - _TYPES for condition in self._conditions
        )
        own_names = _MESSAGE_FIELDS if foreign else _MESSAGE_FIELDS + _COMMAND_FIELDS
        mapped = dict(map(_mapping, maps))
        paths = preset.paths if preset else {name: name for name in own_names}
        if "type" in mapped:
            paths = {name: name for name in _COMMAND_FIELDS} | paths
        self.paths = {name: Path(path) for name, path in (paths | mapped).items()}
        self.named = [*(self.paths[name] for name in mapped), *(c.path for c in self._conditions)]
        """The paths that a filter or a `--map` relies on."""
        if "shopperId" not in self.paths:
            raise ValueError(
                f"--format {format} has no field for the shopper (client_id may be a browser or a bot). "
                "Name yours, as in --map shopperId=query_attributes.user_id"
            )

    def decode(self, raw: bytes) -> Message | Command | None:
        """A Kafka record's event, or None if it is filtered out. Raises `Refused`."""
        if len(raw) > MAX_EVENT_BYTES:
            raise Refused(f"event: {TOO_LARGE}")
        try:
            if self.is_native:
                event = EVENT.validate_json(raw)
                if _ABSENT.isdisjoint((event.shopper_id, getattr(event, "session_id", None))):
                    return event
            return self.event(json_object(raw))
        except ValidationError as error:
            raise Refused(reason_for(error)) from None
        except Refused:
            raise
        except ValueError as error:
            raise Refused(f"event: {error}") from None

    def event(self, values: Mapping[str, Any]) -> Message | Command | None:
        """The same for a record that is already parsed."""
        record = Record(values)
        name = "where"
        try:
            if not all(condition.holds(record) for condition in self._conditions):
                return None
            fields = {}
            for name, path in self.paths.items():
                if (value := self._cleaned(name, path.find(record))) is not None:
                    fields[name] = value
            return EVENT.validate_python(fields)
        except ValidationError as error:
            raise Refused(reason_for(error)) from None
        except ValueError as error:
            raise Refused(f"{name}: {error}") from (error if isinstance(error, AmbiguousDate) else None)

    def _cleaned(self, name: str, value: object) -> object:
        if name == "text":
            return str(value) if type(value) in (int, float) else value
        if isinstance(value, str):
            value = value.strip()
            if value in _ABSENT:
                return None
            if name == "type":
                return value.lower()
            if name.endswith("Id") and _ROUNDED_ID.fullmatch(value):
                raise ValueError("was rounded by a spreadsheet, so ids may have merged. Export it as text")
            if name.endswith("Id") and _FLOAT_ID.fullmatch(value):
                return value.removesuffix(".0")
        return read_time(value, self._date_order) if name == "at" and value is not None else value


def _mapping(text: str) -> tuple[str, str]:
    name, _, path = text.partition("=")
    if folded(name) not in _FIELDS or not path.strip():
        raise ValueError(f"--map {text} must be FIELD=PATH, with one of {', '.join(_FIELDS.values())}")
    return _FIELDS[folded(name)], path


def _conditions(texts: Sequence[str]) -> list[_Condition]:
    """Values given for one path are alternatives; different paths must all hold."""
    by_path: dict[str, _Condition] = {}
    for text in texts:
        if not (parts := _CONDITION.fullmatch(text)):
            raise ValueError(f"--where {text} must be PATH=VALUE or PATH!=VALUE")
        path, operator, value = (part.strip() for part in parts.groups())
        condition = by_path.setdefault(path, _Condition(Path(path)))
        (condition.unwanted if operator == "!=" else condition.wanted).add(value.casefold())
    return list(by_path.values())
