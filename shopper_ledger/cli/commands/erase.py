"""`shopper-ledger erase`."""

import sys

import click
from pydantic import ValidationError

from schemas.events import Erase
from shopper_ledger.cli.access import explained, shopper_argument, submit
from shopper_ledger.cli.settings import KafkaSettings, PolicySettings, RedisSettings, options
from shopper_ledger.terminal import count, safe, show


@click.command()
@shopper_argument
@click.option("--yes", "-y", is_flag=True, help="Do not ask first. Scripts are never asked.")
@options(redis=RedisSettings, kafka=KafkaSettings, policy=PolicySettings)
def command(
    shopper_id: str, yes: bool, redis: RedisSettings, kafka: KafkaSettings, policy: PolicySettings
) -> None:
    """Delete everything held on a shopper. Later searches start afresh."""
    try:
        found = explained(shopper_id, redis, policy)
        held = None if found.empty else count(len(found.messages), "message")
    except ValidationError:
        held = "records that cannot be read"
    if held and not yes and sys.stdin.isatty():
        click.confirm(f"Erase {safe(shopper_id)} ({held}) for good?", abort=True, err=True)
    submit(Erase(shopper_id=shopper_id), redis, kafka, policy)
    if held:
        show(f"Erased {shopper_id}: {held} and all that was learned.")
    else:
        show(f"Nothing was held on {shopper_id}. Any earlier message that still arrives will be refused.")
