"""`shopper-ledger explain`."""

import click

from shopper_ledger.cli.access import explained, json_option, shopper_argument
from shopper_ledger.cli.settings import PolicySettings, RedisSettings, options
from shopper_ledger.cli.views import explanation_view, messages_view
from shopper_ledger.terminal import print_json, safe, show


@click.command()
@shopper_argument
@json_option
@click.option("--messages", is_flag=True, help="Also list the messages, with the ids that `hide` takes.")
@options(redis=RedisSettings, policy=PolicySettings)
def command(
    shopper_id: str, as_json: bool, messages: bool, redis: RedisSettings, policy: PolicySettings
) -> None:
    """Print the typed words behind each fact, and what was dropped."""
    explanation = explained(shopper_id, redis, policy)
    if explanation.empty and not explanation.paused:
        raise click.ClickException(f"Nothing is held on {safe(shopper_id)}.")
    if as_json:
        print_json(explanation)
        return
    show(*explanation_view(explanation))
    if messages:
        show(messages_view(explanation.messages))
