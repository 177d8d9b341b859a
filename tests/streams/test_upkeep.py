"""What a worker does about the Redis that it is given."""

import asyncio
import logging
from dataclasses import replace

import pytest
from redis import Redis

from language.vocabulary import Vocabulary
from ledger.core.clock import DAY, Periods
from ledger.core.policy import Policy
from ledger.store import checkpoints, deployment, keys, notes
from ledger.store.backlog import Timing
from ledger.store.servers import UnfitRedis
from ledger.store.table import Table
from schemas.events import Erase
from shopper_ledger.cli.settings import RedisSettings
from shopper_ledger.embedded import redis_server
from streams.agents import checkpoints as catching_up
from streams.agents import upkeep
from streams.app import Options, running
from streams.kafka.identity import identify
from tests.ledger.story import drain, values
from tests.redis_servers import named, redis_pair
from tests.scripted import ScriptedReader
from tests.streams.support import Follower, ago, committed, metric, redis_dump, search, until

OWNS = {"sleeve for my Kindle": "Said Own kindle"}
WINDOW = Options("window", session_timeout=6)


async def test_worker_refuses_a_redis_that_evicts_also_where_config_is_refused(cluster):
    options = ["--maxmemory-policy", "volatile-lru", "--rename-command", "CONFIG", ""]
    with redis_server(options=options) as url, pytest.raises(UnfitRedis, match="volatile-lru"):
        async with RedisSettings(redis=url).client() as link, running(cluster, Table(link), None, WINDOW):
            pass


async def test_redis_without_an_append_only_file_is_told_in_the_log_and_a_metric(cluster, table, caplog):
    ours = await identify(cluster)
    await upkeep.vet(table, ours, starting=True)
    assert (metric("redis_persistent"), caplog.messages) == (1, [])
    with redis_server(options=["--appendonly", "no"]) as url, caplog.at_level(logging.WARNING):
        async with RedisSettings(redis=url).client() as link:
            await upkeep.vet(Table(link), ours, starting=True)
    assert metric("redis_persistent") == 0
    assert "appendonly" in caplog.text


@pytest.mark.parametrize(
    ("change", "refused"),
    [
        ({"prefix": "other."}, True),
        ({"cluster_id": "other", "brokers": ["staging:9092"]}, True),
        ({"topic": "other", "group": "other"}, True),
        ({"cluster_id": "rebuilt"}, False),
        ({"brokers": ["moved:9092"]}, False),
        ({"topic": "second"}, False),
        ({"group": "replay"}, False),
    ],
)
async def test_redis_belongs_to_the_first_deployment_that_works_on_it(cluster, table, change, refused):
    ours = await identify(cluster)
    await deployment.claim(table.link, ours)
    try:
        await deployment.claim(table.link, ours.model_copy(update=change))
    except UnfitRedis:
        assert refused
    else:
        assert not refused


async def test_other_deployments_worker_and_commands_are_refused(cluster, table, publisher):
    await deployment.claim(table.link, await identify(replace(cluster, topic_prefix="shop-b.")))
    await table.store([search("u1", "quokka")], ago(seconds=0))
    with pytest.raises(UnfitRedis, match=r"shop-b\."):
        async with running(cluster, table, None, WINDOW):
            pass
    with pytest.raises(UnfitRedis):
        await publisher.submit(Erase(shopper_id="u1"), table)
    assert "quokka" in await redis_dump(table.redis)


async def test_lagging_replica_that_takes_over_gets_the_erase_and_the_search_that_it_missed(
    apache_kafka, cluster, publisher, monkeypatch
):
    monkeypatch.setattr(catching_up, "ADVANCE_SECONDS", 0)
    with redis_pair() as pair:
        old, new = pair.nodes
        async with named(old) as name, RedisSettings(redis=name.url).client() as link:
            table = Table(link, timing=Timing(quiet=0))

            async def checkpointed(records):
                [found] = await checkpoints.read(link, cluster.group("window"))
                offsets = found.checkpoint.offsets if found.checkpoint else {}
                return sum(offsets.get(cluster.messages_topic, {}).values()) == records

            await publisher.publish([search("leaver", "sleeve for my Kindle")])
            async with running(cluster, table, ScriptedReader(OWNS), Options(session_timeout=6)):
                await until(lambda: new.client.exists("ledger:leaver"))
                await until(lambda: checkpointed(1))
                new.client.replicaof("NO", "ONE")
                await publisher.submit(Erase(shopper_id="leaver"), table)
                await publisher.publish([search("joiner", "sleeve for my Kindle")])
                await until(lambda: old.client.exists("ledger:joiner"))
                await until(lambda: committed(cluster, cluster.commands_topic))
                await until(lambda: checkpointed(2))
                assert new.client.keys("ledger:*") == [b"ledger:leaver"]
                # No replay brings this one back, so only a repeated record can take it out of a copy.
                await table.store([search("backfilled", "sleeve for my Kindle")], ago(seconds=0))
                follower = Follower(cluster)

                async def copied():
                    return b"ledger:backfilled" in await follower.follow(link)

                await until(copied)

                catch_ups, name.node = metric("redis_catch_ups_total"), new
                await asyncio.to_thread(old.kill)
                await until(lambda: new.client.keys("ledger:*") == [b"ledger:joiner"])
                await until(lambda: metric("redis_catch_ups_total") == catch_ups + 1)

                async def same():
                    return await follower.follow(link) == {b"ledger:joiner": new.client.get("ledger:joiner")}

                await until(same)


async def test_erased_words_leave_the_append_only_file_once_the_period_is_over(tmp_path):
    def held():
        return any(b"quokka" in file.read_bytes() for file in tmp_path.glob("appendonlydir/*.aof"))

    with redis_server(directory=tmp_path) as url:
        async with RedisSettings(redis=url).client() as link:
            table = Table(link)
            await table.store([search("u1", "quokka")], ago(seconds=0))
            await table.apply(Erase(shopper_id="u1", at=ago(seconds=0)), ago(seconds=0))
            await upkeep.purge(table, minutes=60)
            assert held()

            await link.call("SET", keys.PURGE, int(ago(minutes=70).timestamp() * 1000))
            await link.call("ACL SETUSER", "default", "-bgrewriteaof")
            await upkeep.purge(table, minutes=60)
            assert held()
            assert 600 <= metric("overdue_purge_seconds") < 900

            await link.call("ACL SETUSER", "default", "+bgrewriteaof")
            await upkeep.purge(table, minutes=60)
            await until(lambda: not is_rewriting(url))
            assert not held()
            assert metric("overdue_purge_seconds") == 0


def is_rewriting(url):
    with Redis.from_url(url) as redis:
        return redis.info("persistence")["aof_rewrite_in_progress"]


async def test_workers_periods_reach_every_process_and_a_worker_without_them_changes_none(cluster, table):
    await table.store([search("u1", "quokka", at=ago(days=100)), search("u2", "wombat")], ago(seconds=0))
    rules = table.policy.fingerprint
    for periods in ({"evidence": 90 * DAY}, {"text": DAY}):
        async with running(cluster, Table(table.redis), None, replace(WINDOW, periods=periods)):
            pass
    other = Table(table.redis)
    assert await other.store([search("u3", "lamp", at=ago(days=91))], ago(seconds=0)) == ["expired"]
    assert other.policy.periods == Periods(evidence=90 * DAY, text=DAY)
    # A mistyped period must not start a rewrite of every shopper.
    assert other.policy.fingerprint == rules
    for shopper in ("u1", "u2"):
        await other.reread(shopper, ago(seconds=0))
    held = await redis_dump(table.redis)
    assert ("quokka" in held, "wombat" in held) == (False, True)


async def test_new_rules_reach_every_stored_shopper_once(table, monkeypatch):
    shoppers = [f"u{number}" for number in range(250)]
    await table.store([search(shopper, "lamp") for shopper in shoppers], ago(seconds=0))
    refreshed = []

    async def refresh(some, now):
        refreshed.extend(some)

    monkeypatch.setattr(table, "refresh", refresh)
    await notes.replace(table.link, keys.RULES, "", "earlier ")
    await upkeep.restate(table)
    while await upkeep.restate(table):
        pass
    assert not await upkeep.restate(table)
    assert sorted(refreshed) == sorted(shoppers)


async def test_kind_that_a_shop_takes_back_leaves_the_stored_profiles(table):
    shops = Table(table.link, Policy(vocabulary=Vocabulary('[kinds.zorb]\nlines = ["zorbo"]')))
    await shops.store([search("u1", "owns=zorbo! owns=kindle!")], ago(seconds=0))
    await drain(shops, ago(seconds=0))
    for each, owned in ((shops, ["kindle", "zorbo"]), (table, ["kindle"])):
        for _ in range(2):
            await upkeep.restate(each)
        assert values((await table.profile("u1")).ledger.facts) == owned
