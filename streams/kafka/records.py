"""Kafka records, and reading a topic once from outside any consumer group."""

import asyncio
from bisect import bisect_left
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from aiokafka import AIOKafkaConsumer, TopicPartition

from streams.kafka.cluster import CONNECT_SECONDS, Cluster

_BATCH = 500


@dataclass(frozen=True, slots=True, repr=False)
class Record:
    """One Kafka record. A tombstone has no value."""

    topic: str
    partition: int
    offset: int
    at: datetime
    key: bytes | None
    value: bytes | None

    @property
    def source(self) -> dict[str, Any]:
        """What a log line or a dead letter may say of it."""
        return {"topic": self.topic, "partition": self.partition, "offset": self.offset}


def record_time(seconds: float | None) -> datetime:
    """A record's timestamp, or now for a record that has none."""
    # Kafka counts milliseconds, but takes a producer's seconds, microseconds or nanoseconds as they come.
    for scale in (1, 1e3, 1e-3, 1e-6):
        if seconds and 1e8 <= seconds * scale < 1e11:
            return datetime.fromtimestamp(round(seconds * scale, 3), UTC)
    return datetime.now(UTC)


async def scan(
    cluster: Cluster, topic: str, only: Mapping[int, Sequence[int]] | None = None
) -> AsyncIterator[list[Record]]:
    """All that a topic holds now, in batches; or `only` these sorted offsets of each partition."""
    async with cluster.admin() as admin:
        if topic not in await admin.list_topics():
            return
        [description] = await admin.describe_topics([topic])
    partitions = [TopicPartition(topic, entry["partition"]) for entry in description["partitions"]]
    consumer = AIOKafkaConsumer(
        **cluster.client_arguments(),
        auto_offset_reset="earliest",
        fetch_max_wait_ms=50,
        request_timeout_ms=CONNECT_SECONDS * 1000,
    )
    try:
        with cluster.explaining_errors():
            await consumer.start()
            consumer.assign(partitions)
            starts, ends = (
                await consumer.beginning_offsets(partitions),
                await consumer.end_offsets(partitions),
            )
            for tp in partitions:
                wanted = range(ends[tp]) if only is None else only.get(tp.partition, ())
                async for batch in _scan_partition(consumer, tp, wanted, starts[tp], ends[tp]):
                    yield batch
    finally:
        await consumer.stop()


async def _scan_partition(
    consumer: AIOKafkaConsumer, tp: TopicPartition, wanted: Sequence[int], position: int, end: int
) -> AsyncIterator[list[Record]]:
    def first_wanted(offset: int) -> int:
        index = bisect_left(wanted, offset)
        return wanted[index] if index < len(wanted) else -1

    while 0 <= (start := first_wanted(position)) < end:
        if start != await consumer.position(tp):
            consumer.seek(tp, start)
        found = []
        async with asyncio.timeout(3 * CONNECT_SECONDS):
            # The position also moves without a record, over a transaction's marker.
            while (position := await consumer.position(tp)) == start:
                found = (await consumer.getmany(tp, timeout_ms=500, max_records=_BATCH)).get(tp, [])
        yield [
            Record(tp.topic, tp.partition, r.offset, record_time(r.timestamp / 1000), r.key, r.value)
            for r in found
            if first_wanted(r.offset) == r.offset
        ]
