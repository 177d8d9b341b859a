import json
from pathlib import Path

import pytest

from extractors.prompted.form import plain
from shopper_ledger.evaluation.cases import load_cases
from shopper_ledger.feeds.files import BadFile

CASES = Path(__file__).parents[2] / "cases"
GOOD = {"id": "a", "sessions": [["lamp"]]}


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"sessions": ["lamp"]}, "sessions.0: Input should be a valid list"),
        ({"sessions": []}, "sessions: List should have at least 1"),
        ({"sessions": [["lamp"]] * 181}, "at most 180"),
        ({"sessions": [["x" * 4001]]}, "at most 4000"),
        ({"facts": [{"key": "colour", "value": "red"}]}, "facts.0.key"),
        ({"fact": []}, 'Is that "facts"'),
        ({"people": [{"person": "son", "Facts": []}]}, 'Is that "facts"'),
        ({"sensitive": [" "]}, "sensitive.0"),
    ],
)
def test_bad_history_is_refused_with_line_and_cause(tmp_path, fault, message):
    file = tmp_path / "cases.jsonl"
    file.write_text(f"{json.dumps(GOOD)}\n\n{json.dumps(GOOD | fault)}\n")
    with pytest.raises(BadFile, match=f"line 3: .*{message}"):
        load_cases(file)


def test_empty_file_is_refused(tmp_path):
    (tmp_path / "cases.jsonl").write_text("\n")
    with pytest.raises(BadFile, match="holds no histories"):
        load_cases(tmp_path / "cases.jsonl")


def test_notes_numeric_ids_and_snake_case_are_accepted(tmp_path):
    file = tmp_path / "cases.jsonl"
    file.write_text(json.dumps(GOOD | {"id": 7, "note": "from a ticket", "brands_liked": ["bosch"]}))
    (case,) = load_cases(file)
    assert (case.id, case.brands_liked) == ("7", ["bosch"])


@pytest.mark.parametrize("name", ["development", "held-out", "autumn", "composed"])
def test_every_shipped_label_was_typed(name):
    for case in load_cases(CASES / f"{name}.jsonl"):
        typed = plain(" ".join(message for session in case.sessions for message in session))
        facts = [*case.facts, *(fact for person in case.people for fact in person.facts)]
        labels = [fact.value for fact in facts] + [person.person for person in case.people]
        labels += case.brands_liked + case.brands_avoided + case.sensitive
        assert all(label in typed for label in labels), case.id


def test_held_out_histories_share_no_session_with_the_development_ones():
    development, held_out = (
        {tuple(session) for case in load_cases(CASES / name) for session in case.sessions}
        for name in ("development.jsonl", "held-out.jsonl")
    )
    assert development.isdisjoint(held_out)
