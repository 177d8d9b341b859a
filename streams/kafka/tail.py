"""Following a topic from outside any consumer group."""

import sys
from collections.abc import AsyncIterator

from streams.kafka.cluster import Cluster
from streams.kafka.corruption import CorruptBatch
from streams.kafka.records import Record, scan


class Tail:
    def __init__(self, cluster: Cluster, topic: str, *, strict: bool = False) -> None:
        """Unless `strict`, a corrupt batch holds up only the rest of its own partition."""
        self._strict = strict
        self._cluster = cluster
        self._topic = topic
        self._next: dict[int, int] = {}

    async def new(self) -> AsyncIterator[Record]:
        """What has come since the last call; at first, all that the topic holds."""
        async with self._cluster.admin() as admin:
            if self._topic not in await admin.list_topics():
                return
            [description] = await admin.describe_topics([self._topic])
        numbers = [entry["partition"] for entry in description["partitions"]]
        rest = {number: range(self._next.get(number, 0), sys.maxsize) for number in numbers}
        while rest:
            try:
                async for batch in scan(self._cluster, self._topic, rest):
                    for record in batch:
                        yield record
                        self._next[record.partition] = record.offset + 1
                        rest[record.partition] = range(record.offset + 1, sys.maxsize)
                return
            except CorruptBatch as corrupt:
                if self._strict:
                    raise
                del rest[corrupt.partition]
