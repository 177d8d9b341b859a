import json
import os
from datetime import UTC, datetime, timedelta

import pytest
import redis

from ledger.store.keys import Keys
from ledger.store.table import Table
from schemas.events import Message

KINDLE, GARMIN = "sleeve for my Kindle", "strap for my Garmin"


def searches(number):
    return [{"shopperId": f"u{n}", "text": KINDLE} for n in range(number)]


def unread(on_table):
    return on_table(lambda table: table.backlog.status(datetime.now(UTC))).unread_sessions


@pytest.fixture
def interrupted(cli, services, events, monkeypatch):
    """A file of five rows, whose backfill lost Redis after two."""
    store, calls = Table.store, []

    async def fails_second_time(self, *arguments, **keywords):
        calls.append(keywords)
        if keywords.get("bulk") and calls.count(keywords) == 2:
            raise redis.ConnectionError("Connection closed by server.")
        return await store(self, *arguments, **keywords)

    monkeypatch.setattr("shopper_ledger.backfill.BATCH", 2)
    monkeypatch.setattr(Table, "store", fails_second_time)
    file = events(*searches(5))
    result = cli("backfill", file)
    assert result.exit_code == 1
    assert "Run the same command again to resume" in result.stderr
    return file


def test_ledgers_equal_those_of_build(cli, services, events, read_all):
    hide = {"type": "hide", "sessionId": "s1", "messageId": None}
    file = events(KINDLE, "chinos size 34", "boots size 4 for my niece", hide)
    assert cli("backfill", file).exit_code == 0
    read_all()
    stored, built = (
        json.loads(cli(*command, "--json").stdout) for command in (("show", "u1"), ("build", file))
    )
    assert stored["ledger"] == built["ledger"]
    assert stored["ledger"]["facts"] and stored["ledger"]["people"] and not stored["ledger"]["candidates"]


def test_live_session_is_announced_ahead_of_the_backfill(cli, services, events, on_table):
    cli("backfill", events(*searches(5)))
    now = datetime.now(UTC)
    on_table(lambda table: table.store([Message(shopper_id="live", text=GARMIN, at=now)], now))
    assert on_table(lambda table: table.backlog.claim(now + timedelta(minutes=2), in_flight=1)) == ["live"]


def test_second_run_resumes_after_the_last_stored_row(cli, interrupted, on_table, redis_url):
    result = cli("backfill", interrupted)
    assert "Resuming after line 2." in result.stderr
    assert "Stored 3 messages" in result.stdout
    assert unread(on_table) == 5
    assert on_table(lambda table: table.redis.keys("private:backfill:*")) == []


def test_edited_file_starts_from_the_top(cli, interrupted):
    interrupted.write_text(interrupted.read_text().replace("u0", "u9"))
    assert "Stored 5 messages" in cli("backfill", interrupted).stdout


def test_it_waits_for_the_workers_while_the_backlog_is_full(cli, services, events, monkeypatch):
    waits = []

    async def a_worker_catches_up(_seconds):
        with redis.Redis.from_url(os.environ["SHOPPER_LEDGER_REDIS"]) as client:
            waits.append(client.zcard(Keys().queue("sessions")))
            client.delete(Keys().queue("sessions"))

    monkeypatch.setattr("shopper_ledger.backfill.sleep", a_worker_catches_up)
    assert "Stored 5 messages" in cli("backfill", events(*searches(5)), "--max-backlog", 2).stdout
    assert waits == [2, 2]


def test_erase_in_the_file_is_kept_and_its_text_is_never_stored(cli, services, events, on_table):
    result = cli("backfill", events(KINDLE, {"type": "erase"}))
    assert "1 erased" in result.stderr
    assert unread(on_table) == 0
    assert [command["type"] for _, command in services("ledger.commands")] == ["erase"]


def test_file_with_commands_needs_kafka_before_anything_is_stored(cli, events, redis_url, on_table):
    result = cli("backfill", events({"type": "erase"}, KINDLE), "--redis", redis_url)
    assert result.exit_code == 2
    assert "--kafka" in result.stderr
    assert unread(on_table) == 0


def test_pause_that_the_file_also_ends_leaves_later_messages_alone(cli, services, events, on_table):
    now = datetime.now(UTC)
    on_table(lambda table: table.store([Message(shopper_id="u1", text=GARMIN, at=now)], now))
    assert cli("backfill", events({"type": "pause"}, {"type": "resume"})).exit_code == 0
    assert [held.text for held in on_table(lambda table: table.explain("u1", now)).messages] == [GARMIN]
