"""The outcomes of many histories, summed up."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import get_args

from extractors.prompted.form import render
from extractors.reader import Unreadable
from schemas.base import Shape
from schemas.verified import Drop
from shopper_ledger.evaluation.arms import Arm, Outcome
from shopper_ledger.evaluation.cases import Case
from shopper_ledger.evaluation.rates import Rate
from shopper_ledger.evaluation.scoring import Item, Verdict
from shopper_ledger.evaluation.use import Tally


class Score(Shape):
    """`exact` counts the histories with nothing wrong, missed or leaked."""

    precision: Rate
    recall: Rate
    exact: Rate
    wrong_about_shopper: int
    leaks: int


class Use(Shape):
    """Of habits, or of hints."""

    found: Rate
    false: int


class ReadSession(Shape):
    """What the model saw, and its reading in the compact form or else why it gave none."""

    messages: list[str]
    reading: str | None = None
    failure: str | None = None


class Miss(Shape):
    """A history that the pipeline got wrong, with enough to tell which stage erred."""

    id: str
    kind: str
    wrong: list[Item]
    missed: list[Item]
    leaked: list[str]
    sessions: list[ReadSession]
    drops: list[Drop]
    candidates: list[Item]
    prompts: list[Item]
    habits: Tally
    hints: Tally


class Report(Shape):
    """All but `arms` is about the whole pipeline. Only `misses` holds typed words."""

    model: str
    histories: int
    intervals: str = "95% Wilson score"
    arms: dict[Arm, Score]
    by_kind: dict[str, Score]
    by_source: dict[str, Score]
    habits: Use
    hints: Use
    prompted_when_sensitive: Rate
    prompted_otherwise: Rate
    unreadable: list[str]
    """The ids of histories with a session that got no reading. What it held counts as missed."""
    misses: list[Miss] | None = None


def summarize(outcomes: Sequence[Outcome], model: str, *, misses: bool = False) -> Report:
    faulty = [
        o
        for o in outcomes
        if o.unreadable
        or not o.verdicts["pipeline"].exact
        or any(t.wrong or t.missed for t in (o.habits, o.hints))
    ]
    return Report(
        model=model,
        histories=len(outcomes),
        arms={arm: _score([outcome.verdicts[arm] for outcome in outcomes]) for arm in get_args(Arm)},
        by_kind=_grouped(outcomes, lambda case: case.kind),
        by_source=_grouped(outcomes, lambda case: case.source),
        habits=_use([outcome.habits for outcome in outcomes]),
        hints=_use([outcome.hints for outcome in outcomes]),
        prompted_when_sensitive=_prompted([outcome for outcome in outcomes if outcome.case.sensitive]),
        prompted_otherwise=_prompted([outcome for outcome in outcomes if not outcome.case.sensitive]),
        unreadable=[outcome.case.id for outcome in outcomes if outcome.unreadable],
        misses=[_miss(outcome) for outcome in faulty] if misses else None,
    )


def _score(verdicts: list[Verdict]) -> Score:
    right = sum(len(verdict.right) for verdict in verdicts)
    wrong = [item for verdict in verdicts for item in verdict.wrong]
    return Score(
        precision=Rate(hits=right, total=right + len(wrong)),
        recall=Rate(hits=right, total=right + sum(len(verdict.missed) for verdict in verdicts)),
        exact=Rate(hits=sum(verdict.exact for verdict in verdicts), total=len(verdicts)),
        wrong_about_shopper=sum(item.about_shopper for item in wrong),
        leaks=sum(len(verdict.leaked) for verdict in verdicts),
    )


def _use(tallies: list[Tally]) -> Use:
    right, wrong, missed = (sum(len(getattr(each, part)) for each in tallies) for part in Tally.model_fields)
    return Use(found=Rate(hits=right, total=right + missed), false=wrong)


def _grouped(outcomes: Sequence[Outcome], group_of: Callable[[Case], str]) -> dict[str, Score]:
    groups = defaultdict(list)
    for outcome in outcomes:
        groups[group_of(outcome.case)].append(outcome.verdicts["pipeline"])
    return {name: _score(groups[name]) for name in sorted(groups)}


def _prompted(outcomes: list[Outcome]) -> Rate:
    return Rate(hits=sum(bool(outcome.explanation.prompts) for outcome in outcomes), total=len(outcomes))


def _miss(outcome: Outcome) -> Miss:
    verdict, explanation = outcome.verdicts["pipeline"], outcome.explanation
    return Miss(
        id=outcome.case.id,
        kind=outcome.case.kind,
        wrong=verdict.wrong,
        missed=verdict.missed,
        leaked=verdict.leaked,
        sessions=[
            ReadSession(messages=list(session), failure=str(reading))
            if isinstance(reading, Unreadable)
            else ReadSession(messages=list(session), reading=render(reading).strip())
            for session, reading in zip(outcome.sessions, outcome.readings, strict=True)
        ],
        drops=[drop for message in explanation.messages for drop in message.drops],
        candidates=[
            Item(key=entry.key, value=entry.value, person=entry.person)
            for entry in explanation.entries
            if entry.status == "candidate"
        ],
        prompts=[Item(key=p.topic, value=p.value, person=p.person) for p in explanation.prompts],
        habits=outcome.habits,
        hints=outcome.hints,
    )
