"""`shopper-ledger consent`."""

import click

from schemas.events import Consent
from shopper_ledger.cli.access import explained, identifier, shopper_argument, submit
from shopper_ledger.cli.settings import KafkaSettings, PolicySettings, RedisSettings, options
from shopper_ledger.terminal import safe, show


@click.command()
@shopper_argument
@click.argument("prompt_id", metavar="ID", type=identifier)
@click.option(
    "--accept/--decline", default=None, help="Remember the value, or delete it and never ask again."
)
@options(redis=RedisSettings, kafka=KafkaSettings, policy=PolicySettings)
def command(
    shopper_id: str,
    prompt_id: str,
    accept: bool | None,
    redis: RedisSettings,
    kafka: KafkaSettings,
    policy: PolicySettings,
) -> None:
    """Answer a prompt, by the id that `prompts` prints.

    Declining also takes back an earlier acceptance.
    """
    if accept is None:
        raise click.UsageError("Give --accept or --decline.")
    explanation = explained(shopper_id, redis, policy)
    accepted = [entry.id for entry in explanation.entries if entry.status == "consented"]
    if prompt_id not in [*accepted, *(prompt.id for prompt in explanation.prompts)]:
        raise click.ClickException(
            safe(f"{shopper_id} has no prompt with the id {prompt_id}. `prompts` lists those that wait.")
        )
    submit(Consent(shopper_id=shopper_id, prompt_id=prompt_id, accept=accept), redis, kafka, policy)
    show(
        "Accepted: it is in the ledger."
        if accept
        else "Declined: it is deleted, and will not be asked again."
    )
