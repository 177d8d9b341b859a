"""`shopper-ledger backfill`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click
from pydantic import Field

from shopper_ledger.cli.access import command_cluster, with_table
from shopper_ledger.cli.settings import (
    FeedSettings,
    KafkaSettings,
    PolicySettings,
    RedisSettings,
    Settings,
    options,
)
from shopper_ledger.cli.views import barred_notice
from shopper_ledger.feeds.dry_run import dry_run_option, show_dry_run
from shopper_ledger.feeds.files import FILE
from shopper_ledger.terminal import count, notice, progress, safe, show

if TYPE_CHECKING:
    from ledger.store.table import Table


class PaceSettings(Settings):
    max_backlog: int = Field(2_000, ge=1, description="Wait while this many sessions are unread.")


@click.command()
@click.argument("file", type=FILE)
@dry_run_option
@options(
    pace=PaceSettings, feed=FeedSettings, redis=RedisSettings, kafka=KafkaSettings, policy=PolicySettings
)
def command(
    file: Path,
    dry_run: bool,
    pace: PaceSettings,
    feed: FeedSettings,
    redis: RedisSettings,
    kafka: KafkaSettings,
    policy: PolicySettings,
) -> None:
    """Load old logs for the workers to read behind live sessions.

    FILE is JSON Lines or CSV (plain or gzip), .xlsx or Parquet; - is standard input. If it stops, run it
    again and it resumes.
    Kafka is needed only where the file holds commands.
    """
    from ledger.core.corrections import SetRefused
    from shopper_ledger.backfill import checkpoint_key, store_messages
    from shopper_ledger.feeds.events import event_file
    from streams.kafka.publisher import Publisher

    async def load(table: "Table") -> None:
        if cluster:
            async with Publisher.open(cluster) as publisher:
                for order in source.commands():
                    try:
                        await publisher.submit(order, table)
                    except SetRefused as refusal:
                        if refusal.cause == "topic_unfit":
                            raise
                        source.tally["refused"] += refusal.cause == "invalid"
                        notice(safe(f"The set for {order.shopper_id} at {order.at}: {refusal}."))
        checkpoint = checkpoint_key(source, feed.model_dump(), policy.model_dump())
        with progress("Loading", source.file.size) as report:
            outcomes = await store_messages(source, table, checkpoint, pace.max_backlog, report)
        barred_notice(outcomes)
        show(f"Stored {count(outcomes['stored'], 'message')} for the workers to read.")

    # First, as checking a year of logs takes minutes, which a wrong --redis should not cost.
    rules = policy.policy() if dry_run else with_table(redis, policy, lambda table: table.current_policy())
    with event_file(file, feed.feed(), life=rules.periods.evidence) as source:
        if dry_run:
            return show_dry_run(source)
        notice(source.summary)
        cluster = command_cluster(kafka) if source.tally["commands"] else None
        try:
            with_table(redis, policy, load)
        except BaseException:
            notice("Stopped part way. Run the same command again to resume.")
            raise
    return source.fail_if_refused()
