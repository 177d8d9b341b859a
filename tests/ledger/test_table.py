import asyncio
import json

import pytest
from pydantic import ValidationError
from redis.exceptions import OutOfMemoryError

from ledger.core.clock import millis
from ledger.store.keys import Keys
from schemas.events import Erase, Hide, Pause, Resume
from tests.ledger.story import changed, day, drain, message, reading_of, values
from tests.streams.support import redis_dump


async def facts(table, shopper="u1"):
    return values((await table.profile(shopper)).ledger.facts)


async def test_profile_is_one_get_with_the_public_names(table):
    await table.store([message("sleeve owns=kindle!", day(0))], day(0))
    assert await table.profile("u1") is None
    await drain(table, day(0))
    profile = json.loads(await table.redis.get("ledger:u1"))
    assert list(profile) == ["schemaVersion", "shopperId", "stats", "ledger"]
    assert list(profile["stats"]) == ["sessionsProcessed", "queriesProcessed", "lastRunAt", "model"]
    assert list(profile["ledger"]) == [
        "sessions",
        "facts",
        "candidates",
        "people",
        "habits",
        "brands",
        "consented",
    ]
    assert list(profile["ledger"]["facts"][0]) == [
        *(
            "id",
            "key",
            "value",
            "normalized",
            "kind",
            "system",
            "sessions",
            "stated",
            "lastSeenAt",
            "expiresAt",
        )
    ]
    assert all(key.startswith((b"ledger:u1", b"private:")) for key in await table.redis.keys())


async def test_two_workers_finishing_together_keep_both_facts(table):
    await table.store([message("owns=kindle!", day(0), "s1"), message("pet=cat!", day(0), "s2")], day(0))
    segments = await table.unread("u1", day(0))
    await asyncio.gather(*(table.commit("u1", {s.id: reading_of(s.texts)}, day(0)) for s in segments * 2))
    profile = await table.profile("u1")
    assert [(fact.value, fact.sessions) for fact in profile.ledger.facts] == [("kindle", 1), ("cat", 1)]
    await drain(table, day(0))
    assert (await table.backlog.status(day(0))).unread_shoppers == 0


@pytest.mark.parametrize(
    "command", [Erase(shopper_id="u1", at=day(1)), Hide(shopper_id="u1", message_id="m1", at=day(1))]
)
async def test_command_during_a_model_call_and_a_replay_leave_no_words(table, command):
    event = message("case owns=pixel_8!", day(0), "s", id="m1")
    await table.store([event], day(0))
    (segment,) = await table.unread("u1", day(0))
    await table.apply(command, day(1))
    assert (await table.commit("u1", {segment.id: reading_of(segment.texts)}, day(1))).read == []
    await table.store([event], day(1))
    assert "pixel" not in await redis_dump(table.redis)


async def test_hide_that_comes_before_its_target_takes_the_keystrokes_too(table):
    await table.apply(Hide(shopper_id="u1", message_id="m2", at=day(0, 1)), day(0, 1))
    typed = [message("owns=pixel!", day(0)), message("owns=pixel! 8", day(0, seconds=1), id="m2")]
    assert await table.store(typed, day(0, 1)) == ["stored", "hidden"]
    assert "pixel" not in await redis_dump(table.redis)
    assert (await table.backlog.status(day(1))).unread_shoppers == 0


async def test_pause_that_ended_long_ago_stays_ended_when_replayed_in_reverse(table):
    for command in (Resume(shopper_id="u1", at=day(-400)), Pause(shopper_id="u1", at=day(-410))):
        await table.apply(command, day(0))
    assert await table.store([message("lamp", day(0))], day(0)) == ["stored"]


async def test_erase_leaves_one_marker_without_the_id(table):
    await table.store([message("owns=pixel_8!", day(0), shopper="shopper-42")], day(0))
    await drain(table, day(0), "shopper-42")
    await table.store([message("unread words", day(0, 1), shopper="shopper-42")], day(0, 1))
    await table.apply(Erase(shopper_id="shopper-42", at=day(1)), day(1))
    assert await changed(table) == ["shopper-42"]
    (marker,) = await table.redis.keys()
    assert "shopper-42" not in await redis_dump(table.redis)
    assert await table.redis.pexpiretime(marker) == millis(day(367))


async def test_every_key_expires_except_an_open_pause(table):
    await table.store([message("owns=kindle!", day(0))], day(0))
    await drain(table, day(0))
    await table.store([message("lamp", day(0, 1))], day(0, 1))
    await table.apply(Pause(shopper_id="u2", at=day(0)), day(0))
    lasting = [key.decode() for key in await table.redis.keys() if await table.redis.ttl(key) < 0]
    assert lasting == [Keys().of("u2").controls]
    assert await table.redis.pexpiretime(Keys().of("u1").texts) == millis(day(7))


async def test_sweep_expires_text_then_prompts_then_facts_of_a_shopper_who_never_returns(table):
    await table.store([message("sleeve owns=kindle! sensitive=insulin#health", day(0))], day(0))
    await drain(table, day(0))
    assert await table.sweep(day(6)) == 0
    for now, gone, kept in [(7, "sleeve", "insulin"), (30, "insulin", "kindle")]:
        assert (await table.backlog.status(day(now))).overdue_shoppers == 1
        await table.sweep(day(now))
        held = await redis_dump(table.redis)
        assert gone not in held
        assert kept in held
    await table.sweep(day(365))
    assert await changed(table) == ["u1"]
    assert await table.redis.keys() == []


async def test_text_that_is_never_read_goes_after_thirty_days(table):
    await table.store([message("sleeve", day(0))], day(0))
    await table.sweep(day(30))
    assert "sleeve" not in await redis_dump(table.redis)
    assert (await table.backlog.status(day(30))).unread_sessions == 0


async def test_session_is_parked_at_its_third_failure_and_others_go_on(table):
    await table.store([message("pet=cat!", day(0), "bad"), message("pet=dog!", day(0), "good")], day(0))
    parked = []
    while segments := await table.unread("u1", day(0)):
        readings = {s.id: reading_of(s.texts) if s.session_id == "good" else None for s in segments}
        parked.append(len((await table.commit("u1", readings, day(0))).parked))
    assert (parked, await facts(table)) == ([0, 0, 1], ["dog"])
    assert [item async for item in table.backlog.parked()] == [("u1", "bad")]
    await table.unpark("u1", day(1))
    assert await table.backlog.claim(day(1)) == ["u1"]
    await drain(table, day(1))
    assert await facts(table) == ["cat", "dog"]
    assert (await table.backlog.status(day(1))).parked_sessions == 0


async def test_withdrawn_model_loses_its_claims_and_held_text_is_read_again(table):
    for now, text in [(0, "pet=cat!"), (8, "pet=dog!")]:
        await table.store([message(text, day(now))], day(now))
        await drain(table, day(now), model="old")
    await table.reread("u1", day(9), withdraw="old")
    assert await facts(table) == []
    await drain(table, day(9), model="new")
    assert (await facts(table), (await table.profile("u1")).stats.model) == (["dog"], "new")
    assert await table.redis.pexpiretime(Keys().of("u1").texts) == millis(day(15))


async def test_long_history_is_read_in_turns_and_whole(table):
    await table.store([message(f"owns={'z' * (n + 5)}_kiln!", day(-n)) for n in range(60)], day(0))
    assert len(await table.unread("u1", day(0))) == 8
    await drain(table, day(0))
    assert len(await facts(table)) == (await table.profile("u1")).ledger.sessions == 60


async def test_record_of_a_later_format_is_refused_and_left_alone(table):
    await table.redis.set(Keys().of("u1").head, '{"v": 3, "revision": "x"}')
    with pytest.raises(ValidationError):
        await table.commit("u1", {}, day(0))
    assert await table.redis.get(Keys().of("u1").head) == b'{"v": 3, "revision": "x"}'


@pytest.mark.parametrize("head", ["damaged", '{"v": 3, "revision": "x"}'])
async def test_more_unreadable_shoppers_than_one_sweep_takes_do_not_hold_it_up(table, head):
    for now, shopper in enumerate(("u1", "u2", "u3")):
        await table.store([message(f"words of {shopper}", day(now), shopper=shopper)], day(now))
    await table.redis.mset({Keys().of(shopper).head: head for shopper in ("u1", "u2")})
    assert [await table.sweep(day(40), limit=2) for _ in range(3)] == [2, 1, 0]
    assert "words of u3" not in await redis_dump(table.redis)
    assert (await table.backlog.status(day(40))).unreadable_shoppers == 2

    await table.redis.delete(Keys().of("u1").head)
    await table.sweep(day(41))
    assert "words of u1" not in await redis_dump(table.redis)
    assert (await table.backlog.status(day(41))).unreadable_shoppers == 1


async def test_full_redis_refuses_new_messages_and_still_reads_expires_and_erases(table):
    await table.store([message(f"{id} words pet=cat!", day(0), shopper=id) for id in ("u1", "u2")], day(0))
    await table.redis.config_set("maxmemory", 1)
    try:
        with pytest.raises(OutOfMemoryError):
            await table.store([message("lamp", day(0, 1))], day(0, 1))
        assert await table.backlog.claim(day(0, 2)) == ["u1", "u2"]
        await drain(table, day(0, 2))
        await table.apply(Erase(shopper_id="u2", at=day(1)), day(1))
        assert await table.sweep(day(8)) == 1
        assert await facts(table) == ["cat"]
    finally:
        await table.redis.config_set("maxmemory", 0)
    assert "words" not in await redis_dump(table.redis)


@pytest.mark.parametrize("step", ["add", "settle"])
async def test_crash_between_a_shoppers_keys_and_the_queue_loses_nothing(table, monkeypatch, step):
    async def work():
        await table.store([message("pet=cat!", day(0))], day(0))
        await drain(table, day(0))

    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(table.backlog, step, lambda *_, **__: 1 / 0)
        await work()
    if step == "add":
        await table.store([message("pet=cat!", day(0))], day(0))
    assert await table.backlog.claim(day(1)) == ["u1"]
    await drain(table, day(1))
    assert (await facts(table), (await table.backlog.status(day(1))).unread_shoppers) == (["cat"], 0)


async def test_message_stored_between_a_commit_and_the_queue_stays_queued(table, monkeypatch):
    settle = table.backlog.settle

    async def late(*arguments, **options):
        await table.store([message("pet=dog!", day(0, 1))], day(0, 1))
        await settle(*arguments, **options)

    await table.store([message("pet=cat!", day(0))], day(0))
    (segment,) = await table.unread("u1", day(0))
    monkeypatch.setattr(table.backlog, "settle", late)
    await table.commit("u1", {segment.id: reading_of(segment.texts)}, day(0))
    assert await table.backlog.claim(day(1)) == ["u1"]


@pytest.mark.parametrize("message_id", [None, "m1"])
async def test_hidden_message_leaves_the_same_records_whatever_its_words_were(table, message_id):
    async def left_by(words):
        await table.redis.flushall()
        secret = message(words, day(0, 5), "s", id=message_id)
        await table.store([message("lamp", day(0), "s"), secret, message("desk", day(0, 9), "s")], day(1))
        await drain(table, day(1))
        name = (await table.explain("u1", day(1))).messages[1].message_id
        await table.apply(Hide(shopper_id="u1", message_id=name, at=day(1)), day(1))
        await table.store([secret], day(1))
        await drain(table, day(1))
        return name, (await table.export("u1", day(1))).records

    assert await left_by("pregnancy test") == await left_by("wedding ring")


async def test_damaged_shopper_is_erased_by_a_new_erase_and_not_by_a_replayed_one(table):
    old = Erase(shopper_id="u1", at=day(-1))
    await table.apply(old, day(0))
    await table.store([message("sleeve owns=kindle!", day(0))], day(0))
    await drain(table, day(0))
    await table.redis.hset(Keys().of("u1").sessions, "s:bad", "damaged")
    with pytest.raises(ValidationError):
        await table.apply(old, day(1))
    assert await facts(table) == ["kindle"]
    await table.apply(Erase(shopper_id="u1", at=day(1)), day(1))
    assert await changed(table) == ["u1"]
    assert await table.redis.keys() == [Keys().of("u1").controls.encode()]
