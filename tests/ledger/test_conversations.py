from datetime import UTC, datetime, timedelta

import pytest

from ledger.core.controls import Controls
from ledger.store.conversations import MOST_A_SHOPPER, Conversation, Said
from ledger.store.keys import Keys
from schemas.events import Consent, Erase, Forget, Hide, Resume
from tests.ledger.conversing import said, say


def minutes(number):
    return datetime.now(UTC) + timedelta(minutes=number)


@pytest.mark.parametrize(
    ("kind", "fields", "ends"),
    [
        (Erase, {}, True),
        (Hide, {"message_id": "m1"}, True),
        (Consent, {"prompt_id": "p", "accept": False}, True),
        (Consent, {"prompt_id": "p", "accept": True}, False),
        (Forget, {"fact_id": "f"}, False),
        (Resume, {}, False),
    ],
)
async def test_command_that_deletes_words_deletes_conversations_but_its_replay_does_not(
    table, kind, fields, ends
):
    command = kind(shopper_id="u1", at=minutes(-1), **fields)
    await say(table, "u1", "lamp")
    await table.apply(command, minutes(0))
    assert await table.redis.exists(Keys().of("u1").conversations) == (not ends)
    await say(table, "u1", "rug", "s2")
    await table.apply(command, minutes(0))
    assert await said(table, "u1", "s2") == ["rug"]


async def test_erase_by_a_worker_that_knows_no_conversations_ends_them_too(table):
    await say(table, "u1", "lamp")
    await table.redis.set(Keys().of("u1").controls, Controls(v=1, erased=5).stored())
    assert await said(table, "u1") == []


async def test_turn_that_was_overtaken_writes_nothing(table):
    before = await table.conversations.load("u1", "s1", minutes(0))
    await say(table, "u1", "lamp")
    assert not await say(table, "u1", "rug", over=before)
    await table.apply(Erase(shopper_id="u1", at=minutes(0)), minutes(0))
    assert not await say(table, "u1", "rug", over=before)
    assert await table.conversations.export("u1") == {}


@pytest.mark.parametrize("shopper", ["u1", None])
async def test_conversation_and_its_key_expire_when_idle(table, shopper):
    await say(table, shopper, "lamp")
    [key] = await table.redis.keys()
    assert key.startswith(b"private:")
    assert 25 * 60 < await table.redis.ttl(key) <= 30 * 60
    assert await said(table, shopper, now=minutes(25)) == ["lamp"]
    assert await said(table, shopper, now=minutes(31)) == []


async def test_busy_shopper_keeps_neither_ended_conversations_nor_too_many(table):
    for number in range(MOST_A_SHOPPER + 2):
        await say(table, "u1", '"until":99999999999999', f"s{number}", minutes(number / 10))
    assert set(await table.conversations.export("u1")) == {f"s{n + 2}" for n in range(MOST_A_SHOPPER)}
    await say(table, "u1", "lamp", "late", minutes(40))
    assert list(await table.conversations.export("u1")) == ["late"]


def test_turn_that_refuses_an_allergen_outlasts_the_others():
    turns = [Said(id=str(n), text="ok", limit=10, memory=False, lasting=n == 1) for n in range(300)]
    kept = Conversation(v=1, until=0, epoch="", turns=[]).after(turns).turns
    assert [said.id for said in kept[:2]] == ["1", "101"] and len(kept) == 200
