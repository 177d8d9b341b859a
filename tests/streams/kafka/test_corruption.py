"""Apache Kafka with a damaged segment file."""

import struct
from dataclasses import replace

import pytest

from streams.app import Options, running
from streams.kafka import subscription
from streams.kafka.corruption import CorruptBatch
from streams.kafka.dead_letters import unresolved
from streams.telemetry.metrics import REGISTRY
from tests.streams.support import all_stored, flags, records, search, shopper_ledger, stored, until

HEADER = struct.Struct(">qi")


@pytest.fixture
def cluster(own_cluster, monkeypatch):
    monkeypatch.setattr(subscription, "_UNHALT_SECONDS", 0.3)
    return replace(own_cluster, partitions=2)


async def send_batch(cluster, partition, *shoppers):
    events = [search(shopper, "lamp " * 400) for shopper in shoppers]
    async with cluster.producer() as producer:
        batch = producer.create_batch()
        for event in events:
            assert batch.append(key=None, value=event.model_dump_json().encode(), timestamp=None)
        await (await producer.send_batch(batch, cluster.messages_topic, partition=partition))
    return events


def damage_second_batch(node, cluster, part):
    """Returns the segment and its sound bytes."""
    [segment] = (node.data / f"{cluster.messages_topic}-0").glob("*.log")
    sound = segment.read_bytes()
    start = HEADER.size + HEADER.unpack_from(sound)[1]
    with segment.open("r+b") as file:
        file.seek(start + {"records": 200, "length": 8}[part])
        file.write(bytes(4))
    return segment, sound


def halted_at(cluster):
    labels = {"topic": cluster.messages_topic, "partition": "0"}
    return REGISTRY.get_sample_value("shopper_ledger_corrupt_batch_offset", labels)


async def fill(cluster):
    """Offsets 2 to 4 of partition 0 are one batch. Returns the events before, in and behind it."""
    await cluster.create_topics()
    return [await send_batch(cluster, 0, *shoppers) for shoppers in ("ab", "cde", "f")]


@pytest.mark.parametrize("part", ["records", "length"])
async def test_corrupt_batch_halts_its_partition_alone_until_it_is_skipped(
    own_kafka, cluster, table, caplog, part
):
    before, lost, behind = await fill(cluster)
    await send_batch(cluster, 0, "g", "h")
    damage_second_batch(own_kafka, cluster, part)
    place = f"{cluster.messages_topic}:0:2"
    with pytest.raises(CorruptBatch, match=f"shopper-ledger skip {place}"):
        await records(cluster, cluster.messages_topic)

    async with running(cluster, table, None, Options("window")) as worker:
        await until(lambda: halted_at(cluster) == 2)
        await all_stored(table, before + await send_batch(cluster, 1, "x"))
        assert not await stored(table, lost + behind)
        [line] = [record for record in caplog.records if record.msg == "corrupt batch, partition halted"]
        assert (line.topic, line.partition, line.offset) == (cluster.messages_topic, 0, 2)
        assert worker.health.unready() == []

        result = await shopper_ledger("skip", place, *flags(cluster))
        assert "Skipped 3 offsets, 2 to 4," in result.stdout, result.output
        await all_stored(table, behind)
        await until(lambda: halted_at(cluster) is None)
    assert "consumer restarting" not in caplog.messages
    assert [r.offset for r in await records(cluster, cluster.messages_topic)] == [0, 1, 5, 6, 7, 0]
    assert await unresolved(cluster) == []


async def test_batch_that_is_whole_again_is_read_with_no_order(own_kafka, cluster, table):
    _, batch, behind = await fill(cluster)
    segment, sound = damage_second_batch(own_kafka, cluster, "records")
    async with running(cluster, table, None, Options("window")):
        await until(lambda: halted_at(cluster) == 2)
    assert halted_at(cluster) is None
    async with running(cluster, table, None, Options("window")):
        await until(lambda: halted_at(cluster) == 2)
        with segment.open("r+b") as file:
            file.write(sound)
        await all_stored(table, batch + behind)


async def test_skip_refuses_what_is_not_corrupt(cluster):
    await fill(cluster)
    topic = cluster.messages_topic
    refusals = {
        f"{topic}:0:3": "can be read",
        f"{topic}:0:6": "does not hold offset 6",
        f"{topic}:7:0": "does not hold offset 0",
        f"{topic}x:0:0": "does not hold offset 0",
        f"{topic}:0": "TOPIC:PARTITION:OFFSET",
    }
    for place, advice in refusals.items():
        result = await shopper_ledger("skip", place, *flags(cluster))
        assert result.exit_code and advice in result.stderr
    assert await records(cluster, cluster.dead_letters_topic) == []
