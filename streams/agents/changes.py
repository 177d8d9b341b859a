"""Tells the rest of the shop whose profile has changed."""

from collections.abc import Mapping
from datetime import UTC, datetime
from time import monotonic

from ledger.core.clock import millis, moment
from ledger.store import outbox
from ledger.store.table import Table
from schemas.profile import Change
from streams.kafka.cluster import RETENTION, Cluster, KafkaUnavailable
from streams.kafka.publisher import Publisher
from streams.telemetry import metrics
from streams.telemetry.logs import logger

log = logger(__name__)

RETRY_SECONDS = 10.0


class Changes:
    """Never makes a worker unready: a deployment whose ACLs do not know this topic must go on working."""

    def __init__(self, cluster: Cluster, table: Table, publisher: Publisher) -> None:
        self._topic = cluster.changes_topic
        self._outbox = outbox.Outbox(table.link)
        self._publisher = publisher
        self._failure: str | None = None
        self._retry_at = 0.0

    async def send(self) -> bool:
        """A crash before the marks are dropped sends them twice. Returns whether more may wait."""
        if monotonic() < self._retry_at or not (marks := await self._outbox.take()):
            return False
        try:
            await self._publisher.send(self._topic, (_record(*mark) for mark in marks.items()))
        except KafkaUnavailable as error:
            return await self._failed(marks, error)
        await self._outbox.drop(marks)
        metrics.CHANGES.labels("sent").inc(len(marks))
        if self._failure:
            log.info("changes are published again", topic=self._topic)
            self._failure = None
        return len(marks) == outbox.BATCH

    async def _failed(self, marks: Mapping[str, int], error: KafkaUnavailable) -> bool:
        """Marks name shoppers, erased ones too, so they wait no longer than the topic would hold them."""
        horizon = millis(datetime.now(UTC) - RETENTION)
        stale = {shopper: at for shopper, at in marks.items() if at < horizon}
        await self._outbox.drop(stale)
        metrics.CHANGES.labels("abandoned").inc(len(stale))
        if str(error) != self._failure:
            log.warning("changes are not published; all else goes on", topic=self._topic, error=str(error))
            self._failure = str(error)
        more = len(stale) == outbox.BATCH
        self._retry_at = 0 if more else monotonic() + RETRY_SECONDS
        return more


def _record(shopper_id: str, at: int) -> tuple[bytes, bytes]:
    return shopper_id.encode(), Change(shopper_id=shopper_id, at=moment(at)).model_dump_json().encode()
