from datetime import UTC, datetime
from pathlib import Path

from shopper_ledger.evaluation.arms import run_arms
from shopper_ledger.evaluation.cases import load_cases
from shopper_ledger.evaluation.report import summarize

PRECISION = 0.975
RECALL = 0.88


def test_compact_pipeline_holds_the_floor_on_the_development_histories(compact):
    cases = load_cases(Path(__file__).parents[2] / "cases/development.jsonl")
    report = summarize(run_arms(cases, compact, datetime.now(UTC)), compact.name)
    score = report.arms["pipeline"]
    advice = (
        f"precision {score.precision}, recall {score.recall}; "
        "see `shopper-ledger eval tests/cases/development.jsonl --model compact --misses`"
    )
    assert report.unreadable == [], advice
    assert score.leaks == 0, advice
    assert score.recall.value >= RECALL, advice
    assert score.precision.value >= PRECISION, advice
    assert score.precision.value > report.arms["counting"].precision.value
