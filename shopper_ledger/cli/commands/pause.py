"""`shopper-ledger pause`."""

import click

from schemas.events import Pause
from shopper_ledger.cli.access import shopper_argument, submit
from shopper_ledger.cli.settings import KafkaSettings, PolicySettings, RedisSettings, options
from shopper_ledger.terminal import show


@click.command()
@shopper_argument
@options(redis=RedisSettings, kafka=KafkaSettings, policy=PolicySettings)
def command(shopper_id: str, redis: RedisSettings, kafka: KafkaSettings, policy: PolicySettings) -> None:
    """Empty a shopper's public profile, and store nothing until `resume`."""
    submit(Pause(shopper_id=shopper_id), redis, kafka, policy)
    show(f"Paused {shopper_id}.")
