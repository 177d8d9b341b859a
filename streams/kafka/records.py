"""Kafka records, and reading a topic once from outside any consumer group."""

from bisect import bisect_left
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from streams.kafka.cluster import Cluster
from streams.kafka.corruption import CorruptBatch, ordered_skips, resume_at
from streams.kafka.cursor import Cursor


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
    """All that a topic holds now, in batches; or `only` these sorted offsets of each partition.

    Raises `KafkaUnavailable`, which is a `CorruptBatch` at one that nobody has ordered skipped.
    """
    async with Cursor.open(cluster, topic) as cursor:
        for partition, extent in cursor.extents.items():
            wanted, position = extent if only is None else only.get(partition, ()), extent.start
            while (start := _first(wanted, position)) in extent:
                found, position = await cursor.read(partition, start)
                if position == start:
                    position = resume_at(await ordered_skips(cluster), topic, partition, start)
                if position == start:
                    raise CorruptBatch(topic, partition, start)
                yield [
                    Record(topic, partition, r.offset, record_time(r.timestamp / 1000), r.key, r.value)
                    for r in found
                    if _first(wanted, r.offset) == r.offset
                ]


def _first(wanted: Sequence[int], offset: int) -> int:
    """The first wanted offset from this one on, or -1."""
    index = bisect_left(wanted, offset)
    return wanted[index] if index < len(wanted) else -1
