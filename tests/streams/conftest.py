import itertools
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from ledger.store.backlog import Timing
from ledger.store.table import Table
from shopper_ledger.embedded import free_port
from streams.agents.model import Model
from streams.agents.read import Announcement, Read
from streams.agents.retries import Retries
from streams.agents.window import Intake
from streams.kafka.publisher import Publisher
from streams.kafka.records import Record
from streams.telemetry.health import Health
from tests.kafka_servers import NO_JARS, jars_are_there, kafka_nodes
from tests.streams.support import new_cluster, suit_the_mock_broker


@pytest.fixture
def cluster(kafka, kafka_is_built_in, monkeypatch):
    if kafka_is_built_in:
        suit_the_mock_broker(monkeypatch.setattr)
    return new_cluster(kafka)


@pytest.fixture(scope="session")
def own_kafka(tmp_path_factory):
    """A node whose files we may damage. At `secure_address` it has TLS, SCRAM, OAUTHBEARER and ACLs."""
    if not jars_are_there():
        pytest.skip(NO_JARS)
    folder, address = tmp_path_factory.mktemp("tls"), f"127.0.0.1:{free_port()}"
    cert, key, keystore = (folder / f"{name}.pem" for name in ("cert", "key", "keystore"))
    request = (
        "openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run([*request.split(), "-out", cert, "-keyout", key], check=True, capture_output=True)
    keystore.write_text(key.read_text() + cert.read_text())
    security = "org.apache.kafka.common.security"
    settings = {
        "listeners": f"SASL_SSL://{address}",
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": keystore,
        "sasl.enabled.mechanisms": "SCRAM-SHA-512,OAUTHBEARER",
        "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": (
            f"{security}.scram.ScramLoginModule required;"
        ),
        "listener.name.sasl_ssl.oauthbearer.sasl.jaas.config": (
            f'{security}.oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker";'
        ),
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS",
        "log.cleaner.backoff.ms": 500,
    }
    with kafka_nodes(settings=settings) as [node]:
        node.secure_address, node.authority = address, cert
        yield node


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
        self.models.append(model := Model(reader, self.health, timeout=60))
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
