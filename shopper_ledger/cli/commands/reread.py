"""`shopper-ledger reread`."""

from collections.abc import AsyncIterator
from datetime import UTC, datetime
from typing import TYPE_CHECKING

import click

from shopper_ledger.cli.access import identifier, with_table
from shopper_ledger.cli.settings import PolicySettings, RedisSettings, options
from shopper_ledger.terminal import count, progress, safe, show

if TYPE_CHECKING:
    from ledger.store.table import Table


@click.command()
@click.argument("shopper_ids", metavar="[SHOPPER]...", nargs=-1, type=identifier)
@click.option("--all", "everyone", is_flag=True, help="Every shopper.")
@click.option(
    "--withdraw",
    metavar="MODEL",
    help="Delete this model's claims at once, also where the text has expired. `show` prints its name.",
)
@options(redis=RedisSettings, policy=PolicySettings)
def command(
    shopper_ids: tuple[str, ...],
    everyone: bool,
    withdraw: str | None,
    redis: RedisSettings,
    policy: PolicySettings,
) -> None:
    """Have the workers' model read the text that is still held again.

    Start the workers with the new model first. They do this behind live sessions.
    """
    if everyone == bool(shopper_ids):
        raise click.UsageError("Name some shoppers, or give --all.")
    with_table(redis, policy, lambda table: _reread(table, shopper_ids, withdraw))


async def _reread(table: "Table", named: tuple[str, ...], withdraw: str | None) -> None:
    shoppers = messages = 0
    models: set[str] = set()
    unknown = []
    with progress("Shoppers queued") as report:
        async for shopper_id in _each(named) if named else table.shoppers():
            now = datetime.now(UTC)
            held = await table.explain(shopper_id, now)
            if held.empty:
                unknown += [shopper_id] if named else []
                continue
            evidence = [entry.evidence for entry in (*held.entries, *held.unplaced)]
            evidence += [prompt.evidence for prompt in held.prompts]
            models.update(seen.model for sightings in evidence for seen in sightings if not seen.direct)
            await table.reread(shopper_id, now, withdraw)
            shoppers += 1
            messages += sum(message.text is not None for message in held.messages)
            report(shoppers)
    show(f"Queued {count(messages, 'message')} of {count(shoppers, 'shopper')} for the workers.")
    if withdraw in models:
        show(f"Withdrew the claims of {withdraw}.")
    elif withdraw:
        others = f" Their facts came from {', '.join(sorted(models))}." if models else ""
        raise click.ClickException(safe(f"No fact came from {withdraw}.{others}"))
    if unknown:
        raise click.ClickException(safe(f"Nothing is held on {', '.join(unknown)}."))


async def _each(shopper_ids: tuple[str, ...]) -> AsyncIterator[str]:
    for shopper_id in dict.fromkeys(shopper_ids):
        yield shopper_id
