"""Notices that Redis has gone back in time, and takes from Kafka again what it may have lost."""

from contextlib import suppress
from datetime import UTC, datetime
from time import monotonic

from aiokafka.errors import TopicAuthorizationFailedError

from ledger.core.clock import MINUTE, millis
from ledger.store import checkpoints
from ledger.store.checkpoints import Checkpoint, Found
from ledger.store.table import Table
from streams.agents.read import announced
from streams.agents.recovery import replay
from streams.agents.window import Intake
from streams.kafka.cluster import Cluster, KafkaUnavailable
from streams.kafka.cursor import Cursor
from streams.kafka.records import scan
from streams.kafka.topics import WrongTopic
from streams.telemetry import metrics
from streams.telemetry.logs import logger

log = logger(__name__)

Offsets = dict[str, dict[int, int]]

ADVANCE_SECONDS = 10.0
# Sentinel tells a deposed primary within about 10 s, and until then it takes writes that will be dropped.
DOUBT = MINUTE


class Checkpoints:
    def __init__(self, cluster: Cluster, table: Table, intake: Intake) -> None:
        self._cluster = cluster
        self._table = table
        self._intake = intake
        self._runs: set[str] = set()
        self._due = 0.0

    async def step(self) -> bool:
        """A crash at any point leaves the old checkpoint, and so the replay to the next worker."""
        found = await checkpoints.read(self._table.link, self._cluster.group("window"))
        if monotonic() < self._due and all(each.checkpoint and not _replaced(each) for each in found):
            return False
        now, committed = _now(), await self._committed()
        if starts := [offsets for each in found if (offsets := self._doubtful(each)) is not None]:
            await self._catch_up(starts, committed)
        if lost := [each for each in found if _replaced(each) or self._emptied(each)]:
            await self._repeat_changes([self._doubtful(each) or {} for each in lost], committed)
        for each in found:
            until = each.checkpoint.doubt_until if each.checkpoint else 0
            if _replaced(each) or self._emptied(each):
                metrics.REDIS_CATCH_UPS.inc()
                log.warning("redis restarted or failed over; caught up from kafka")
                until = _now() + DOUBT
            new = Checkpoint(v=1, run=each.run, offsets=committed, doubt_until=until if until > now else 0)
            await checkpoints.write(self._table.link, each.key, new)
        self._runs = {each.run for each in found}
        self._due = monotonic() + ADVANCE_SECONDS / (4 if starts else 1)
        return False

    def _doubtful(self, found: Found) -> Offsets | None:
        """The offsets from which this primary may lack writes."""
        if found.checkpoint is None:
            return {} if self._emptied(found) else None
        return found.checkpoint.offsets if _replaced(found) or found.checkpoint.doubt_until else None

    def _emptied(self, found: Found) -> bool:
        """A Redis that has no checkpoint when a worker starts is a new one, and has lost nothing."""
        return found.checkpoint is None and bool(self._runs) and found.run not in self._runs

    async def _committed(self) -> Offsets:
        offsets: Offsets = {}
        async with self._cluster.admin() as admin:
            for agent in ("window", "read"):
                for tp, entry in (
                    await admin.list_consumer_group_offsets(self._cluster.group(agent))
                ).items():
                    offsets.setdefault(tp.topic, {})[tp.partition] = entry.offset
        changes = self._cluster.changes_topic
        with suppress(WrongTopic):
            async with Cursor.open(self._cluster, changes) as cursor:
                offsets[changes] = {partition: extent.stop for partition, extent in cursor.extents.items()}
        return offsets

    async def _catch_up(self, starts: list[Offsets], ends: Offsets) -> None:
        ranges = {
            (topic, partition): offsets
            for topic in ends.keys() - {self._cluster.changes_topic}
            for partition, offsets in _since(starts, ends, topic).items()
        }
        if not ranges:
            return
        await replay(self._cluster, self._intake, ranges)
        # In a Cluster a reading can be lost while the queue, on another primary, has let its shopper go.
        ready = self._cluster.ready_topic
        async for records in scan(self._cluster, ready, _since(starts, ends, ready)):
            await self._table.backlog.add(dict.fromkeys(announced(records), ()), datetime.now(UTC))

    async def _repeat_changes(self, starts: list[Offsets], ends: Offsets) -> None:
        """A follower may have fetched a profile that Redis has lost since, and that no replay brings back."""
        topic = self._cluster.changes_topic
        if not (only := _since(starts, ends, topic)):
            return
        try:
            async for records in scan(self._cluster, topic, only):
                shoppers = {record.key.decode(errors="replace") for record in records if record.key}
                await self._table.backlog.mark_changed(shoppers, datetime.now(UTC))
        except KafkaUnavailable as error:
            if not isinstance(error.__cause__, TopicAuthorizationFailedError):
                raise
            log.warning("changes not repeated: this user lacks Read, so reload each copy", topic=topic)


def _since(starts: list[Offsets], ends: Offsets, topic: str) -> dict[int, range]:
    ranges = {
        partition: range(min(start.get(topic, {}).get(partition, 0) for start in starts), end)
        for partition, end in ends.get(topic, {}).items()
    }
    return {partition: offsets for partition, offsets in ranges.items() if offsets}


def _replaced(found: Found) -> bool:
    return found.checkpoint is not None and found.checkpoint.run != found.run


def _now() -> int:
    return millis(datetime.now(UTC))
