"""The window agent: records become stored messages, applied commands or dead letters."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from itertools import groupby
from time import monotonic

from pydantic import ValidationError

from ledger.core.admission import round_of
from ledger.core.corrections import SetRefused
from ledger.store.table import Table
from schemas.events import (
    EVENT,
    MAX_EVENT_BYTES,
    Command,
    Erase,
    Message,
    Refused,
    SetFact,
    is_placeholder,
    names_command,
    reason_for,
)
from streams.agents.retries import RegistryUnavailable, Retries
from streams.agents.stamps import Stamps, as_kept, origin
from streams.kafka import dead_letters
from streams.kafka.cluster import Cluster
from streams.kafka.dead_letters import DeadLetter
from streams.kafka.publisher import Publisher
from streams.kafka.records import Record
from streams.telemetry import metrics
from streams.telemetry.logs import logger

log = logger(__name__)

Decode = Callable[[bytes], Message | Command | None]
"""None filters a record out. A `ValueError` refuses it, and its message names the field, never a value.

It runs in a thread, so it may wait for a schema registry.
"""

OUR_FAULT = "event: caused an internal error"
UNREADABLE = "shopperId: has a stored record that is damaged, or of a later release"


class OnlyDeadLetters(Exception):
    """The input has held nothing valid for long. The message says what to do."""


def native(raw: bytes) -> Message | Command:
    """Decode an event in our own format. Raises `Refused`."""
    if len(raw) > MAX_EVENT_BYTES:
        raise Refused(f"event: is larger than {MAX_EVENT_BYTES // 1024} KiB", command=names_command(raw))
    try:
        return EVENT.validate_json(raw)
    except ValidationError as error:
        raise Refused(reason_for(error), command=names_command(raw)) from None


@dataclass(slots=True)
class _Item:
    """One record on its way through the intake."""

    record: Record
    outcome: str
    event: Message | Command | None = None
    letter: DeadLetter | None = None
    cause: str = ""

    def refuse(self, reason: str, cause: str, *, command: bool) -> None:
        now = datetime.now(UTC)
        self.letter = DeadLetter(stage="window", reason=reason, at=now, command=command, **self.record.source)
        self.cause = cause

    def fail(self, error: Exception, *, command: bool) -> None:
        """Outages are waited out further down, so this is a record that our own code cannot take."""
        log.error("record raised", exc_info=error, **self.record.source)
        if isinstance(error, ValidationError):
            self.refuse(UNREADABLE, "unreadable", command=command)
        else:
            self.refuse(f"{OUR_FAULT} ({type(error).__name__})", "internal", command=command)


class Intake:
    """Gives each record its effect, durably and in order. Doing so twice changes nothing."""

    def __init__(
        self, cluster: Cluster, table: Table, publisher: Publisher, retry: Retries, decode: Decode = native
    ) -> None:
        self._cluster = cluster
        self._table = table
        self._publisher = publisher
        self._retry = retry
        self._decode = decode
        self._stamps = Stamps(cluster, table, retry)

    async def take(self, records: Sequence[Record]) -> list[str]:
        """Returns each record's outcome, as the events metric names it."""
        items = await self._retry(partial(asyncio.to_thread, self._decoded, records))
        await self._stamps.look(records)
        events = [item for item in items if item.event]
        # Our topic has no order, and a set may rest on any other command.
        events.sort(key=lambda item: isinstance(item.event, SetFact) and self._is_ours(item))
        takers: dict[type, Callable[[list[_Item]], Awaitable[None]]] = {
            Message: self._take_messages,
            SetFact: self._take_sets,
        }
        for take, run in groupby(events, lambda item: takers.get(type(item.event), self._take_commands)):
            await take(list(run))
        await self._post([item.letter for item in items if item.letter])
        for item in items:
            if item.letter and item.letter.command:
                metrics.COMMANDS_FAILED.labels(item.cause).inc()
        return ["dead_letter" if item.letter else item.outcome for item in items]

    def _decoded(self, records: Sequence[Record]) -> list[_Item]:
        items = [_Item(record, "tombstone" if record.value is None else "filtered") for record in records]
        for item in items:
            if (raw := item.record.value) is None:
                continue
            ours = self._is_ours(item)
            try:
                event = (native if ours else self._decode)(raw)
            except RegistryUnavailable:
                raise
            except ValueError as error:
                reason = reason_for(error) if isinstance(error, ValidationError) else str(error)
                item.refuse(reason, "invalid", command=ours or (isinstance(error, Refused) and error.command))
            except Exception as error:
                item.fail(error, command=ours or names_command(raw))
            else:
                item.event = _addressed(item, event, ours=ours)
        return items

    async def _take_messages(self, run: list[_Item]) -> None:
        stamped: list[tuple[_Item, Message]] = []
        early = []
        for item in run:
            assert isinstance(item.event, Message)
            if isinstance(result := self._stamps.message(item.record, item.event), DeadLetter):
                early.append(result)
                item.outcome = "dead_letter"
            else:
                stamped.append((item, result))
        # Before any erase behind them: without its letter, a redelivery could take one for a later search.
        await self._post(early)
        await self._store(stamped)

    async def _store(self, run: list[tuple[_Item, Message]]) -> None:
        messages = [message for _, message in run]
        try:
            outcomes = await self._retry(lambda: self._table.store(messages, datetime.now(UTC)))
        except Exception as error:
            if len(run) == 1:
                run[0][0].fail(error, command=False)
            else:
                for pair in run:
                    await self._store([pair])
        else:
            for (item, _), outcome in zip(run, outcomes, strict=True):
                item.outcome = outcome

    async def _take_sets(self, run: list[_Item]) -> None:
        """One from the input is dated as a message is: a stamp kept on our topic would go with its value."""
        for item in run:
            assert isinstance(item.event, SetFact)
            ours = self._is_ours(item)
            command = (
                as_kept(item.record, item.event) if ours else self._stamps.message(item.record, item.event)
            )
            if isinstance(command, DeadLetter):
                await self._post([command])
                item.outcome = "dead_letter"
                continue
            item.outcome = "command"
            try:
                if not ours:
                    await self._retry(partial(self._keep_set, command))
            except SetRefused as refusal:
                if refusal.cause != "not_stored":
                    item.refuse(str(refusal), "invalid", command=True)
            except Exception as error:
                item.fail(error, command=True)
            else:
                await self._carry_out(item, command)

    async def _take_commands(self, run: list[_Item]) -> None:
        stamped: list[tuple[_Item, Command]] = []
        new: list[tuple[Command, str]] = []
        for item in run:
            assert item.event and not isinstance(item.event, Message)
            try:
                command, letters = await self._stamps.command(item.record, item.event)
            except Exception as error:
                item.fail(error, command=True)
                continue
            await self._post(letters)
            stamped.append((item, command))
            moved = command.at not in (item.event.at, item.record.at)
            if moved or not self._is_ours(item):
                new.append((command, origin(item.record) if moved or isinstance(command, Erase) else ""))
        # Kept before they are applied, so that a restored backup never lacks one that the input has lost.
        await self._retry(partial(self._publisher.keep, [c for c, _ in new], [source for _, source in new]))
        for command, source in new:
            if source:
                self._stamps.kept(source, command)
        # A late pause without its resume would delete all that was typed since, for good.
        for item, command in sorted(stamped, key=lambda pair: round_of(pair[1])):
            await self._carry_out(item, command)

    async def _carry_out(self, item: _Item, command: Command) -> None:
        try:
            await self._retry(partial(self._apply, command))
        except Exception as error:
            item.fail(error, command=True)
            return
        item.outcome = "command"
        if self._is_ours(item):
            metrics.COMMANDS.labels(command.type).inc()
            log.info("command applied", type=command.type, **item.record.source)

    def _keep_set(self, command: SetFact) -> Awaitable[SetFact]:
        return self._publisher.keep_set(command, self._table, datetime.now(UTC))

    def _apply(self, command: Command) -> Awaitable[None]:
        return self._table.apply(command, datetime.now(UTC))

    def _is_ours(self, item: _Item) -> bool:
        return item.record.topic == self._cluster.commands_topic

    async def _post(self, letters: list[DeadLetter]) -> None:
        if letters:
            await self._retry(partial(dead_letters.write, self._cluster, self._publisher, letters))


def _addressed(item: _Item, event: Message | Command | None, *, ours: bool) -> Message | Command | None:
    """The event, if it can have an effect. What is wrong with it goes into the item's letter."""
    if isinstance(event, Message) and ours:
        item.refuse("type: must be a command on this topic", "invalid", command=True)
        return None
    if event is None or isinstance(event, Message):
        return event
    if event.shopper_id is None:
        item.refuse("shopperId: a command needs one", "no_shopper", command=True)
        return None
    if is_placeholder(event.shopper_id) and not ours:
        # It is applied to what that id may hold, but whoever asked for it has not been served.
        item.refuse("shopperId: is a placeholder, and names no shopper", "no_shopper", command=True)
    return event


class Window:
    """Feeds the input and commands topics to the intake, and guards against draining the input."""

    name = "window"
    batch_size = 500

    def __init__(self, cluster: Cluster, intake: Intake, run_limit: int, run_seconds: float) -> None:
        self.topics: Sequence[str] = (cluster.messages_topic, cluster.commands_topic)
        self._input = cluster.messages_topic
        self._intake = intake
        self._run_limit = run_limit
        self._run_seconds = run_seconds
        self._run = 0
        self._run_since = 0.0
        self._taking = False

    async def handle(self, records: Sequence[Record], waiting: Callable[[], bool]) -> int:
        """A dead letter is committed only once a valid event has followed it, on any partition.

        So a bad deploy loses its place in the topic to nobody, and rolling it back is the whole repair.
        """
        self._taking = True
        try:
            outcomes = await self._intake.take(records)
        finally:
            self._taking = False
        finished, counts = 0, Counter[str]()
        for number, (record, outcome) in enumerate(zip(records, outcomes, strict=True), 1):
            if record.topic == self._input:
                counts[outcome] += 1
                if outcome == "dead_letter":
                    self._run_since = self._run_since if self._run else monotonic()
                    self._run += 1
                elif outcome not in ("filtered", "tombstone"):
                    self._run = 0
            if not self._run:
                finished = number
        for outcome, count in counts.items():
            metrics.EVENTS.labels(outcome).inc(count)
        log.debug("batch stored", outcomes=dict(counts), **records[-1].source)
        self.check()
        return finished

    def check(self) -> None:
        """Raises `OnlyDeadLetters`. The run must be long in time too: a stray producer may send a burst."""
        if self._taking or self._run < self._run_limit or monotonic() - self._run_since < self._run_seconds:
            return
        raise OnlyDeadLetters(
            f"Stopped: the last {self._run:,} records of {self._input} were all refused, and their offsets "
            "are not committed. `shopper-ledger dead-letters` shows why. Check --topic, --format and --map, "
            "or mend the producer, and start again."
        )
