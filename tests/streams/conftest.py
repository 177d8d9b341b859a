import itertools
from datetime import UTC, datetime, timedelta

import pytest

from ledger.store.backlog import Timing
from ledger.store.table import Table
from streams.agents.model import Model
from streams.agents.read import Announcement, Read
from streams.agents.retries import Retries
from streams.agents.window import Intake
from streams.kafka.publisher import Publisher
from streams.kafka.records import Record
from streams.telemetry.health import Health
from tests.streams.support import new_cluster, suit_the_mock_broker


@pytest.fixture
def cluster(kafka, kafka_is_built_in, monkeypatch):
    if kafka_is_built_in:
        suit_the_mock_broker(monkeypatch.setattr)
    return new_cluster(kafka)


@pytest.fixture
def own_cluster(own_kafka):
    return new_cluster(own_kafka.address)


@pytest.fixture
async def publisher(cluster):
    async with Publisher.open(cluster) as publisher:
        yield publisher


@pytest.fixture
def quick_table(table):
    return Table(table.redis, timing=Timing(quiet=0, retry=0))


class Stages:
    """The two agents driven by hand, with real Redis and Kafka behind them but no consumer group."""

    def __init__(self, cluster, table, publisher):
        self.cluster, self.table, self.publisher = cluster, table, publisher
        self.health = Health()
        self.intake = Intake(cluster, table, publisher, Retries(self.health, "window"))
        self.models = []
        self._offsets = itertools.count()

    def record(self, value, topic=None, at=None):
        raw = value if value is None or isinstance(value, bytes) else value.model_dump_json().encode()
        topic = topic or self.cluster.messages_topic
        return Record(topic, 0, next(self._offsets), at or datetime.now(UTC), None, raw)

    async def take(self, *values):
        return await self.intake.take([self.record(value) for value in values])

    async def read(self, reader, shoppers=()):
        """Announce these shoppers, and then whoever is due, until nobody is."""
        self.models.append(model := Model(reader, self.health, 60, self.table.policy.vocabulary))
        agent = Read(self.cluster, self.table, self.publisher, Retries(self.health, "read"), model, 16)
        soon = timedelta(seconds=10)
        while shoppers := shoppers or await self.table.backlog.claim(datetime.now(UTC) + soon):
            due = [self.record(Announcement(shopper_id=id), self.cluster.ready_topic) for id in shoppers]
            await agent.handle(due, lambda: False)
            shoppers = ()

    async def facts(self, shopper):
        return sorted(fact.value for fact in (await self.table.profile(shopper)).ledger.facts)

    async def status(self):
        return await self.table.backlog.status(datetime.now(UTC))


@pytest.fixture
async def stages(cluster, quick_table, publisher):
    stages = Stages(cluster, quick_table, publisher)
    yield stages
    for model in stages.models:
        await model.close()
