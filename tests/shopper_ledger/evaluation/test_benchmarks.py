import importlib
import pkgutil

import benchmarks
from benchmarks.queryner import Query, labelled_spans, read_spans, rows
from benchmarks.real_queries import survey
from extractors.prompted.form import parse
from extractors.reader import Unreadable
from shopper_ledger.evaluation.recording import RecordingReader
from tests.scripted import ScriptedReader

REPLIES = {
    "bag for my nikon": "Product bag Said Own nikon",
    "gifts for mom": "Product gifts For mom Person mom",
    "cat food": "Product cat food Maybe Pet cat",
    "insulin cooler": "Product cooler Health insulin",
    "lamp": Unreadable("cut off"),
}


def test_survey_sorts_findings_and_a_second_run_reads_only_what_failed(tmp_path):
    first = survey(list(REPLIES), RecordingReader(ScriptedReader(REPLIES)), tmp_path / "saved")
    assert {name: [row["query"] for row in found] for name, found in first.items()} == {
        "facts": ["bag for my nikon"],
        "people": ["gifts for mom"],
        "candidates": ["cat food"],
        "prompts": ["insulin cooler"],
        "unreadable": ["lamp"],
    }
    reader = ScriptedReader(REPLIES)
    assert survey(list(REPLIES), RecordingReader(reader), tmp_path / "saved") == first
    assert set(reader.sessions) == {("lamp",)}


def test_survey_does_not_reuse_another_models_readings(tmp_path):
    survey(["bag for my nikon"], RecordingReader(ScriptedReader(REPLIES)), tmp_path / "saved")
    other = ScriptedReader()
    other.name = "other"
    assert survey(["bag for my nikon"], RecordingReader(other), tmp_path / "saved")["facts"] == []


def test_span_counts_only_when_type_and_all_words_match():
    labels = [
        "B-creator",
        "I-creator",
        "B-color",
        "B-color",
        "O",
        "B-core_product_type",
        "I-core_product_type",
    ]
    query = Query(
        split="test", tokens=["new", "balance", "red", "blue", ",", "trail", "shoes"], labels=labels
    )
    found = read_spans(parse("Product shoes Brand new balance Color red"))
    f1 = [row.split("|")[-2].strip() for row in rows("model", [labelled_spans(query)], [found])]
    assert f1 == ["0.000", "1.000", "0.667"]


def test_every_benchmark_can_be_imported():
    names = [module.name for module in pkgutil.walk_packages(benchmarks.__path__, "benchmarks.")]
    assert "benchmarks.copilot.speed" in names
    for name in names:
        importlib.import_module(name)
