import ssl
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest
from faust.transport.drivers.aiokafka import credentials_to_aiokafka_auth

from schemas.events import EVENT, Erase, Pause, Resume
from shopper_ledger.embedded import free_port
from streams.kafka.cluster import Cluster, KafkaUnavailable
from streams.kafka.publisher import Publisher
from tests.streams.support import ago, records, redis_dump, search


async def test_unreachable_kafka_is_named_without_the_password():
    cluster = Cluster(f"127.0.0.1:{free_port()}", sasl_username="ledger", sasl_password="hunter2")
    with pytest.raises(KafkaUnavailable, match=cluster.brokers) as failure:
        async with Publisher.open(cluster):
            pass
    assert "hunter2" not in f"{failure.value} {cluster}"


@pytest.mark.parametrize(
    ("settings", "protocol"),
    [
        ({}, "PLAINTEXT"),
        ({"tls": True}, "SSL"),
        ({"sasl_username": "a", "sasl_password": "b"}, "SASL_PLAINTEXT"),
        (
            {"sasl_username": "a", "sasl_password": "b", "sasl_mechanism": "SCRAM-SHA-512", "tls": True},
            "SASL_SSL",
        ),
    ],
)
def test_faust_and_the_plain_clients_log_in_alike(settings, protocol):
    cluster = Cluster("a:1, b:2", **settings)
    plain = cluster.client_arguments()
    faust = dict(credentials_to_aiokafka_auth(cluster.faust_arguments()["broker_credentials"]))
    for context in (plain.pop("ssl_context"), faust.pop("ssl_context", None)):
        assert (context and context.verify_mode) == (ssl.CERT_REQUIRED if "SSL" in protocol else None)
    assert faust["security_protocol"] == protocol
    assert plain == faust | {"bootstrap_servers": ["a:1", "b:2"], "client_id": "shopper-ledger"}


async def test_only_our_missing_topics_are_created_and_a_refusal_is_survived(monkeypatch, caplog):
    # librdkafka's cluster cannot create topics on request, so the admin client is a stand-in.
    created = []

    class Admin:
        async def list_topics(self):
            return ["shop.events", "sessions.ready"]

        async def describe_cluster(self):
            return {"brokers": [{"node_id": 1}, {"node_id": 2}], "controller_id": 2}

        async def create_topics(self, topics):
            created.extend(topics)
            return SimpleNamespace(topic_errors=[(topic.name, 29, "") for topic in topics])

    @asynccontextmanager
    async def admin(self):
        yield Admin()

    monkeypatch.setattr(Cluster, "admin", admin)
    await Cluster("a:1", input_topic="shop.events").create_topics()
    commands, letters = created
    assert (commands.name, commands.topic_configs) == ("ledger.commands", {"cleanup.policy": "compact"})
    assert (letters.topic_configs["retention.ms"], letters.replication_factor) == ("604800000", 2)
    assert {record.error for record in caplog.records} == {"TopicAuthorizationFailedError"}


async def test_events_are_keyed_by_shopper(cluster, publisher):
    events = [search("u1", "lamp"), search(None, "desk")]
    assert await publisher.publish(events) == 2
    found = {r.key: EVENT.validate_json(r.value) for r in await records(cluster, cluster.messages_topic)}
    assert found == {b"u1": events[0], None: events[1]}


async def test_submitted_commands_are_stamped_applied_and_kept_under_keys_of_their_own(
    cluster, publisher, table
):
    stamped = [await publisher.submit(kind(shopper_id="u1"), table) for kind in (Resume, Pause)]
    assert (await table.explain("u1", ago(seconds=0))).paused
    kept = await records(cluster, cluster.commands_topic)
    assert {EVENT.validate_json(record.value) for record in kept} == set(stamped)
    assert all(command.at for command in stamped)
    assert len({record.key for record in kept}) == 2
    assert await records(cluster, cluster.messages_topic) == []


async def test_erase_reaches_a_message_from_a_clock_that_is_ahead(publisher, table):
    await table.store([search("u1", "quokka lamp", at=ago(minutes=-2))], ago(seconds=0))
    await publisher.submit(Erase(shopper_id="u1"), table)
    assert "quokka" not in await redis_dump(table.redis)
