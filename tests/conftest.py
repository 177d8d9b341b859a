import os

import pytest
from redis import Redis as BlockingRedis
from redis.asyncio import Redis

from ledger.store.table import Table
from shopper_ledger.embedded import kafka_cluster, redis_server


@pytest.fixture(scope="session")
def session_redis_url():
    with redis_server() as url:
        yield url


@pytest.fixture
def redis_url(session_redis_url):
    with BlockingRedis.from_url(session_redis_url) as redis:
        redis.flushall()
    return session_redis_url


@pytest.fixture
async def table(redis_url):
    async with Redis.from_url(redis_url) as redis:
        yield Table(redis)


@pytest.fixture(scope="session")
def kafka():
    if existing := os.environ.get("SHOPPER_LEDGER_TEST_KAFKA"):
        yield existing
    else:
        with kafka_cluster() as address:
            yield address


@pytest.fixture(scope="session")
def compact():
    from extractors.models import open_reader

    reader = open_reader("compact", threads=int(os.environ.get("SHOPPER_LEDGER_THREADS", 0)) or None)
    yield reader
    reader.close()
