"""Sends events to the input topic, and shoppers' commands to ours."""

import asyncio
import hashlib
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime, timedelta
from itertools import chain, islice, repeat
from secrets import token_hex
from typing import TYPE_CHECKING, TypeVar, cast

from aiokafka import AIOKafkaProducer
from pydantic import ValidationError

from ledger.core.corrections import SetRefused, cleaned
from ledger.store import deployment
from ledger.store.deployment import Deployment
from schemas.events import Command, Erase, Message, SetFact
from streams.kafka.cluster import Cluster, KafkaUnavailable
from streams.kafka.identity import identify
from streams.kafka.topics import Topics, compaction_command

if TYPE_CHECKING:
    from ledger.store.table import Table

# Sends in flight. It bounds memory, however long the input is.
_CHUNK = 1_000
# Between a producer's stamping of an erase and its sending.
_ON_ITS_WAY = timedelta(minutes=1)

AnyCommand = TypeVar("AnyCommand", bound=Command)


class Publisher:
    """Use as `async with Publisher.open(cluster) as publisher`. Each method raises `KafkaUnavailable`."""

    def __init__(self, cluster: Cluster, producer: AIOKafkaProducer) -> None:
        self._cluster = cluster
        self._producer = producer
        self.topics = Topics(cluster)
        self._ours: Deployment | None = None

    @classmethod
    @asynccontextmanager
    async def open(cls, cluster: Cluster) -> AsyncIterator["Publisher"]:
        await cluster.create_topics()
        async with cluster.producer() as producer:
            yield cls(cluster, producer)

    async def publish(self, events: Iterable[Message | Command]) -> int:
        """Send events to the input topic, and return their number once Kafka has them all."""
        records = ((_shopper_key(event), _encoded(event)) for event in events)
        return await self.send(self._cluster.messages_topic, records)

    async def submit(self, command: AnyCommand, table: "Table", now: datetime | None = None) -> AnyCommand:
        """Stamp a command, keep it and apply it at once. Returns it as stamped.

        It is kept first: if we die before Redis has it, a worker applies it from the topic.
        A `set` may raise `SetRefused`.
        """
        if command.shopper_id is None:
            raise ValueError("A command needs a shopper id.")
        # Kept on another deployment's topic, it would erase that one's shopper too.
        self._ours = self._ours or await identify(self._cluster)
        await deployment.check(table.link, self._ours)
        now = now or datetime.now(UTC)
        at = min(command.at or now, now)
        if isinstance(command, Erase) and not backdated(at, now):
            at = await covering(at, command, table, now)
        stamped: Command = command.model_copy(update={"at": at})
        if isinstance(stamped, SetFact):
            stamped = await self.keep_set(stamped, table, now, live=command.at is None)
        else:
            await self.keep([stamped])
        await table.apply(stamped, now)
        return cast(AnyCommand, stamped)

    async def keep_set(
        self, command: SetFact, table: "Table", now: datetime, *, live: bool = False
    ) -> SetFact:
        """Put a stamped `set` on our commands topic, and return it as cleaned. Raises `SetRefused`."""
        command = cleaned(command)
        if await table.vet(command, now, live=live):
            if not await self.topics.can_hold_values():
                raise SetRefused(
                    "topic_unfit",
                    f"Topic {self._cluster.commands_topic} is not compacted in time, so the value could "
                    f"outlive an erase. Mend it: `{compaction_command(self._cluster)}`",
                )
            # Random: the tombstone repeats the key, and a guess at the value can be checked against a digest.
            await self.send(self._cluster.commands_topic, [(token_hex(16).encode(), _encoded(command))])
        return command

    async def keep(self, commands: Iterable[Command], origins: Iterable[str] = ()) -> None:
        """Put stamped commands on our commands topic. An origin names the record that one came from."""
        # Compaction keeps one record a key. With the whole command in the key, it drops redeliveries only:
        # a replay needs every pause and resume, not just the last.
        records = (
            (f"{hashlib.sha256(value).hexdigest()}@{origin}".rstrip("@").encode(), value)
            for value, origin in zip(map(_encoded, commands), chain(origins, repeat("")), strict=False)
        )
        await self.send(self._cluster.commands_topic, records)

    async def send(
        self, topic: str, records: Iterable[tuple[bytes | None, bytes | None]], partition: int | None = None
    ) -> int:
        """Send keys and values as they are, and return their number once Kafka has them all."""
        sent, rest = 0, iter(records)
        while chunk := list(islice(rest, _CHUNK)):
            await self.topics.require(topic)
            try:
                with self._cluster.explaining_errors():
                    await asyncio.gather(
                        *[await self._producer.send(topic, value, key, partition) for key, value in chunk]
                    )
            except KafkaUnavailable:
                self.topics.doubt(topic)
                raise
            sent += len(chunk)
        return sent


def backdated(at: datetime, sent: datetime) -> bool:
    """Whether an erase means an earlier time than its own sending."""
    return at < sent - _ON_ITS_WAY


async def covering(at: datetime, erase: Erase, table: "Table", now: datetime) -> datetime:
    """A new erase's stamp, raised over the held events that a fast clock has dated after now."""
    with suppress(ValidationError):
        if (last := await table.last_event(erase.shopper_id or "", now)) > now:
            return max(at, last)
    return at


def _shopper_key(event: Message | Command) -> bytes | None:
    return event.shopper_id.encode() if event.shopper_id else None


def _encoded(event: Message | Command) -> bytes:
    return event.model_dump_json(exclude_none=True).encode()
