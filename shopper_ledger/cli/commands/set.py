"""`shopper-ledger set`."""

import click
from pydantic import ValidationError

from schemas.events import EVENT, SetFact, reason_for
from shopper_ledger.cli.access import explained, shopper_argument, submit
from shopper_ledger.cli.settings import KafkaSettings, PolicySettings, RedisSettings, options
from shopper_ledger.terminal import safe, show


@click.command()
@shopper_argument
@click.argument("key")
@click.argument("value")
@click.option("--person", metavar="WHO", help="Whom it is about, as in niece, if not the shopper.")
@options(redis=RedisSettings, kafka=KafkaSettings, policy=PolicySettings)
def command(
    shopper_id: str,
    key: str,
    value: str,
    person: str | None,
    redis: RedisSettings,
    kafka: KafkaSettings,
    policy: PolicySettings,
) -> None:
    """Set a fact directly, as in `set u42 shoeSize 9`.

    It counts as if the shopper had just said so. `forget` takes it back.
    """
    from ledger.core.ids import fact_id

    fields = {"type": "set", "shopperId": shopper_id, "key": key, "value": value, "person": person}
    try:
        wanted = EVENT.validate_python(fields)
    except ValidationError as error:
        raise click.UsageError(reason_for(error)) from None
    assert isinstance(wanted, SetFact)
    if wanted.shopper_id is None:
        raise click.ClickException(safe(f"{shopper_id} is a placeholder, and names no shopper."))
    done = submit(wanted, redis, kafka, policy)
    id = fact_id(shopper_id, done.person, done.key, done.value)
    if any(prompt.id == id for prompt in explained(shopper_id, redis, policy).prompts):
        show(f"That is a sensitive topic, so it waits for consent, as prompt {id}.")
    else:
        show(f"Set {done.key}{f' of {done.person}' if done.person else ''} = {done.value} (id {id}).")
