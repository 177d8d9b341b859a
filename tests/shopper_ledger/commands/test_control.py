"""The commands that look at a shopper's ledger, or change it."""

import json

import pytest
from redis import Redis

from ledger.store.keys import Keys

HISTORY = (
    "sleeve for my Kindle",
    "chinos size 34",
    "boots size 4 for my niece",
    "cream for my eczema",
    "desk lamp",
)


@pytest.fixture(autouse=True)
def shopper(cli, services, events, read_all):
    cli("backfill", events(*HISTORY))
    read_all()


@pytest.fixture
def ledger(cli):
    return lambda: json.loads(cli("show", "u1", "--json").stdout)["ledger"]


@pytest.fixture
def prompt_id(cli):
    return json.loads(cli("prompts", "u1", "--json").stdout)["id"]


def test_show_sets_facts_candidates_and_people_apart_and_hides_the_quarantine(cli):
    shown = cli("show", "u1").stdout
    places = [
        shown.index(part) for part in ("Facts", "kindle", "Candidates", "clothingSize", "People", "niece")
    ]
    assert places == sorted(places)
    assert "eczema" not in shown


def test_explain_gives_typed_words_drops_by_rule_and_prompts(cli):
    shown = cli("explain", "u1").stdout
    assert "sleeve for my «Kindle»" in shown
    assert any(line.split()[:4] == ["typed", "shoeSize", "=", "9"] for line in shown.splitlines())
    assert "cream for my «eczema»" in shown.partition("Should I remember this?")[2]


@pytest.mark.parametrize("command", ["show", "explain", "reread"])
def test_unknown_shopper_is_an_error_and_no_empty_ledger(cli, command):
    result = cli(command, "nobody")
    assert result.exit_code == 1
    assert "nobody" in result.stderr


def test_export_holds_every_message(cli):
    export = json.loads(cli("export", "u1").stdout)
    assert [message["text"] for message in export["explanation"]["messages"]] == list(HISTORY)


def test_erase_is_applied_at_once_and_kept_on_kafka(cli, services):
    assert "Erased u1: 5 messages" in cli("erase", "u1").stdout
    assert cli("show", "u1").exit_code == 1
    assert "kindle" not in cli("export", "u1").stdout.lower()
    assert [command["type"] for _, command in services("ledger.commands")] == ["erase"]


def test_erase_that_cannot_be_kept_fails_and_changes_nothing(cli, closed_port, ledger):
    result = cli("erase", "u1", "--kafka", f"127.0.0.1:{closed_port}")
    assert result.exit_code == 1
    assert f"Cannot use Kafka at 127.0.0.1:{closed_port}" in result.stderr
    assert ledger()["facts"]


def test_forget_removes_one_fact_and_a_mistyped_id_is_an_error(cli, ledger):
    assert cli("forget", "u1", "kindle").exit_code == 1
    assert "owns = kindle" in cli("forget", "u1", ledger()["facts"][0]["id"]).stdout
    assert not ledger()["facts"] and ledger()["candidates"]


def test_hide_takes_the_ids_that_explain_lists(cli, ledger):
    [row] = [line for line in cli("explain", "u1", "--messages").stdout.splitlines() if " m1 " in line]
    assert "chinos size 34" in row
    assert cli("hide", "u1").exit_code == 2
    assert "Hid 1 message." in cli("hide", "u1", "--session", "s1", "--message", "m1").stdout
    assert ledger()["facts"] and not ledger()["candidates"]


def test_prompt_needs_an_answer_and_an_acceptance_can_be_taken_back(cli, ledger, prompt_id):
    assert cli("consent", "u1", prompt_id).exit_code == 2
    assert cli("consent", "u1", "no-such-id", "--accept").exit_code == 1
    cli("consent", "u1", prompt_id, "--accept")
    assert [entry["value"] for entry in ledger()["consented"]] == ["eczema"]
    cli("consent", "u1", prompt_id, "--decline")
    assert "eczema" not in cli("export", "u1").stdout


def test_pause_empties_the_profile_until_resume(cli, ledger):
    cli("pause", "u1")
    assert not ledger()["facts"]
    assert "Paused" in cli("explain", "u1").stdout
    cli("resume", "u1")
    assert ledger()["facts"]


def test_reread_keeps_old_facts_until_the_new_model_has_read(cli, ledger, scripted, read_all):
    assert cli("reread").exit_code == 2
    assert "Queued 5 messages of 1 shopper" in cli("reread", "--all").stdout
    assert ledger()["facts"]
    scripted.replies["sleeve for my Kindle"] = "Product sleeve"
    read_all()
    assert not ledger()["facts"]


def test_withdrawn_models_facts_go_at_once_and_a_mistyped_name_is_an_error(cli, ledger):
    mistyped = cli("reread", "u1", "--withdraw", "scirpted")
    assert mistyped.exit_code == 1
    assert "came from scripted" in mistyped.stderr
    assert ledger()["facts"]
    assert cli("reread", "u1", "--withdraw", "scripted").exit_code == 0
    assert not ledger()["facts"]


def test_damaged_record_is_explained_and_can_be_erased(cli, redis_url):
    with Redis.from_url(redis_url) as redis:
        redis.hset(Keys().of("u1").sessions, "s:bad", "damaged")
        result = cli("explain", "u1")
        assert (result.exit_code, "`erase` the shopper" in result.stderr) == (1, True)
        assert cli("erase", "u1", "--yes").exit_code == 0
        assert redis.keys("*ledger:u1*") == []


def test_set_is_explained_as_direct_and_can_be_forgotten_and_erased(cli):
    assert "Set shoeSize = 8.5" in cli("set", "u2", "shoeSize", "8.5").stdout
    assert "Set shoeSize of niece = 4" in cli("set", "u2", "shoeSize", "4", "--person", "Niece").stdout
    assert "waits for consent" in cli("set", "u2", "diet", "halal").stdout
    assert "set directly  «8.5»" in cli("explain", "u2").stdout
    [fact] = json.loads(cli("show", "u2", "--json").stdout)["ledger"]["facts"]
    assert "Forgot shoeSize = 8.5" in cli("forget", "u2", fact["id"]).stdout
    assert "Erased u2" in cli("erase", "u2").stdout
    assert "niece" not in cli("export", "u2").stdout


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (("u1", "shoeSize", "purple"), "cannot be read"),
        (("u1", "shoeSize", " "), "value:"),
        (("guest", "shoeSize", "9"), "placeholder"),
        (("u1", "shoeSize", "4", "--person", "niece", "--no-keep-people"), "other people"),
    ],
)
def test_refused_set_says_why(cli, arguments, reason):
    result = cli("set", *arguments)
    assert (result.exit_code > 0, reason in result.stderr) == (True, True)


def test_backfill_names_a_refused_set_and_takes_the_rest(cli, events, ledger):
    rows = [{"type": "set", "key": "shoeSize", "value": value} for value in ("purple", 8.5)]
    result = cli("backfill", events(*rows))
    assert (result.exit_code, "cannot be read" in result.stderr) == (1, True)
    assert "8.5" in [fact["value"] for fact in ledger()["facts"]]
