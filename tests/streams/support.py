"""What the stream tests and the fault suite share."""

import asyncio
import inspect
import uuid
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from time import monotonic

from aiokafka import TopicPartition
from aiokafka.admin import NewTopic
from aiokafka.consumer.group_coordinator import GroupCoordinator
from click.testing import CliRunner

from extractors.extractor import Extractor
from ledger.core.policy import Policy
from ledger.store.pages import unpacked
from schemas.events import Message
from shopper_ledger.build import build
from shopper_ledger.cli import main
from streams.kafka.cluster import Cluster, KafkaUnavailable
from streams.kafka.cursor import Cursor
from streams.kafka.records import scan
from streams.kafka.tail import Tail
from streams.telemetry.metrics import REGISTRY

PATIENCE = 120


def new_cluster(brokers):
    return Cluster(brokers, topic_prefix=f"test-{uuid.uuid4().hex[:8]}.", partitions=4)


def suit_the_mock_broker(patch):
    """Work around librdkafka's cluster. `patch` is `setattr`, or pytest's."""
    assign = GroupCoordinator._perform_assignment

    async def late_assignment(self, response):
        # It refuses a follower's SyncGroup that comes after the leader's.
        if len(response.members) > 1:
            await asyncio.sleep(0.5)
        return await assign(self, response)

    patch(GroupCoordinator, "_perform_assignment", late_assignment)


def ago(**period):
    return datetime.now(UTC) - timedelta(**period)


def search(shopper, text, session="s1", at=None):
    return Message(shopper_id=shopper, session_id=session, text=text, at=at or ago(hours=1))


async def until(condition, seconds=PATIENCE):
    """Wait for a function, or a coroutine function, to return something true."""
    deadline = monotonic() + seconds
    while True:
        result = condition()
        if result := await result if inspect.isawaitable(result) else result:
            return result
        assert monotonic() < deadline, f"still false after {seconds} s"
        await asyncio.sleep(0.15)


def metric(name, **labels):
    return REGISTRY.get_sample_value(f"shopper_ledger_{name}", labels) or 0


async def create_topic(cluster, name, config=None, partitions=1):
    """As a shop would make it: with the broker's defaults, but for `config`."""
    async with cluster.admin() as admin:
        description = await admin.describe_cluster()
        if description["controller_id"] not in [broker["node_id"] for broker in description["brokers"]]:
            await admin.summon([name])
            return
        response = await admin.create_topics([NewTopic(name, partitions, 1, topic_configs=config)])
    assert [code for _, code, *_ in response.topic_errors] == [0]
    await until(lambda: exists(cluster, name))


async def exists(cluster, name):
    async with cluster.admin() as admin:
        return name in await admin.list_topics()


async def records(cluster, topic):
    return [record async for batch in scan(cluster, topic) for record in batch]


async def committed(cluster, topic=None):
    """How many records of a topic, by default the input, the window's group has committed."""
    topic = topic or cluster.messages_topic
    partitions = [TopicPartition(topic, number) for number in range(cluster.partitions)]

    async def ask():
        # A group's coordinator takes a moment to appear, or to move.
        with suppress(KafkaUnavailable):
            async with cluster.admin() as admin:
                return await admin.list_consumer_group_offsets(cluster.group("window"), partitions=partitions)

    return sum(max(entry.offset, 0) for entry in (await until(ask)).values())


async def all_committed(cluster, topic=None):
    """Whether the window's group has committed all of a topic."""
    with suppress(KafkaUnavailable):
        async with Cursor.open(cluster, topic or cluster.messages_topic) as cursor:
            ends = sum(extent.stop for extent in cursor.extents.values())
        return await committed(cluster, topic) == ends
    return False


async def redis_dump(redis):
    """Every key and value, as one string, with the pages uncompressed."""
    readers = {
        b"string": redis.get,
        b"hash": redis.hgetall,
        b"set": redis.smembers,
        b"zset": lambda key: redis.zrange(key, 0, -1),
        b"none": redis.get,
    }
    values = {key: await readers[await redis.type(key)](key) async for key in redis.scan_iter()}
    pages = [
        unpacked(page) for value in values.values() if isinstance(value, dict) for page in value.values()
    ]
    return repr([values, pages])


class Follower:
    """A copy of the profiles that knows of nothing but `ledger.changes` and GET."""

    def __init__(self, cluster):
        self.copy = {}
        self._tail = Tail(cluster, cluster.changes_topic)

    async def follow(self, link):
        async for record in self._tail.new():
            key = b"ledger:" + record.key
            self.copy[key] = await link.call("GET", key)
        self.copy = {key: profile for key, profile in self.copy.items() if profile}
        return self.copy


def comparable(profile):
    """All of a profile but the time of its last reading."""
    return profile.model_dump(mode="json", exclude={"stats": {"last_run_at"}})


async def stored(table, events):
    """The shoppers of these events for whom Redis holds a message."""
    return {
        each.shopper_id for each in events if (await table.explain(each.shopper_id, ago(seconds=0))).messages
    }


async def all_stored(table, events):
    async def check():
        return await stored(table, events) == {event.shopper_id for event in events}

    await until(check)


async def shopper_ledger(*arguments):
    """Run a command in this process, beside the test's event loop."""
    return await asyncio.to_thread(CliRunner().invoke, main, [str(each) for each in arguments])


def flags(cluster):
    return ["--kafka", cluster.brokers, "--topic-prefix", cluster.topic_prefix]


def fault_free(events, reader):
    """Each shopper's profile with no Kafka, no Redis and no fault."""
    now = datetime.now(UTC)
    histories = build(events, Extractor(reader), Policy(), now).histories
    profiles = {shopper: history.profile(now) for shopper, history in histories.items()}
    return {shopper: comparable(profile) for shopper, profile in profiles.items() if profile}
