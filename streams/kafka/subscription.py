"""A Faust app with one agent: hands it records in batches, and commits only what it has finished."""

import asyncio
import logging
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from time import monotonic
from typing import Any, Protocol

import faust
from aiokafka.errors import KafkaError
from faust.types import TP, ChannelT, EventT, Message, StreamT

from streams.agents.retries import Retries, pauses
from streams.kafka.cluster import CONNECT_SECONDS, Cluster
from streams.kafka.records import Record, record_time
from streams.telemetry import metrics
from streams.telemetry.health import Health
from streams.telemetry.logs import logger

log = logger(__name__)

_WATCH_SECONDS = 0.25
_PROBE_SECONDS = 5.0
_STUCK_SECONDS = 90.0
_LINGER_SECONDS = 0.05


class Agent(Protocol):
    """What a subscription feeds. An exception from it stops the worker, with nothing more committed."""

    name: str
    topics: Sequence[str]
    batch_size: int

    async def handle(self, records: Sequence[Record], waiting: Callable[[], bool]) -> int:
        """Make the records' effects durable, and return how many of them, from the first, to commit.

        The rest are committed with the next ones that are. `waiting` says whether more records have come.
        """


class _Restart(Exception):
    """The Faust app has crashed or is stuck. A new one resumes from the committed offsets."""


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
        self._app: faust.App | None = None
        self._handled: dict[TP, int] = {}
        self._lagging: set[TP] = set()
        self._owed: dict[TP, set[int]] = {}
        self._handling = False
        self._batches = 0
        self._mark(joined=False)

    async def run(self) -> None:
        """Consume until cancelled, or until the agent raises."""
        waits = pauses(1.0, 10.0)
        while True:
            # Faust does not survive a start without its broker.
            await self._retry(self._reach_kafka)
            try:
                await self._run_app()
            except _Restart as restart:
                metrics.KAFKA_ERRORS.inc()
                log.warning("consumer restarting", agent=self._agent.name, cause=str(restart))
            await asyncio.sleep(next(waits))

    async def caught_up(self) -> bool:
        """Whether the agent has handled all that its partitions hold now."""
        return (
            self._app is not None and _flowing(self._app) and not any((await self._lag(self._app)).values())
        )

    async def _reach_kafka(self) -> None:
        async with self._cluster.admin():
            pass

    async def _run_app(self) -> None:
        app = self._app = self._new_app()
        self._handled, self._owed = {}, {}
        self._watch_fetches(app)
        failure: asyncio.Future[Exception] = asyncio.get_running_loop().create_future()

        async def agent(stream: StreamT[bytes]) -> None:
            try:
                await self._consume(app, stream.channel)  # type: ignore[arg-type]
            except Exception as error:
                # Let out, it would make Faust restart the agent, which would go on behind the failed batch.
                failure.set_result(error)
                await asyncio.Event().wait()

        # Faust's own acks would commit past a record whose agent raised, and hold up a rebalance while
        # Redis or the model is slow. So they are off, and `_consume` commits.
        app.agent(app.topic(*self._agent.topics, acks=False), name=self._agent.name)(agent)
        app.on_partitions_assigned.connect(self._on_assigned)
        starting = asyncio.create_task(app.start())
        probing = asyncio.create_task(self._probe(app))
        try:
            while not failure.done():
                self._check(app, starting, probing)
                await asyncio.wait([failure], timeout=_WATCH_SECONDS)
            raise failure.result()
        finally:
            self._app = None
            self._mark(joined=False)
            self._report_lag({})
            probing.cancel()
            await app.stop()
            starting.cancel()
            await asyncio.gather(starting, probing, return_exceptions=True)

    def _new_app(self) -> faust.App:
        return _App(
            self._cluster.group(self._agent.name),
            **self._cluster.faust_arguments(),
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
            broker_max_poll_records=1000,
            broker_session_timeout=self._session_timeout,
            broker_heartbeat_interval=min(1.0, self._session_timeout / 4),
            broker_rebalance_timeout=self._session_timeout + 5,
            broker_request_timeout=self._session_timeout + 15,
            # While Redis is down we stop polling, and any other member would fare no better.
            broker_max_poll_interval=7 * 24 * 3600.0,
        )

    def _watch_fetches(self, app: faust.App) -> None:
        """Note each offset that Kafka hands to Faust, so that nothing is committed past one that it loses.

        Faust drops what it has fetched around a rebalance, and counts on seeking back. When one rebalance
        follows another at once, the seek can come too early. Offsets alone would not show the hole:
        compaction and transactions leave gaps too.
        """
        consumer: Any = app.consumer
        fetch = consumer._getmany

        async def getmany(**options: Any) -> Any:
            fetched = await fetch(**options)
            for tp, records in fetched.items():
                start = self._handled.get(tp, 0)
                self._owed.setdefault(tp, set()).update(r.offset for r in records if r.offset >= start)
            return fetched

        consumer._getmany = getmany

    async def _on_assigned(self, *arguments: Any, **_: Any) -> None:
        _app, assigned = arguments
        self._handled = {}
        self._owed = {tp: offsets for tp, offsets in self._owed.items() if tp in assigned}
        metrics.REBALANCES.labels(self._agent.name).inc()
        partitions = sorted(f"{tp.topic}:{tp.partition}" for tp in assigned)
        log.info("partitions assigned", agent=self._agent.name, partitions=partitions)

    async def _consume(self, app: faust.App, channel: ChannelT[bytes]) -> None:
        """The order of a commit. A crash before the last step delivers the batch again, which is harmless."""
        _deliver_directly(app, channel)
        while True:
            events = await self._next_batch(channel)
            # A rebalance empties the queue. What was fetched before it may have holes, and will come again.
            generation = app.consumer_generation_id
            messages = [event.message for event in events if event.message.generation_id == generation]
            if not messages or not app.flow_control.is_active():
                continue
            for message in messages:
                self._owed.get(message.tp, set()).discard(message.offset)
            if any(min(self._owed.get(tp) or [end]) < end for tp, end in _after(messages).items()):
                raise _Restart("records were skipped")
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
            if generation == app.consumer_generation_id:
                offsets = self._handled | _after(messages[:finished])
                self._handled |= _after(messages)
                for message in messages:
                    # A seek may have fetched it again meanwhile, and Faust drops that copy.
                    self._owed.get(message.tp, set()).discard(message.offset)
                if finished:
                    await _commit(app, offsets)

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
            raise _Restart(str(error) if isinstance(error, _Restart) else type(error).__name__)
        self._mark(joined=_flowing(app))
        if not self._handling:
            self._health.beat(self._agent.name)

    async def _probe(self, app: faust.App) -> None:
        """Measure lag, and find the ways in which Faust stays alive without consuming."""
        fine_at = monotonic()
        while True:
            batches, owing = self._batches, _flowing(app) and any(self._owed.values())
            rebalances = app.rebalancing_count
            await asyncio.sleep(_PROBE_SECONDS)
            idle = batches == self._batches and not self._handling
            if idle and owing and rebalances == app.rebalancing_count:
                raise _Restart("records were skipped")
            lag, reachable = None, False
            with suppress(TimeoutError):
                async with asyncio.timeout(CONNECT_SECONDS):
                    await _raise_coordinator_error(app)
                    with suppress(KafkaError):
                        lag = await self._lag(app, idle=idle) if _flowing(app) else None
                        reachable = True
            self._health.mark(f"broker ({self._agent.name})", ready=reachable)
            if not reachable:
                metrics.KAFKA_ERRORS.inc()
            if lag is not None:
                self._report_lag(lag)
            if not idle or (lag is not None and not any(lag.values())):
                fine_at = monotonic()
            elif monotonic() - fine_at > _STUCK_SECONDS:
                raise _Restart("no progress")

    async def _lag(self, app: faust.App, *, idle: bool = False) -> dict[TP, int]:
        consumer = app.consumer
        if not (assigned := consumer.assignment()):
            return {}
        starts, ends = await consumer.earliest_offsets(*assigned), await consumer.highwaters(*assigned)
        done = consumer._committed_offset | self._handled  # type: ignore[attr-defined]
        if idle:
            # A transaction's marker takes an offset and never reaches the agent, but it is no lag.
            done = {tp: await consumer.position(tp) for tp in assigned}
        return {tp: max(0, ends[tp] - max(starts[tp], done.get(tp) or 0)) for tp in assigned}

    def _report_lag(self, lag: dict[TP, int]) -> None:
        for tp in self._lagging - lag.keys():
            metrics.CONSUMER_LAG.remove(tp.topic, tp.partition)
        for tp, records in lag.items():
            metrics.CONSUMER_LAG.labels(tp.topic, tp.partition).set(records)
        self._lagging = set(lag)

    def _mark(self, *, joined: bool) -> None:
        self._health.mark(f"group ({self._agent.name})", ready=joined)


async def _commit(app: faust.App, offsets: dict[TP, int]) -> None:
    """Refused if the group has moved on. The partitions' next owner then repeats the batch."""
    try:
        await app.consumer._commit(offsets)  # type: ignore[attr-defined]
    except Exception as error:
        # An earlier commit may have crashed Faust's consumer thread, whose loop is then closed.
        raise _Restart(type(error).__name__) from error


def _flowing(app: faust.App) -> bool:
    return app.flow_control.is_active() and app.rebalancing_count > 0 and not app.rebalancing


def _deliver_directly(app: faust.App, channel: ChannelT[bytes]) -> None:
    """Faust starts four tasks for each record, in case its delivery blocks and a rebalance must end it.

    That costs more than decoding and storing the record. Only a full or suspended queue blocks.
    """
    consumer: Any = app.consumer
    race = consumer.wait_first

    async def wait_first(*waits: Any, **options: Any) -> Any:
        if len(waits) != 2 or channel.queue.full() or not app.flow_control.is_active():
            return await race(*waits, **options)
        delivery, suspension = waits
        suspension.close()
        return await delivery

    consumer.wait_first = wait_first


def _after(messages: Iterable[Message]) -> dict[TP, int]:
    return {message.tp: message.offset + 1 for message in messages}


async def _raise_coordinator_error(app: faust.App) -> None:
    """After an error such as a refused group, aiokafka waits for a poll to raise it. Faust never polls."""
    thread = app.consumer._thread  # type: ignore[attr-defined]
    if thread._consumer is not None and thread._consumer._coordinator is not None:
        await thread.call_thread(thread._consumer._coordinator.check_errors)
