"""Feeds records that Kafka still holds through the intake again, from outside any consumer group."""

from collections import Counter
from collections.abc import AsyncIterator, Callable, Mapping
from datetime import UTC, datetime

from ledger.core.admission import COMMAND_ROUNDS, round_of
from ledger.store import deployment
from ledger.store.table import Table
from streams.agents.retries import Retries
from streams.agents.window import OUR_FAULT, UNREADABLE, Decode, Intake, native
from streams.kafka import dead_letters
from streams.kafka.cluster import Cluster
from streams.kafka.dead_letters import DeadLetter
from streams.kafka.identity import identify
from streams.kafka.publisher import Publisher
from streams.kafka.records import Record, scan
from streams.kafka.tail import Tail
from streams.telemetry.health import Health
from streams.telemetry.logs import logger

log = logger(__name__)

Ranges = Mapping[tuple[str, int], range]
"""Offsets, by topic and partition."""


async def replay_letters(
    cluster: Cluster, table: Table, letters: list[DeadLetter], decode: Decode = native
) -> Counter[str]:
    """Take refused records again, and count their outcomes. `gone` ones have left Kafka since."""
    await deployment.check(table.link, await identify(cluster), consuming=True)
    async with Publisher.open(cluster) as publisher:
        intake = Intake(cluster, table, publisher, Retries(Health(), "replay"), decode)
        return await _retake(cluster, intake, publisher, letters)


async def _retake(
    cluster: Cluster, intake: Intake, publisher: Publisher, letters: list[DeadLetter]
) -> Counter[str]:
    outcomes = Counter[str]()
    still_refused = set()

    async def take(records: list[Record]) -> None:
        for record, outcome in zip(records, await intake.take(records), strict=True):
            outcomes[outcome] += 1
            if outcome == "dead_letter":
                still_refused.add((record.topic, record.partition, record.offset))

    # Our topic's commands first, and as one batch, in which a resume goes before its pause.
    ours = [letter for letter in letters if letter.topic == cluster.commands_topic]
    await take([record async for batch in dead_letters.sources(cluster, ours) for record in batch])
    async for records in dead_letters.sources(cluster, set(letters).difference(ours)):
        await take(records)
    done = [each for each in letters if (each.topic, each.partition, each.offset) not in still_refused]
    await dead_letters.resolve(cluster, publisher, done)
    return outcomes + Counter(gone=len(letters) - outcomes.total())


class RefusedCommands:
    """Gives each dead letter of the commands topic one more try, in this process.

    In a rolling upgrade, an older worker refuses the commands of shoppers whom a newer one has rewritten.
    """

    def __init__(self, cluster: Cluster, table: Table, publisher: Publisher, health: Health) -> None:
        self._cluster = cluster
        self._publisher = publisher
        self._intake = Intake(cluster, table, publisher, Retries(health, "commands"))
        self._tail = Tail(cluster, cluster.dead_letters_topic)
        self._waiting: dict[bytes, DeadLetter] = {}
        self._tried: set[bytes] = set()

    async def retry(self) -> bool:
        async for letter in dead_letters.new(self._tail):
            if isinstance(letter, bytes):
                self._waiting.pop(letter, None)
            elif letter.topic == self._cluster.commands_topic and letter.key not in self._tried:
                # What this release has found invalid stays so, and would raise the alert at every start.
                if letter.command and not letter.reason.startswith((OUR_FAULT, UNREADABLE)):
                    self._waiting.pop(letter.key, None)
                else:
                    self._waiting[letter.key] = letter
        if self._waiting:
            outcomes = await _retake(self._cluster, self._intake, self._publisher, [*self._waiting.values()])
            log.info("refused commands retried", outcomes=dict(outcomes))
            self._tried.update(self._waiting)
            self._waiting.clear()
        return False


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
    await deployment.check(table.link, await identify(cluster), consuming=True)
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

    for number in COMMAND_ROUNDS:
        async for records in batches(cluster.commands_topic):
            await intake.take([record for record in records if _round(record) == number])
    outcomes = Counter[str]()
    async for records in batches(cluster.messages_topic):
        outcomes.update(await intake.take([r for r in records if since is None or r.at >= since]))
        report(outcomes.total())
    return outcomes


def _round(record: Record) -> int:
    try:
        return round_of(native(record.value or b""))
    except ValueError:
        return COMMAND_ROUNDS[-1]
