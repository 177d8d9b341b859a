"""Messages a second of the window stage, of an empty Faust agent and of bare aiokafka. No model runs."""

import argparse
import asyncio
from collections.abc import AsyncIterator, Callable
from dataclasses import replace
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import faust
from aiokafka import AIOKafkaConsumer

from benchmarks.scale_rig import message, new_table, print_table
from streams.app import Options, running
from streams.kafka.cluster import Cluster
from streams.kafka.publisher import Publisher
from tests.kafka_servers import kafka_node
from tests.streams.support import metric, new_cluster


async def rate(count: Callable[[], float], total: int) -> float:
    """From the first records seen to the last, so that joining a group does not count."""
    async with asyncio.timeout(600):
        while not (first := count()):  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        started = perf_counter()
        while count() < total:  # noqa: ASYNC110
            await asyncio.sleep(0.02)
    return (total - first) / (perf_counter() - started)


async def bare(cluster: Cluster, total: int) -> float:
    arguments = cluster.client_arguments()
    async with AIOKafkaConsumer(
        cluster.messages_topic, auto_offset_reset="earliest", **arguments
    ) as consumer:
        await consumer.getone()
        started, seen = perf_counter(), 1
        while seen < total:
            seen += sum(map(len, (await consumer.getmany(timeout_ms=1000)).values()))
        return (total - 1) / (perf_counter() - started)


async def empty_agent(cluster: Cluster, total: int) -> float:
    seen = 0

    async def agent(stream: AsyncIterator[bytes]) -> None:
        nonlocal seen
        async for _ in stream:
            seen += 1

    with TemporaryDirectory() as folder:
        app = faust.App(
            cluster.group("empty"),
            broker=f"kafka://{cluster.brokers}",
            loop=asyncio.get_running_loop(),
            env={},
            datadir=folder,
            value_serializer="raw",
            web_enabled=False,
            topic_allow_declare=False,
            topic_disable_leader=True,
        )
        app.agent(app.topic(cluster.messages_topic))(agent)
        starting = asyncio.create_task(app.start())
        try:
            return await rate(lambda: seen, total)
        finally:
            await starting
            await app.stop()


async def window(cluster: Cluster, total: int) -> float:
    before = metric("events_total", outcome="stored")
    async with new_table() as (table, _), running(cluster, table, None, Options("window")):
        return await rate(lambda: metric("events_total", outcome="stored") - before, total)


async def main(brokers: str, total: int, rounds: int) -> None:
    cluster = new_cluster(brokers)
    async with Publisher.open(cluster) as publisher:
        # Five messages a shopper, far apart, so that no batch holds a shopper twice.
        await publisher.publish(message(f"u{n % (total // 5)}", 0, n) for n in range(total))
    stages = {"Bare aiokafka": bare, "Empty Faust agent": empty_agent, "Window stage": window}
    rates: dict[str, list[float]] = {name: [] for name in stages}
    for number in range(rounds):
        for name, stage in stages.items():
            rates[name].append(await stage(replace(cluster, group_id=f"round{number}"), total))
    base = median(rates["Empty Faust agent"])
    rows = [(name, f"{median(each):,.0f}", f"{median(each) / base:.2f}") for name, each in rates.items()]
    print_table(("Consumer", "Messages a second", "Against the empty agent"), rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=40_000)
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    with kafka_node() as address:
        asyncio.run(main(address, given.messages, given.rounds))
