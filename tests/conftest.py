import os
import socket

import pytest
from redis import Redis as BlockingRedis
from redis.asyncio import Redis

from ledger.store.table import Table
from shopper_ledger.embedded import kafka_cluster, redis_server
from tests.kafka_servers import NO_JARS, jars_are_there, kafka_node, secured_node


@pytest.fixture(scope="session", autouse=True)
def own_indexes(tmp_path_factory):
    os.environ["SHOPPER_LEDGER_INDEXES"] = str(tmp_path_factory.mktemp("indexes"))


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


_BUILT_IN = pytest.StashKey[bool]()


@pytest.fixture(scope="session")
def kafka_is_built_in(pytestconfig):
    built_in = not os.environ.get("SHOPPER_LEDGER_TEST_KAFKA") and not jars_are_there()
    pytestconfig.stash[_BUILT_IN] = built_in
    return built_in


@pytest.fixture(scope="session")
def kafka(kafka_is_built_in):
    """The address of Apache Kafka, or of librdkafka's built-in cluster where its jars cannot be had."""
    if existing := os.environ.get("SHOPPER_LEDGER_TEST_KAFKA"):
        yield existing
    else:
        with kafka_cluster() if kafka_is_built_in else kafka_node() as address:
            yield address


@pytest.fixture(scope="session")
def apache_kafka(kafka, kafka_is_built_in):
    """For a test that the built-in cluster cannot serve."""
    if kafka_is_built_in:
        pytest.skip(NO_JARS)
    return kafka


@pytest.fixture(scope="session")
def own_kafka(tmp_path_factory):
    """A second node, which a test may take down, damage or log in to."""
    if not jars_are_there():
        pytest.skip(NO_JARS)
    with secured_node(tmp_path_factory.mktemp("tls")) as node:
        yield node


def pytest_terminal_summary(terminalreporter, config):
    if config.stash.get(_BUILT_IN, False):
        notice = f"{NO_JARS}. Tests ran on librdkafka's built-in cluster, or were skipped."
        terminalreporter.write_line(notice, yellow=True)


@pytest.fixture(scope="session")
def compact():
    from extractors.models import open_reader

    reader = open_reader("compact", threads=int(os.environ.get("SHOPPER_LEDGER_THREADS", 0)) or None)
    yield reader
    reader.close()


@pytest.fixture(scope="session")
def browser():
    from tests.browser import chromium

    with chromium() as address:
        yield address


@pytest.fixture
def closed_port():
    """Held by us and not listening, so a connection is refused and reaches nobody else."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]
