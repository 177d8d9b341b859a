import asyncio
import json
from datetime import UTC, datetime, timedelta

import pytest

from schemas.events import EVENT, Erase, Pause, Resume
from shopper_ledger.feeds.feed import Feed
from streams.agents.retries import Retries
from streams.agents.window import Intake, OnlyDeadLetters, Window
from streams.kafka import dead_letters
from tests.scripted import ScriptedReader
from tests.streams.support import ago, metric, records, redis_dump, search, until

OWNS = ScriptedReader({"sleeve for my Kindle": "Said Own kindle", "strap for my Garmin": "Said Own garmin"})


def raw(**fields):
    return json.dumps({"shopperId": "u1", "text": "quokka lamp"} | fields).encode()


async def test_guests_assistants_and_hidden_messages_are_counted_and_leave_nothing(stages):
    outcomes = await stages.take(
        raw(shopperId=None), raw(role="assistant"), raw(hidden=True), raw(shopperId="Guest"), None
    )
    assert outcomes == ["guest", "assistant", "hidden", "guest", "tombstone"]
    assert await stages.table.redis.dbsize() == 0


async def test_bad_records_become_dead_letters_that_name_the_field_and_hold_no_text(stages, cluster):
    bad = {
        b'{"text": "quokka': "event",
        b"\xff\xfe quokka": "event",
        b'["quokka"]': "event",
        b"": "event",
        b"[" * 5000: "event",
        raw(padding="quokka " * 10_000): "event",
        raw(text="quokka " * 1000): "text",
        raw(text={"quokka": 1}): "text",
        raw(at="quokka"): "at",
        raw(type="quokka"): "type",
        raw(shopperId=["quokka"]): "shopperId",
    }
    assert await stages.take(*bad, search("u1", "lamp")) == ["dead_letter"] * len(bad) + ["stored"]
    letters = sorted(await dead_letters.unresolved(cluster), key=lambda letter: letter.offset)
    assert [letter.reason.partition(":")[0] for letter in letters] == list(bad.values())
    assert not any(b"quokka" in r.value for r in await records(cluster, cluster.dead_letters_topic))


async def test_message_delivered_three_times_is_one_candidate_in_one_session(stages):
    reader = ScriptedReader({"chinos size 32": "Product chinos Size 32 Maybe Wear 32"})
    record = stages.record(raw(text="chinos size 32"))
    for _ in range(3):
        await stages.intake.take([record])
        await stages.read(reader)
    profile = await stages.table.profile("u1")
    assert [(fact.value, fact.sessions) for fact in profile.ledger.candidates] == [("32", 1)]
    assert (profile.ledger.facts, profile.stats.queries_processed) == ([], 1)


async def test_absent_or_later_time_is_the_records_own(stages):
    sent = ago(hours=3).replace(microsecond=0)
    values = [raw(text="lamp"), raw(text="desk", at="2999-01-01T00:00:00Z")]
    await stages.intake.take([stages.record(value, at=sent) for value in values])
    held = (await stages.table.explain("u1", datetime.now(UTC))).messages
    assert [message.at for message in held] == [sent, sent]


async def test_record_from_a_clock_far_ahead_is_refused_because_an_erase_would_miss_it(stages):
    record = stages.record(raw(), at=datetime.now(UTC) + timedelta(days=1))
    assert await stages.intake.take([record]) == ["dead_letter"]


async def test_commands_on_the_input_apply_in_order_and_are_kept_with_their_stamp(stages, cluster):
    commands = [Pause(shopper_id="u1", at=ago(minutes=30)), Resume(shopper_id="u1", at=ago(minutes=10))]
    unstamped = stages.record(Erase(shopper_id="u2"), at=ago(minutes=5))
    outcomes = await stages.take(
        commands[0],
        search("u1", "sleeve for my Kindle", at=ago(minutes=20)),
        commands[1],
        search("u1", "strap for my Garmin", at=ago(minutes=1)),
    )
    await stages.intake.take([unstamped])
    await stages.read(OWNS)
    assert outcomes == ["command", "paused", "command", "stored"]
    assert await stages.facts("u1") == ["garmin"]
    kept = {EVENT.validate_json(record.value) for record in await records(cluster, cluster.commands_topic)}
    assert kept == {*commands, Erase(shopper_id="u2", at=unstamped.at)}


async def test_mapping_applies_to_the_input_and_never_to_our_commands(stages, cluster, publisher):
    decode = Feed("segment").decode
    intake = Intake(cluster, stages.table, publisher, Retries(stages.health, "window"), decode)
    track = {"event": "Products Searched", "userId": "u1", "properties": {"query": "quokka lamp"}}
    batch = [stages.record(json.dumps(e).encode(), at=ago(minutes=1)) for e in (track, {"event": "Viewed"})]
    assert await intake.take(batch) == ["stored", "filtered"]
    assert await intake.take([stages.record(Erase(shopper_id="u1"), cluster.commands_topic)]) == ["command"]
    assert "quokka" not in await redis_dump(stages.table.redis)
    assert await records(cluster, cluster.commands_topic) == []


async def test_record_that_trips_our_own_code_takes_no_other_with_it(stages, cluster, monkeypatch):
    store = stages.table.store

    async def tripping(messages, now):
        if any(message.text == "quokka" for message in messages):
            raise KeyError("quokka")
        return await store(messages, now)

    monkeypatch.setattr(stages.table, "store", tripping)
    outcomes = await stages.take(*(search("u1", text) for text in ("lamp", "quokka", "desk")))
    assert outcomes == ["stored", "dead_letter", "stored"]
    [letter] = await dead_letters.unresolved(cluster)
    assert letter.reason == "event: caused an internal error (KeyError)"


async def test_full_redis_is_waited_out_and_shows_as_not_ready(stages):
    redis, errors = stages.table.redis, metric("redis_errors_total")
    await redis.config_set("maxmemory", 1)
    try:
        taking = asyncio.create_task(stages.take(search("u1", "lamp")))
        await until(lambda: metric("redis_errors_total") >= errors + 2)
        assert "redis (window)" in stages.health.unready()
        assert (metric("redis_up"), stages.health.stalled()) == (0, [])
    finally:
        await redis.config_set("maxmemory", 0)
    assert await taking == ["stored"]
    assert metric("redis_up") == 1


async def handle(window, stages, *values):
    return await window.handle([stages.record(value) for value in values], lambda: False)


async def test_dead_letters_are_committed_only_behind_a_valid_event(stages, cluster):
    window = Window(cluster, stages.intake, run_limit=100, run_seconds=0)
    assert await handle(window, stages, b"?", raw(), b"?", None) == 2
    assert await handle(window, stages, b"?", None) == 0
    assert await handle(window, stages, raw(), None) == 2


async def test_stray_producer_among_good_traffic_never_stops_the_worker(stages, cluster):
    window = Window(cluster, stages.intake, run_limit=10, run_seconds=0)
    for _ in range(5):
        assert await handle(window, stages, *[b"?"] * 9, raw()) == 10


async def test_run_of_dead_letters_stops_the_worker_only_once_it_is_long_in_time_too(stages, cluster):
    assert await handle(Window(cluster, stages.intake, 10, run_seconds=3600), stages, *[b"?"] * 20) == 0
    with pytest.raises(OnlyDeadLetters, match="last 20 records"):
        await handle(Window(cluster, stages.intake, 10, run_seconds=0), stages, *[b"?"] * 20)
