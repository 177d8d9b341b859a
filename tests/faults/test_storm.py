"""Over a hundred faults under steady traffic: three brokers, two workers, and Redis that fails over.

SHOPPER_LEDGER_TEST_FAULTS=long pytest tests/faults/test_storm.py
"""

import asyncio
import signal
from collections import Counter
from contextlib import ExitStack, asynccontextmanager, suppress
from datetime import UTC, datetime
from functools import partial

import pytest
from redis.exceptions import RedisError

from schemas.events import Erase
from streams.kafka import dead_letters
from streams.kafka.cluster import KafkaUnavailable
from streams.kafka.publisher import Publisher
from streams.kafka.topics import config_of
from tests.faults.rig import LONG, Rig
from tests.faults.worker import STEPS
from tests.kafka_servers import NO_JARS, jars_are_there, kafka_nodes
from tests.redis_servers import redis_cluster, redis_sentinel, wait
from tests.streams.support import new_cluster, until

pytestmark = [
    pytest.mark.skipif(not LONG, reason="set SHOPPER_LEDGER_TEST_FAULTS=long"),
    pytest.mark.timeout(3600),
    # aiokafka leaves the socket to the collector where connecting to a frozen broker is given up.
    pytest.mark.filterwarnings("ignore::ResourceWarning"),
]

WORKERS = 2
FAULTS_A_CHECK = 9
# Longer than a broker's, a group member's and a Redis primary's time to be given up.
FREEZE_SECONDS = 5


@pytest.fixture(scope="module")
def brokers():
    if not jars_are_there():
        pytest.skip(NO_JARS)
    with kafka_nodes(3, {"offsets.topic.num.partitions": 3, "min.insync.replicas": 2}) as nodes:
        yield nodes


async def persistently(call):
    """As a producer or a caller of the API would: again and again, until it is confirmed."""

    async def attempt():
        with suppress(KafkaUnavailable, RedisError):
            return [await call()]

    return (await until(attempt))[0]


class Storm:
    """Each fault is a method that returns once it has surely struck, and its victim is on the way back."""

    def __init__(self, rig, brokers, redis):
        self.rig, self.brokers, self.redis = rig, brokers, redis
        self._primaries = len(redis.primaries())
        self._ended = set()

    def plan(self):
        faults = {f"worker killed {step}": (3, partial(self.kill_worker_at, step)) for step in STEPS} | {
            "worker killed at any moment": (7, self.kill_worker),
            "worker stopped with SIGTERM": (2, self.stop_worker),
            "worker frozen": (3, self.freeze_worker),
            "partition leader killed": (8, self.kill_leader),
            "partition leader frozen": (2, self.freeze_leader),
            "Redis primary killed": (8, self.kill_primary),
            "Redis primary frozen": (3, self.freeze_primary),
            "Redis primary killed, its replica behind": (3, self.kill_primary_ahead_of_its_replica),
        }
        plan = [(name, strike) for name, (times, strike) in faults.items() for _ in range(times)]
        self.rig.random.shuffle(plan)
        return plan

    @asynccontextmanager
    async def traffic(self):
        """New shoppers, and erases of earlier ones that go straight to Redis, as the API's do."""
        rig, ending = self.rig, asyncio.Event()

        async def flow():
            async with rig.table() as table, Publisher.open(rig.cluster) as publisher:
                started.set()
                while not ending.is_set():
                    events = rig.traffic(3)
                    await persistently(partial(publisher.publish, events))
                    rig.events += events
                    erase = Erase(
                        shopper_id=rig.random.choice(rig.events[-200:]).shopper_id, at=datetime.now(UTC)
                    )
                    rig.events.append(await persistently(partial(publisher.submit, erase, table)))
                    await asyncio.sleep(0.7)

        started, flowing = asyncio.Event(), asyncio.create_task(flow())
        try:
            await until(lambda: started.is_set() or flowing.done())
            yield
            ending.set()
            await flowing
        finally:
            flowing.cancel()
            await asyncio.wait([flowing])

    def replace_workers(self):
        """As a supervisor would. A worker may end by itself only if it cannot start, in an outage."""
        for worker in self.rig.processes:
            if worker.popen.poll() not in (None, -signal.SIGKILL) and worker not in self._ended:
                log = worker.log.read_text()
                assert worker.popen.returncode == 1 and "worker started" not in log, log[-2000:]
                self._ended.add(worker)
        while len(self.rig.living()) < WORKERS:
            self.rig.start()

    async def ready_worker(self):
        def ready():
            self.replace_workers()
            return [worker for worker in self.rig.living() if worker.get("/readyz")[0] == 200]

        return self.rig.random.choice(await until(partial(asyncio.to_thread, ready)))

    async def kill_worker_at(self, step):
        def killed():
            self.replace_workers()
            return [worker for worker in self.rig.processes if worker.popen.poll() == -signal.SIGKILL]

        before = killed()
        (self.rig.orders / step).touch()
        await until(lambda: killed() != before)

    async def kill_worker(self):
        await asyncio.sleep(self.rig.random.uniform(0, 5))
        self.replace_workers()
        self.rig.random.choice(self.rig.living()).kill()

    async def stop_worker(self):
        worker = await self.ready_worker()
        self._ended.add(worker)
        worker.popen.terminate()
        assert await asyncio.to_thread(worker.popen.wait, 15) == 0

    async def freeze_worker(self):
        worker = await self.ready_worker()
        worker.popen.send_signal(signal.SIGSTOP)
        await asyncio.sleep(FREEZE_SECONDS)
        worker.popen.send_signal(signal.SIGCONT)

    async def _partitions(self):
        async def describe():
            async with self.rig.cluster.admin() as admin:
                topics = await admin.describe_topics([*self.rig.cluster.own_topics, "__consumer_offsets"])
            return [partition for topic in topics for partition in topic["partitions"]]

        return await persistently(describe)

    async def _leader(self):
        """The broker that leads one of the input's partitions, once all have their three replicas again."""

        async def whole():
            partitions = await self._partitions()
            return all(len(partition["isr"]) == 3 for partition in partitions) and partitions

        await self.ready_worker()
        number = self.rig.random.choice((await until(whole))[: self.rig.cluster.partitions])["leader"]
        return number, self.brokers[number - 1]

    async def _deposed(self, number):
        async def check():
            return all(partition["leader"] not in (number, -1) for partition in await self._partitions())

        await until(check)

    async def kill_leader(self):
        number, broker = await self._leader()
        broker.kill()
        await self._deposed(number)
        broker.start()

    async def freeze_leader(self):
        _, broker = await self._leader()
        with broker.frozen():
            await asyncio.sleep(2 * FREEZE_SECONDS)

    async def _primary(self):
        await self.ready_worker()
        await asyncio.to_thread(self.redis.wait_until_sound, self._primaries)
        return self.rig.random.choice(await asyncio.to_thread(wait, self.redis.primaries))

    async def kill_primary(self):
        await self._replace(await self._primary())

    async def _replace(self, primary):
        primary.kill()
        await asyncio.to_thread(wait, lambda: len(self.redis.primaries()) == self._primaries)
        await asyncio.to_thread(primary.start)

    async def freeze_primary(self):
        primary = await self._primary()
        others = [node for node in self.redis.nodes if node is not primary]
        with primary.frozen():
            await asyncio.to_thread(
                wait, lambda: sum(node.is_primary() for node in others) == self._primaries
            )
            await asyncio.sleep(1)

    async def kill_primary_ahead_of_its_replica(self):
        """The replica cannot log in for a while, so it takes over without writes that were confirmed."""

        def state(node):
            return node.client.info("replication")

        primary = await self._primary()
        [replica] = [node for node in self.redis.nodes if state(node).get("master_port") == primary.port]
        replica.client.config_set("masterauth", "wrong", "masteruser", "nobody")
        primary.client.client_kill_filter(_type="replica")
        written = state(primary)["master_repl_offset"]
        await asyncio.to_thread(wait, lambda: state(primary)["master_repl_offset"] > written + 10_000)
        primary.kill()
        replica.client.config_set("masterauth", "", "masteruser", "")
        await self._replace(primary)


@pytest.mark.parametrize("deployment", ["Sentinel", "Cluster"])
async def test_nothing_is_lost_doubled_or_brought_back(brokers, deployment, tmp_path, capsys):
    def say(line):
        with capsys.disabled():
            print(line)

    cluster, struck = new_cluster(",".join(broker.address for broker in brokers)), Counter()
    await persistently(cluster.create_topics)
    async with cluster.admin() as admin:
        assert (await config_of(admin, cluster.commands_topic))["min.insync.replicas"] == "2"
    with ExitStack() as stack:
        redis = stack.enter_context(
            redis_sentinel() if deployment == "Sentinel" else redis_cluster(replicas=True)
        )
        rig = Rig(cluster, tmp_path, redis.url, model_timeout=60)
        stack.callback(rig.close)
        storm = Storm(rig, brokers, redis)
        plan = storm.plan()
        storm.replace_workers()
        for start in range(0, len(plan), FAULTS_A_CHECK):
            async with storm.traffic():
                for name, strike in plan[start : start + FAULTS_A_CHECK]:
                    say(f"{datetime.now(UTC):%T} {struck.total() + 1:3} {name}")
                    await strike()
                    struck[name] += 1
                    storm.replace_workers()
                await storm.ready_worker()
            await rig.check(seconds=90)
        assert await persistently(partial(dead_letters.unresolved, cluster)) == []
    shoppers = len({event.shopper_id for event in rig.events})
    say(f"{deployment}: {struck.total()} faults, {len(rig.events):,} events, {shoppers:,} shoppers")
    for name, times in sorted(struck.items()):
        say(f"{times:4} {name}")
