"""Reads a topic at any offset, from outside any consumer group."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from aiokafka import TopicPartition

from streams.kafka.cluster import CONNECT_SECONDS, Cluster
from streams.kafka.internals import Consumer
from streams.kafka.topics import partitions_of

_BATCH = 500


class Cursor:
    """Use as `async with Cursor.open(cluster, topic) as cursor`. Raises `KafkaUnavailable`."""

    def __init__(self, consumer: Consumer, topic: str, extents: dict[int, range]) -> None:
        self.extents = extents
        """The offsets that each partition held at the opening, up to its first open transaction."""
        self._consumer = consumer
        self._topic = topic

    @classmethod
    @asynccontextmanager
    async def open(cls, cluster: Cluster, topic: str, **options: Any) -> AsyncIterator["Cursor"]:
        partitions = [TopicPartition(topic, number) for number in await partitions_of(cluster, topic)]
        consumer = Consumer(
            **cluster.client_arguments(),
            **options,
            fetch_max_wait_ms=50,
            request_timeout_ms=CONNECT_SECONDS * 1000,
        )
        try:
            with cluster.explaining_errors():
                extents = {}
                if partitions:
                    await consumer.start()
                    starts = await consumer.beginning_offsets(partitions)
                    ends = await consumer.end_offsets(partitions)
                    extents = {tp.partition: range(starts[tp], ends[tp]) for tp in partitions}
                yield cls(consumer, topic, extents)
        finally:
            await consumer.stop()

    async def read(self, partition: int, offset: int) -> tuple[list[Any], int]:
        """Some of aiokafka's records from an offset on, and the offset to go on from.

        That is the same offset where it lies in a corrupt batch.
        """
        tp, consumer = TopicPartition(self._topic, partition), self._consumer
        if consumer.assignment() != {tp}:
            consumer.assign([tp])
            consumer.move(tp, offset)
        elif consumer.paused() or await consumer.position(tp) != offset:
            consumer.move(tp, offset)
        found = []
        async with asyncio.timeout(3 * CONNECT_SECONDS):
            # The position also moves without a record, over aborted ones and a transaction's marker.
            while (position := await consumer.position(tp)) == offset and not consumer.paused():
                found = (await consumer.getmany(tp, timeout_ms=10, max_records=_BATCH)).get(tp, [])
        return found, position
