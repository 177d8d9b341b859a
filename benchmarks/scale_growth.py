"""Cost of one more message, and the worker's memory, at ten times the shoppers and ten times the history.

The reader is scripted. A worker reads the load; then single messages are stored, read, verified and merged
in this process, in turns between the small and the large table, with no wait for Kafka to blur the time.
"""

import argparse
import asyncio
from collections.abc import Callable
from statistics import mean, median
from time import perf_counter

from benchmarks.scale_rig import drained, megabytes, message, new_table, print_table, read, store, worker
from extractors.extractor import Extractor
from ledger.store.table import Table
from schemas.events import Message
from shopper_ledger.embedded import kafka_cluster
from tests.faults.reader import RuleReader
from tests.streams.support import new_cluster

PROBES = 20

Load = Callable[[int], list[Message]]


def many_shoppers(size: int) -> list[Message]:
    return [message(f"u{shopper}", number, number) for shopper in range(size) for number in range(2)]


def long_history(size: int) -> list[Message]:
    return [message("u0", number, number) for number in range(size)]


async def memory_after(brokers: str, table: Table, url: str, messages: list[Message]) -> float:
    await store(table, messages)
    with worker(new_cluster(brokers), url) as process:
        await drained(table)
        return megabytes(process)


async def compare(brokers: str, name: str, load: Load, size: int) -> list[tuple[str, ...]]:
    extractor = Extractor(RuleReader(), cache_size=0)
    async with new_table() as small, new_table() as large:
        sizes = (size, 10 * size)
        memory = [
            await memory_after(brokers, *each, load(n)) for each, n in zip((small, large), sizes, strict=True)
        ]
        times: tuple[list[float], list[float]] = ([], [])
        for number in range(PROBES):
            for (table, _), seconds in zip((small, large), times, strict=True):
                started = perf_counter()
                await store(table, [message("u0", 5_000 + number, number)])
                await read(table, "u0", extractor)
                seconds.append(perf_counter() - started)
    rows = []
    # A message with a fact changes the ledger, which is the costly case; `message` makes every fifth one so.
    for measure, (before, after) in {
        "ms a message, mean of all": [1000 * mean(seconds) for seconds in times],
        "ms a message with a fact": [1000 * median(seconds[::5]) for seconds in times],
        "ms a message with none": [1000 * median(s for n, s in enumerate(each) if n % 5) for each in times],
        "worker's memory, MB": memory,
    }.items():
        growth = f"{size:,} to {10 * size:,} {name}"
        rows.append((growth, measure, f"{before:.1f}", f"{after:.1f}", f"{after / before:.2f}"))
    return rows


async def main(brokers: str, shoppers: int, sessions: int) -> None:
    rows = await compare(brokers, "shoppers", many_shoppers, shoppers)
    rows += await compare(brokers, "sessions of one shopper", long_history, sessions)
    print_table(("Growth", "Measure (scripted reader)", "Before", "After", "Ratio"), rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shoppers", type=int, default=1_000)
    parser.add_argument("--sessions", type=int, default=100)
    given = parser.parse_args()
    with kafka_cluster() as address:
        asyncio.run(main(address, given.shoppers, given.sessions))
