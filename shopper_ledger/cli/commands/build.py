"""`shopper-ledger build`."""

from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from shopper_ledger.cli.settings import FeedSettings, ModelSettings, RetentionSettings, options
from shopper_ledger.cli.views import barred_notice, explanation_view, profile_view
from shopper_ledger.feeds.dry_run import dry_run_option, show_dry_run
from shopper_ledger.feeds.files import FILE
from shopper_ledger.terminal import count, notice, print_json, progress, show

if TYPE_CHECKING:
    from shopper_ledger.build import Built


@click.command()
@click.argument("file", type=FILE)
@click.option("--json", "as_json", is_flag=True, help="Print one profile a line, or else the report as JSON.")
@click.option("--explain", is_flag=True, help="Print the typed words behind each fact instead.")
@click.option(
    "--report", is_flag=True, help="Print the share of shoppers with facts, and the drops, instead."
)
@click.option(
    "--as-of",
    type=click.DateTime(["%Y-%m-%d", "%Y-%m-%dT%H:%M:%S%z"]),
    metavar="DATE",
    help="Take this as the present, for logs that are more than a year old.",
)
@dry_run_option
@options(feed=FeedSettings, model=ModelSettings, policy=RetentionSettings)
def command(
    file: Path,
    as_json: bool,
    explain: bool,
    report: bool,
    as_of: datetime | None,
    dry_run: bool,
    feed: FeedSettings,
    model: ModelSettings,
    policy: RetentionSettings,
) -> None:
    """Turn a file of events into ledgers, with no servers.

    FILE is JSON Lines or CSV (plain or gzip), .xlsx or Parquet; - is standard input.
    """
    from shopper_ledger.feeds.events import event_file

    if explain and report:
        raise click.UsageError("Give --explain or --report, not both.")
    now = as_of and as_of.replace(tzinfo=as_of.tzinfo or UTC)
    with event_file(file, feed.feed(), now, policy.policy().periods.evidence) as source:
        if dry_run:
            return show_dry_run(source, as_json=as_json)
        notice(source.summary)
        events = [*source.guests(), *(event for _, event in source.events())]

    from extractors.compact.reader import CompactReader
    from extractors.extractor import Extractor
    from shopper_ledger.build import build
    from shopper_ledger.build_shared import WORTHWHILE, build_shared

    with closing(model.open()) as reader, progress("Reading") as on_progress:
        if isinstance(reader, CompactReader) and reader.threads > 1 and len(events) >= WORTHWHILE:
            built = build_shared(events, reader, policy.policy(), source.now, on_progress)
        else:
            built = build(events, Extractor(reader, policy.known), policy.policy(), source.now, on_progress)
    barred_notice(built.outcomes)
    if report:
        _print_report(built, source.now, as_json)
    else:
        _print_shoppers(built, source.now, as_json, explain)
    for lost in built.unreadable:
        session = f", session {lost.session_id}" if lost.session_id else ""
        notice(f"Not read: shopper {lost.shopper_id}{session}: {lost.reason}")
    if shoppers := len({lost.shopper_id for lost in built.unreadable}):
        raise click.ClickException(
            f"The model failed on {count(shoppers, 'shopper')}, whose facts are incomplete."
        )
    return source.fail_if_refused()


def _print_report(built: "Built", now: datetime, as_json: bool) -> None:
    from shopper_ledger.report import report_view, summarize

    report = summarize(built.histories.values(), now)
    if as_json:
        print_json(report)
    else:
        show(*report_view(report))


def _print_shoppers(built: "Built", now: datetime, as_json: bool, explain: bool) -> None:
    failed = {lost.shopper_id for lost in built.unreadable}
    for shopper_id, history in sorted(built.histories.items()):
        profile = history.profile(now)
        # With nothing read, an empty ledger would pass for "no facts".
        if profile is None or (shopper_id in failed and not profile.stats.sessions_processed):
            continue
        if as_json:
            print_json(history.explain(now) if explain else profile)
        else:
            show(*explanation_view(history.explain(now)) if explain else profile_view(profile), "")
