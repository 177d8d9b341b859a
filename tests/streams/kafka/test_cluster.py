import ssl

import pytest

from schemas.events import EVENT, Erase, Pause, Resume
from streams.kafka.cluster import Cluster, KafkaUnavailable
from streams.kafka.publisher import Publisher
from tests.ports import free_port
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
def test_tls_always_checks_the_brokers_certificate(settings, protocol):
    arguments = Cluster("a:1, b:2", **settings).client_arguments()
    context = arguments["ssl_context"]
    assert (context and context.verify_mode) == (ssl.CERT_REQUIRED if "SSL" in protocol else None)
    assert (arguments["security_protocol"], arguments["bootstrap_servers"]) == (protocol, ["a:1", "b:2"])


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
