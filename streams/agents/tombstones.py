"""Takes a `set` off the commands topic once it is erased, forgotten, declined or expired.

It judges by the topic alone: a Redis that was just restored lacks commands, and must not cost a good one.
"""

import asyncio
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from ledger.core.clock import MINUTE, Periods, millis
from ledger.core.corrections import entry_of, obstacle
from ledger.core.history import History
from ledger.core.policy import Policy
from ledger.store import keys, notes
from ledger.store.table import Table
from schemas.events import EVENT, Command, Message, SetFact
from streams.agents.stamps import CLOCK_SKEW, as_kept
from streams.kafka.cluster import Cluster
from streams.kafka.corruption import CorruptBatch
from streams.kafka.publisher import Publisher
from streams.kafka.records import Record, scan
from streams.kafka.topics import compaction_command
from streams.telemetry.logs import logger

log = logger(__name__)

_OVERDUE = timedelta(days=1)


async def tend(cluster: Cluster, table: Table, publisher: Publisher, minutes: float) -> bool:
    """One worker takes a turn every so many minutes. The next makes up for one that fails."""
    now, note = datetime.now(UTC), await notes.read(table.link, keys.TOMBSTONES)
    due = millis(now) >= int(note or 0) + minutes * MINUTE
    if due and await notes.replace(table.link, keys.TOMBSTONES, note, str(millis(now))):
        try:
            await remove_spent(cluster, publisher, (await table.current_policy()).periods, now)
        except CorruptBatch as corrupt:
            log.error("values of set commands not removed", advice=str(corrupt))
    return False


async def remove_spent(cluster: Cluster, publisher: Publisher, periods: Periods, now: datetime) -> None:
    """Write to the partition of each spent value that can still be read.

    The first write is its tombstone. Kafka never compacts the open segment, and closes that only on a write,
    so on a quiet topic the tombstone would have no effect without the later ones.
    """
    topic = cluster.commands_topic
    sets: dict[str, list[tuple[Record, SetFact]]] = defaultdict(list)
    last: dict[tuple[int, bytes | None], Record] = {}
    async for batch in scan(cluster, topic):
        for record, command in _commands(batch):
            if isinstance(command, SetFact):
                sets[command.shopper_id or ""].append((record, command))
                last[record.partition, record.key] = record
    if not sets:
        return
    # None of the choices that delete: one worker's mistyped flag must not reach every shopper.
    histories = {shopper: History(shopper, Policy(periods=periods)) for shopper in sets}
    async for batch in scan(cluster, topic):
        last.update((place, each) for each in batch if (place := (each.partition, each.key)) in last)
        for _, command in _commands(batch):
            # One from a fast clock has a copy with its true stamp.
            in_force = not isinstance(command, SetFact) and command.at and command.at <= now + CLOCK_SKEW
            if in_force and command.shopper_id in histories:
                histories[command.shopper_id].apply(command, now)

    def spent() -> list[Record]:
        return [
            record
            for shopper, own in sets.items()
            for record, command in own
            if obstacle(entry_of(command), histories[shopper].retention(now))
        ]

    writes: dict[int, set[bytes | None]] = defaultdict(set)
    overdue = 0
    for record in await asyncio.to_thread(spent):
        latest = last[record.partition, record.key]
        # Another producer may have used the key again, for a command that must stay.
        writes[record.partition].add(record.key if latest.offset == record.offset else b"roll")
        overdue += latest.offset != record.offset and latest.at < now - _OVERDUE
    for partition, names in writes.items():
        await publisher.send(topic, ((name, None) for name in names), partition)
    if overdue:
        log.warning("kafka has not compacted spent values", records=overdue, mend=compaction_command(cluster))


def _commands(batch: list[Record]) -> Iterator[tuple[Record, Command]]:
    for record in batch:
        with suppress(ValueError):
            if record.value and not isinstance(event := EVENT.validate_json(record.value), Message):
                yield record, as_kept(record, event)
