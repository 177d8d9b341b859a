"""Real queries through `publish` and `worker`, against `build`; then the delay of an idle worker.

It runs on Apache Kafka and a Redis Cluster of three nodes. The model is real, the commands are unpatched,
and the settings are the defaults.
"""

import argparse
import asyncio
import random
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

from benchmarks.scale_rig import PATIENCE, drained, print_table, worker
from ledger.store.table import Table
from schemas.events import Message
from schemas.profile import Profile
from shopper_ledger.cli.settings import RedisSettings
from shopper_ledger.feeds.files import lines
from streams.kafka.cluster import Cluster
from streams.kafka.publisher import Publisher
from tests.kafka_servers import kafka_node
from tests.redis_servers import redis_cluster
from tests.streams.support import comparable, until

PROBES = ["sleeve for my Kindle", "I wear size 9 shoes", "food for my dog", "gifts for mom", "I am vegan"]


def shopper_ledger(*arguments: object) -> str:
    command = [sys.executable, "-m", "shopper_ledger", *map(str, arguments)]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def events(queries: Path, count: int) -> list[Message]:
    """Ten queries a shopper, in five sessions that only silence tells apart."""
    start = datetime.now(UTC) - timedelta(days=30)
    chosen = random.Random(0).sample([text for _, text in lines(queries)], count)
    return [
        Message(shopper_id=f"u{n // 10}", text=text, at=start + timedelta(days=n % 10 // 2, minutes=n % 2))
        for n, text in enumerate(chosen)
    ]


async def delay(publisher: Publisher, table: Table, shopper: str, text: str) -> float:
    started = perf_counter()
    await publisher.publish([Message(shopper_id=shopper, text=text)])
    await until(lambda: table.profile(shopper))
    return perf_counter() - started


async def through_kafka(
    brokers: str, url: str, file: Path, count: int, model: str
) -> tuple[list[Profile], list[float]]:
    cluster = Cluster(brokers)
    await asyncio.to_thread(shopper_ledger, "publish", file, "--kafka", brokers)
    async with RedisSettings(redis=url).client() as link, Publisher.open(cluster) as publisher:
        table = Table(link)
        with worker(cluster, url, ("shopper_ledger", "worker"), model=model) as process:
            await until(lambda: process.ready() and process.metric("events_total") >= count, PATIENCE)
            await drained(table)
            profiles = [await table.profile(shopper) async for shopper in table.shoppers()]
            delays = [await delay(publisher, table, f"idle{n}", text) for n, text in enumerate(PROBES)]
    return [profile for profile in profiles if profile], delays


def main(queries: Path, count: int, model: str) -> None:
    with TemporaryDirectory() as folder, kafka_node() as brokers, redis_cluster() as redis:
        file = Path(folder, "events.jsonl")
        file.write_text("".join(f"{event.model_dump_json()}\n" for event in events(queries, count)), "utf-8")
        profiles, delays = asyncio.run(through_kafka(brokers, redis.url, file, count, model))
        output = shopper_ledger("build", file, "--model", model, "--json")
    built = {p.shopper_id: comparable(p) for p in map(Profile.model_validate_json, output.splitlines())}
    streamed = {profile.shopper_id: comparable(profile) for profile in profiles}
    different = sorted(id for id in built.keys() | streamed.keys() if built.get(id) != streamed.get(id))
    filled = sum(any(p["ledger"][part] for part in ("facts", "candidates", "people")) for p in built.values())
    rows = [
        ("Shoppers", len(built)),
        ("With a fact, a candidate or a person", filled),
        ("Whose ledger differs from `build`'s", len(different)),
        ("Seconds from message to ledger when idle, median", f"{median(delays):.1f}"),
        (f"The longest of {len(delays)}", f"{max(delays):.1f}"),
    ]
    print_table((f"{count:,} queries, model `{model}`", ""), rows)
    if different:
        sys.exit(f"These differ: {', '.join(different)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("queries", type=Path, help="a text file with one query a line")
    parser.add_argument("--count", type=int, default=2_000)
    parser.add_argument("--model", default="compact")
    given = parser.parse_args()
    main(given.queries, given.count, given.model)
