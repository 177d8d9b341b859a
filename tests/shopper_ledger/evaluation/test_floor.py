from datetime import UTC, datetime
from pathlib import Path

from benchmarks.publication import sensitive, uncommon
from shopper_ledger.evaluation.arms import run_arms
from shopper_ledger.evaluation.cases import load_cases
from shopper_ledger.evaluation.report import summarize

PRECISION = 0.98
RECALL = 0.93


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


def test_oblique_sensitive_words_stay_out_and_most_uncommon_things_get_in(compact):
    assert [number for number, (leaked, _) in enumerate(sensitive(compact), 1) if leaked] == []
    assert sum(kept for kept, _ in uncommon(compact)) >= 80


def test_sensitive_words_beside_a_known_product_stay_out_and_most_model_names_get_in(compact):
    assert [number for number, (leaked, _) in enumerate(sensitive(compact, "beside.tsv"), 1) if leaked] == []
    assert sum(kept for kept, _ in uncommon(compact, "models.tsv")) >= 88
