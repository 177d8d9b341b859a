"""What the scale benchmarks share: services, made-up searches, and workers with a scripted reader.

Run as a module, it is such a worker; its argument is the reader's delay for each session, in seconds.
"""

import asyncio
import sys
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from redis.asyncio import Redis

from extractors.extractor import Extractor
from extractors.reader import Unreadable
from ledger.store.backlog import Timing
from ledger.store.table import Table
from schemas.events import Message
from shopper_ledger.embedded import redis_server
from streams.kafka.cluster import Cluster
from tests.faults.reader import RuleReader
from tests.faults.rig import Process
from tests.streams.support import until

PATIENCE = 3600
_FACTS = ["sleeve for my Kindle", "strap for my Garmin", "bag for my Nikon", "chinos size 32"]
_START = datetime.now(UTC) - timedelta(days=300)


def message(shopper: str, session: int, number: int) -> Message:
    """One in five holds a fact. Most others differ, so that the reader's cache hides nothing."""
    text = _FACTS[number // 5 % 4] if number % 5 == 0 else f"oak desk lamp with shade {shopper}x{number}"
    at = _START + timedelta(hours=session % 7000, seconds=number % 1000)
    return Message(shopper_id=shopper, session_id=f"s{session}", message_id=f"m{number}", text=text, at=at)


@asynccontextmanager
async def new_table() -> AsyncIterator[tuple[Table, str]]:
    """A table in a Redis of its own, where messages are due at once, and its URL."""
    with redis_server() as url:
        async with Redis.from_url(url) as redis:
            yield Table(redis, timing=Timing(quiet=0)), url


async def store(table: Table, messages: Iterable[Message]) -> None:
    rest = iter(messages)
    while batch := list(islice(rest, 500)):
        await table.store(batch, datetime.now(UTC))


async def read(table: Table, shopper: str, extractor: Extractor) -> None:
    """What the read agent does for one announcement, repeated until nothing is unread."""
    more = True
    while more:
        segments = await table.unread(shopper, datetime.now(UTC))
        results = extractor.extract([segment.texts for segment in segments])
        readings = {s.id: r for s, r in zip(segments, results, strict=True) if not isinstance(r, Unreadable)}
        await table.commit(shopper, readings, datetime.now(UTC))
        more = len(segments) > 1


async def unread(table: Table) -> int:
    return (await table.backlog.status(datetime.now(UTC))).unread_sessions


async def drained(table: Table) -> None:
    async def check() -> bool:
        return not await unread(table)

    await until(check, PATIENCE)


@contextmanager
def worker(
    cluster: Cluster,
    redis_url: str,
    command: Sequence[str] = ("benchmarks.scale_rig", "0"),
    **settings: object,
) -> Iterator[Process]:
    settings |= {"kafka": cluster.brokers, "topic_prefix": cluster.topic_prefix, "redis": redis_url}
    with TemporaryDirectory() as folder:
        process = Process(command, settings, Path(folder, "worker.log"))
        try:
            yield process
        finally:
            process.kill()


def megabytes(process: Process) -> float:
    """The worker's resident memory, without its model's process. It needs Linux."""
    return float(process.metric("process_resident_memory_bytes")) / 1e6


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (columns, ["---"] * len(columns), *rows):
        print(f"| {' | '.join(map(str, row))} |")
    print()


if __name__ == "__main__":
    from shopper_ledger.cli.commands.worker import WorkerSettings, work
    from shopper_ledger.cli.registry import InputSettings
    from shopper_ledger.cli.settings import KafkaSettings, RedisSettings, RetentionSettings

    reader = partial(RuleReader, delay=float(sys.argv[1]))
    asyncio.run(
        work(KafkaSettings(), RedisSettings(), reader, WorkerSettings(), InputSettings(), RetentionSettings())
    )
