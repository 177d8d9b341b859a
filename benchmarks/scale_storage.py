"""The cost of reading a profile, Redis's bytes for a shopper, and the capacity that follows from them.

Each shopper has 134 messages in 96 sessions, one in five with a fact. The reader is scripted.
"""

import argparse
import asyncio
from datetime import UTC, datetime, timedelta
from statistics import median
from time import perf_counter

from benchmarks.scale_rig import message, new_table, print_table, read, store
from extractors.extractor import Extractor
from ledger.store.keys import profile_key
from ledger.store.table import Table
from tests.faults.reader import RuleReader

MESSAGES, SESSIONS = 134, 96


async def used(table: Table) -> int:
    """All keys' bytes, the shared queues included."""
    return sum([await table.redis.memory_usage(key, samples=0) async for key in table.redis.scan_iter()])


async def compare_reads(table: Table, shopper: str) -> None:
    key = profile_key(shopper)
    ways = {"Bare `GET`": lambda: table.redis.get(key), "`Table.profile`": lambda: table.profile(shopper)}
    times: dict[str, list[float]] = {name: [] for name in ways}
    for _ in range(2_000):
        for name, way in ways.items():
            started = perf_counter()
            await way()
            times[name].append(perf_counter() - started)
    base = median(times["Bare `GET`"])
    rows = [(name, f"{median(each) * 1e6:.0f}", f"{median(each) / base:.2f}") for name, each in times.items()]
    print_table((f"Reading {await table.redis.strlen(key):,} bytes", "Microseconds", "Ratio"), rows)


async def main(shoppers: int) -> None:
    extractor = Extractor(RuleReader())
    async with new_table() as (table, _):
        for shopper in (f"u{number}" for number in range(shoppers)):
            await store(table, (message(shopper, n * SESSIONS // MESSAGES, n) for n in range(MESSAGES)))
            await read(table, shopper, extractor)
        await compare_reads(table, "u0")
        with_text = await used(table) / shoppers
        while await table.sweep(datetime.now(UTC) + timedelta(days=8)):
            pass
        without = await used(table) / shoppers
    rows = [("All text still held", f"{with_text / 1e3:.1f}"), ("Text expired", f"{without / 1e3:.1f}")]
    print_table((f"A shopper with {MESSAGES} messages in {SESSIONS} sessions", "KB in Redis"), rows)
    # With that history spread evenly over a year, a week of its text is held at any time.
    steady = without + (with_text - without) * 7 / 365
    year = 365 * 86_400
    print_table(
        ("Shoppers (calculated)", "Redis, GB", "Messages a second", "Sessions a second"),
        [
            (
                f"{n:,}",
                f"{n * steady / 1e9:,.0f}",
                f"{n * MESSAGES / year:,.0f}",
                f"{n * SESSIONS / year:,.0f}",
            )
            for n in (10**6, 10**7, 10**8)
        ],
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shoppers", type=int, default=20)
    asyncio.run(main(parser.parse_args().shoppers))
