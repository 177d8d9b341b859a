"""`shopper-ledger worker`."""

import asyncio
import os
import signal
import threading
from collections.abc import Awaitable, Callable
from contextlib import ExitStack, closing
from functools import partial
from typing import TYPE_CHECKING, Literal

import click
from pydantic import Field

from shopper_ledger.cli.registry import InputSettings
from shopper_ledger.cli.settings import (
    KafkaSettings,
    ModelSettings,
    RedisSettings,
    RetentionSettings,
    Settings,
    options,
)

if TYPE_CHECKING:
    from extractors.reader import Reader

STOP_SECONDS = 7
GPU_BATCH = 64


class WorkerSettings(Settings):
    """How one worker runs."""

    role: Literal["all", "window", "read"] = Field(
        "all", description="`window` stores events and needs no model; `read` runs the model."
    )
    metrics_port: int | None = Field(
        None, ge=1, le=65535, description="Serve /metrics, /healthz and /readyz on this port."
    )
    metrics_host: str = Field("127.0.0.1", title="ADDRESS", description="The address to serve them on.")
    log_level: Literal["debug", "info", "warning", "error"] = Field(
        "info", description="No level logs a shopper's words."
    )
    quiet_seconds: float = Field(
        1.5, ge=0, le=60, description="Read a shopper's messages once they have typed nothing for so long."
    )
    batch_size: int | None = Field(
        None, ge=1, le=64, description="Sessions in one call of the model: 64 on a GPU, and 16 without."
    )
    model_check: bool = Field(
        True, description="Stop if the model reads a built-in labelled check clearly worse than compact."
    )
    model_timeout: float = Field(
        120, gt=0, le=86_400, description="Seconds after which a call of the model counts as hung."
    )
    session_timeout: float = Field(
        10, ge=1, le=600, description="Seconds until Kafka hands a silent worker's partitions to the others."
    )
    purge_minutes: float = Field(
        60, gt=0, description="So often, drop erased words from Redis's files and from `ledger.commands`."
    )
    in_flight: int = Field(
        512,
        ge=1,
        description="Shoppers announced and not yet read, over all workers. Allow 64 a read worker.",
    )


@click.command()
@options(
    kafka=KafkaSettings,
    redis=RedisSettings,
    model=ModelSettings,
    worker=WorkerSettings,
    feed=InputSettings,
    policy=RetentionSettings,
)
def command(
    kafka: KafkaSettings,
    redis: RedisSettings,
    model: ModelSettings,
    worker: WorkerSettings,
    feed: InputSettings,
    policy: RetentionSettings,
) -> None:
    """Turn search messages in Kafka into ledgers in Redis, until stopped.

    Start as many as you like: Kafka shares the work among them. Logs are JSON lines on stderr.
    """
    from shopper_ledger.cli.model_check import admit

    open_reader = partial(model.open, "qwen3", announce=False)
    check = partial(admit, model, model_timeout=worker.model_timeout) if worker.model_check else None
    asyncio.run(work(kafka, redis, open_reader, worker, feed, policy, check))


async def work(
    kafka: KafkaSettings,
    redis: RedisSettings,
    open_reader: Callable[[], "Reader"],
    settings: WorkerSettings,
    feed: InputSettings,
    policy: RetentionSettings,
    check: Callable[["Reader"], Awaitable[None]] | None = None,
) -> None:
    """The whole process. `open_reader` is called in a child process, and `check` before any event is read."""
    from ledger.store import servers
    from ledger.store.backlog import Timing
    from ledger.store.table import Table
    from streams.agents.isolation import IsolatedReader
    from streams.agents.window import OnlyDeadLetters
    from streams.app import Options, running, topics_of
    from streams.kafka.topics import Topics
    from streams.telemetry import logs
    from streams.telemetry.health import Health, serving

    cluster, health = kafka.cluster(), Health()
    logs.configure(settings.log_level)
    log = logs.logger("streams.worker")
    isolated = IsolatedReader(open_reader, settings.model_timeout)
    reader = None if settings.role == "window" else isolated
    main = asyncio.current_task()
    assert main

    def stop(name: str) -> None:
        log.info("stopping", signal=name)
        main.cancel()
        isolated.close()
        # Leaving a group politely needs a broker that answers. Every step is safe to die in, so we may.
        deadline = threading.Timer(STOP_SECONDS, os._exit, [0])
        deadline.daemon = True
        deadline.start()

    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop, number.name)
    try:
        with closing(isolated), ExitStack() as stack:
            decode = stack.enter_context(feed.decoder())
            if settings.metrics_port:
                try:
                    stack.enter_context(serving(health, settings.metrics_host, settings.metrics_port))
                except OSError as error:
                    raise click.ClickException(
                        f"Cannot serve metrics on {settings.metrics_host}:{settings.metrics_port} "
                        f"({error.strerror}). Check --metrics-host and --metrics-port."
                    ) from None
            async with redis.client() as client:
                # A wrong address should not take a model's download to show.
                await servers.check(client)
                await Topics(cluster).require(*topics_of(cluster, settings.role))
                if reader:
                    await asyncio.to_thread(reader.load)
                    if check:
                        await check(reader)
                given = settings.model_dump(include=set(Options.__dataclass_fields__), exclude_none=True)
                if isolated.gpu_layers:
                    given.setdefault("batch_size", GPU_BATCH)
                chosen = Options(**given, periods=policy.periods())
                table = Table(client, policy.policy(), Timing(quiet=settings.quiet_seconds))
                async with running(cluster, table, reader, chosen, decode=decode, health=health):
                    try:
                        await asyncio.Event().wait()
                    finally:
                        isolated.close()
    except asyncio.CancelledError:
        log.info("stopped")
    except OnlyDeadLetters as error:
        raise click.ClickException(str(error)) from None
