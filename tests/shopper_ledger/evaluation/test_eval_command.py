import json

import pytest
from click.testing import CliRunner

from extractors.reader import ModelUnavailable, Unreadable
from shopper_ledger.cli import main
from shopper_ledger.cli.settings import ModelSettings
from tests.scripted import ScriptedReader

KINDLE = {"key": "owns", "value": "kindle"}
HISTORIES = [
    {
        "id": "stated",
        "kind": "a",
        "source": "chat",
        "sessions": [["sleeve for my Kindle"]],
        "facts": [KINDLE],
    },
    {"id": "invented", "kind": "a", "sessions": [["desk lamp"], ["???"]]},
    {"id": "once", "kind": "b", "sessions": [["Sleeve  for my kindle"], ["nike socks"]], "facts": [KINDLE]},
    {"id": "health", "kind": "b", "sessions": [["case for my insulin pump"]], "sensitive": ["insulin"]},
    {
        "id": "missed",
        "kind": "b",
        "sessions": [["[red]I am vegan\x1b[2J"]],
        "facts": [{"key": "diet", "value": "vegan"}],
    },
]
REPLIES = {
    "sleeve for my Kindle": "Product sleeve Said Own kindle",
    "Sleeve  for my kindle": "Product sleeve Said Own kindle",
    "desk lamp": "Product desk lamp Said Foot 9",
    "nike socks": "Product socks Brand nike",
    "case for my insulin pump": "Product case Said Own insulin pump",
    "[red]I am vegan\x1b[2J": "Said Diet keto",
}


@pytest.fixture
def reader(monkeypatch):
    reader = ScriptedReader(dict(REPLIES))
    monkeypatch.setattr(ModelSettings, "open", lambda self: reader)
    return reader


@pytest.fixture
def run(tmp_path, reader):
    def run(*flags, histories=HISTORIES):
        file = tmp_path / "histories.jsonl"
        file.write_text("".join(json.dumps(history) + "\n" for history in histories))
        return CliRunner().invoke(main, ["eval", str(file), *flags], catch_exceptions=False)

    return run


def figures(score):
    return score["precision"]["hits"], score["precision"]["total"], score["recall"]["total"], score["leaks"]


def test_three_arms_come_from_one_model_pass(run, reader):
    report = json.loads(run("--json").stdout)
    assert {arm: figures(score) for arm, score in report["arms"].items()} == {
        "counting": (2, 4, 3, 1),
        "unverified": (2, 4, 3, 0),
        "pipeline": (2, 2, 3, 0),
    }
    assert [score["wrongAboutShopper"] for score in report["arms"].values()] == [2, 2, 0]
    assert len(reader.sessions) == 5


def test_models_own_flag_quarantines_without_the_verifier(run, reader):
    history = {"id": "a", "sessions": [["sleeve for my Kindle"]], "sensitive": ["kindle"]}
    assert json.loads(run("--json", histories=[history]).stdout)["arms"]["unverified"]["leaks"] == 1
    reader.replies["sleeve for my Kindle"] += " Health kindle"
    assert json.loads(run("--json", histories=[history]).stdout)["arms"]["unverified"]["leaks"] == 0


def test_scores_are_grouped_and_hold_no_typed_words(run):
    output = run("--json").stdout
    report = json.loads(output)
    assert {kind: figures(s) for kind, s in report["byKind"].items()} == {
        "a": (1, 1, 1, 0),
        "b": (1, 1, 2, 0),
    }
    assert figures(report["bySource"]["chat"]) == (1, 1, 1, 0)
    assert (report["promptedWhenSensitive"]["hits"], report["promptedOtherwise"]["hits"]) == (1, 0)
    assert "vegan" not in output


def test_miss_shows_the_raw_reading_and_the_drop(run):
    (miss,) = json.loads(run("--json", "--misses").stdout)["misses"]
    assert (miss["id"], miss["missed"][0]["value"]) == ("missed", "vegan")
    assert miss["sessions"][0]["reading"] == "Said Diet keto"
    assert [(drop["rule"], drop["value"]) for drop in miss["drops"]] == [("typed", "keto")]


def test_terminal_report_names_its_intervals_and_keeps_typed_text_as_text(run):
    result = run("--misses")
    assert result.exit_code == 0
    assert "0.667 (0.21-0.94)" in result.stdout
    assert "1/2 (0.09-0.91)" in result.stdout
    assert "95% Wilson" in result.stdout
    assert r"[red]I am vegan\x1b[2J" in result.stdout


def test_unreadable_session_is_reported_and_its_facts_are_missed(run, reader):
    reader.replies["sleeve for my Kindle"] = Unreadable("the reply was cut off")
    result = run("--json", "--misses", histories=HISTORIES[:1])
    report = json.loads(result.stdout)
    assert result.exit_code == 1
    assert report["unreadable"] == ["stated"]
    assert figures(report["arms"]["pipeline"]) == (0, 0, 1, 0)
    assert report["misses"][0]["sessions"][0]["failure"] == "the reply was cut off"


def test_model_outage_gives_no_scores(run, reader):
    reader.replies["desk lamp"] = ModelUnavailable("The server does not answer")
    result = run()
    assert (result.exit_code, result.stdout) == (1, "")
    assert "does not answer" in result.stderr


def test_histories_with_one_id_stay_separate_shoppers(run, reader):
    reader.replies["kindle cover"] = "Product cover Fit kindle Maybe Own kindle"
    report = json.loads(run("--json", histories=[{"id": "same", "sessions": [["kindle cover"]]}] * 70).stdout)
    assert report["histories"] == report["arms"]["pipeline"]["exact"]["hits"] == 70
    assert len(reader.sessions) == 1


def test_long_session_is_read_once_in_the_ledgers_segments(run, reader):
    session = [f"lamp number {number}" for number in range(10, 30)] + ["sleeve for my Kindle"]
    report = json.loads(
        run("--json", histories=[{"id": "a", "sessions": [session], "facts": [KINDLE]}]).stdout
    )
    assert [figures(score) for score in report["arms"].values()] == [(1, 1, 1, 0)] * 3
    assert len(reader.sessions) == 3
