"""What the commands that look at one shopper, or act for one, have in common."""

import asyncio
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from typing import TYPE_CHECKING, TypeVar

import click
from pydantic import TypeAdapter, ValidationError

from schemas.events import Command, Id
from schemas.private import Explanation
from shopper_ledger.cli.options import named
from shopper_ledger.cli.settings import KafkaSettings, PolicySettings, RedisSettings

if TYPE_CHECKING:
    from ledger.store.table import Table
    from streams.kafka.cluster import Cluster

_Result = TypeVar("_Result")
_Command = TypeVar("_Command", bound=Command)

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def identifier(text: str) -> str:
    """The click type of an id: read as in an event, so that " u42" is u42 here too."""
    try:
        return TypeAdapter[str](Id).validate_python(text)
    except ValidationError:
        raise ValueError("an id has 1 to 200 characters, and no control characters.") from None


shopper_argument = click.argument("shopper_id", metavar="SHOPPER", type=identifier)


def with_table(
    redis: RedisSettings, policy: PolicySettings | None, work: Callable[["Table"], Awaitable[_Result]]
) -> _Result:
    from ledger.core.policy import Policy
    from ledger.store.table import Table

    async def run() -> _Result:
        async with redis.client() as client:
            return await work(Table(client, policy.policy() if policy else Policy()))

    return asyncio.run(run())


def explained(shopper_id: str, redis: RedisSettings, policy: PolicySettings) -> Explanation:
    return with_table(redis, policy, lambda table: table.explain(shopper_id, datetime.now(UTC)))


def command_cluster(kafka: KafkaSettings) -> "Cluster":
    if not kafka.kafka:
        raise click.UsageError(
            f"Say where Kafka is with {named('kafka')}. A shopper's command is kept there, "
            "so that restoring Redis from a backup cannot undo it."
        )
    return kafka.cluster()


def submit(command: _Command, redis: RedisSettings, kafka: KafkaSettings, policy: PolicySettings) -> _Command:
    """Stamp the command, keep it on Kafka and apply it."""
    from streams.kafka.publisher import Publisher

    cluster = command_cluster(kafka)

    async def work(table: "Table") -> _Command:
        # Otherwise a wrong --redis would end in an error, and a worker would still carry the command out.
        await table.link.ping()
        async with Publisher.open(cluster) as publisher:
            return await publisher.submit(command, table)

    return with_table(redis, policy, work)
