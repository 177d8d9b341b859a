"""`shopper-ledger resume`."""

import click

from schemas.events import Resume
from shopper_ledger.cli.access import shopper_argument, submit
from shopper_ledger.cli.settings import KafkaSettings, PolicySettings, RedisSettings, options
from shopper_ledger.terminal import show


@click.command()
@shopper_argument
@options(redis=RedisSettings, kafka=KafkaSettings, policy=PolicySettings)
def command(shopper_id: str, redis: RedisSettings, kafka: KafkaSettings, policy: PolicySettings) -> None:
    """End a shopper's pause, or opt them in."""
    submit(Resume(shopper_id=shopper_id), redis, kafka, policy)
    show(f"Resumed {shopper_id}: what they type from now on is remembered.")
