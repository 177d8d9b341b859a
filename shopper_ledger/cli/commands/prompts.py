"""`shopper-ledger prompts`."""

import click

from shopper_ledger.cli.access import explained, shopper_argument
from shopper_ledger.cli.settings import PolicySettings, RedisSettings, options
from shopper_ledger.cli.views import prompts_view
from shopper_ledger.terminal import print_json, show


@click.command()
@shopper_argument
@click.option("--json", "as_json", is_flag=True, help="Print one prompt a line.")
@options(redis=RedisSettings, policy=PolicySettings)
def command(shopper_id: str, as_json: bool, redis: RedisSettings, policy: PolicySettings) -> None:
    """List a shopper's "should I remember this?" prompts."""
    prompts = explained(shopper_id, redis, policy).prompts
    if as_json:
        for prompt in prompts:
            print_json(prompt)
    else:
        show(*prompts_view(prompts))
