"""When each event happened, though producers' clocks run fast: the same answer on every delivery.

A time that the record alone does not give is written to Kafka before it has any effect. A message's is in
its dead letter, and a command's is on the commands topic, under a key that names the record.
"""

from collections import OrderedDict, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from time import monotonic
from typing import TypeVar, cast

from ledger.core.clock import millis, moment
from ledger.store.table import Table
from schemas.events import EVENT, Command, Erase, Message, SetFact
from streams.agents.retries import Retries
from streams.kafka import dead_letters
from streams.kafka.cluster import RETENTION, Cluster
from streams.kafka.dead_letters import DeadLetter
from streams.kafka.publisher import AnyCommand, backdated, covering
from streams.kafka.records import Record
from streams.kafka.tail import Tail

CLOCK_SKEW = timedelta(minutes=5)
FUTURE = "at: is in the future; check the producer's clock"

_TICK = timedelta(milliseconds=1)
_FRESH_SECONDS = 30
_RECENT_SHOPPERS = 50_000

_Partition = tuple[str, int]
_Said = TypeVar("_Said", Message, SetFact)


def origin(record: Record) -> str:
    """With the timestamp, as a topic that is made anew has the same offsets again."""
    return f"{record.topic}:{record.partition}:{record.offset}:{millis(record.at)}"


def as_kept(record: Record, command: AnyCommand) -> AnyCommand:
    """A stamp on our topic is final, but another producer may have left it out."""
    return cast(AnyCommand, command.model_copy(update={"at": command.at or record.at}))


class Stamps:
    """Give it each batch in order: first `look`, then each record to `message` or `command`."""

    def __init__(self, cluster: Cluster, table: Table, retry: Retries) -> None:
        self._own_topic = cluster.commands_topic
        self._table = table
        self._retry = retry
        self._letter_tail = Tail(cluster, cluster.dead_letters_topic)
        self._command_tail = Tail(cluster, cluster.commands_topic)
        self._letters: Mapping[_Partition, dict[int, DeadLetter]] = defaultdict(dict)
        self._kept: dict[str, datetime] = {}
        self._next: dict[_Partition, int] = {}
        self._latest: OrderedDict[tuple[str, int, str | None], datetime] = OrderedDict()
        self._read_at = float("-inf")
        self._read_for_batch = False
        self._now = datetime.now(UTC)

    async def look(self, records: Sequence[Record]) -> None:
        """Where offsets do not follow on from ours, another worker may have given these records a time."""
        jumped = False
        for record in records:
            expected = self._next.get(partition := (record.topic, record.partition), -1)
            jumped |= record.offset != expected
            if record.offset < expected:
                self._latest.clear()
            self._next[partition] = record.offset + 1
        self._read_for_batch = False
        if jumped and monotonic() - self._read_at > _FRESH_SECONDS:
            await self._read()
        self._now = max(self._now, moment(millis(datetime.now(UTC))))

    def message(self, record: Record, message: _Said) -> _Said | DeadLetter:
        """A message or a `set` from far ahead is refused, and its letter says when it really came."""
        at = min(message.at or record.at, record.at, self._sent_by(record))
        if at > self._now + CLOCK_SKEW:
            letter = DeadLetter(stage="window", reason=FUTURE, at=self._now, dated=record.at, **record.source)
            self._letters[record.topic, record.partition][record.offset] = letter
            return letter
        key = record.topic, record.partition, message.shopper_id
        self._latest[key] = max(at, self._latest.pop(key, at))
        if len(self._latest) > _RECENT_SHOPPERS:
            self._latest.popitem(last=False)
        return message if at == message.at else message.model_copy(update={"at": at})

    async def command(self, record: Record, command: Command) -> tuple[Command, list[DeadLetter]]:
        """The command with its stamp, and the letters whose time it has moved back."""
        ours = record.topic == self._own_topic
        given = command.at if command.at and ours else min(command.at or record.at, record.at)
        at = min(given, self._sent_by(record))
        if at > self._now + CLOCK_SKEW:
            # Its own time would bar all that the shopper types until then. The ticks keep the order.
            at, self._now = self._now + _TICK, self._now + 2 * _TICK
        letters: list[DeadLetter] = []
        # A stamp on our topic is final, and an erase that names an earlier time means that time.
        if isinstance(command, Erase) and not (ours and at == command.at) and not backdated(given, record.at):
            letters = self._precede(record, at)
            at = await self._raised(record, command, at)
        if at != given:
            await self._read()
        return command.model_copy(update={"at": self._kept.get(origin(record), at)}), letters

    def kept(self, source: str, command: Command) -> None:
        """The command from this origin is on the commands topic."""
        if command.at:
            self._kept[source] = max(command.at, self._kept.get(source, command.at))

    def _sent_by(self, record: Record) -> datetime:
        letter = self._letters[record.topic, record.partition].get(record.offset)
        return letter.at if letter and letter.dated in (None, record.at) else datetime.max.replace(tzinfo=UTC)

    def _precede(self, record: Record, at: datetime) -> list[DeadLetter]:
        """A worker that lags refuses a record long after it was sent, and after the erase behind it was."""
        letters = self._letters[record.topic, record.partition]
        earlier = {
            offset: letter.model_copy(update={"at": at})
            for offset, letter in letters.items()
            if offset < record.offset and at < letter.at < at + RETENTION
        }
        letters.update(earlier)
        return list(earlier.values())

    async def _raised(self, record: Record, erase: Erase, at: datetime) -> datetime:
        # Much later, what is held may well have been typed since. Only the partition's order still tells.
        if at > self._now - CLOCK_SKEW:
            at = await self._retry(lambda: covering(at, erase, self._table, datetime.now(UTC)))
        latest = self._latest.get((record.topic, record.partition, erase.shopper_id), at)
        # Only a time after its sending shows a fast clock. An erase that is sent twice must not grow.
        return max(at, latest) if latest > min(record.at, self._now) else at

    async def _read(self) -> None:
        if not self._read_for_batch:
            await self._retry(self._read_letters)
            await self._retry(self._read_commands)
            self._read_for_batch, self._read_at = True, monotonic()

    async def _read_letters(self) -> None:
        """Resolved ones too: a record that was replayed once must get the same time again."""
        async for letter in dead_letters.new(self._letter_tail):
            if isinstance(letter, DeadLetter) and letter.reason == FUTURE:
                known = self._letters[letter.topic, letter.partition]
                other = known.get(letter.offset)
                if other is None or other.dated != letter.dated or letter.at < other.at:
                    known[letter.offset] = letter

    async def _read_commands(self) -> None:
        async for record in self._command_tail.new():
            if record.value and (source := (record.key or b"").partition(b"@")[2]):
                with suppress(ValueError):
                    if not isinstance(command := EVENT.validate_json(record.value), Message):
                        self.kept(source.decode(), command)
