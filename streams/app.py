"""A worker: the agents of its role, and the timers that announce, sweep and measure."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from functools import partial
from typing import Literal

from extractors.reader import Reader
from ledger.core.clock import DAY
from ledger.store.servers import UnfitRedis
from ledger.store.table import Table
from streams.agents import tombstones, upkeep
from streams.agents.changes import Changes
from streams.agents.checkpoints import Checkpoints
from streams.agents.model import Model
from streams.agents.read import Announcement, Read
from streams.agents.recovery import RefusedCommands
from streams.agents.retries import Retries, stop_if_cancelled
from streams.agents.window import Decode, Intake, OnlyDeadLetters, Window, native
from streams.kafka.cluster import Cluster
from streams.kafka.identity import identify
from streams.kafka.publisher import Publisher
from streams.kafka.subscription import Agent, Subscription
from streams.telemetry.health import Health
from streams.telemetry.logs import logger

log = logger(__name__)

Role = Literal["all", "window", "read"]

_ANNOUNCE_SECONDS = 0.25
_MEASURE_SECONDS = 2.0
_SWEEP_SECONDS = 10.0
_COMMANDS_SECONDS = 60.0
_PURGE_SECONDS = 60.0


@dataclass(frozen=True)
class Options:
    """Times are in seconds. The wait before a session is read is the table's `Timing`."""

    role: Role = "all"
    batch_size: int = 16
    """Sessions in one call of the model."""
    model_timeout: float = 120
    session_timeout: float = 10
    """How long Kafka waits for a silent worker before it hands the partitions on."""
    in_flight: int = 512
    """Shoppers announced and not yet read, over all workers. The rest of a backlog waits in Redis."""
    purge_minutes: float = 60
    """How often Redis is made to rewrite its append-only file, and spent values get their tombstones."""
    dead_letter_run: int = 1_000
    dead_letter_seconds: float = 30
    """The worker stops after so many refused records, and so long, without a valid one."""
    periods: Mapping[str, int] = field(default_factory=dict)
    """The `Periods` that it sets for the whole deployment. A worker that lacks a flag must not delete."""


class Worker:
    """A running worker, as `running` yields it."""

    def __init__(self, table: Table, health: Health, subscriptions: list[Subscription]) -> None:
        self.health = health
        self._table = table
        self._subscriptions = subscriptions

    async def ready(self) -> None:
        """Return once it has its partitions, and its services answer."""
        while self.health.unready():  # noqa: ASYNC110
            await asyncio.sleep(0.1)

    async def drained(self) -> None:
        """Return once its partitions are handled to their end, and nobody in the table is unread."""
        while not (  # noqa: ASYNC110
            await self._subscriptions[0].caught_up()
            and not (await self._table.backlog.status(datetime.now(UTC))).unread_shoppers
        ):
            await asyncio.sleep(0.2)


def topics_of(cluster: Cluster, role: Role) -> list[str]:
    """The topics without which a worker of this role cannot run."""
    inputs = [] if role == "read" else [cluster.messages_topic, cluster.commands_topic]
    return [*inputs, cluster.ready_topic, cluster.dead_letters_topic]


@asynccontextmanager
async def running(
    cluster: Cluster,
    table: Table,
    reader: Reader | None,
    options: Options | None = None,
    *,
    decode: Decode = native,
    health: Health | None = None,
) -> AsyncIterator[Worker]:
    """Run a worker in this event loop for the length of the block. The window role needs no reader.

    Raises at once if Redis or Kafka cannot be reached; later outages are waited out. What stops the
    worker, such as `OnlyDeadLetters`, interrupts the block and is raised from it.
    """
    options, health = options or Options(), health or Health()
    await table.link.ping()
    ours = await identify(cluster)
    await upkeep.vet(table, ours, starting=True)
    async with AsyncExitStack() as stack:
        publisher = await stack.enter_async_context(Publisher.open(cluster))
        agents: list[Agent] = []
        timers: dict[str, tuple[float, Callable[[], Awaitable[bool]]]] = {
            "measure": (_MEASURE_SECONDS, partial(upkeep.measure, table))
        }
        timers["vet"] = _SWEEP_SECONDS, partial(upkeep.vet, table, ours)
        if options.role != "read":
            intake = Intake(cluster, table, publisher, Retries(health, "window"), decode)
            window = Window(cluster, intake, options.dead_letter_run, options.dead_letter_seconds)
            agents.append(window)
            timers["announce"] = _ANNOUNCE_SECONDS, partial(_announce, cluster, table, publisher, options)
            timers["changes"] = _ANNOUNCE_SECONDS, Changes(cluster, table, publisher).send
            refused = RefusedCommands(cluster, table, publisher, health)
            timers["commands"] = _COMMANDS_SECONDS, partial(refused.retry)
            timers["sweep"] = _SWEEP_SECONDS, partial(upkeep.sweep, table)
            timers["restate"] = _SWEEP_SECONDS, partial(upkeep.restate, table)
            purge = partial(upkeep.purge, table, options.purge_minutes)
            timers["purge"] = min(_PURGE_SECONDS, 6 * options.purge_minutes), purge
            tend = partial(tombstones.tend, cluster, table, publisher, options.purge_minutes)
            timers["tombstones"] = timers["purge"][0], tend
            again = Intake(cluster, table, publisher, Retries(health, "checkpoint"), decode)
            timers["checkpoint"] = 1.0, Checkpoints(cluster, table, again).step
            timers["guard"] = 1.0, partial(_guard, window)
        if options.role != "window":
            if reader is None:
                raise ValueError("Only the window role runs without a reader.")
            model = Model(reader, health, options.model_timeout, table.policy.vocabulary)
            stack.push_async_callback(model.close)
            agents.append(Read(cluster, table, publisher, Retries(health, "read"), model, options.batch_size))
        await publisher.topics.require(*topics_of(cluster, options.role))
        await table.keep_periods(**options.periods)
        days = {name: period / DAY for name, period in asdict(table.policy.periods).items()}
        log.info("retention", days=days)
        subscriptions = [Subscription(cluster, agent, health, options.session_timeout) for agent in agents]
        stop_if_cancelled()
        try:
            async with asyncio.TaskGroup() as group:
                tasks = [group.create_task(subscription.run()) for subscription in subscriptions]
                tasks += [group.create_task(_repeat(name, *timer, health)) for name, timer in timers.items()]
                health.mark("started", ready=True)
                log.info("worker started", role=options.role, model=reader.name if reader else None)
                yield Worker(table, health, subscriptions)
                for task in tasks:
                    task.cancel()
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from failures.exceptions[0].__cause__
        finally:
            health.mark("started", ready=False)


async def _repeat(name: str, seconds: float, step: Callable[[], Awaitable[bool]], health: Health) -> None:
    """Run a step every so often, and again at once while it says that there is more."""
    retry = Retries(health, name)
    while True:
        more = False
        try:
            more = await retry(step)
        except (OnlyDeadLetters, UnfitRedis):
            raise
        except Exception as error:
            log.error("timer raised", loop=name, exc_info=error)
        stop_if_cancelled()
        await asyncio.sleep(0 if more else seconds)


async def _announce(cluster: Cluster, table: Table, publisher: Publisher, options: Options) -> bool:
    """A crash between the two steps costs these shoppers one lease's wait."""
    shoppers = await table.backlog.claim(datetime.now(UTC), options.in_flight, options.in_flight // 16 or 1)
    records = ((id.encode(), Announcement(shopper_id=id).model_dump_json().encode()) for id in shoppers)
    await publisher.send(cluster.ready_topic, records)
    return False


async def _guard(window: Window) -> bool:
    window.check()
    return False
