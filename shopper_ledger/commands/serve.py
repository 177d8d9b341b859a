"""`shopper-ledger serve`."""

import asyncio
import logging
import socket
from contextlib import aclosing
from typing import TYPE_CHECKING, Literal

import click
from pydantic import Field

from shopper_ledger.api.settings import ServerSettings
from shopper_ledger.settings import KafkaSettings, PolicySettings, RedisSettings, Settings, options
from shopper_ledger.signals import run_until_stopped

if TYPE_CHECKING:
    from ledger.table import Table
    from shopper_ledger.api.outbox import Outbox

# A caller is waiting, and a 503 serves it better than a long silence.
_REDIS_SECONDS = 2


class ServeSettings(Settings):
    """What is served besides ledgers and commands."""

    publish: bool = Field(
        False, description="Take search messages at /v1/messages and on the page, for search.messages."
    )
    log_level: Literal["debug", "info", "warning", "error"] = Field(
        "info", description="`info` logs each request. No level logs a shopper's id or words."
    )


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
    from shopper_ledger.api.server import listen

    if extras.publish and kafka.topic:
        raise click.UsageError("--publish cannot go with --topic: we never write to a shop's own topic.")
    with listen(server.host, server.port) as listener:
        run_until_stopped(_serve(listener, redis, kafka, server, extras, policy))


async def _serve(
    listener: socket.socket,
    redis: RedisSettings,
    kafka: KafkaSettings,
    server: ServerSettings,
    extras: ServeSettings,
    policy: PolicySettings,
) -> None:
    from ledger.table import Table
    from shopper_ledger.api.access import Access
    from shopper_ledger.api.app import create_app
    from shopper_ledger.api.outbox import Outbox
    from shopper_ledger.api.server import serve, url_of
    from streams import logs

    client = redis.client(socket_connect_timeout=_REDIS_SECONDS, socket_timeout=_REDIS_SECONDS)
    async with client, aclosing(Outbox(kafka.cluster())) as outbox:
        table = Table(client, policy.policy())
        app = create_app(
            table, outbox, access=Access(*server.tokens), hosts=server.hosts, publish=extras.publish
        )
        logs.configure(extras.log_level)
        logging.getLogger("shopper_ledger").setLevel(extras.log_level.upper())
        logs.logger(__name__).info("serving", url=url_of(listener))
        async with asyncio.TaskGroup() as group:
            group.create_task(_warn_of_outages(table, outbox))
            await serve(app, listener)


async def _warn_of_outages(table: "Table", outbox: "Outbox") -> None:
    """A wrong address should show at once. It does not stop us, as a restart in an outage must come up."""
    from redis.exceptions import RedisError

    from shopper_ledger.failures import advice
    from streams.cluster import KafkaUnavailable
    from streams.logs import logger

    try:
        await table.redis.ping()
    except RedisError as error:
        logger(__name__).warning("ledgers will answer 503", advice=advice(error))
    try:
        async with outbox.publisher():
            pass
    except KafkaUnavailable as error:
        logger(__name__).warning("commands will answer 503", advice=advice(error))
