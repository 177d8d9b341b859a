"""The worker's memory while it drains a backlog. The reader is scripted."""

import argparse
import asyncio
from time import perf_counter

from benchmarks.scale_rig import PATIENCE, megabytes, message, new_table, print_table, store, unread, worker
from tests.kafka_servers import kafka_node
from tests.streams.support import new_cluster, until


async def main(brokers: str, sessions: int) -> None:
    async with new_table() as (table, url):
        await store(table, (message(f"u{number // 8}", number % 8, number) for number in range(sessions)))
        with worker(new_cluster(brokers), url) as process:
            await until(process.ready)
            started, samples = perf_counter(), []
            for percent in (25, 50, 75, 100):

                async def reached(left: float = sessions * (1 - percent / 100)) -> bool:
                    return await unread(table) <= left

                await until(reached, PATIENCE)
                samples.append((percent, perf_counter() - started, megabytes(process)))
    rows = [
        (f"{done}%", f"{at:.0f}", f"{size:.0f}", f"{size / samples[0][2]:.2f}") for done, at, size in samples
    ]
    print_table(
        (f"Read of {sessions:,} sessions (scripted)", "Seconds", "Worker's memory, MB", "Ratio"), rows
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, default=100_000)
    with kafka_node() as address:
        asyncio.run(main(address, parser.parse_args().sessions))
