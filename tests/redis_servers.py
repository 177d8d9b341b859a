"""Real Redis deployments on loopback whose primaries can be killed or frozen: a Cluster, and Sentinel."""

import asyncio
import os
import signal
import subprocess
import time
from contextlib import asynccontextmanager, closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import redis
from redis.backoff import NoBackoff
from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot
from redis.retry import Retry

from shopper_ledger.embedded import TIED_TO_STDIN
from tests.ports import free_port

NAME = "ledgers"


def wait(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while True:
        try:
            if result := condition():
                return result
        except (redis.ConnectionError, redis.TimeoutError, redis.ResponseError):
            pass
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.05)


class Node:
    """One server with a configuration file of its own, so that it comes back as what it was."""

    def __init__(self, folder, settings, *arguments):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        self.folder = Path(folder, str(self.port))
        self.folder.mkdir()
        lines = ["bind 127.0.0.1", f"port {self.port}", f"dir {self.folder}", *settings]
        (self.folder / "redis.conf").write_text("\n".join(lines) + "\n")
        self._arguments = arguments
        self.client = redis.Redis("127.0.0.1", self.port, socket_timeout=2, retry=Retry(NoBackoff(), 0))
        self._process = None
        self.start()

    def start(self):
        command = ["redis-server", self.folder / "redis.conf", *self._arguments]
        with (self.folder / "redis.log").open("ab") as log:
            self._process = subprocess.Popen(
                ["sh", "-c", TIED_TO_STDIN, "sh", *command], stdin=subprocess.PIPE, stdout=log, stderr=log
            )
        wait(self.client.ping)

    @property
    def alive(self):
        return self._process is not None

    def kill(self):
        if process := self._process:
            self._process = None
            process.kill()
            process.communicate()
            self.client.close()

    @contextmanager
    def frozen(self):
        os.kill(self._process.pid, signal.SIGSTOP)
        try:
            yield
        finally:
            if self._process:
                os.kill(self._process.pid, signal.SIGCONT)

    def is_primary(self):
        return self.alive and self.client.info("replication")["role"] == "master"

    def is_in_sync(self):
        return self.client.info("replication").get("master_link_status") == "up"


STORE = ["appendonly yes", 'save ""', "repl-diskless-sync-delay 0"]


class Group:
    """`url` is for `--redis`. `nodes` hold the data."""

    def __init__(self):
        self.url, self.nodes, self.others = "", [], []

    def primaries(self):
        return [node for node in self.nodes if node.is_primary()]

    def kill_primary(self, node):
        """Kill it, wait for its replica to take over, and start it again as that one's replica."""
        number = len(self.primaries())
        node.kill()
        wait(lambda: len(self.primaries()) == number)
        node.start()
        self.wait_until_sound(number)

    def wait_until_sound(self, primaries):
        wait(lambda: len(self.primaries()) == primaries)
        wait(lambda: all(node.is_primary() or node.is_in_sync() for node in self.nodes))


class Cluster(Group):
    def primary_of(self, key):
        [(_, port, *_)] = [
            nodes[0]
            for first, last, *nodes in self._asked("CLUSTER", "SLOTS")
            if first <= key_slot(key.encode()) <= last
        ]
        return next(node for node in self.nodes if node.port == port)

    def _asked(self, *command):
        return next(node for node in self.nodes if node.alive).client.execute_command(*command)

    def wait_until_sound(self, primaries):
        super().wait_until_sound(primaries)
        replicas = len(self.nodes) - primaries

        def agreed(node):
            state = node.client.execute_command("CLUSTER", "INFO")
            lines = node.client.execute_command("CLUSTER", "NODES").decode()
            return b"cluster_state:ok" in state and lines.count("slave") == replicas and "fail" not in lines

        wait(lambda: all(map(agreed, self.nodes)))


class Sentinel(Group):
    def wait_until_sound(self, primaries):
        super().wait_until_sound(primaries)
        [sentinel] = self.others

        def agreed():
            replicas = sentinel.client.sentinel_slaves(NAME)
            ready = [r["flags"] == "slave" and r["master-link-status"] == "ok" for r in replicas]
            return len(ready) == len(self.nodes) - 1 and all(ready)

        wait(agreed)


@contextmanager
def _running(group):
    with TemporaryDirectory(prefix="shopper-ledger-redis-") as folder:
        try:
            yield folder
        finally:
            for node in [*group.others, *group.nodes]:
                node.kill()


@contextmanager
def redis_cluster(*, replicas=False):
    """Three primaries, each with a replica or with none."""
    group = Cluster()
    with _running(group) as folder:
        buses = [free_port() for _ in range(6 if replicas else 3)]
        for bus in buses:
            cluster = ["cluster-enabled yes", f"cluster-port {bus}", "cluster-node-timeout 1500"]
            group.nodes.append(Node(folder, [*STORE, *cluster, "cluster-replica-validity-factor 0"]))
        first = group.nodes[0]
        for number, node in enumerate(group.nodes[:3]):
            start, end = (REDIS_CLUSTER_HASH_SLOTS * n // 3 for n in (number, number + 1))
            node.client.execute_command("CLUSTER", "ADDSLOTSRANGE", start, end - 1)
            node.client.execute_command("CLUSTER", "SET-CONFIG-EPOCH", number + 1)
        for node, bus in list(zip(group.nodes, buses, strict=True))[1:]:
            first.client.execute_command("CLUSTER", "MEET", "127.0.0.1", node.port, bus)
        for primary, replica in zip(group.nodes, group.nodes[3:], strict=False):
            name = primary.client.execute_command("CLUSTER", "MYID")
            wait(
                lambda replica=replica, name=name: replica.client.execute_command(
                    "CLUSTER", "REPLICATE", name
                )
            )
        group.wait_until_sound(3)
        group.url = "redis://" + ",".join(f"127.0.0.1:{node.port}" for node in group.nodes[:3])
        yield group


@contextmanager
def redis_pair(group=None):
    """A primary and its replica."""
    group = group or Group()
    with _running(group) as folder:
        group.nodes.append(primary := Node(folder, STORE))
        group.nodes.append(Node(folder, [*STORE, f"replicaof 127.0.0.1 {primary.port}"]))
        Group.wait_until_sound(group, 1)
        group.url = primary.url
        yield group


@contextmanager
def redis_sentinel():
    """A primary, its replica and one Sentinel."""
    with redis_pair(Sentinel()) as group:
        primary = group.nodes[0]
        settings = [
            f"sentinel monitor {NAME} 127.0.0.1 {primary.port} 1",
            f"sentinel down-after-milliseconds {NAME} 1000",
            f"sentinel failover-timeout {NAME} 3000",
        ]
        group.others.append(sentinel := Node(primary.folder, settings, "--sentinel"))
        # Sentinel asks its servers for news every 10 s, and waits 8 s before it demotes a returning primary.
        sentinel.client.execute_command("SENTINEL", "DEBUG", "INFO-PERIOD", 500, "PUBLISH-PERIOD", 300)
        group.wait_until_sound(1)
        group.url = f"redis+sentinel://127.0.0.1:{sentinel.port}/{NAME}"
        yield group


@asynccontextmanager
async def named(node):
    """An address that acts as a DNS name does: new connections go to `.node`, and open ones stay."""
    name, carrying = SimpleNamespace(node=node), set()

    async def carry(reader, writer):
        with closing(writer), suppress(OSError):
            while data := await reader.read(65536):
                writer.write(data)

    async def connect(reader, writer):
        carrying.add(asyncio.current_task())
        with closing(writer), suppress(OSError, asyncio.CancelledError):
            far_reader, far_writer = await asyncio.open_connection("127.0.0.1", name.node.port)
            await asyncio.gather(carry(reader, far_writer), carry(far_reader, writer))

    async with await asyncio.start_server(connect, "127.0.0.1", 0) as server:
        name.url = f"redis://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        try:
            yield name
        finally:
            for task in carrying:
                task.cancel()
            await asyncio.gather(*carrying)
