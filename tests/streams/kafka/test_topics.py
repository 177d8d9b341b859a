"""What we create, what we refuse, and what we never create."""

import asyncio
from dataclasses import replace

import pytest
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType

from schemas.events import EVENT, Erase, Pause, Resume
from streams.app import Options, running
from streams.kafka import topics
from streams.kafka.cluster import KafkaUnavailable
from streams.kafka.publisher import Publisher
from streams.kafka.topics import WrongTopic, config_of
from tests.streams.support import ago, create_topic, exists, flags, records, search, shopper_ledger, until

pytestmark = pytest.mark.usefixtures("apache_kafka")

RELEASED_WEEK = {"cleanup.policy": "delete", "retention.ms": "604800000", "segment.ms": "21600000"}


async def alter(cluster, name, config):
    async def has_taken_effect():
        return config.items() <= (await config_of(admin, name)).items()

    async with cluster.admin() as admin:
        await admin.alter_configs([ConfigResource(ConfigResourceType.TOPIC, name, config)])
        await until(has_taken_effect)


async def test_our_topics_are_created_with_our_settings(cluster, publisher):
    async with cluster.admin() as admin:
        configs = {name: await config_of(admin, name) for name in cluster.own_topics}
    assert [config["cleanup.policy"] for config in configs.values()] == [
        "delete",
        "compact",
        "delete",
        "delete",
        "delete",
    ]
    assert RELEASED_WEEK.items() <= configs[cluster.messages_topic].items()
    assert await topics.partitions_of(cluster, cluster.commands_topic) == [0, 1, 2, 3]


async def test_the_broker_dates_a_record_from_a_fast_clock(cluster, publisher):
    async with cluster.producer() as producer:
        ahead = round(ago(minutes=-15).timestamp() * 1000)
        await producer.send_and_wait(cluster.messages_topic, b"{}", timestamp_ms=ahead)
    [record] = await records(cluster, cluster.messages_topic)
    assert ago(minutes=1) < record.at <= ago(seconds=0)


async def test_mistyped_topic_ends_each_command_with_its_name_and_is_not_created(
    cluster, redis_url, tmp_path
):
    typo = f"{cluster.topic_prefix}serach.events"
    file = tmp_path / "events.jsonl"
    file.write_text(search("u1", "lamp").model_dump_json())
    for command in (["publish", file], ["recover", "--redis", redis_url]):
        result = await shopper_ledger(*command, *flags(cluster), "--topic", typo)
        assert (result.exit_code, f"Topic {typo} does not exist" in result.stderr) == (1, True)
    assert not await exists(cluster, typo)


async def test_a_producer_that_asks_for_a_missing_topic_does_not_create_it(cluster):
    async with cluster.producer() as producer:
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(producer.send(cluster.commands_topic, b"{}"), 0.5)
    assert not await exists(cluster, cluster.commands_topic)


async def test_commands_topic_with_the_brokers_defaults_is_refused_until_it_is_mended(
    cluster, table, redis_url
):
    await create_topic(cluster, cluster.commands_topic)
    mend = f"--entity-name {cluster.commands_topic} --add-config cleanup.policy=compact"
    with pytest.raises(WrongTopic, match=mend):
        async with running(cluster, table, None, Options("window")):
            pass
    result = await shopper_ledger("erase", "u1", "--yes", *flags(cluster), "--redis", redis_url)
    assert (result.exit_code, mend in result.stderr) == (1, True)
    async with Publisher.open(cluster) as publisher:
        assert await publisher.publish([search("u1", "lamp")]) == 1
        with pytest.raises(WrongTopic):
            await publisher.submit(Erase(shopper_id="u1"), table)
        assert await records(cluster, cluster.commands_topic) == []
        await alter(cluster, cluster.commands_topic, {"cleanup.policy": "compact"})
        await publisher.submit(Erase(shopper_id="u1"), table)
    assert len(await records(cluster, cluster.commands_topic)) == 1


async def test_topic_that_is_made_wrong_later_is_noticed(cluster, publisher, table, monkeypatch):
    monkeypatch.setattr(topics, "_TRUSTED_SECONDS", 0)
    await publisher.submit(Pause(shopper_id="u1"), table)
    await alter(cluster, cluster.commands_topic, {"cleanup.policy": "compact,delete"})
    with pytest.raises(WrongTopic):
        await publisher.submit(Erase(shopper_id="u1"), table)


async def test_compacted_input_is_refused_only_where_it_is_ours(cluster):
    await create_topic(cluster, cluster.messages_topic, {"cleanup.policy": "compact"})
    with pytest.raises(WrongTopic, match="policy=delete"):
        await topics.Topics(cluster).require(cluster.messages_topic)
    # A shop's own may be keyed by event, and then compaction drops nothing.
    await topics.Topics(replace(cluster, input_topic=cluster.messages_topic)).require(cluster.messages_topic)


@pytest.mark.parametrize("commands", [{"cleanup.policy": "compact"}, {"retention.ms": "-1"}])
async def test_topics_made_by_the_first_releases_docs_are_taken(cluster, table, commands):
    for name in cluster.own_topics:
        await create_topic(cluster, name, commands if name == cluster.commands_topic else RELEASED_WEEK)
    async with Publisher.open(cluster) as publisher:
        await publisher.topics.require(*cluster.own_topics)
        await publisher.submit(Erase(shopper_id="u1"), table)
    assert len(await records(cluster, cluster.commands_topic)) == 1


async def test_topic_that_kafka_will_not_create_is_named_with_the_reason(cluster, table):
    with pytest.raises(KafkaUnavailable, match=r"InvalidReplicationFactor.*kafka-topics\.sh .* --create"):
        async with running(replace(cluster, replication=9), table, None, Options("window")):
            pass


async def test_compaction_drops_redelivered_commands_and_no_other(own_cluster, table):
    cluster, eager = own_cluster, {"segment.ms": "100", "min.cleanable.dirty.ratio": "0"}
    await create_topic(cluster, cluster.commands_topic, cluster.own_topics[cluster.commands_topic] | eager)
    kinds = (Pause, Resume, Pause, Erase)
    commands = [kind(shopper_id="u1", at=ago(minutes=9 - number)) for number, kind in enumerate(kinds)]

    async def compacted():
        # A new record closes the segment, and only closed ones are compacted.
        await publisher.keep([Erase(shopper_id="u2", at=ago(seconds=0))])
        kept = [
            EVENT.validate_json(record.value) for record in await records(cluster, cluster.commands_topic)
        ]
        return [command for command in kept if command.shopper_id == "u1"] == commands

    async with Publisher.open(cluster) as publisher:
        await publisher.keep(commands * 3)
        await until(compacted)
