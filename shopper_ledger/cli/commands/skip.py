"""`shopper-ledger skip`."""

import asyncio
import re

import click

from shopper_ledger import terminal
from shopper_ledger.cli.settings import KafkaSettings, options


@click.command()
@click.argument("place", metavar="TOPIC:PARTITION:OFFSET")
@options(kafka=KafkaSettings)
def command(place: str, kafka: KafkaSettings) -> None:
    """Step over a corrupt batch in Kafka, giving up its records.

    The alert and the worker's log name the place. Running workers go on within seconds. An offset that can be
    read is refused, so this cannot drop a sound record.
    """
    from streams.kafka.corruption import NothingToSkip, order_skip

    if not (parts := re.fullmatch(r"([\w.-]{1,249}):([0-9]{1,9}):([0-9]{1,18})", place, re.ASCII)):
        raise click.UsageError("Name the batch as TOPIC:PARTITION:OFFSET, as in search.messages:3:1207.")
    cluster = kafka.cluster()
    try:
        skip = asyncio.run(order_skip(cluster, parts[1], int(parts[2]), int(parts[3])))
    except NothingToSkip as error:
        raise click.ClickException(f"{error} Nothing was skipped.") from None
    terminal.show(
        f"Skipped {terminal.count(skip.resume - skip.first, 'offset')}, {skip.first} to {skip.resume - 1}, "
        f"in partition {skip.partition} of {skip.topic}."
    )
    if skip.topic in (cluster.messages_topic, cluster.commands_topic):
        terminal.notice(
            "A shopper's erase or other command may be among them. Send those of that time again."
        )
