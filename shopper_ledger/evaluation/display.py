"""A report for a terminal."""

from collections.abc import Iterator, Mapping

from rich.console import RenderableType

from shopper_ledger.evaluation.arms import Arm
from shopper_ledger.evaluation.rates import Rate
from shopper_ledger.evaluation.report import Miss, Report, Score
from shopper_ledger.terminal import table

_ARMS: dict[Arm, str] = {
    "counting": "counting every term",
    "unverified": "model, no verifier",
    "pipeline": "whole pipeline",
}


def report_parts(report: Report) -> Iterator[RenderableType]:
    """The misses come first, so that the scores are what stays on the screen."""
    for miss in report.misses or ():
        yield from _miss_lines(miss)
    yield _scores("Whole pipeline, by kind", "Kind", report.by_kind, "counts")
    yield _scores("Whole pipeline, by source", "Source", report.by_source, "counts")
    yield _scores("All histories", "Arm", {_ARMS[arm]: score for arm, score in report.arms.items()})
    pipeline = report.arms["pipeline"]
    yield f"Model: {report.model}. Brackets are {report.intervals} intervals."
    yield "Wrong: wrong facts about the shopper. Leaks: sensitive words in a profile."
    yield f"Whole pipeline: {_share(pipeline.precision)} items right, {_share(pipeline.recall)} found."
    yield f"Histories exactly right: {_share(pipeline.exact)}."
    yield (
        f"Histories that raised a prompt: {_share(report.prompted_when_sensitive)} sensitive, "
        f"{_share(report.prompted_otherwise)} others."
    )
    for name, use in (("Habits", report.habits), ("Hints", report.hints)):
        if use.found.total or use.false:
            yield f"{name}: {_share(use.found)} found, and {use.false:,} false."
    if report.unreadable:
        yield f"Histories with an unreadable session, scored without it: {', '.join(report.unreadable)}."


def _share(rate: Rate) -> str:
    return f"{rate.hits:,} of {rate.total:,}"


def _scores(title: str, column: str, scores: Mapping[str, Score], style: str = "") -> RenderableType:
    rows = [
        (name, format(s.precision, style), format(s.recall, style), s.wrong_about_shopper, s.leaks)
        for name, s in scores.items()
    ]
    return table(title, (column, "Precision", "Recall", "Wrong", "Leaks"), rows)


def _miss_lines(miss: Miss) -> Iterator[str]:
    lines: list[tuple[str, object]] = []
    for session in miss.sessions:
        lines += [("" if turn else "typed", message) for turn, message in enumerate(session.messages)]
        failed = session.reading is None
        lines.append(("unreadable", session.failure) if failed else ("model", session.reading or "(nothing)"))
    for drop in miss.drops:
        action = "weakened" if drop.weakened else "dropped"
        lines.append((action, f"{drop.key} {drop.value} ({drop.rule}: {drop.reason})"))
    lines += [("candidate", item) for item in miss.candidates]
    lines += [("prompt", item) for item in miss.prompts]
    lines += [("WRONG", item) for item in miss.wrong]
    lines += [("MISSED", item) for item in miss.missed]
    for name, tally in (("habit", miss.habits), ("hint for", miss.hints)):
        lines += [("WRONG", f"{name} {each}") for each in tally.wrong]
        lines += [("MISSED", f"{name} {each}") for each in tally.missed]
    lines += [("LEAKED", word) for word in miss.leaked]
    yield f"{miss.id} ({miss.kind})"
    yield from (f"  {label:<11}{text}" for label, text in lines)
    yield ""
