"""Feeds records that Kafka still holds through the intake again, from outside any consumer group."""

from collections import Counter
from collections.abc import AsyncIterator, Callable, Mapping
from datetime import UTC, datetime

from ledger.store.table import Table
from schemas.events import Resume
from streams.agents.retries import Retries
from streams.agents.window import Decode, Intake, native
from streams.kafka import dead_letters
from streams.kafka.cluster import Cluster
from streams.kafka.dead_letters import DeadLetter
from streams.kafka.publisher import Publisher
from streams.kafka.records import Record, scan
from streams.telemetry.health import Health

Ranges = Mapping[tuple[str, int], range]
"""Offsets, by topic and partition."""


async def replay_letters(
    cluster: Cluster, table: Table, letters: list[DeadLetter], decode: Decode = native
) -> Counter[str]:
    """Take refused records again, and count their outcomes. `gone` ones have left Kafka since."""
    await table.backlog.status(datetime.now(UTC))
    outcomes = Counter[str]()
    still_refused = set()
    async with Publisher.open(cluster) as publisher:
        intake = Intake(cluster, table, publisher, Retries(Health(), "replay"), decode)
        async for records in dead_letters.sources(cluster, letters):
            for record, outcome in zip(records, await intake.take(records), strict=True):
                outcomes[outcome] += 1
                if outcome == "dead_letter":
                    still_refused.add((record.topic, record.partition, record.offset))
        done = [each for each in letters if (each.topic, each.partition, each.offset) not in still_refused]
        await dead_letters.resolve(cluster, publisher, done)
    return outcomes + Counter(gone=len(letters) - outcomes.total())


async def unpark(cluster: Cluster, table: Table, letters: list[DeadLetter]) -> int:
    """Give every parked session three more tries, and return their number."""
    shoppers = Counter([shopper_id async for shopper_id, _ in table.backlog.parked()])
    async with Publisher.open(cluster) as publisher:
        await dead_letters.resolve(cluster, publisher, letters)
    for shopper_id in shoppers:
        await table.unpark(shopper_id, datetime.now(UTC))
    return shoppers.total()


async def recover(
    cluster: Cluster,
    table: Table,
    since: datetime | None = None,
    decode: Decode = native,
    report: Callable[[int], None] = lambda done: None,
) -> Counter[str]:
    """Bring a restored Redis up to date, and count the input's outcomes."""
    await table.backlog.status(datetime.now(UTC))
    async with Publisher.open(cluster) as publisher:
        intake = Intake(cluster, table, publisher, Retries(Health(), "recover"), decode)
        return await replay(cluster, intake, None, since, report)


async def replay(
    cluster: Cluster,
    intake: Intake,
    ranges: Ranges | None,
    since: datetime | None = None,
    report: Callable[[int], None] = lambda done: None,
) -> Counter[str]:
    """Take these offsets of the commands and input topics again (None: all), and count the input's outcomes.

    All commands go first, so that what was erased is never stored again, even for a moment.
    """

    def batches(topic: str) -> AsyncIterator[list[Record]]:
        if ranges is None:
            return scan(cluster, topic)
        return scan(
            cluster, topic, {number: span for (name, number), span in ranges.items() if name == topic}
        )

    # Resumes before all else: a pause without its resume would delete what was typed since.
    for resumes in (True, False):
        async for records in batches(cluster.commands_topic):
            await intake.take([record for record in records if _is_resume(record) == resumes])
    outcomes = Counter[str]()
    async for records in batches(cluster.messages_topic):
        outcomes.update(await intake.take([r for r in records if since is None or r.at >= since]))
        report(outcomes.total())
    return outcomes


def _is_resume(record: Record) -> bool:
    try:
        return isinstance(native(record.value or b""), Resume)
    except ValueError:
        return False
