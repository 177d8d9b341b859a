"""`shopper-ledger profiles` against a bare loop of SCAN and MGET, on one Redis and in one run.

A few shoppers are stored as a worker stores them, and the rest are copies of their keys under other ids.
The command runs in this process, so Python's start is not counted. Each figure is the best of three.
"""

import argparse
import asyncio
from collections.abc import Callable
from contextlib import redirect_stderr
from functools import partial
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from redis import Redis

from benchmarks.scale_rig import message, print_table, read, store
from extractors.extractor import Extractor
from ledger.store.keys import Keys
from ledger.store.table import Table
from shopper_ledger.cli import main as cli
from shopper_ledger.cli.settings import RedisSettings
from shopper_ledger.embedded import redis_server
from tests.faults.reader import RuleReader

ORIGINALS = 20


async def store_originals(url: str) -> None:
    async with RedisSettings(redis=url).client() as link:
        table, extractor = Table(link), Extractor(RuleReader())
        for number in range(ORIGINALS):
            await store(table, (message(f"u{number}", n, n) for n in range(1 + 2 * number)))
            await read(table, f"u{number}", extractor)


def copy_originals(redis: Redis, shoppers: int) -> None:
    """All but the held text, which a shopper has for one week in the year."""
    keys, pipe = Keys(), redis.pipeline(transaction=False)
    for number in range(ORIGINALS, shoppers):
        old, new = keys.of(f"u{number % ORIGINALS}"), keys.of(f"u{number}")
        pipe.copy(old.profile, new.profile).copy(old.head, new.head).copy(old.sessions, new.sessions)
        pipe.zadd(keys.queue("sweep"), {f"u{number}": 2e12})
        if number % 1_000 == 0:
            pipe.execute()
    pipe.execute()


def bare(redis: Redis) -> int:
    """It writes nothing."""
    cursor, found = None, 0
    while cursor != 0:
        cursor, keys = redis.scan(cursor or 0, "ledger:*", 3_000)
        found += len(redis.mget(keys)) if keys else 0
    return found


def export(url: str, file: Path) -> None:
    with redirect_stderr(StringIO()):
        cli(["profiles", "--redis", url, "--output", str(file)], standalone_mode=False)


def seconds(work: Callable[[], object]) -> float:
    started = perf_counter()
    work()
    return perf_counter() - started


def main(shoppers: int) -> None:
    with redis_server() as url, Redis.from_url(url) as redis, TemporaryDirectory() as folder:
        asyncio.run(store_originals(url))
        copy_originals(redis, shoppers)
        ways: dict[str, Callable[[], object]] = {"Bare `SCAN` and `MGET`": partial(bare, redis)}
        for form in ("jsonl", "csv", "parquet"):
            ways[f"`profiles`, {form}"] = partial(export, url, Path(folder, f"all.{form}"))
        rounds = [[seconds(way) for way in ways.values()] for _ in range(3)]
        assert bare(redis) == Path(folder, "all.jsonl").read_bytes().count(b"\n") == shoppers
    best = [min(times) for times in zip(*rounds, strict=True)]
    print_table(
        (f"{shoppers:,} shoppers", "Profiles a second", "Ratio"),
        [(name, f"{shoppers / t:,.0f}", f"{best[0] / t:.2f}") for name, t in zip(ways, best, strict=True)],
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shoppers", type=int, default=100_000)
    main(parser.parse_args().shoppers)
