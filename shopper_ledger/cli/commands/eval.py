"""`shopper-ledger eval`."""

from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import click

from shopper_ledger.cli.settings import ModelSettings, options
from shopper_ledger.feeds.files import FILE
from shopper_ledger.terminal import print_json, progress, show


@click.command()
@click.argument("file", type=FILE)
@options(model=ModelSettings)
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
@click.option(
    "--misses", is_flag=True, help="List each miss with the model's reading and the verifier's drops."
)
def command(file: Path, model: ModelSettings, as_json: bool, misses: bool) -> None:
    """Score a model on labelled histories.

    FILE holds one history a line; docs/accuracy.md has the fields. Exits with 1, after the report, if
    a session was unreadable.

    \b
    {"id": "a", "sessions": [["bag for my Nikon Z6"]], "facts": [{"key": "owns", "value": "nikon z6"}]}
    """
    from shopper_ledger.evaluation.arms import run_arms
    from shopper_ledger.evaluation.cases import load_cases
    from shopper_ledger.evaluation.display import report_parts
    from shopper_ledger.evaluation.report import summarize

    cases = load_cases(file, model.known)
    with closing(model.open()) as reader, progress("Reading histories", len(cases)) as report_progress:
        outcomes = run_arms(cases, reader, datetime.now(UTC), report_progress, model.known)
        report = summarize(outcomes, reader.name, misses=misses)
    if as_json:
        print_json(report, indent=2)
    else:
        show(*report_parts(report))
    if report.unreadable:
        raise click.ClickException(
            f"A session was unreadable in {len(report.unreadable):,} of the histories, so the scores are "
            "incomplete. Add --misses for the causes."
        )
