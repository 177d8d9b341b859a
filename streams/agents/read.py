"""The read agent: an announced shopper's unread sessions are read, verified and merged."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import chain, starmap
from typing import TypeVar

from pydantic import ValidationError

from extractors.reader import Unreadable
from ledger.core.clock import moment
from ledger.core.segments import Segment
from ledger.store.table import SEGMENTS_A_TURN, Table
from schemas.base import Shape
from schemas.events import Id
from schemas.verified import VerifiedReading
from streams.agents.model import Model, Result
from streams.agents.retries import Retries
from streams.kafka import dead_letters
from streams.kafka.cluster import Cluster
from streams.kafka.dead_letters import DeadLetter
from streams.kafka.publisher import Publisher
from streams.kafka.records import Record
from streams.telemetry import metrics
from streams.telemetry.logs import logger

log = logger(__name__)

_Value = TypeVar("_Value")

_GROUPS = 4
_DEFERRAL = timedelta(seconds=5)


class Announcement(Shape):
    """A nudge to look at a shopper. The unread mark is the truth, so a lost or doubled one is harmless."""

    shopper_id: Id


def announced(records: Sequence[Record]) -> dict[str, Record]:
    shoppers = {}
    for record in records:
        with suppress(ValidationError):
            shoppers[Announcement.model_validate_json(record.value or b"").shopper_id] = record
    return shoppers


@dataclass
class _Turn:
    shopper_id: str
    record: Record
    segments: list[Segment]
    results: dict[str, Result] = field(default_factory=dict)


class Read:
    name = "read"

    def __init__(
        self,
        cluster: Cluster,
        table: Table,
        publisher: Publisher,
        retry: Retries,
        model: Model,
        batch_size: int,
    ) -> None:
        self.topics: Sequence[str] = (cluster.ready_topic,)
        self.batch_size = _GROUPS * batch_size
        self._model_batch = batch_size
        self._loading, self._reading = asyncio.Lock(), asyncio.Lock()
        self._cluster = cluster
        self._table = table
        self._publisher = publisher
        self._retry = retry
        self._model = model

    async def handle(self, records: Sequence[Record], waiting: Callable[[], bool]) -> int:
        """All are committed however the batch ends: whoever is still unread is announced again."""
        shoppers = announced(records)
        while shoppers:
            await self._model.recovered()
            listed, size = list(shoppers.items()), self._model_batch
            groups = (self._serve(listed[start : start + size]) for start in range(0, len(listed), size))
            turns = list(chain(*await asyncio.gather(*groups)))
            if self._model.up:
                # A long history goes on at once while nobody else waits, and else takes its place in line.
                turns = [] if waiting() else [t for t in turns if len(t.results) == SEGMENTS_A_TURN]
            shoppers = {turn.shopper_id: turn.record for turn in turns}
        return len(records)

    async def _serve(self, shoppers: list[tuple[str, Record]]) -> list[_Turn]:
        """While the model reads one group, the one before is committed, and the next is loaded."""
        async with self._loading:
            turns = [turn for turn in await asyncio.gather(*starmap(self._begin, shoppers)) if turn]
            await self._reading.acquire()
        try:
            await self._read(turns)
        finally:
            self._reading.release()
        await asyncio.gather(*(self._guarded(turn.record, self._commit(turn)) for turn in turns))
        return turns

    async def _begin(self, shopper_id: str, record: Record) -> _Turn | None:
        loading = self._retry(lambda: self._table.unread(shopper_id, datetime.now(UTC)))
        segments = await self._guarded(record, loading)
        return None if segments is None else _Turn(shopper_id, record, segments)

    async def _read(self, turns: list[_Turn]) -> None:
        for batch in self._batches([(turn, segment) for turn in turns for segment in turn.segments]):
            results = (
                await self._model.read([segment.texts for _, segment in batch]) if self._model.up else {}
            )
            metrics.SESSIONS.labels("deferred").inc(len(batch) - len(results))
            for index, result in results.items():
                turn, segment = batch[index]
                turn.results[segment.id] = result

    def _batches(self, work: list[tuple[_Turn, Segment]]) -> Iterator[list[tuple[_Turn, Segment]]]:
        fresh = [pair for pair in work if not pair[1].failures]
        for start in range(0, len(fresh), self._model_batch):
            yield fresh[start : start + self._model_batch]
        # One that has failed before may well hang the model again, so it goes alone.
        yield from ([pair] for pair in work if pair[1].failures)

    async def _commit(self, turn: _Turn) -> None:
        readings = {key: None if isinstance(r, Unreadable) else r for key, r in turn.results.items()}
        if turn.segments and not readings:
            until = datetime.now(UTC) + _DEFERRAL
            await self._retry(partial(self._table.backlog.defer, [turn.shopper_id], until))
            return
        committed = await self._retry(
            lambda: self._table.commit(turn.shopper_id, readings, datetime.now(UTC))
        )
        now = datetime.now(UTC)
        taken = {segment.id for segment in committed.read}
        for segment in turn.segments:
            result = turn.results.get(segment.id)
            if isinstance(result, Unreadable):
                metrics.SESSIONS.labels("failed").inc()
                log.warning("session failed", reason=str(result), **turn.record.source)
            elif result and segment.id in taken:
                _count(segment, result, now)
        # A crash before this loses the letter alone: Redis has the parked sessions, and they are listed.
        if letters := [
            DeadLetter(stage="read", reason=f"session: {turn.results[s.id]}", at=now, **turn.record.source)
            for s in committed.parked
        ]:
            await self._retry(partial(dead_letters.write, self._cluster, self._publisher, letters))

    async def _guarded(self, record: Record, work: Awaitable[_Value]) -> _Value | None:
        """One shopper's damaged data must not stop the rest. They stay unread, which raises an alert."""
        try:
            return await work
        except Exception as error:
            log.error("shopper raised", exc_info=error, **record.source)
            return None


def _count(segment: Segment, reading: VerifiedReading, now: datetime) -> None:
    metrics.SESSIONS.labels("read").inc()
    # In a reread, the messages arrived days ago.
    if any(entry.read is None for entry in segment.body):
        metrics.MESSAGE_TO_LEDGER.observe((now - moment(segment.arrived)).total_seconds())
    for drop in reading.drops:
        metrics.VERIFIER_DROPS.labels(drop.rule).inc()
    for claim in reading.claims:
        (metrics.QUARANTINED.labels(claim.topic) if claim.topic else metrics.FACTS.labels(claim.key)).inc()
