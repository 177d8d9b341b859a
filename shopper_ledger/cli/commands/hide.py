"""`shopper-ledger hide`."""

import click

from schemas.events import Hide
from shopper_ledger.cli.access import explained, identifier, shopper_argument, submit
from shopper_ledger.cli.settings import KafkaSettings, PolicySettings, RedisSettings, options
from shopper_ledger.terminal import count, show


@click.command()
@shopper_argument
@click.option("--session", metavar="ID", type=identifier, help="Alone, it hides the whole session.")
@click.option("--message", metavar="ID", type=identifier, help="Alone, it hides that id in every session.")
@options(redis=RedisSettings, kafka=KafkaSettings, policy=PolicySettings)
def command(
    shopper_id: str,
    session: str | None,
    message: str | None,
    redis: RedisSettings,
    kafka: KafkaSettings,
    policy: PolicySettings,
) -> None:
    """Delete a message or a session, and all that was learned through it.

    `explain --messages` lists the ids.
    """
    if not (session or message):
        raise click.UsageError("Give --session, --message or both.")
    held = explained(shopper_id, redis, policy).messages
    hit = sum(session in (None, m.session_id) and message in (None, m.message_id) for m in held)
    submit(Hide(shopper_id=shopper_id, session_id=session, message_id=message), redis, kafka, policy)
    show(
        f"Hid {count(hit, 'message')}."
        if hit
        else "No such message is held. It is hidden if it still arrives."
    )
