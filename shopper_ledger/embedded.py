"""A Redis server and a Kafka cluster of our own, on loopback, for the demo and the tests."""

import shutil
import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import confluent_kafka
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

START_SECONDS = 30

# Runs the server, and ends it when our end of its stdin closes. So it cannot outlive us, even after kill -9.
TIED_TO_STDIN = 'exec 3<&0; (read -r _ <&3; kill $$) & exec "$@"'


class CannotStart(Exception):
    """An embedded service did not come up. The message says what to do."""


def free_port() -> int:
    """A loopback port that nothing listens on now."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@contextmanager
def redis_server(
    *, port: int | None = None, directory: Path | None = None, options: Sequence[str] = ()
) -> Iterator[str]:
    """Run `redis-server` with AOF and `noeviction`, and yield its URL.

    Data goes into a temporary directory, unless one is given. `options` are further server arguments.
    """
    program = shutil.which("redis-server")
    if program is None:
        raise CannotStart("redis-server is not on PATH. Install Redis 7 or later (apt, brew or conda-forge).")
    port = port or free_port()
    with TemporaryDirectory(prefix="shopper-ledger-redis-") as scratch:
        log = Path(scratch, "redis.log")
        settings = {
            "bind": "127.0.0.1",
            "port": port,
            "dir": directory or scratch,
            "appendonly": "yes",
            "maxmemory-policy": "noeviction",
            "save": "",
        }
        arguments = [part for name, value in settings.items() for part in (f"--{name}", str(value))]
        with (
            log.open("wb") as output,
            subprocess.Popen(
                ["sh", "-c", TIED_TO_STDIN, "sh", program, *arguments, *options],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                # Ctrl-C must reach us alone, so that the clients stop before their server.
                start_new_session=True,
            ) as server,
        ):
            try:
                _wait_for_redis(server, port, log)
                yield f"redis://127.0.0.1:{port}/0"
            finally:
                server.terminate()
                try:
                    server.wait(START_SECONDS)
                finally:
                    server.kill()


def _wait_for_redis(server: subprocess.Popen[bytes], port: int, log: Path) -> None:
    deadline = time.monotonic() + START_SECONDS
    with redis.Redis("127.0.0.1", port, socket_timeout=1, retry=Retry(NoBackoff(), 0)) as client:
        while server.poll() is None and time.monotonic() < deadline:
            try:
                # Another program may have taken the port since we chose it.
                if client.info("server")["process_id"] == server.pid and client.ping():
                    return
            except (redis.ConnectionError, redis.TimeoutError):
                pass
            time.sleep(0.02)
    raise CannotStart(f"redis-server did not start:\n{log.read_text()[-500:]}")


@contextmanager
def kafka_cluster() -> Iterator[str]:
    """Run librdkafka's built-in cluster in this process, and yield its `host:port`.

    It speaks the Kafka protocol, and makes each topic on first use, with 4 partitions.
    It holds about 5 MB a partition, and drops older records.
    """
    owner = confluent_kafka.Producer({"test.mock.num.brokers": 1, "log_level": 3})
    try:
        [broker] = owner.list_topics(timeout=START_SECONDS).brokers.values()
        yield f"{broker.host}:{broker.port}"
    finally:
        owner.close()
