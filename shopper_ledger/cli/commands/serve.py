"""`shopper-ledger serve`."""

import asyncio
import socket
from contextlib import aclosing, closing
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click
from pydantic import Field, FilePath, field_validator

from copilot.memory.rollout import Rollout
from shopper_ledger.api.settings import ServerSettings
from shopper_ledger.cli.settings import KafkaSettings, PolicySettings, RedisSettings, Settings, options
from shopper_ledger.cli.signals import run_until_stopped
from shopper_ledger.feeds.catalogs import read_catalog

if TYPE_CHECKING:
    from fastapi import FastAPI

    from ledger.store.table import Table
    from shopper_ledger.api.outbox import Outbox

# A caller is waiting, and a 503 serves it better than a long silence.
_REDIS_SECONDS = 2
# The client's default of 100 would fail the rest of a burst of requests, with Redis healthy.
_REDIS_CONNECTIONS = 1_000


class ServeSettings(Settings):
    """What is served besides ledgers and commands."""

    memory: str = Field(
        "off", title="MODE", description="Whose searches get hints: off, shadow, on, or a share such as 10%."
    )
    exposures: Path | None = Field(
        None, title="FILE", description="Append the log for `experiment` here, in place of standard output."
    )
    hints_timeout: float = Field(
        0.1, gt=0, le=60, title="SECONDS", description="Wait so long for Redis, then search without memory."
    )
    catalog: FilePath | None = Field(
        None, title="FILE", description="Products as JSON Lines, for the copilot at /v1/search."
    )
    publish: bool = Field(
        False, description="Put searches from /v1/messages and the page on search.messages."
    )
    log_level: Literal["debug", "info", "warning", "error"] = Field(
        "info", description="`info` logs each request. No level logs a shopper's id or words."
    )

    @field_validator("memory")
    @classmethod
    def _is_rollout(cls, memory: str) -> str:
        Rollout.parse(memory)
        return memory


@click.command()
@options(
    redis=RedisSettings,
    kafka=KafkaSettings,
    server=ServerSettings,
    extras=ServeSettings,
    policy=PolicySettings,
)
def command(
    redis: RedisSettings,
    kafka: KafkaSettings,
    server: ServerSettings,
    extras: ServeSettings,
    policy: PolicySettings,
) -> None:
    """Serve ledgers, shoppers' commands and search hints over HTTP, with a web page.

    The API describes itself at /docs. Logs are JSON lines on stderr.
    """
    from copilot.memory.exposures import ExposureLog
    from copilot.memory.service import HintService
    from ledger.store.table import Table
    from shopper_ledger.api.access import Access
    from shopper_ledger.api.app import create_app
    from shopper_ledger.api.outbox import Outbox
    from shopper_ledger.api.server import listen
    from streams.telemetry import logs

    if extras.publish and kafka.topic:
        raise click.UsageError("--publish cannot go with --topic: we never write to a shop's own topic.")
    client = redis.client(
        socket_connect_timeout=_REDIS_SECONDS,
        socket_timeout=_REDIS_SECONDS,
        max_connections=_REDIS_CONNECTIONS,
    )
    table, outbox = Table(client, policy.policy()), Outbox(kafka.cluster())
    with closing(ExposureLog(extras.exposures)) as exposures, listen(server.host, server.port) as listener:
        app = create_app(
            table,
            outbox,
            access=Access(*server.tokens),
            hosts=server.hosts,
            memory=HintService(table, Rollout.parse(extras.memory), exposures, timeout=extras.hints_timeout),
            catalog=read_catalog(extras.catalog) if extras.catalog else None,
            publish=extras.publish,
        )
        logs.configure(extras.log_level)
        run_until_stopped(_serve(app, listener, table, outbox))


async def _serve(app: "FastAPI", listener: socket.socket, table: "Table", outbox: "Outbox") -> None:
    from shopper_ledger.api.access_log import log
    from shopper_ledger.api.server import serve, url_of

    log.info("serving", url=url_of(listener))
    async with aclosing(table.link), aclosing(outbox), asyncio.TaskGroup() as group:
        group.create_task(_warn_of_outages(table, outbox))
        await serve(app, listener)


async def _warn_of_outages(table: "Table", outbox: "Outbox") -> None:
    """A wrong address should show at once. It does not stop us, as a restart in an outage must come up."""
    from redis.exceptions import RedisError

    from shopper_ledger.api.access_log import log
    from shopper_ledger.cli.failures import advice
    from streams.kafka.cluster import KafkaUnavailable

    try:
        await table.link.ping()
    except RedisError as error:
        log.warning("ledgers will answer 503", advice=advice(error))
    try:
        async with outbox.publisher():
            pass
    except KafkaUnavailable as error:
        log.warning("commands will answer 503", advice=advice(error))
