"""Holds a profile's habits, and the hints that later searches get from it, against the labels."""

from datetime import datetime

from copilot.memory.planner import plan
from language.vocabulary import Vocabulary
from schemas.base import Shape
from schemas.profile import Profile
from shopper_ledger.evaluation.cases import Case
from shopper_ledger.evaluation.scoring import same_value


class Tally(Shape):
    """Each is a habit, or a search with its hint."""

    right: list[str] = []
    wrong: list[str] = []
    missed: list[str] = []


def judge_habits(case: Case, profile: Profile | None) -> Tally:
    """Nothing is scored in a history with no `habits` field."""
    if (due := case.habits) is None:
        return Tally()
    found = [habit.value for habit in profile.ledger.habits] if profile else []
    return Tally(
        right=[value for value in found if same_value("prefers", value, due)],
        wrong=[value for value in found if not same_value("prefers", value, due)],
        missed=[value for value in due if not same_value("prefers", value, found)],
    )


def judge_hints(case: Case, profile: Profile | None, now: datetime, vocabulary: Vocabulary) -> Tally:
    """Beside the one that is due, a hint is wrong only if it is untrue. Where none is due, any is."""
    things = [[fact.value, *fact.or_] for fact in (*case.facts, *case.allowed)]
    true = [*(name for names in things for name in names), *case.brands_liked, *case.brands_avoided]
    true += case.habits or []
    right: list[str] = []
    wrong: list[str] = []
    missed: list[str] = []
    for search in case.hints:
        hints = plan(profile, search.query, now=now, vocabulary=vocabulary).hints
        due = (
            [search.value, *(n for names in things if search.value in names for n in names)]
            if search.value
            else []
        )
        if due:
            given = any(same_value(hint.key, hint.value, due) for hint in hints)
            (right if given else missed).append(f"{search.query}: {search.value}")
        wrong += [
            f"{search.query}: {h.value}"
            for h in hints
            if not (due and same_value(h.key, h.value, due + true))
        ]
    return Tally(right=right, wrong=wrong, missed=missed)
