"""The table on a Cluster, under Sentinel, and behind a name that moves."""

import asyncio
import json

import pytest
from redis.asyncio import RedisCluster
from redis.exceptions import RedisError

from ledger.store import servers
from ledger.store.keys import Keys
from ledger.store.table import Table
from schemas.events import Erase, Pause
from shopper_ledger.cli.settings import RedisSettings
from tests.ledger.conversing import converse_and_erase, say
from tests.ledger.story import changed, day, drain, message, values
from tests.redis_servers import named, redis_cluster, redis_pair, redis_sentinel
from tests.streams.support import until

IDS = ["u1", "u2", "u3", "{a}", "a{b}c", "a}b", "a{b", "{}", "{{x}y", "}{", "é{ü}"]


@pytest.fixture(scope="module")
def cluster():
    with redis_cluster(replicas=True) as cluster:
        yield cluster


async def remember(table, shopper, text):
    """As a worker does, which tries again after any of Redis's errors."""

    async def stored():
        try:
            await table.store([message(text, day(0), text, shopper)], day(0))
            await drain(table, day(0), shopper)
            return values((await table.profile(shopper)).ledger.facts)
        except RedisError:
            return None

    return await until(stored, 60)


async def test_cluster_is_found_from_one_node_and_serves_every_id_by_its_public_key(cluster):
    async with RedisSettings(redis=cluster.nodes[0].url).client() as link:
        table = Table(link)
        await table.store([message("owns=kindle!", day(0), shopper=id) for id in IDS], day(0))
        assert sorted(await table.backlog.claim(day(1))) == sorted(IDS)
        for shopper in IDS:
            await drain(table, day(0), shopper)
        async with RedisCluster.from_url(cluster.nodes[0].url) as search:
            assert [json.loads(await search.get(f"ledger:{id}"))["shopperId"] for id in IDS] == IDS
        assert len({cluster.primary_of(f"ledger:{id}") for id in IDS}) == 3
        assert await table.sweep(day(8)) == len(IDS)
        await table.apply(Pause(shopper_id="a}b", at=day(9)), day(9))
        assert await table.store([message("lamp", day(10), shopper="a}b")], day(10)) == ["paused"]
        for shopper in IDS:
            await table.apply(Erase(shopper_id=shopper, at=day(11)), day(11))
        assert await changed(table) == sorted(IDS)
    left = [key for node in cluster.primaries() for key in node.client.scan_iter()]
    assert len(left) == len(IDS)
    assert all(b":controls:" in key for key in left)


async def test_cluster_keeps_and_erases_the_conversations_of_every_id(cluster):
    async with RedisSettings(redis=cluster.url).client() as link:
        for shopper in IDS:
            await converse_and_erase(Table(link), shopper)
        assert await say(Table(link), None, "lamp")


async def test_stored_message_survives_the_loss_of_a_clusters_primary(cluster):
    async with RedisSettings(redis=cluster.url).client() as link:
        table = Table(link)
        await table.store([message("pet=cat!", day(0), shopper="v1")], day(0))
        await asyncio.to_thread(cluster.kill_primary, cluster.primary_of("ledger:v1"))
        assert await remember(table, "v1", "pet=dog!") == ["cat", "dog"]


async def test_cluster_is_reached_though_its_first_host_is_down(cluster, closed_port):
    url = cluster.url.replace("://", f"://127.0.0.1:{closed_port},")
    async with RedisSettings(redis=url).client() as link:
        assert await remember(Table(link), "v2", "pet=cat!") == ["cat"]


async def test_cluster_with_keys_copied_from_a_single_redis_is_refused(cluster):
    async with RedisSettings(redis=cluster.url).client() as link:
        assert len(await servers.check(link)) == 3
        await link.call("ZADD", Keys().queue("sweep"), 1, "u1")
        with pytest.raises(servers.UnfitRedis, match="copied"):
            await servers.check(link)
        await link.call("DEL", Keys().queue("sweep"))


async def test_sentinels_failover_is_followed():
    with redis_sentinel() as group:
        async with RedisSettings(redis=group.url).client() as link:
            table = Table(link)
            await table.store([message("pet=cat!", day(0))], day(0))
            await asyncio.to_thread(group.kill_primary, group.nodes[0])
            assert await remember(table, "u1", "pet=dog!") == ["cat", "dog"]
        async with RedisSettings(redis=group.others[0].url).client() as link:
            with pytest.raises(RedisError, match=r"redis\+sentinel://"):
                await link.ping()


async def test_name_that_moves_to_the_new_primary_is_followed_though_the_old_one_still_answers():
    with redis_pair() as pair:
        old, new = pair.nodes
        async with named(old) as name, RedisSettings(redis=name.url).client() as link:
            table = Table(link)
            await remember(table, "u1", "pet=cat!")
            new.client.replicaof("NO", "ONE")
            old.client.replicaof("127.0.0.1", new.port)
            name.node = new
            assert await remember(table, "u1", "pet=dog!") == ["cat", "dog"]


async def test_write_waits_for_a_replica_but_not_for_ever():
    with redis_pair() as pair:
        primary, replica = pair.nodes
        async with RedisSettings(redis=pair.url).client() as link:
            with replica.frozen():
                storing = asyncio.create_task(Table(link).store([message("lamp", day(0))], day(0)))
                while not primary.client.info("clients")["blocked_clients"]:
                    assert not storing.done()
                    await asyncio.sleep(0.01)
                assert await storing == ["stored"]


async def test_purge_takes_erased_words_out_of_the_files_of_primary_and_replica():
    with redis_pair() as pair:

        def holding():
            files = [(node, file) for node in pair.nodes for file in node.folder.glob("appendonlydir/*")]
            return {node for node, file in files if file.exists() and b"quokka" in file.read_bytes()}

        async with RedisSettings(redis=pair.url).client() as link:
            table = Table(link)
            await until(lambda: pair.nodes[1].client.info("persistence").get("aof_current_size"))
            await table.store([message("quokka", day(0))], day(0))
            await table.apply(Erase(shopper_id="u1", at=day(1)), day(1))
            await until(lambda: holding() == set(pair.nodes))
            await servers.purge(link)
            await until(lambda: not holding())
