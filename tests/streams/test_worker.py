"""The whole worker in this process: Faust, consumer groups and timers."""

import asyncio
import logging
import threading
from contextlib import suppress
from dataclasses import replace

import confluent_kafka
import pytest
from aiokafka.errors import GroupAuthorizationFailedError
from faust.transport.consumer import Consumer

from schemas.events import Erase
from streams.agents.window import OnlyDeadLetters
from streams.app import Options, _repeat, running
from streams.kafka import internals, subscription
from streams.telemetry.health import Health
from tests.scripted import ScriptedReader
from tests.streams.support import ago, all_committed, committed, metric, records, redis_dump, search, until


async def test_erase_during_a_model_call_then_a_replay_leaves_no_word_anywhere(
    cluster, quick_table, publisher, caplog
):
    entered, released = threading.Event(), threading.Event()

    class Held(ScriptedReader):
        def read(self, sessions):
            entered.set()
            assert released.wait(60)
            return super().read(sessions)

    caplog.set_level(logging.DEBUG, "streams")
    reader = Held({"case for my Pixel 8": "Product case Said Own pixel 8", "my Kindle": "Said Own kindle"})
    await publisher.publish([search("u1", "case for my Pixel 8")])
    async with running(cluster, quick_table, reader) as worker:
        await until(entered.is_set)
        await publisher.submit(Erase(shopper_id="u1"), quick_table)
        released.set()
        await until(lambda: reader.sessions)
        erased = metric("events_total", outcome="erased")
        async with running(
            replace(cluster, group_id="replay"), quick_table, None, Options("window")
        ) as replay:
            await replay.drained()
        assert metric("events_total", outcome="erased") == erased + 1
        ours = (cluster.commands_topic, cluster.ready_topic, cluster.dead_letters_topic)
        topics = [(r.key, r.value) for topic in ours for r in await records(cluster, topic)]
        everything = f"{await redis_dump(quick_table.redis)} {topics} {[vars(r) for r in caplog.records]}"
        assert "pixel" not in everything.lower()
        assert await quick_table.profile("u1") is None

        await publisher.publish([search("u1", "my Kindle", at=ago(seconds=0))])
        await worker.drained()
    assert [fact.value for fact in (await quick_table.profile("u1")).ledger.facts] == ["kindle"]


async def test_bad_deploy_stops_without_committing_and_the_next_one_loses_nothing(
    cluster, quick_table, publisher
):
    def broken(raw):
        raise ValueError("text: is missing")

    codecs = ["none", "gzip", "snappy", "lz4", "zstd"]
    for codec in codecs:
        with confluent_kafka.Producer(
            {"bootstrap.servers": cluster.brokers, "compression.type": codec}
        ) as shop:
            for number in range(4):
                event = search(f"{codec}{number}", "lamp " * 50).model_dump_json()
                shop.produce(cluster.messages_topic, event, key=b"\xff wrong" if number else None)
    options = Options("window", dead_letter_run=20, dead_letter_seconds=0.5)
    with pytest.raises(OnlyDeadLetters):
        async with running(cluster, quick_table, None, replace(options, session_timeout=6), decode=broken):
            await asyncio.sleep(120)
    assert await committed(cluster) == 0

    async with running(cluster, quick_table, None, replace(options, session_timeout=6)):
        await until(lambda: all_committed(cluster))
    assert (await quick_table.backlog.status(ago(seconds=0))).unread_shoppers == 20


@pytest.mark.parametrize("lost", [1, 2], ids=["in the middle", "at the end"])
async def test_record_that_faust_loses_is_fetched_again(cluster, quick_table, publisher, monkeypatch, lost):
    deliver, dropped = Consumer.getmany, []

    async def losing(self, timeout):  # noqa: ASYNC109
        async for tp, message in deliver(self, timeout):
            if message.offset == lost and not dropped:
                dropped.append(message)
            else:
                yield tp, message

    monkeypatch.setattr(Consumer, "getmany", losing)
    monkeypatch.setattr(subscription, "_PROBE_SECONDS", 0.5)
    await publisher.publish(search("u1", "lamp", f"s{number}") for number in range(3))
    async with running(cluster, quick_table, None, Options("window", session_timeout=6)):
        await until(lambda: all_committed(cluster))
    assert dropped
    assert (await quick_table.backlog.status(ago(seconds=0))).unread_sessions == 3


@pytest.mark.parametrize("call", ["commit", "fetched"])
async def test_consumer_that_raises_is_replaced(cluster, quick_table, publisher, monkeypatch, call):
    original, errors = getattr(internals._Member, call), [GroupAuthorizationFailedError()]

    async def failing(self, records):
        if errors and records:
            raise errors.pop()
        return await original(self, records)

    monkeypatch.setattr(internals._Member, call, failing)
    await publisher.publish([search("u1", "lamp")])
    async with running(cluster, quick_table, None, Options("window", session_timeout=6)):
        await until(lambda: all_committed(cluster))
    assert not errors


async def test_timer_whose_client_swallows_the_cancellation_still_ends():
    async def step():
        with suppress(asyncio.CancelledError):
            await asyncio.Event().wait()
        return False

    timer = asyncio.create_task(_repeat("sweep", 3600, step, Health()))
    await asyncio.sleep(0)
    timer.cancel()
    await asyncio.wait([timer], timeout=10)
    assert timer.cancelled()
