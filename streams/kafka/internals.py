"""Every use of Faust's and aiokafka's private names, each mending a fault of theirs. Both are pinned.

The changes are made to instances, so other users of these libraries in the process see none of them.
"""

import asyncio
from collections.abc import Callable, Coroutine, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition, errors
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.consumer.fetcher import FetchResult, OffsetResetStrategy
from aiokafka.protocol.commit import OffsetFetchRequest
from aiokafka.protocol.fetch import FetchRequest
from aiokafka.protocol.metadata import MetadataRequest

if TYPE_CHECKING:
    # Faust takes most of a second to import, and only the worker needs it.
    from faust.types import AppT, ChannelT

_Result = TypeVar("_Result")

_LEAVE_SECONDS = 3


def _never_create_topics(client: Any) -> None:
    """aiokafka lets the broker create, with its defaults, any topic whose metadata it asks for."""
    connect = client._get_conn

    def send(connection: Any, request: Any, **options: Any) -> Any:
        if isinstance(request, MetadataRequest) and request._allow_auto_topic_creation is None:
            request._allow_auto_topic_creation = False
        return type(connection).send(connection, request, **options)

    async def get_connection(*arguments: Any, **options: Any) -> Any:
        if connection := await connect(*arguments, **options):
            connection.send = partial(send, connection)
        return connection

    client._get_conn = get_connection


def _raise_group_error(request: Any, response: Any) -> None:
    """aiokafka takes a coordinator that has moved, or is still loading, for a group with no offsets."""
    if isinstance(request, OffsetFetchRequest) and response.API_VERSION > 1 and response.error_code:
        raise errors.for_code(response.error_code)()


class Admin(AIOKafkaAdminClient):  # type: ignore[misc]
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        _never_create_topics(self._client)

    async def start(self) -> None:
        """aiokafka takes the refusal of an OAuth token for a login, and then finds no brokers."""
        await super().start()
        if not self._client.cluster.brokers():
            raise errors.AuthenticationFailedError

    async def summon(self, topics: list[str]) -> None:
        """Let the broker create these with its defaults."""
        await self._send_request(MetadataRequest(topics, allow_auto_topic_creation=True))

    async def _send_request(self, request: Any, node_id: int | None = None) -> Any:
        """aiokafka asks one broker at random, and a dead one is listed for some seconds more."""
        *others, last = (
            [node_id] if node_id is not None else [each.nodeId for each in self._client.cluster.brokers()]
        )
        for node in others:
            with suppress(errors.KafkaError):
                return await super()._send_request(request, node)
        response = await super()._send_request(request, last)
        _raise_group_error(request, response)
        if isinstance(request, OffsetFetchRequest):
            # The built-in cluster answers a request for all offsets with null.
            response.topics = response.topics or []
        return response


class Producer(AIOKafkaProducer):  # type: ignore[misc]
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        _never_create_topics(self.client)


class Consumer(AIOKafkaConsumer):  # type: ignore[misc]
    """Reads committed records from the earliest on, and halts a partition before a corrupt batch.

    aiokafka would raise with no offset, and lose what it had taken from other partitions in that call.
    """

    def __init__(self, **options: Any) -> None:
        super().__init__(
            **options,
            isolation_level="read_committed",
            auto_offset_reset="earliest",
            enable_auto_commit=False,
        )
        self.corrupt: dict[TopicPartition, int] = {}
        """Where partitions have halted. Each is paused until `move`."""
        _never_create_topics(self._client)
        self._client.send = partial(self._send, self._client.send)

    async def start(self) -> None:
        await super().start()
        self._fetcher._records = _Watched(self._watch)

    async def stop(self) -> None:
        """Leaving a group waits for a broker that may never answer. It drops us by itself in time."""
        try:
            async with asyncio.timeout(_LEAVE_SECONDS):
                await super().stop()
        except TimeoutError:
            if self._fetcher:
                await self._fetcher.close()
            await self._client.close()

    def move(self, tp: TopicPartition, offset: int) -> None:
        """Go on from this offset, also after a halt."""
        self.seek(tp, offset)
        self.resume(tp)

    def _halt(self, tp: TopicPartition, offset: int) -> None:
        if tp in self.assignment():
            self.corrupt[tp] = offset
            self.pause(tp)

    def _watch(self, tp: TopicPartition, fetched: Any) -> None:
        if not isinstance(fetched, FetchResult):
            return
        batches = fetched._partition_records

        def until_corrupt(records: Iterator[Any]) -> Iterator[Any]:
            try:
                yield from records
            except Exception:
                # A bad checksum, or whatever a codec raises at bytes that it cannot unpack.
                self._halt(tp, batches.next_fetch_offset)

        batches._records_iterator = until_corrupt(batches._records_iterator)

    async def _send(self, send: Any, node: int, request: Any, **options: Any) -> Any:
        response = await send(node, request, **options)
        _raise_group_error(request, response)
        if isinstance(request, FetchRequest):
            # The broker finds a damaged header by itself. aiokafka would ask again at once, for ever.
            for topic, partitions in response.topics:
                for number, code, *_ in partitions:
                    if code == errors.CorruptRecordException.errno:
                        [offset] = [at for n, at, _ in dict(request.topics)[topic] if n == number]
                        self._halt(TopicPartition(topic, number), offset)
        return response


class _Watched(dict[TopicPartition, Any]):
    """The fetcher's buffer, which shows us each entry as it comes."""

    def __init__(self, watch: Callable[[TopicPartition, Any], None]) -> None:
        self._watch = watch

    def __setitem__(self, tp: TopicPartition, fetched: Any) -> None:
        self._watch(tp, fetched)
        super().__setitem__(tp, fetched)


class Broken(Exception):
    """This consumer cannot go on. A new one resumes from the committed offsets."""


@dataclass(frozen=True)
class Fetched:
    """What one fetch has handed to Faust, and where it left the partitions."""

    offsets: dict[TopicPartition, list[int]]
    positions: dict[TopicPartition, int]
    """Past the records, and past aborted records and transactions' markers, which nobody is handed."""
    corrupt: dict[TopicPartition, int]
    rewound: dict[TopicPartition, int]
    """Partitions that now end before the group's offset, each with the offset that it is read from."""


class _Member(Consumer):
    """The consumer in Faust's thread."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._kept: dict[TopicPartition, int] = {}

    async def seek_to_committed(self) -> dict[TopicPartition, int]:
        """aiokafka's leaves a partition with no offset where it is, past records that Faust has dropped."""
        assigned = self.assignment()
        held = await self._coordinator.fetch_committed_offsets(assigned)
        assigned &= self.assignment()
        self._kept = {tp: entry.offset for tp, entry in held.items() if tp in assigned}
        for tp, offset in self._kept.items():
            self.seek(tp, offset)
        for tp in assigned - held.keys():
            self._subscription._assigned_state(tp).await_reset(OffsetResetStrategy.EARLIEST)
            self._fetcher._records.pop(tp, None)
        self._fetcher._notify(self._fetcher._wait_consume_future)
        return dict(self._kept)

    async def fetched(self, records: Mapping[TopicPartition, list[Any]]) -> Fetched:
        offsets = {tp: [record.offset for record in found] for tp, found in records.items()}
        states = {tp: self._subscription._assigned_state(tp) for tp in self.assignment()}
        positions = {tp: state.position for tp, state in states.items() if state.has_valid_position}
        self.corrupt = {tp: at for tp, at in self.corrupt.items() if positions.get(tp) == at}
        self.resume(*self.paused() - self.corrupt.keys())
        # No seek goes behind the group's offset, so aiokafka has found it out of range and started over.
        starts = positions | {tp: found[0] for tp, found in offsets.items()}
        rewound = {tp: at for tp, at in starts.items() if at < self._kept.get(tp, 0)}
        fetched = Fetched(offsets, self._kept | positions, dict(self.corrupt), rewound)
        # At once: when the partition has grown past the old offset, the next owner could not tell.
        await self.keep(rewound)
        return fetched

    async def keep(self, offsets: Mapping[TopicPartition, int]) -> None:
        if not (offsets := {tp: offset for tp, offset in offsets.items() if tp in self.assignment()}):
            return
        await self.verify()
        # Refused if the group has moved on. The partitions' next owner then repeats the batch.
        with suppress(errors.CommitFailedError, errors.IllegalStateError):
            await self.commit(offsets)
            self._kept |= offsets

    async def verify(self) -> None:
        # After an error such as a refused group, aiokafka waits for a poll to raise it. Faust never polls.
        self._coordinator.check_errors()
        # Kafka deletes a group's offsets with their topic. A new one may be past our position by now.
        kept = self._kept.keys() & self.assignment()
        if kept - (await self._coordinator.fetch_committed_offsets(kept)).keys():
            raise Broken("a topic was deleted")

    async def retry(
        self, halted: Mapping[TopicPartition, int], offsets: Mapping[TopicPartition, int]
    ) -> None:
        # After a rebalance a partition may have halted elsewhere, with sound records between the two.
        for tp in self.paused():
            if tp in halted and halted[tp] == self.corrupt.get(tp):
                self.move(tp, offsets[tp])

    async def extents(self) -> dict[TopicPartition, range]:
        if not (assigned := list(self.assignment())):
            return {}
        starts, ends = await self.beginning_offsets(assigned), await self.end_offsets(assigned)
        return {tp: range(starts[tp], ends[tp]) for tp in assigned}

    async def missing(self) -> set[str]:
        return set(self.subscription() - self._client.cluster.topics())


class Seam:
    """Puts our consumer under a Faust app that has not started, and reaches it in Faust's thread.

    Each coroutine raises `Broken`.
    """

    def __init__(self, app: "AppT", options: Mapping[str, Any], on_fetch: Callable[[Fetched], None]) -> None:
        self._app = app
        consumer: Any = app.consumer
        self._thread = thread = consumer._thread
        fetch_records, getmany = thread._fetch_records, consumer._getmany

        async def fetch_in_thread(member: _Member, *arguments: Any, **keywords: Any) -> Any:
            records = await fetch_records(member, *arguments, **keywords)
            return records, await member.fetched(records)

        async def fetch(**keywords: Any) -> Any:
            records, fetched = await getmany(**keywords)
            # Faust drops, silently, any record below the highest offset that it has seen or sought.
            consumer._read_offset.clear()
            on_fetch(fetched)
            return records

        # Faust's own consumer reads aborted transactions, and has no setting for that or for its fetch wait.
        thread._create_consumer = lambda loop: _Member(**options)
        thread._fetch_records, consumer._getmany = fetch_in_thread, fetch
        # In a rebalance during a stop, Faust closes the consumer from the wrong thread, and half way.
        thread.close = lambda: None

    def deliver_directly(self, channel: "ChannelT[bytes]") -> None:
        """Faust starts four tasks for each record, in case its delivery blocks and a rebalance must end it.

        That costs more than decoding and storing the record. Only a full or suspended queue blocks.
        """
        consumer: Any = self._app.consumer
        race = consumer.wait_first

        async def wait_first(*waits: Any, **options: Any) -> Any:
            if len(waits) != 2 or channel.queue.full() or not self._app.flow_control.is_active():
                return await race(*waits, **options)
            delivery, suspension = waits
            suspension.close()
            return await delivery

        consumer.wait_first = wait_first

    async def commit(self, offsets: Mapping[TopicPartition, int]) -> None:
        await self._call(_Member.keep, {TopicPartition(*tp): offset for tp, offset in offsets.items()})

    async def verify(self) -> None:
        """Raises if the group refuses us, or has lost its offsets."""
        if self._thread._consumer and self._thread._consumer._coordinator:
            await self._call(_Member.verify)

    async def retry(
        self, halted: Mapping[TopicPartition, int], offsets: Mapping[TopicPartition, int]
    ) -> None:
        """Fetch the partitions that are still halted there again, from these offsets."""
        await self._call(_Member.retry, halted, offsets)

    async def extents(self) -> dict[TopicPartition, range]:
        """The offsets that each of our partitions holds, up to its first open transaction."""
        return await self._call(_Member.extents)

    async def missing(self) -> set[str]:
        """The topics that we subscribe to and the cluster does not have."""
        return await self._call(_Member.missing) if self._thread._consumer else set()

    async def _call(self, method: Callable[..., Coroutine[Any, Any, _Result]], *arguments: Any) -> _Result:
        # Not through Faust's queue of calls, where two that wait for a broker hold up all others.
        call = method(self._thread._consumer, *arguments)
        try:
            future = asyncio.run_coroutine_threadsafe(call, self._thread.thread_loop)
        except RuntimeError as error:
            call.close()
            raise Broken("its thread has ended") from error
        try:
            return await asyncio.wrap_future(future)
        except errors.KafkaError as error:
            raise Broken(type(error).__name__) from error
        except asyncio.CancelledError:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            raise Broken("its thread has ended") from None
