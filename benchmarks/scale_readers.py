"""Sessions a second with one read worker and with two. The reader is scripted, with a fixed delay."""

import argparse
import asyncio
from contextlib import ExitStack
from time import perf_counter

from benchmarks.scale_rig import drained, message, new_table, print_table, store, worker
from tests.kafka_servers import kafka_node
from tests.streams.support import new_cluster, until


async def throughput(brokers: str, readers: int, sessions: int, delay: float) -> float:
    cluster = new_cluster(brokers)
    async with new_table() as (table, url):
        with ExitStack() as stack:
            command = ("benchmarks.scale_rig", str(delay))
            window = stack.enter_context(worker(cluster, url, role="window"))
            workers = [
                stack.enter_context(worker(cluster, url, command, role="read")) for _ in range(readers)
            ]
            await until(lambda: all(process.ready() for process in (window, *workers)))
            started = perf_counter()
            await store(table, (message(f"u{number}", 0, 1) for number in range(sessions)))
            await drained(table)
            return sessions / (perf_counter() - started)


async def main(brokers: str, sessions: int, delay: float) -> None:
    one, two = [await throughput(brokers, readers, sessions, delay) for readers in (1, 2)]
    rows = [(1, f"{one:.1f}", "1.00"), (2, f"{two:.1f}", f"{two / one:.2f}")]
    print_table(
        (f"Read workers (scripted, {delay * 1000:g} ms a session)", "Sessions a second", "Ratio"), rows
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, default=1_500)
    parser.add_argument("--delay", type=float, default=0.03, help="seconds for each session")
    given = parser.parse_args()
    with kafka_node() as address:
        asyncio.run(main(address, given.sessions, given.delay))
