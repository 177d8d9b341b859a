"""One model pass over labelled histories, and three ways of drawing conclusions from it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from extractors.extractor import Extractor
from extractors.reader import Reader, Session, Unreadable
from language.vocabulary import BUILT_IN, Vocabulary
from ledger.core.history import History
from ledger.core.policy import Policy
from schemas.private import Explanation
from schemas.reading import Reading
from shopper_ledger.build import build
from shopper_ledger.evaluation.cases import Case
from shopper_ledger.evaluation.counting import count_terms
from shopper_ledger.evaluation.recording import RecordingReader
from shopper_ledger.evaluation.scoring import Verdict, from_ledger, from_tally, judge
from shopper_ledger.evaluation.unverified import unverified
from shopper_ledger.evaluation.use import Tally, judge_habits, judge_hints

Arm = Literal["counting", "unverified", "pipeline"]
_BATCH = 64


@dataclass(frozen=True)
class Outcome:
    """How one history fared. `sessions` are as the model saw them, so a long one comes in segments."""

    case: Case
    verdicts: dict[Arm, Verdict]
    sessions: list[Session]
    readings: list[Reading | Unreadable]
    explanation: Explanation
    habits: Tally
    hints: Tally

    @property
    def unreadable(self) -> bool:
        return any(isinstance(reading, Unreadable) for reading in self.readings)


def run_arms(
    cases: Sequence[Case],
    reader: Reader,
    now: datetime,
    progress: Callable[[int], None] | None = None,
    vocabulary: Vocabulary = BUILT_IN,
) -> list[Outcome]:
    """Each history is a shopper of its own. Raises `ModelUnavailable`."""
    outcomes: list[Outcome] = []
    recorder = RecordingReader(reader)
    extractor = Extractor(recorder, vocabulary, cache_size=0)
    for start in range(0, len(cases), _BATCH):
        # Numbered, so that two histories with one id do not become one shopper.
        batch = {f"u{number}": case for number, case in enumerate(cases[start : start + _BATCH])}
        events = [event for shopper, case in batch.items() for event in case.events(shopper, now)]
        histories = build(events, extractor, Policy(vocabulary=vocabulary), now).histories
        for shopper, case in batch.items():
            outcomes.append(_outcome(case, histories.get(shopper) or History(shopper), recorder, now))
        if progress:
            progress(len(outcomes))
    return outcomes


def _outcome(case: Case, verified: History, recorder: RecordingReader, now: datetime) -> Outcome:
    trusting = History(verified.shopper_id, verified.policy)
    for event in case.events(verified.shopper_id, now):
        trusting.add(event, now)
    segments = sorted(trusting.unread(now), key=lambda segment: segment.body[0].at)
    sessions: list[Session] = [segment.texts for segment in segments]
    readings = [recorder.reading_of(session) for session in sessions]
    trusting.record(
        {
            segment.id: unverified(reading, segment.texts, recorder.name)
            for segment, reading in zip(segments, readings, strict=True)
            if isinstance(reading, Reading)
        },
        now,
    )
    verdicts: dict[Arm, Verdict] = {
        "counting": judge(case, from_tally(count_terms(sessions, readings))),
        "unverified": judge(case, from_ledger(trusting.ledger(now))),
        "pipeline": judge(case, from_ledger(verified.ledger(now))),
    }
    profile = verified.profile(now)
    habits, hints = judge_habits(case, profile), judge_hints(case, profile, now, verified.policy.vocabulary)
    return Outcome(case, verdicts, sessions, readings, verified.explain(now), habits, hints)
