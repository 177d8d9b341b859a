"""A file of events. It is checked to its end before a command acts on any of it."""

import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, Literal

import click

from ledger.core import visits
from ledger.core.admission import COMMAND_ROUNDS, round_of, skipped
from ledger.core.clock import DAY, DEFAULT_PERIODS, millis, moment
from schemas.events import Command, Message, Refused, SetFact
from shopper_ledger.feeds.feed import Feed
from shopper_ledger.feeds.files import BadFile, TextFile, opened
from shopper_ledger.feeds.paths import Record, folded
from shopper_ledger.feeds.rows import Oversize, Row, csv_rows, find_header, json_rows
from shopper_ledger.feeds.times import AmbiguousDate
from shopper_ledger.terminal import count, notice, progress

Fate = Literal["kept", "commands", "guests", "assistant", "hidden", "expired", "filtered", "refused"]
FATES: dict[Fate, str] = {
    "kept": "kept",
    "commands": "kept as commands",
    "guests": "from guests",
    "assistant": "not the shopper's turn",
    "hidden": "hidden",
    "expired": "older than a year",
    "filtered": "filtered",
    "refused": "refused",
}

_CLOCK_SKEW = timedelta(minutes=1)
_REFUSALS_ON_SCREEN = 20
_COLUMNS_NAMED = 40


@dataclass(frozen=True)
class _Judged:
    fate: Fate
    event: Message | Command | None = None
    reason: str = ""
    guest: Message | None = None


class EventFile:
    """Raises `BadFile` where the file as a whole cannot be used. Refused rows are named on stderr."""

    def __init__(self, file: TextFile, feed: Feed, now: datetime, life: int) -> None:
        self.file = file
        self.now = now
        self.tally: Counter[Fate] = Counter()
        self._feed = feed
        self._life = life
        self._last_line = 0
        self._guests: set[visits.Visit] = set()
        self._header = find_header(file, feed)
        self._columns = dict.fromkeys(self._header.columns if self._header else ())
        self._check_header()
        self._check_rows()

    def events(self, after_line: int = 0) -> Iterator[tuple[int, Message | Command]]:
        """The kept messages and the commands, each with its line."""
        for line, values in self._rows():
            # A log that is still being written has grown since it was checked.
            if line > self._last_line:
                return
            if line > after_line and (event := self._judge(line, values).event):
                yield line, event

    def commands(self) -> Iterator[Command]:
        """Apply these before any message: text that the file later erases is then never stored, and a
        `resume` that is out of order still ends its pause.

        Resumes come first: last spring's pause, applied alone, would delete all that was typed since.
        """
        for number in COMMAND_ROUNDS if self.tally["commands"] else ():
            yield from (e for _, e in self.events() if not isinstance(e, Message) and round_of(e) == number)

    def guests(self) -> list[Message]:
        """A message with no words for each visit of a guest in whose session someone also signed in."""
        shared = {id for id, _ in self._guests}
        if shared:
            shared &= {message.session_id for _, message in self.messages()}
        return [
            Message(session_id=id, text="", at=moment(day * DAY))
            for id, day in sorted(self._guests)
            if id in shared
        ]

    def messages(self, after_line: int = 0) -> Iterator[tuple[int, Message]]:
        return ((line, event) for line, event in self.events(after_line) if isinstance(event, Message))

    @property
    def summary(self) -> str:
        parts = ", ".join(
            f"{self.tally[fate]:,} {label}" for fate, label in FATES.items() if self.tally[fate]
        )
        return f"{count(self.tally.total(), 'row')}: {parts}."

    def fail_if_refused(self) -> None:
        """The last step of a command, so that its exit status tells of refused rows."""
        if refused := self.tally["refused"]:
            raise click.ClickException(f"{count(refused, 'row')} refused, as listed above.")

    def _rows(self) -> Iterator[Row]:
        return csv_rows(self.file, self._header) if self._header else json_rows(self.file)

    def _judge(self, line: int, values: Mapping[str, Any] | str) -> _Judged:
        if isinstance(values, str):
            return _Judged("refused", reason=values)
        try:
            event = self._feed.event(values, oversize=isinstance(values, Oversize))
        except Refused as error:
            # Were these rows only refused, the first twelve days of each month would go missing.
            if isinstance(error.__cause__, AmbiguousDate):
                raise BadFile(self.file.name, f"{error.__cause__.date} {error.__cause__}.", line) from None
            return _Judged("refused", reason=str(error))
        if event is None:
            return _Judged("filtered")
        if event.shopper_id is None and not isinstance(event, Message):
            return _Judged("refused", reason="shopperId: a command needs one")
        if reason := skipped(event):
            guest = event if reason == "guest" and isinstance(event, Message) else None
            return _Judged("guests" if reason == "guest" else reason, guest=guest)
        if event.at is None:
            return _Judged("refused", reason="at: is missing")
        # A command from a fast clock still counts: whatever applies it stamps it no later than the present.
        if event.at > self.now + _CLOCK_SKEW and isinstance(event, Message | SetFact):
            return _Judged("refused", reason="at: is in the future (a time with no zone is UTC)")
        if not isinstance(event, Message):
            return _Judged("commands", event)
        if millis(event.at) + self._life <= millis(self.now):
            return _Judged("expired")
        return _Judged("kept", event)

    def _check_header(self) -> None:
        if self._header is None:
            return
        names = set(map(folded, self._header.columns))
        paths = self._feed.paths
        only_commands = "type" in paths and paths["type"].name in names
        for field in ("shopperId", "at") if only_commands else ("shopperId", "text", "at"):
            if paths[field].is_name and paths[field].name not in names:
                raise self._unusable(f"has no column {paths[field].text}", f"--map {field}=COLUMN")
        for path in self._feed.named:
            if path.is_name and path.name not in names:
                raise self._unusable(f"has no column {path.text}", "--map and --where")
        if self._header.titled:
            notice(f"The header is on line {self._header.line}; what is above it is taken as a title.")

    def _check_rows(self) -> None:
        unseen = [path for path in self._feed.named if path.is_name and not self._header]
        with progress("Checking", self.file.size) as report:
            for line, values in self._rows():
                self._last_line = line
                judged = self._judge(line, values)
                self.tally[judged.fate] += 1
                if judged.guest:
                    self._guests |= visits.of_guests([judged.guest])
                if judged.reason:
                    self._name_refused(line, judged.reason)
                if not isinstance(values, str):
                    unseen = [path for path in unseen if path.find(Record(values)) is None]
                    if not self._header and self.tally[judged.fate] <= _COLUMNS_NAMED:
                        self._columns |= dict.fromkeys(_dotted_names(values))
                if line % 1000 == 0:
                    report(self.file.data.tell())
        fates = set(self.tally)
        if not fates:
            raise BadFile(self.file.name, "has a header and no rows.")
        if fates == {"filtered"}:
            raise self._unusable("no row passes the filter", "--format and --where")
        if fates <= {"filtered", "refused"}:
            raise self._unusable("no row is a valid event", "--format or --map")
        if fates <= {"filtered", "refused", "guests"}:
            raise self._unusable("no usable row has a shopper", "--map shopperId=COLUMN")
        for path in unseen:
            notice(f"No row has {path.text}. Check its spelling.")

    def _name_refused(self, line: int, reason: str) -> None:
        if self.tally["refused"] <= _REFUSALS_ON_SCREEN or not sys.stderr.isatty():
            notice(f"Refused line {line}: {reason}")
        elif self.tally["refused"] == _REFUSALS_ON_SCREEN + 1:
            notice("More rows are refused. Send stderr to a file (2> refused.txt) to list them all.")

    def _unusable(self, cause: str, flags: str) -> BadFile:
        found = ", ".join(name[:60] for name in list(self._columns)[:_COLUMNS_NAMED] if name) or "none"
        return BadFile(self.file.name, f"{cause}. Columns found: {found}. Say what is where with {flags}.")


def _dotted_names(values: Mapping[str, Any]) -> Iterator[str]:
    for name, value in values.items():
        yield from (f"{name}.{inner}" for inner in value) if isinstance(value, dict) else [name]


@contextmanager
def event_file(
    path: Path, feed: Feed, now: datetime | None = None, life: int = DEFAULT_PERIODS.evidence
) -> Iterator[EventFile]:
    """Messages older than `life`, in milliseconds, are left out."""
    with opened(path, workbooks=True) as file:
        # The clock is read once a pipe has ended, or its last rows would be in the future.
        yield EventFile(file, feed, now or datetime.now(UTC), life)
