import json
from datetime import UTC, datetime

import pytest
from jsonschema import Draft202012Validator
from pydantic import ValidationError

from schemas.__main__ import FOLDER, documents
from schemas.events import EVENT, Erase, reason_for

MOMENT = datetime(2026, 10, 21, 17, 10, 32, tzinfo=UTC)


def parse(**fields):
    return EVENT.validate_json(json.dumps({"shopperId": "u1", "text": "lamp"} | fields))


@pytest.mark.parametrize(
    "at",
    [
        "2026-10-21T17:10:32Z",
        "2026-10-21T19:10:32+02:00",
        "2026-10-21 17:10:32",
        1792602632,
        1792602632.0,
        "1792602632",
        1792602632000,
        1792602632000000,
    ],
)
def test_every_spelling_of_a_time_is_the_same_moment(at):
    assert parse(at=at).at == MOMENT


@pytest.mark.parametrize("shopper_id", [None, "", "  "])
def test_blank_shopper_is_a_guest(shopper_id):
    assert parse(shopperId=shopper_id).shopper_id is None


def test_numbers_are_ids_and_snake_case_is_accepted():
    event = EVENT.validate_json('{"shopper_id": 42, "session_id": 7.0, "text": "lamp", "page": 3}')
    assert (event.shopper_id, event.session_id) == ("42", "7")


def test_type_picks_the_command():
    assert isinstance(parse(type="erase"), Erase)


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"text": "secret " * 600}, "text"),
        ({"text": ["secret"]}, "text"),
        ({"shopperId": "secret" * 40}, "shopperId"),
        ({"shopperId": "secret\tid"}, "shopperId"),
        ({"shopperId": True}, "shopperId"),
        ({"at": "secret"}, "at"),
        ({"at": 20261021}, "at"),
        ({"at": "0001-01-01T00:00:00+05:00"}, "at"),
        ({"type": "secret"}, "type"),
        ({"type": "forget"}, "factId"),
        ({"type": "hide"}, "sessionId or messageId"),
    ],
)
def test_refusal_names_the_field_and_never_the_value(fields, named):
    with pytest.raises(ValidationError) as refusal:
        parse(**fields)
    assert named in reason_for(refusal.value)
    assert "secret" not in reason_for(refusal.value) + str(refusal.value)


def test_json_schema_files_are_current():
    on_disk = {path.name: path.read_text("utf-8") for path in FOLDER.iterdir()}
    assert on_disk == documents(), "run: python -m schemas"


@pytest.mark.parametrize(
    ("event", "valid"),
    [
        ({"shopperId": "u42", "text": "sleeve for my Kindle", "at": "2026-10-21T17:10:32Z"}, True),
        ({"shopperId": 42, "text": "lamp", "at": 1792602632}, True),
        ({"shopperId": "u42", "type": "erase"}, True),
        ({"shopperId": "u42", "type": "consent", "promptId": "p", "accept": True}, True),
        ({"shopperId": "u42"}, False),
        ({"shopperId": "u42", "type": "forget"}, False),
    ],
)
def test_event_schema_file_judges_events_as_we_do(event, valid):
    schema = json.loads((FOLDER / "event.schema.json").read_text("utf-8"))
    assert Draft202012Validator(schema).is_valid(event) == valid
