"""The demo's own Kafka and Redis. No setting or variable can point it at any other."""

import shutil
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from redis.asyncio import Redis

from ledger.store.backlog import Timing
from ledger.store.table import Table
from shopper_ledger.embedded import kafka_cluster, redis_server
from streams.kafka.cluster import Cluster

# Someone is watching the page, so a message is read at once and not after a spell of quiet.
_TIMING = Timing(quiet=0.2)


@dataclass(frozen=True)
class Services:
    cluster: Cluster
    table: Table
    redis_url: str | None
    """None where fakeredis stands in."""


@asynccontextmanager
async def embedded() -> AsyncIterator[Services]:
    async with AsyncExitStack() as stack:
        url = stack.enter_context(redis_server()) if shutil.which("redis-server") else None
        redis = await stack.enter_async_context(Redis.from_url(url) if url else _stand_in())
        yield Services(Cluster(stack.enter_context(kafka_cluster())), Table(redis, timing=_TIMING), url)


def _stand_in() -> Redis:
    from fakeredis import FakeAsyncRedis

    return FakeAsyncRedis()
