"""Transactions, and offsets that go backwards, on Apache Kafka."""

import asyncio
import threading
from dataclasses import replace

import pytest
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition

from streams.app import Options, running
from streams.kafka import subscription
from streams.kafka.topics import config_of
from tests.streams.support import (
    all_committed,
    all_stored,
    committed,
    create_topic,
    exists,
    metric,
    records,
    search,
    stored,
    until,
)

pytestmark = pytest.mark.usefixtures("apache_kafka")

WINDOW = Options("window")


@pytest.fixture
async def cluster(cluster):
    cluster = replace(cluster, input_topic=f"{cluster.topic_prefix}shop", partitions=1)
    await create_topic(cluster, cluster.messages_topic)
    return cluster


def searches(prefix, count):
    return [search(f"{prefix}{number}", "lamp") for number in range(count)]


async def delete(cluster):
    async def gone():
        return not await exists(cluster, cluster.messages_topic)

    async with cluster.admin() as admin:
        await admin.delete_topics([cluster.messages_topic])
    await until(gone)


async def make_anew(cluster):
    await delete(cluster)
    await create_topic(cluster, cluster.messages_topic)


async def test_only_committed_records_are_read_and_the_rest_is_no_lag(cluster, table):
    events = {name: search(name, "lamp") for name in ("aborted", "committed", "open", "last")}

    async def send(name):
        await shop.begin_transaction()
        await shop.send_and_wait(cluster.messages_topic, events[name].model_dump_json().encode())

    async with (
        AIOKafkaProducer(bootstrap_servers=cluster.brokers, transactional_id=cluster.topic_prefix) as shop,
        running(cluster, table, None, WINDOW) as worker,
    ):
        await send("aborted")
        await shop.abort_transaction()
        await send("committed")
        await shop.commit_transaction()
        await send("open")
        await all_stored(table, [events["committed"]])
        assert await stored(table, events.values()) == {"committed"}
        await shop.commit_transaction()
        await send("last")
        await shop.abort_transaction()
        await all_stored(table, [events["open"]])
        await until(worker._subscriptions[0].caught_up)
    assert await stored(table, events.values()) == {"committed", "open"}
    assert [record.offset for record in await records(cluster, cluster.messages_topic)] == [2, 4]


async def test_group_offset_beyond_the_end_reads_the_partition_from_its_start(cluster, table, publisher):
    tp, events = TopicPartition(cluster.messages_topic, 0), searches("u", 3)
    async with AIOKafkaConsumer(
        bootstrap_servers=cluster.brokers, group_id=cluster.group("window"), enable_auto_commit=False
    ) as other:
        other.assign([tp])
        await other.commit({tp: 1000})
    rewinds = metric("offset_rewinds_total")

    async def is_mended():
        return await committed(cluster) == 0

    async with running(cluster, table, None, WINDOW):
        await until(is_mended)
        await publisher.publish(events)
        await all_stored(table, events)
    assert metric("offset_rewinds_total") == rewinds + 1


async def test_topic_made_anew_under_a_running_worker_is_read(cluster, table, publisher):
    old, new = searches("old", 20), searches("new", 3)
    await publisher.publish(old)
    async with running(cluster, table, None, WINDOW):
        await all_stored(table, old)
        await make_anew(cluster)
        await publisher.publish(new)
        await all_stored(table, new)


async def test_deleted_topic_of_ours_is_created_again_by_the_worker(cluster, table, monkeypatch):
    monkeypatch.setattr(subscription, "_PROBE_SECONDS", 0.5)
    ours = replace(cluster, input_topic=None)
    async with running(ours, table, None, WINDOW) as worker:
        await worker.ready()
        await delete(ours)
        await until(lambda: exists(ours, ours.messages_topic))
    async with ours.admin() as admin:
        assert (
            ours.own_topics[ours.messages_topic].items()
            <= (await config_of(admin, ours.messages_topic)).items()
        )


async def test_topic_made_anew_and_filled_past_the_offset_of_a_busy_worker_is_read(cluster, table, publisher):
    """Here no offset is ever out of range: the worker fetches nothing until the new topic is the longer."""
    old, new = searches("old", 3), searches("new", 20)
    await publisher.publish(old)

    async with running(cluster, table, None, WINDOW) as worker:
        await until(lambda: all_committed(cluster))
        thread = worker._subscriptions[0]._running[1]._thread
        blocked, released = threading.Event(), threading.Event()
        thread.thread_loop.call_soon_threadsafe(lambda: (blocked.set(), released.wait(60)))
        try:
            await until(blocked.is_set)
            # The fetch under way comes back empty.
            await asyncio.sleep(0.5)
            await make_anew(cluster)
            await publisher.publish(new)
        finally:
            released.set()
        await all_stored(table, new)
