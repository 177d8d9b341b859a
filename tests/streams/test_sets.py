"""The value of a `set` is on our topic for as long as recovery needs it, and no longer."""

import logging
from datetime import timedelta

import pytest

from ledger.core.clock import Periods
from ledger.core.corrections import SetRefused
from ledger.core.ids import fact_id
from schemas.events import Consent, Erase, Forget, Pause, Resume
from streams.agents.recovery import recover
from streams.agents.tombstones import remove_spent
from streams.app import Options, running
from streams.kafka import dead_letters
from streams.kafka.publisher import Publisher
from tests.ledger.story import setting
from tests.streams.support import ago, create_topic, records, redis_dump, search, until

KINDLE = setting("owns", "Kindle")


async def on_topics(cluster, *topics):
    found = [record for topic in topics for record in await records(cluster, topic)]
    return repr([(record.key, record.value) for record in found]).lower()


async def standing(cluster):
    """What compaction will leave of the commands topic."""
    return repr({record.key: record.value for record in await records(cluster, cluster.commands_topic)})


async def test_set_survives_recovery_and_an_erased_one_is_never_stored_again(
    stages, cluster, publisher, monkeypatch
):
    table, halal = stages.table, setting("diet", "halal", ago(days=40))
    await publisher.submit(halal, table, halal.at)
    prompt = fact_id("u1", None, "diet", "halal")
    await publisher.submit(Consent(shopper_id="u1", prompt_id=prompt, accept=True), table, ago(days=39))
    await publisher.publish([KINDLE, setting("owns", "garmin", shopper="u2")])
    await stages.intake.take(await records(cluster, cluster.messages_topic))
    await publisher.submit(Erase(shopper_id="u2"), table)
    await table.redis.flushall()
    await remove_spent(cluster, publisher, Periods(), ago(seconds=0))
    before, apply = await standing(cluster), table.apply

    async def watched(command, now):
        await apply(command, now)
        leaks.append("garmin" in await redis_dump(table.redis))

    leaks = []
    monkeypatch.setattr(table, "apply", watched)
    await recover(cluster, table)
    ledger = (await table.profile("u1")).ledger
    assert [each.value for each in (*ledger.facts, *ledger.consented)] == ["kindle", "halal"]
    assert set(leaks) == {False}
    assert await standing(cluster) == before
    assert "garmin" not in before


async def test_only_spent_values_get_a_tombstone(cluster, publisher, table):
    for command in (
        setting("owns", "kindle", ago(days=300)),
        setting("owns", "garmin", ago(days=1)),
        Forget(shopper_id="u1", fact_id=fact_id("u1", None, "owns", "garmin")),
        setting("diet", "halal"),
        setting("pet", "beagle"),
    ):
        await publisher.submit(command, table)
    left, words = [], ["garmin", "halal", "kindle", "beagle", "forget"]
    for days in (0, 31, 66, 366):
        await remove_spent(cluster, publisher, Periods(), ago(days=-days))
        held = await standing(cluster)
        left.append([word for word in words if word in held])
    assert left == [words[1:], words[2:], words[3:], words[4:]]


async def test_tombstone_spares_an_erase_that_another_producer_sent_under_the_same_key(cluster, publisher):
    commands = setting("owns", "kindle", ago(seconds=5)), Erase(shopper_id="u1")
    await publisher.send(cluster.commands_topic, [(b"u1", c.model_dump_json().encode()) for c in commands])
    await remove_spent(cluster, publisher, Periods(), ago(seconds=0))
    assert "erase" in await standing(cluster)


async def test_worker_gets_an_erased_value_out_of_a_quiet_topic_and_the_brokers_files(
    own_kafka, own_cluster, table
):
    cluster = own_cluster
    # Our settings, with a second for the six hours.
    config = cluster.own_topics[cluster.commands_topic] | {"max.compaction.lag.ms": "1000"}
    await create_topic(cluster, cluster.commands_topic, config | {"file.delete.delay.ms": "0"})

    def in_files(word):
        try:
            files = own_kafka.data.glob(f"{cluster.topic_prefix}*/*.log*")
            return any(word in file.read_bytes() for file in files)
        except FileNotFoundError:
            return None

    async with Publisher.open(cluster) as publisher:
        for command in (KINDLE, setting("owns", "garmin", shopper="u2"), Erase(shopper_id="u1")):
            await publisher.submit(command, table)
    assert in_files(b"kindle")
    async with running(cluster, table, None, Options("window", purge_minutes=0.03)):
        await until(lambda: in_files(b"kindle") is False)
    assert "kindle" not in await on_topics(cluster, *cluster.own_topics) + await redis_dump(table.redis)
    await table.redis.flushall()
    await recover(cluster, table)
    assert [fact.value for fact in (await table.profile("u2")).ledger.facts] == ["garmin"]
    assert (await table.controls("u1")).erased


async def test_value_that_kafka_leaves_for_a_day_is_logged(cluster, publisher, table, caplog):
    for command in (KINDLE, Erase(shopper_id="u1")):
        await publisher.submit(command, table)
    for hours, warned in ((0, False), (9, False), (25, True)):
        await remove_spent(cluster, publisher, Periods(), ago(hours=-hours))
        assert ("has not compacted" in caplog.text) == warned


async def test_topic_of_the_first_release_takes_no_value_and_says_how_to_mend_it(
    apache_kafka, cluster, table
):
    await create_topic(cluster, cluster.commands_topic, {"cleanup.policy": "compact"})
    async with Publisher.open(cluster) as publisher:
        with pytest.raises(SetRefused, match=r"--add-config .*max\.compaction\.lag\.ms=21600000"):
            await publisher.submit(KINDLE, table)
    assert (await records(cluster, cluster.commands_topic), await table.profile("u1")) == ([], None)


async def test_refused_set_leaves_its_value_in_no_topic_letter_or_log(stages, cluster, caplog):
    caplog.set_level(logging.DEBUG, "streams")
    outcomes = await stages.take(
        setting("owns", "quokka"),
        setting("quokka", "9"),
        b'{"type": "set", "shopperId": "u1", "key": "owns", "value": ["quokka"]}',
        b'{"type": "set", "shopperId": "guest", "key": "owns", "value": "kindle"}',
        Pause(shopper_id="u1", at=ago(minutes=1)),
        KINDLE,
    )
    assert outcomes == ["dead_letter"] * 4 + ["command"] * 2
    assert [letter.command for letter in await dead_letters.unresolved(cluster)] == [True] * 4
    seen = await on_topics(cluster, *cluster.own_topics) + repr([vars(line) for line in caplog.records])
    assert [
        word for word in ("quokka", "kindle") if word in seen + await redis_dump(stages.table.redis)
    ] == []


@pytest.mark.parametrize("minutes", [2, 15])
async def test_set_from_a_fast_clock_does_not_outlast_the_erase_after_it(stages, publisher, minutes):
    early = stages.record(KINDLE, at=ago(seconds=0) + timedelta(minutes=minutes))
    await stages.intake.take([early])
    await publisher.submit(Erase(shopper_id="u1"), stages.table)
    await stages.intake.take([early])
    assert "kindle" not in await redis_dump(stages.table.redis)


async def test_set_between_a_pause_and_its_resume_on_our_topic_costs_nothing(stages, cluster):
    await stages.take(search("u1", "lamp"))
    batch = Pause(shopper_id="u1", at=ago(hours=3)), KINDLE, Resume(shopper_id="u1", at=ago(hours=2))
    await stages.intake.take([stages.record(each, cluster.commands_topic) for each in batch])
    assert await stages.facts("u1") == ["kindle"]
    assert len((await stages.table.explain("u1", ago(seconds=0))).messages) == 1
