"""`shopper-ledger show`."""

import click

from shopper_ledger.cli.access import json_option, shopper_argument, with_table
from shopper_ledger.cli.settings import RedisSettings, options
from shopper_ledger.cli.views import profile_view
from shopper_ledger.terminal import print_json, safe, show


@click.command()
@shopper_argument
@json_option
@options(redis=RedisSettings)
def command(shopper_id: str, as_json: bool, redis: RedisSettings) -> None:
    """Print a shopper's profile, as the search service reads it."""
    profile = with_table(redis, None, lambda table: table.profile(shopper_id))
    if profile is None:
        raise click.ClickException(
            f"There is no ledger for {safe(shopper_id)}. `explain` tells whether messages wait to be read."
        )
    if as_json:
        print_json(profile)
    else:
        show(*profile_view(profile))
