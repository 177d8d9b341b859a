"""`shopper-ledger export`."""

from datetime import UTC, datetime

import click

from shopper_ledger.cli.access import shopper_argument, with_table
from shopper_ledger.cli.settings import PolicySettings, RedisSettings, options
from shopper_ledger.terminal import notice, print_json


@click.command()
@shopper_argument
@click.option("--json", is_flag=True, hidden=True, expose_value=False)
@options(redis=RedisSettings, policy=PolicySettings)
def command(shopper_id: str, redis: RedisSettings, policy: PolicySettings) -> None:
    """Print everything held on a shopper, as JSON."""
    export = with_table(redis, policy, lambda table: table.export(shopper_id, datetime.now(UTC)))
    print_json(export, indent=2)
    if not (export.explanation.messages or export.records["conversations"]):
        notice(f"No messages are held on {shopper_id}.")
