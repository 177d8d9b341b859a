"""Real worker processes, a Redis that can be killed, and a record of all that was sent to them."""

import asyncio
import itertools
import os
import random
import signal
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import ExitStack, asynccontextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from time import monotonic

import redis
from prometheus_client.parser import text_string_to_metric_families

from ledger.store.table import Table
from schemas.events import Erase, Hide, Message, Pause
from shopper_ledger.cli.settings import RedisSettings
from shopper_ledger.embedded import redis_server
from streams.kafka.publisher import Publisher
from tests.faults.reader import RuleReader
from tests.ports import free_port
from tests.streams.support import ago, all_committed, comparable, fault_free, until

ROOT = Path(__file__).parents[2]
LONG = os.environ.get("SHOPPER_LEDGER_TEST_FAULTS") == "long"
TEXTS = ["sleeve for my Kindle", "strap for my Garmin", "bag for my Nikon", "chinos size 32", "quokka lamp"]


class Process:
    """A worker."""

    def __init__(self, command, settings, log):
        self.port, self.log = free_port(), log
        settings = settings | {"metrics_port": self.port}
        variables = {f"SHOPPER_LEDGER_{name.upper()}": str(value) for name, value in settings.items()}
        with log.open("wb") as output:
            self.popen = subprocess.Popen(
                [sys.executable, "-m", *command],
                cwd=ROOT,
                env=os.environ | variables,
                stdout=output,
                stderr=output,
            )

    def alive(self):
        return self.popen.poll() is None

    def kill(self):
        self.popen.kill()
        self.popen.wait()

    def get(self, path):
        """The status and body; 0 while nothing listens."""
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with direct.open(f"http://127.0.0.1:{self.port}{path}", timeout=30) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as error:
            with error:
                return error.code, error.read().decode()
        except OSError:
            return 0, ""

    def metric(self, name, **labels):
        return sum(
            sample.value
            for family in text_string_to_metric_families(self.get("/metrics")[1])
            for sample in family.samples
            if sample.name.removeprefix("shopper_ledger_") == name and labels.items() <= sample.labels.items()
        )

    def ready(self):
        assert self.alive(), self.log.read_text()
        return self.get("/readyz")[0] == 200


class Rig:
    """It starts one Redis primary, unless given the URL of a deployment."""

    def __init__(self, cluster, folder, redis_url=None, **settings):
        self.cluster, self.folder = cluster, folder
        self.orders, self.data = folder / "orders", folder / "redis"
        self.orders.mkdir()
        self.data.mkdir()
        self.redis_port = free_port()
        self.redis_url = redis_url or f"redis://127.0.0.1:{self.redis_port}/0"
        self.settings = {
            "kafka": cluster.brokers,
            "topic_prefix": cluster.topic_prefix,
            "partitions": cluster.partitions,
            "redis": f"{self.redis_url}?socket_timeout=1",
            "quiet_seconds": 0.2,
            "session_timeout": 3,
            "model_timeout": 1.5,
            "log_level": "debug",
        } | settings
        self.processes, self.events = [], []
        self.random = random.Random(5)
        self._shoppers = (f"u{number}" for number in itertools.count())
        self._expected, self._checked = {}, 0
        self._redis = ExitStack()
        if redis_url is None:
            self.start_redis()

    def close(self):
        for process in self.processes:
            process.kill()
        self._redis.close()

    def start_redis(self):
        self._redis.enter_context(redis_server(port=self.redis_port, directory=self.data))
        with redis.Redis.from_url(self.redis_url) as client:
            self.redis_pid = client.info("server")["process_id"]

    def kill_redis(self):
        os.kill(self.redis_pid, signal.SIGKILL)
        self._redis.close()

    @asynccontextmanager
    async def table(self):
        async with RedisSettings(redis=self.redis_url).client() as client:
            yield Table(client)

    def start(self, **settings):
        log = self.folder / f"worker-{len(self.processes)}.log"
        self.processes.append(Process(["tests.faults.worker", self.orders], self.settings | settings, log))
        return self.processes[-1]

    def living(self):
        return [process for process in self.processes if process.alive()]

    async def worker(self):
        """A ready worker: the one that the last test left, or a new one."""
        [worker] = self.living() or [self.start()]
        await until(worker.ready)
        return worker

    def shopper(self):
        return next(self._shoppers)

    def traffic(self, shoppers=10):
        """Searches in and out of sessions, and commands, for new shoppers. Time runs forward for each."""
        events = []
        for number in range(shoppers):
            shopper, start = self.shopper(), ago(days=2)
            for step in range(6):
                at = start + timedelta(minutes=20 * step + self.random.randrange(20))
                session = self.random.choice([None, "a", "b"])
                text = self.random.choice(TEXTS)
                events.append(Message(shopper_id=shopper, session_id=session, text=text, at=at))
            stamp = {"shopper_id": shopper, "at": start + timedelta(minutes=self.random.choice([70, 200]))}
            events += [[Erase(**stamp)], [Pause(**stamp)], [Hide(**stamp, session_id="a")], [], []][
                number % 5
            ]
        return events

    async def send(self, events):
        self.events += events
        await self.send_raw(
            [(event.shopper_id.encode(), event.model_dump_json().encode()) for event in events]
        )

    async def send_raw(self, records):
        async with Publisher.open(self.cluster) as publisher:
            await publisher.send(self.cluster.messages_topic, records)

    async def status(self):
        async with self.table() as table:
            return await table.backlog.status(datetime.now(UTC))

    async def drained(self):
        async def check():
            return await all_committed(self.cluster) and not (await self.status()).unread_shoppers

        await until(check)

    async def profiles(self):
        async with self.table() as table:
            shoppers = {event.shopper_id for event in self.events} | {each async for each in table.shoppers()}
            profiles = {shopper: await table.profile(shopper) for shopper in shoppers}
        return {shopper: profile for shopper, profile in profiles.items() if profile}

    async def check(self, seconds=0):
        """Nothing is lost, doubled or brought back, and no log holds a shopper's word.

        After a failover Redis may be behind with nothing unread, and gets so many seconds to catch up.
        """
        changed = {event.shopper_id for event in self.events[self._checked :]}
        expected = {shopper: profile for shopper, profile in self._expected.items() if shopper not in changed}
        expected |= fault_free([event for event in self.events if event.shopper_id in changed], RuleReader())
        self._expected, self._checked = expected, len(self.events)
        assert any(profile["ledger"]["facts"] for profile in expected.values())
        deadline = None
        while True:
            await self.drained()
            deadline = deadline or monotonic() + seconds
            found = {shopper: comparable(profile) for shopper, profile in (await self.profiles()).items()}
            if found == expected or monotonic() >= deadline:
                break
            await asyncio.sleep(1)
        wrong = {each for each in found.keys() | expected.keys() if found.get(each) != expected.get(each)}
        assert {each: found.get(each) for each in wrong} == {each: expected.get(each) for each in wrong}
        logs = "".join(process.log.read_text() for process in self.processes).lower()
        assert [
            word for word in ("kindle", "garmin", "nikon", "dyson", "chinos", "quokka") if word in logs
        ] == []

    def tidy(self):
        for order in self.orders.iterdir():
            with suppress(FileNotFoundError):
                order.unlink()
        for extra in self.living()[1:]:
            extra.kill()
