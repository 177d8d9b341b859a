"""What the ledger needs of each Redis server: no eviction, and no erased words left in its files."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from redis.asyncio import Redis
from redis.exceptions import RedisError, ResponseError

from ledger.store.keys import Keys
from ledger.store.link import Link

Info = Mapping[str, Any]
"""A reply to INFO. Hosted servers leave fields out, and they refuse CONFIG."""


class UnfitRedis(Exception):
    """Using this Redis would lose or mix data. The message says what to do."""


async def inspect(link: Link) -> list[Info]:
    """Each primary's INFO, empty where it is refused."""
    return [await _info(primary.redis) for primary in await link.primaries()]


async def check(link: Link) -> list[Info]:
    """The same. Raises `UnfitRedis`."""
    infos = await inspect(link)
    for info in infos:
        if (policy := info.get("maxmemory_policy", "noeviction")) != "noeviction":
            raise UnfitRedis(
                f"Redis has maxmemory-policy {policy}, which can drop ledgers, unread sessions and the "
                "markers of erases. Set it to noeviction, on the replicas too"
            )
    if (await link.keys()).clustered and await link.call("EXISTS", Keys().queue("sweep")):
        raise UnfitRedis(
            "This Cluster holds keys that were copied from a single Redis, where erases and queues have "
            "other names. Start with an empty Cluster, and fill it with `recover` and `backfill`"
        )
    return infos


def persists(info: Info) -> bool:
    """Whether a restart would keep what was acked. A snapshot now and then does not."""
    return bool(info.get("aof_enabled"))


async def purge(link: Link) -> None:
    """Have every server write its append-only file anew, from the data that it holds now.

    A rewrite is not replicated, so each replica is asked too. One failure does not spare the others.
    """
    failure = None
    for primary in await link.primaries():
        replicas = link.replicas(await primary.redis.info("replication"))
        for server in [primary.redis, *(link.server(str(r["ip"]), r["port"]) for r in replicas)]:
            try:
                await _rewrite(server)
            except RedisError as error:
                failure = error
    if failure:
        raise failure


async def _rewrite(server: Redis) -> None:
    info = await server.info("persistence")
    if info.get("aof_enabled") and info.get("aof_current_size") != info.get("aof_base_size", 0):
        await server.bgrewriteaof()
        # A full disk shows only afterwards.
        if info.get("aof_last_bgrewrite_status") == "err":
            raise ResponseError("the last rewrite failed")


async def _info(server: Redis) -> Info:
    with suppress(ResponseError):
        info: Info = await server.info()
        return info
    return {}
