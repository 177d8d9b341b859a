"""An experiment's report for a terminal."""

from collections.abc import Iterator

from rich.console import RenderableType

from shopper_ledger.experiment.estimates import Lift
from shopper_ledger.experiment.report import Report
from shopper_ledger.terminal import table


def report_parts(report: Report) -> Iterator[RenderableType]:
    yield table(
        "Arms",
        ["Arm", "Shoppers", "Searches", "Eligible shoppers", "Eligible searches"],
        ([arm, *(f"{count:,}" for _, count in size)] for arm, size in report.arms.items()),
    )
    if report.clicks and report.saves:
        yield table(
            "Eligible searches, with 95% intervals clustered by shopper",
            ["With a", "Control", "On", "Difference, points", "Lift"],
            [_row("click", report.clicks), _row("save", report.saves)],
        )
    if split := report.split:
        chance = "" if split.p_value is None else f", p = {split.p_value:.3f}"
        yield (
            f"Split: {'BROKEN' if split.fault else 'sound'}. {split.observed_share:.1%} of shoppers are on, "
            f"{split.expected_share:.1%} expected{chance}."
        )
    yield from (f"Left out: {reason}: {count:,}." for reason, count in report.left_out.items())
    yield f"Verdict: {report.advice}"


def _row(outcome: str, lift: Lift) -> list[str]:
    low, high = (100 * end for end in lift.interval)
    relative = "-"
    if lift.relative is not None and lift.relative_interval:
        relative = "{:+.1%} ({:+.1%} to {:+.1%})".format(lift.relative, *lift.relative_interval)
    difference = f"{100 * lift.difference:+.1f} ({low:+.1f} to {high:+.1f})"
    return [outcome, f"{lift.control:.1%}", f"{lift.on:.1%}", difference, relative]
