"""Corrupt batches, and on-call's orders to step over them.

An order is a record on the dead-letter topic, which each worker can already read, so it needs no restart
and no further right, and it holds for `recover` too.
"""

from contextlib import suppress

from pydantic import ValidationError

from schemas.base import Shape
from streams.kafka.cluster import Cluster, KafkaUnavailable
from streams.kafka.cursor import Cursor
from streams.kafka.topics import Topics

# One partition, so that finding the orders does not take reading every dead letter.
_ORDERS = 0


class CorruptBatch(KafkaUnavailable):
    def __init__(self, topic: str, partition: int, offset: int) -> None:
        super().__init__(
            f"Partition {partition} of {topic} has a corrupt batch at offset {offset}. If no replica has it "
            f"whole, `shopper-ledger skip {topic}:{partition}:{offset}` gives its records up."
        )
        self.partition = partition


class NothingToSkip(Exception):
    """The message says why."""


class Skip(Shape):
    """Where an offset from `first` to before `resume` cannot be read, go on at `resume`."""

    version: int = 1
    topic: str
    partition: int
    first: int
    resume: int


def resume_at(skips: list[Skip], topic: str, partition: int, offset: int) -> int:
    """Where to go on from a corrupt offset: the same offset, unless there is an order for it."""
    ours = [skip for skip in skips if (skip.topic, skip.partition) == (topic, partition)]
    return max((skip.resume for skip in ours if skip.first <= offset < skip.resume), default=offset)


async def ordered_skips(cluster: Cluster) -> list[Skip]:
    skips = []
    async with Cursor.open(cluster, cluster.dead_letters_topic) as cursor:
        extent = cursor.extents.get(_ORDERS, range(0))
        offset = extent.start
        while offset < extent.stop:
            records, position = await cursor.read(_ORDERS, offset)
            # This partition can be corrupt like any other, and its own order lies behind the damage.
            offset = max(position, offset + 1)
            for record in records:
                with suppress(ValidationError):
                    skips.append(Skip.model_validate_json(record.value or b""))
    return skips


async def order_skip(cluster: Cluster, topic: str, partition: int, offset: int) -> Skip:
    """Find the first readable offset behind a corrupt one, and tell every reader to go on there."""
    # One batch a fetch. A corrupt batch's own header cannot be trusted to say where it ends.
    async with Cursor.open(cluster, topic, max_partition_fetch_bytes=1) as cursor:
        extent, resume = cursor.extents.get(partition, range(0)), offset
        if offset not in extent:
            raise NothingToSkip(f"Partition {partition} of {topic} does not hold offset {offset}.")
        while resume in extent and (await cursor.read(partition, resume))[1] == resume:
            resume += 1
    if resume == offset:
        raise NothingToSkip(f"Offset {offset} in partition {partition} of {topic} can be read.")
    skip = Skip(topic=topic, partition=partition, first=offset, resume=resume)
    await Topics(cluster).require(cluster.dead_letters_topic)
    async with cluster.producer() as producer:
        with cluster.explaining_errors():
            key, value = f"skip:{topic}:{partition}:{offset}".encode(), skip.model_dump_json().encode()
            await producer.send_and_wait(cluster.dead_letters_topic, value, key, _ORDERS)
    return skip
