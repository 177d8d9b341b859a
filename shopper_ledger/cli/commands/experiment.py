"""`shopper-ledger experiment`."""

from pathlib import Path

import click

from shopper_ledger.feeds.files import FILE
from shopper_ledger.terminal import print_json, show


def _share(text: str) -> float:
    from copilot.memory.rollout import Rollout

    try:
        if 0 < (share := Rollout.parse(text).share) < 1:
            return share
    except ValueError:
        pass
    raise click.BadParameter("must be a share such as 10% or 0.1, above 0 and below 100%.")


@click.command()
@click.argument("exposures", type=FILE)
@click.argument("outcomes", type=FILE)
@click.option(
    "--share",
    type=_share,
    metavar="SHARE",
    help="The share of shoppers that was meant to be on. By default the one in EXPOSURES, or else 50%.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
def command(exposures: Path, outcomes: Path, share: float | None, as_json: bool) -> None:
    """Say whether memory made search better.

    EXPOSURES is the log that `serve --memory SHARE` writes. OUTCOMES holds your clicks and saves, one a
    row. Both are JSON Lines or CSV.

    \b
    {"queryId": "q1", "shopper": "9f2c", "arm": "on", "hasHint": true, "share": 0.5}
    {"queryId": "q1", "type": "click"}
    """
    from shopper_ledger.experiment.display import report_parts
    from shopper_ledger.experiment.logs import read_logs
    from shopper_ledger.experiment.report import summarize

    report = summarize(read_logs(exposures, outcomes), share)
    if as_json:
        print_json(report, indent=2)
    else:
        show(*report_parts(report))
