"""One of a shop's records becomes an event, is filtered out, or is refused."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from math import isnan
from typing import Any

from pydantic import ValidationError

from schemas.events import (
    COMMAND_TYPES,
    EVENT,
    MAX_EVENT_BYTES,
    Command,
    Message,
    Refused,
    names_command,
    reason_for,
)
from shopper_ledger.feeds.files import json_object
from shopper_ledger.feeds.paths import Path, Record, folded
from shopper_ledger.feeds.presets import PRESETS, Preset
from shopper_ledger.feeds.times import AmbiguousDate, DateOrder, read_time

TOO_LARGE = f"is larger than {MAX_EVENT_BYTES // 1024} KiB"
FRAMED = (b"\0", b"\1")
"""How a record starts that names its schema in a registry."""

_MESSAGE_FIELDS = ("shopperId", "sessionId", "messageId", "text", "at", "role", "hidden")
_COMMAND_FIELDS = ("type", "factId", "promptId", "accept", "key", "value", "person")
_FIELDS = {folded(name): name for name in _MESSAGE_FIELDS + _COMMAND_FIELDS}
_COMMANDS = set(COMMAND_TYPES)
_OWN = {name: Path(name) for name in _FIELDS.values()}

# How databases and data frames write "no value". As a session's id, it would make all visits one.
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
# A command with such a time, or one in nanoseconds, takes its record's.
_PAST_THE_CALENDAR = re.compile(r"9\d{3}-.*|\+?\d{5,}-.*|2534\d{8}(\d{3})?|[1-9]\d{16,}")
_CONDITION = re.compile(r"((?:\[[^\]]*\]|[^=\[])+?)(!=|==?)(.*)", re.DOTALL)


@dataclass
class _Condition:
    path: Path
    wanted: set[str] = field(default_factory=set)
    unwanted: set[str] = field(default_factory=set)

    def holds(self, record: Record) -> bool:
        text = _plain(self.path.find(record))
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
        self._preset = preset or Preset({})
        self._date_order = date_order
        self._conditions = _conditions([*self._preset.where, *where])
        self._shops_conditions = _conditions(where)
        self.is_native = not (preset or maps or where or date_order)
        # A shop's own `type` may well be "hide" or "pause", about a banner or a video.
        foreign = bool(preset or maps) or any(
            condition.path.name == "type" and condition.wanted - _COMMANDS - {"message"}
            for condition in self._conditions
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
        oversize = len(raw) > MAX_EVENT_BYTES
        if self.is_native and not oversize:
            with suppress(ValidationError):
                event = EVENT.validate_json(raw)
                if _is_clean(event):
                    return event
        if raw.startswith(FRAMED):
            raise Refused("event: is not JSON. For Avro, Protobuf or JSON Schema, give --schema-registry")
        try:
            values = json_object(raw)
        except ValueError as error:
            raise Refused(f"event: {TOO_LARGE if oversize else error}", command=names_command(raw)) from None
        return self.event(values, oversize=oversize)

    def event(self, values: Mapping[str, Any], *, oversize: bool = False) -> Message | Command | None:
        """The same for a record that is already parsed."""
        record = Record(values)
        name, command = "type", False
        try:
            kind = self._type(record)
            name, command = "where", kind in _COMMANDS
            if not (self._passes_erase(record) if kind == "erase" else self._passes(record)):
                return None
            if oversize and not command:
                name = "event"
                raise ValueError(TOO_LARGE)
            fields: dict[str, object] = {"type": kind} if kind else {}
            for name in _OWN if command else self.paths:
                value = self._command_field(name, record) if command else self._field(name, record)
                if value is not None:
                    fields.setdefault(name, value)
            if self._preset.optional_text and not command and not _plain(fields.get("text")):
                return None
            return EVENT.validate_python(fields)
        except ValidationError as error:
            raise Refused(reason_for(error), command=command) from None
        except ValueError as error:
            cause = error if isinstance(error, AmbiguousDate) else None
            raise Refused(f"{name}: {error}", command=command) from cause

    def _type(self, record: Record) -> str:
        """Whatever the mapping, a record of type erase is one of our erases unless it reads as a search."""
        if "type" in self.paths and (kind := self._cleaned("type", _sought(self.paths["type"], record))):
            return str(kind)
        if _plain(_OWN["type"].find(record)) != "erase":
            return ""
        whole = all(_plain(_sought(self.paths[name], record)) for name in ("shopperId", "text"))
        return "" if whole and self._passes(record) else "erase"

    def _passes(self, record: Record) -> bool:
        return all(condition.holds(record) for condition in self._conditions)

    def _passes_erase(self, record: Record) -> bool:
        """A filter is written to pick out searches, so only a != leaves an erase out without a word."""
        values = [(each, _plain(_sought(each.path, record))) for each in self._shops_conditions]
        if any(text and text in each.unwanted for each, text in values):
            return False
        if any(each.wanted and text not in ("", "erase", *each.wanted) for each, text in values):
            # It may be for another site's shopper of the same id, or it may be ours. Somebody must look.
            raise ValueError("leaves this erase out. Let it pass, or exclude it with !=")
        return True

    def _field(self, name: str, record: Record) -> object:
        return self._cleaned(name, self.paths[name].find(record))

    def _command_field(self, name: str, record: Record) -> object:
        """From where the feed has it, or else under our own name."""
        if name in ("text", "role", "hidden"):
            return None
        for path in (self.paths.get(name), _OWN[name]):
            value = path and _sought(path, record)
            if name == "at" and _PAST_THE_CALENDAR.fullmatch(str(value)):
                return None
            if (cleaned := self._cleaned(name, value)) is not None:
                return cleaned
        return None

    def _cleaned(self, name: str, value: object) -> object:
        if name == "text":
            return self._preset.typed(str(value)) if type(value) in (str, int, float) else value
        if isinstance(value, float) and isnan(value):
            return None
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


def _is_clean(event: Message | Command) -> bool:
    """Whether an event needs none of the cleaning, which is several times slower."""
    if not isinstance(event, Message) and event.shopper_id is None:
        return False
    return _ABSENT.isdisjoint((event.shopper_id, getattr(event, "session_id", None)))


def _plain(value: object) -> str:
    return "" if value is None else str(value).strip().casefold()


def _sought(path: Path, record: Record) -> object:
    """A path that was written for searches need not fit a command."""
    with suppress(ValueError):
        return path.find(record)
    return None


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
