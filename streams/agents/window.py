"""The window agent: records become stored messages, applied commands or dead letters."""

from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import groupby
from time import monotonic

from pydantic import ValidationError

from ledger.store.table import Table
from schemas.events import EVENT, MAX_EVENT_BYTES, Command, Message, Resume, reason_for
from streams.agents.retries import Retries
from streams.kafka import dead_letters
from streams.kafka.cluster import Cluster
from streams.kafka.dead_letters import DeadLetter
from streams.kafka.publisher import Publisher
from streams.kafka.records import Record
from streams.telemetry import metrics
from streams.telemetry.logs import logger

log = logger(__name__)

Decode = Callable[[bytes], Message | Command | None]
"""None filters a record out. A `ValueError` refuses it, and its message names the field, never a value."""

CLOCK_SKEW = timedelta(minutes=5)


class OnlyDeadLetters(Exception):
    """The input has held nothing valid for long. The message says what to do."""


def native(raw: bytes) -> Message | Command:
    """Decode an event in our own format."""
    if len(raw) > MAX_EVENT_BYTES:
        raise ValueError(f"event: is larger than {MAX_EVENT_BYTES // 1024} KiB")
    return EVENT.validate_json(raw)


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

    async def take(self, records: Sequence[Record]) -> list[str]:
        """Returns each record's outcome, as the events metric names it."""
        outcomes = ["tombstone" if record.value is None else "filtered" for record in records]
        events: dict[int, Message | Command] = {}
        reasons: dict[int, str] = {}
        latest = datetime.now(UTC) + CLOCK_SKEW
        for index, record in enumerate(records):
            try:
                if event := self._event(record, latest):
                    events[index] = event
            except Exception as error:
                reasons[index] = _reason(error, record)

        async def settle(indexes: list[int]) -> None:
            try:
                results = await self._write([(records[index], events[index]) for index in indexes])
            except Exception as error:
                # Outages are waited out further down, so this is a record that our own code cannot take.
                if len(indexes) == 1:
                    reasons[indexes[0]] = _internal(error, records[indexes[0]])
                else:
                    for index in indexes:
                        await settle([index])
            else:
                for index, result in zip(indexes, results, strict=True):
                    outcomes[index] = result

        for _, run in groupby(events, lambda index: isinstance(events[index], Message)):
            await settle(list(run))
        if reasons:
            now = datetime.now(UTC)
            letters = [
                DeadLetter(stage="window", reason=reason, at=now, **records[index].source)
                for index, reason in reasons.items()
            ]
            await self._retry(partial(dead_letters.write, self._cluster, self._publisher, letters))
        return ["dead_letter" if index in reasons else outcome for index, outcome in enumerate(outcomes)]

    def _event(self, record: Record, latest: datetime) -> Message | Command | None:
        if record.value is None:
            return None
        ours = record.topic == self._cluster.commands_topic
        event = (native if ours else self._decode)(record.value)
        if event is None:
            return None
        if ours and isinstance(event, Message):
            raise ValueError("type: must be a command on this topic")
        # The record's own time, not ours: a redelivery must get the same stamp and the same message id.
        at = record.at if event.at is None or (event.at > record.at and not ours) else event.at
        if at > latest:
            # An erase stamped before then would miss it.
            raise ValueError("at: is in the future; check the producer's clock")
        return event if at == event.at else event.model_copy(update={"at": at})

    async def _write(self, run: list[tuple[Record, Message | Command]]) -> Sequence[str]:
        """`run` is all messages or all commands."""
        if messages := [event for _, event in run if isinstance(event, Message)]:
            return await self._retry(lambda: self._table.store(messages, datetime.now(UTC)))
        commands = [(r, event) for r, event in run if not isinstance(event, Message) and event.shopper_id]
        # Kept before they are applied, so that a restored backup never lacks one that the input has lost.
        if new := [command for record, command in commands if record.topic != self._cluster.commands_topic]:
            await self._retry(partial(self._publisher.keep, new))
        # A late pause without its resume would delete all that was typed since, for good.
        for record, command in sorted(commands, key=lambda pair: not isinstance(pair[1], Resume)):
            await self._retry(partial(self._apply, command))
            if record.topic == self._cluster.commands_topic:
                metrics.COMMANDS.labels(command.type).inc()
                log.info("command applied", type=command.type, **record.source)
        return ["command" if event.shopper_id else "guest" for _, event in run]

    def _apply(self, command: Command) -> Awaitable[None]:
        return self._table.apply(command, datetime.now(UTC))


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


def _reason(error: Exception, record: Record) -> str:
    if isinstance(error, ValidationError):
        return reason_for(error)
    return str(error) if isinstance(error, ValueError) else _internal(error, record)


def _internal(error: Exception, record: Record) -> str:
    log.error("record raised", exc_info=error, **record.source)
    return f"event: caused an internal error ({type(error).__name__})"
