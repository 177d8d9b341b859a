"""`shopper-ledger forget`."""

import click

from schemas.events import Forget
from shopper_ledger.cli.access import explained, identifier, shopper_argument, submit
from shopper_ledger.cli.settings import KafkaSettings, PolicySettings, RedisSettings, options
from shopper_ledger.terminal import safe, show


@click.command()
@shopper_argument
@click.argument("fact_id", metavar="ID", type=identifier)
@options(redis=RedisSettings, kafka=KafkaSettings, policy=PolicySettings)
def command(
    shopper_id: str, fact_id: str, redis: RedisSettings, kafka: KafkaSettings, policy: PolicySettings
) -> None:
    """Forget a fact, a brand, a habit or a person, by the id that `explain` prints.

    New evidence can bring it back.
    """
    explanation = explained(shopper_id, redis, policy)
    entries = [*explanation.entries, *explanation.unplaced]
    entry = next((entry for entry in entries if entry.id == fact_id), None)
    if entry is None:
        raise click.ClickException(
            safe(f"The ledger of {shopper_id} has nothing with the id {fact_id}. `explain` lists the ids.")
        )
    submit(Forget(shopper_id=shopper_id, fact_id=fact_id), redis, kafka, policy)
    show(f"Forgot {entry.key} = {entry.value}.")
