"""A Faust app with one agent: hands it records in batches, and commits only what it has finished."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from time import monotonic
from typing import Any, Protocol

import faust
from faust.types import ChannelT, EventT, StreamT

from streams.agents.retries import Retries, pauses, stop_if_cancelled
from streams.kafka.cluster import CONNECT_SECONDS, Cluster, KafkaUnavailable
from streams.kafka.corruption import CorruptBatch, ordered_skips, resume_at
from streams.kafka.internals import Broken, Fetched, Seam
from streams.kafka.progress import Progress
from streams.kafka.records import Record, record_time
from streams.kafka.topics import Topics
from streams.telemetry import metrics
from streams.telemetry.health import Health
from streams.telemetry.logs import logger

log = logger(__name__)

_WATCH_SECONDS = 0.25
_PROBE_SECONDS = 5.0
_UNHALT_SECONDS = 3.0
_STUCK_SECONDS = 90.0
_LINGER_SECONDS = 0.02


class Agent(Protocol):
    """What a subscription feeds. An exception from it stops the worker, with nothing more committed."""

    name: str
    topics: Sequence[str]
    batch_size: int

    async def handle(self, records: Sequence[Record], waiting: Callable[[], bool]) -> int:
        """Make the records' effects durable, and return how many of them, from the first, to commit.

        The rest are committed with the next ones that are. `waiting` says whether more records have come.
        """


class _App(faust.App):
    logger = logging.getLogger("faust.app")

    class BootStrategy(faust.app.BootStrategy):
        enable_kafka_producer = False

    async def on_first_start(self) -> None:
        """We have no tables, so Faust need not make directories for them in the working directory."""


class Subscription:
    """Keeps an agent in its consumer group, through rebalances and broker outages."""

    def __init__(self, cluster: Cluster, agent: Agent, health: Health, session_timeout: float) -> None:
        self._cluster = cluster
        self._agent = agent
        self._health = health
        self._session_timeout = session_timeout
        self._retry = Retries(health, agent.name)
        self._running: tuple[faust.App, Seam] | None = None
        self._progress = Progress()
        self._handling = False
        self._batches = 0
        self._mark(joined=False)

    async def run(self) -> None:
        """Consume until cancelled, or until the agent raises."""
        waits = pauses(1.0, 10.0)
        while True:
            # Faust does not survive a start without its broker.
            await self._retry(lambda: Topics(self._cluster).require(*self._agent.topics))
            stop_if_cancelled()
            started = monotonic()
            try:
                await self._run_app()
            except Broken as cause:
                metrics.KAFKA_ERRORS.inc()
                log.warning("consumer restarting", agent=self._agent.name, cause=str(cause))
            if monotonic() - started > _STUCK_SECONDS:
                waits = pauses(1.0, 10.0)
            await asyncio.sleep(next(waits))

    async def caught_up(self) -> bool:
        """Whether the agent has handled all that its partitions hold now."""
        with suppress(Broken):
            if self._running and _flowing(self._running[0]):
                extents = await self._running[1].extents()
                return not any(self._progress.lag(extents).values())
        return False

    async def _run_app(self) -> None:
        app = self._new_app()
        seam = Seam(app, self._consumer_arguments(), self._on_fetch)
        self._running, self._progress = (app, seam), Progress()
        failure: asyncio.Future[Exception] = asyncio.get_running_loop().create_future()

        async def agent(stream: StreamT[bytes]) -> None:
            try:
                await self._consume(app, seam, stream.channel)  # type: ignore[arg-type]
            except Exception as error:
                # Let out, it would make Faust restart the agent, which would go on behind the failed batch.
                failure.set_result(error)
                await asyncio.Event().wait()

        # Faust's own acks would commit past a record whose agent raised, and hold up a rebalance while
        # Redis or the model is slow. So they are off, and `_consume` commits.
        app.agent(app.topic(*self._agent.topics, acks=False), name=self._agent.name)(agent)
        app.on_partitions_assigned.connect(self._on_assigned)
        starting = asyncio.create_task(app.start())
        watchers = [asyncio.create_task(self._probe(app, seam)), asyncio.create_task(self._unhalt(seam))]
        try:
            while not failure.done():
                self._check(app, starting, *watchers)
                await asyncio.wait([failure], timeout=_WATCH_SECONDS)
            raise failure.result()
        finally:
            self._running = None
            self._mark(joined=False)
            for watcher in watchers:
                watcher.cancel()
            try:
                await app.stop()
            finally:
                self._progress.close()
                starting.cancel()
                await asyncio.gather(starting, *watchers, return_exceptions=True)

    def _new_app(self) -> faust.App:
        return _App(
            self._cluster.group(self._agent.name),
            broker=[f"kafka://{server}" for server in self._cluster.servers],
            loop=asyncio.get_running_loop(),
            # Faust lets variables such as Celery's BROKER_URL override its arguments.
            env={},
            # A record that a Faust codec cannot decode is skipped without a trace.
            key_serializer="raw",
            value_serializer="raw",
            web_enabled=False,
            topic_allow_declare=False,
            topic_disable_leader=True,
            table_standby_replicas=0,
            stream_wait_empty=False,
            stream_buffer_maxsize=max(4096, 4 * self._agent.batch_size),
        )

    def _consumer_arguments(self) -> dict[str, Any]:
        session = round(self._session_timeout * 1000)
        return self._cluster.client_arguments() | {
            "group_id": self._cluster.group(self._agent.name),
            "max_poll_records": 1000,
            # A partition that has just had records is left out of the fetch under way, and waits this long.
            "fetch_max_wait_ms": 200,
            # So soon a topic that was made anew, or given more partitions, is read.
            "metadata_max_age_ms": 5_000,
            "session_timeout_ms": session,
            "heartbeat_interval_ms": min(1000, session // 4),
            "rebalance_timeout_ms": session + 5_000,
            "request_timeout_ms": session + 15_000,
            # While Redis is down we stop polling, and any other member would fare no better.
            "max_poll_interval_ms": 7 * 24 * 3600 * 1000,
        }

    def _on_fetch(self, fetched: Fetched) -> None:
        for tp, offset in fetched.rewound.items():
            metrics.REWINDS.inc()
            log.warning("offsets went backwards, reading again", **tp._asdict(), offset=offset)
        for tp, offset in fetched.corrupt.items() - self._progress.corrupt.items():
            advice = str(CorruptBatch(tp.topic, tp.partition, offset))
            log.error("corrupt batch, partition halted", **tp._asdict(), offset=offset, advice=advice)
        self._progress.fetched(fetched)

    async def _on_assigned(self, *arguments: Any, **_: Any) -> None:
        _app, assigned = arguments
        self._progress.assigned(assigned)
        metrics.REBALANCES.labels(self._agent.name).inc()
        partitions = sorted(f"{tp.topic}:{tp.partition}" for tp in assigned)
        log.info("partitions assigned", agent=self._agent.name, partitions=partitions)

    async def _consume(self, app: faust.App, seam: Seam, channel: ChannelT[bytes]) -> None:
        """The order of a commit. A crash before the last step delivers the batch again, which is harmless."""
        seam.deliver_directly(channel)
        progress = self._progress
        while True:
            events = await self._next_batch(channel)
            # A rebalance empties the queue. What was fetched before it may have holes, and will come again.
            generation = app.consumer_generation_id
            messages = [event.message for event in events if event.message.generation_id == generation]
            if not messages or not app.flow_control.is_active():
                continue
            progress.take(messages)
            records = [
                Record(m.topic, m.partition, m.offset, record_time(m.timestamp), m.key, m.value)
                for m in messages
            ]
            self._handling = True
            try:
                finished = await self._agent.handle(records, lambda: not channel.empty())
            finally:
                self._handling = False
                self._batches += 1
            offsets = progress.finish(messages, finished)
            if generation == app.consumer_generation_id:
                await seam.commit(offsets)

    async def _next_batch(self, channel: ChannelT[bytes]) -> list[EventT[bytes]]:
        events = [await channel.get()]
        if channel.queue.qsize() < self._agent.batch_size:
            await asyncio.sleep(_LINGER_SECONDS)
        while len(events) < self._agent.batch_size and not channel.empty():
            events.append(channel.queue.get_nowait())
        return events

    def _check(self, app: faust.App, *tasks: asyncio.Task[None]) -> None:
        errors = [app.crash_reason, *(task.exception() for task in tasks if task.done())]
        if error := next(filter(None, errors), None):
            raise Broken(str(error) if isinstance(error, Broken) else type(error).__name__)
        self._mark(joined=_flowing(app))
        if not self._handling:
            self._health.beat(self._agent.name)

    async def _probe(self, app: faust.App, seam: Seam) -> None:
        """Measure lag, and find the ways in which Faust stays alive without consuming."""
        fine_at, missing = monotonic(), set[str]()
        while True:
            batches, owing = self._batches, _flowing(app) and self._progress.owing
            rebalances = app.rebalancing_count
            await asyncio.sleep(_PROBE_SECONDS)
            idle = batches == self._batches and not self._handling
            if idle and owing and rebalances == app.rebalancing_count:
                raise Broken("records were skipped")
            lag, reachable = None, False
            with suppress(TimeoutError):
                async with asyncio.timeout(CONNECT_SECONDS):
                    await seam.verify()
                    # Twice in a row, so that whoever makes a topic anew is not forestalled by us.
                    if gone := missing & (missing := await seam.missing()):
                        raise Broken(f"topic {min(gone)} is gone")
                    with suppress(Broken):
                        lag = self._progress.lag(await seam.extents()) if _flowing(app) else None
                        reachable = True
            self._health.mark(f"broker ({self._agent.name})", ready=reachable)
            if not reachable:
                metrics.KAFKA_ERRORS.inc()
            if lag is not None:
                self._progress.report(lag)
            if not idle or (lag is not None and not any(map(lag.get, lag.keys() - self._progress.corrupt))):
                fine_at = monotonic()
            elif monotonic() - fine_at > _STUCK_SECONDS:
                raise Broken("no progress")

    async def _unhalt(self, seam: Seam) -> None:
        """Skip a corrupt batch once on-call says so. Until then retry: a new leader may have it whole."""
        while True:
            await asyncio.sleep(_UNHALT_SECONDS)
            if not (corrupt := self._progress.corrupt):
                continue
            skips = []
            with suppress(KafkaUnavailable):
                skips = await ordered_skips(self._cluster)
            offsets = {tp: resume_at(skips, *tp, offset) for tp, offset in corrupt.items()}
            for tp, offset in offsets.items() - corrupt.items():
                log.warning("corrupt batch skipped", **tp._asdict(), offset=corrupt[tp], resume=offset)
            await seam.retry(corrupt, offsets)

    def _mark(self, *, joined: bool) -> None:
        self._health.mark(f"group ({self._agent.name})", ready=joined)


def _flowing(app: faust.App) -> bool:
    return app.flow_control.is_active() and app.rebalancing_count > 0 and not app.rebalancing
