"""`shopper-ledger publish`."""

import asyncio
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import click

from shopper_ledger.cli.settings import FeedSettings, KafkaSettings, options
from shopper_ledger.feeds.dry_run import dry_run_option, show_dry_run
from shopper_ledger.feeds.files import FILE
from shopper_ledger.terminal import count, notice, progress, show

if TYPE_CHECKING:
    from shopper_ledger.feeds.events import EventFile
    from streams.kafka.cluster import Cluster

BATCH = 1_000


@click.command()
@click.argument("file", type=FILE)
@dry_run_option
@options(feed=FeedSettings, kafka=KafkaSettings)
def command(file: Path, dry_run: bool, feed: FeedSettings, kafka: KafkaSettings) -> None:
    """Send a file of events to the input topic.

    FILE is JSON Lines or CSV (plain or gzip), .xlsx or Parquet; - is standard input. Only the events' own
    fields are sent, and only rows that a worker would keep. For old logs use `backfill`, which does not delay
    live sessions.
    """
    from shopper_ledger.feeds.events import event_file

    cluster = None if dry_run else kafka.cluster()
    inherited_topic = kafka.topic and not click.get_current_context().params["topic"]
    if cluster and inherited_topic and (feed.map or feed.format != "native"):
        # Run with a worker's environment, we would write events of our shape into the shop's own topic.
        raise click.UsageError(
            f"{kafka.topic} (SHOPPER_LEDGER_TOPIC) seems to hold your own records, and `publish` sends "
            "native events. Use `backfill`, or name the topic with --topic."
        )
    with event_file(file, feed.feed()) as source:
        if cluster is None:
            return show_dry_run(source)
        notice(source.summary)
        sent = asyncio.run(_send(source, cluster))
    show(f"Sent {count(sent, 'event')} to {cluster.messages_topic}.")
    return source.fail_if_refused()


async def _send(source: "EventFile", cluster: "Cluster") -> int:
    from streams.kafka.publisher import Publisher

    total = source.tally["kept"] + source.tally["commands"]
    sent = line = 0
    messages = source.messages()
    async with Publisher.open(cluster) as publisher:
        try:
            with progress("Sending", total) as report:
                await publisher.publish(source.guests())
                sent = await publisher.publish(source.commands())
                while batch := list(islice(messages, BATCH)):
                    sent += await publisher.publish(event for _, event in batch)
                    line = batch[-1][0]
                    report(sent)
        finally:
            if sent < total:
                notice(
                    f"Stopped: Kafka confirmed {sent:,} of {count(total, 'event')}, "
                    f"with the messages up to line {line:,}. "
                    "Publish the whole file again; an event that arrives twice counts once."
                )
    return sent
