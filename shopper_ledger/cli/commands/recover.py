"""`shopper-ledger recover`."""

import asyncio

import click
from pydantic import TypeAdapter, ValidationError

from schemas.events import Time
from shopper_ledger import terminal
from shopper_ledger.cli.registry import InputSettings
from shopper_ledger.cli.settings import KafkaSettings, PolicySettings, RedisSettings, options


@click.command()
@click.option("--since", metavar="TIME", help="Skip input older than this (RFC 3339). Err on the early side.")
@options(kafka=KafkaSettings, redis=RedisSettings, feed=InputSettings, policy=PolicySettings)
def command(
    since: str | None, kafka: KafkaSettings, redis: RedisSettings, feed: InputSettings, policy: PolicySettings
) -> None:
    """Bring a Redis that was restored from a backup up to date, from Kafka.

    It applies every kept command, then takes the input topic again. Give the feed and policy settings that
    the workers have. They may keep running, and it is safe to run twice.
    """
    from ledger.store.table import Table
    from streams.agents.recovery import recover

    try:
        start = TypeAdapter(Time).validate_python(since) if since else None
    except ValidationError:
        raise click.UsageError("--since must be a time, as in 2026-10-21T17:00:00Z.") from None
    cluster = kafka.cluster()

    async def run() -> None:
        async with redis.client() as client:
            with feed.decoder(check=True) as decode, terminal.progress("Replaying") as report:
                outcomes = await recover(cluster, Table(client, policy.policy()), start, decode, report)
        parts = ", ".join(f"{number:,} {name.replace('_', ' ')}" for name, number in outcomes.most_common())
        terminal.show(
            f"Applied all commands. Replayed {terminal.count(outcomes.total(), 'record')}: {parts or 'none'}."
        )

    asyncio.run(run())
