"""`--dry-run`: what would become of a file's rows."""

import json
from itertools import islice
from typing import TYPE_CHECKING

import click

from shopper_ledger.terminal import show, table

if TYPE_CHECKING:
    from shopper_ledger.feeds.events import EventFile

dry_run_option = click.option(
    "--dry-run", is_flag=True, help="Only count the rows that are kept, guests, filtered and refused."
)


def show_dry_run(source: "EventFile", *, as_json: bool = False) -> None:
    """The first messages are shown too: counts alone would not reveal a wrong `--map`."""
    from shopper_ledger.feeds.events import FATES

    if as_json:
        click.echo(json.dumps({fate: source.tally[fate] for fate in FATES}))
    else:
        first = [
            (m.shopper_id, m.session_id or "", m.message_id or "", f"{m.at:%Y-%m-%d %H:%M:%S}", m.text[:200])
            for _, m in islice(source.messages(), 3)
        ]
        show(table("Rows", ("Outcome", "Rows"), [(FATES[fate], f"{source.tally[fate]:,}") for fate in FATES]))
        if first:
            show(table("The first messages", ("Shopper", "Session", "Message", "At (UTC)", "Text"), first))
    source.fail_if_refused()
