"""Two apps on one Redis stand for two processes: they share nothing else."""

import asyncio
import threading
from contextlib import contextmanager
from datetime import UTC, datetime

import pytest
from redis.asyncio import Redis

from copilot import Catalog, Copilot
from copilot.memory.rollout import Rollout
from copilot.memory.service import HintService
from ledger.core.policy import Policy
from ledger.store.table import Table
from schemas.events import Erase, Hide, Pause, Resume
from shopper_ledger.api import conversations
from tests.ledger.conversing import said


@pytest.fixture(scope="module")
def catalog():
    return Catalog.sample()


@pytest.fixture
def shop(start, table, catalog, monkeypatch):
    monkeypatch.setattr(conversations, "REDIS_SECONDS", 30)

    async def shop(table=table):
        return await start(table, memory=HintService(table, Rollout.parse("on"), timeout=30), catalog=catalog)

    return shop


@pytest.fixture
def outage(table, closed_port):
    """While it lasts, this table's connections are refused."""

    @contextmanager
    def outage():
        working, table.link.redis = table.link.redis, Redis(host="127.0.0.1", port=closed_port, retry=None)
        yield
        table.link.redis = working

    return outage


async def search(api, query, **fields):
    turn = {"shopperId": "u1", "sessionId": "s1", "query": query, **fields}
    return (await api.post("/v1/search", json=turn)).raise_for_status().json()


async def remembers_the_lamp(api, **fields):
    return "lamp" in (await search(api, "in black", **fields))["understood"]["product"]


async def send(table, kind, **fields):
    """As a worker or the command line does, unseen by any app."""
    await table.apply(kind(shopper_id="u1", at=datetime.now(UTC), **fields), datetime.now(UTC))
    await asyncio.sleep(0.002)


@pytest.mark.parametrize("shopper", ["u1", None])
async def test_processes_that_take_turns_answer_as_one_does(shop, typed, shopper):
    await typed("u1", {"case for my iPhone 17": "Product case Said Own iphone 17"})
    apps = [await shop() for _ in range(3)]
    messages = ["phone case", "tell me more about the second one", "none of these", "not leather", "cheaper"]
    for number, message in enumerate(messages):
        alone = await search(apps[2], message, shopperId=shopper, sessionId="alone", limit=3)
        shared = await search(apps[number % 2], message, shopperId=shopper, limit=3)
        assert alone | {"queryId": ""} == shared | {"queryId": ""}
        assert number or bool(alone["remembered"]) == bool(shopper)


async def test_fact_learned_since_does_not_change_the_list_that_was_shown(shop, typed):
    first, second = await shop(), await shop()
    shown = (await search(first, "phone case"))["results"]
    await typed("u1", {"case for my iPhone 17": "Product case Said Own iphone 17"})
    assert shown[0]["title"] in (await search(second, "tell me more about the first one"))["message"]


async def test_conversation_is_one_shoppers_own(shop):
    api = await shop()
    await search(api, "desk lamp")
    for other in ({"shopperId": "u2"}, {"shopperId": None}, {"sessionId": "s2"}):
        assert not await remembers_the_lamp(api, **other)
    assert await remembers_the_lamp(api)


async def test_turns_at_once_are_all_kept(shop, table):
    apps, colors = [await shop(), await shop()], ["red", "blue", "green", "black"]
    await asyncio.gather(*(search(apps[number % 2], color) for number, color in enumerate(colors)))
    assert sorted(await said(table, "u1")) == sorted(colors)


@pytest.mark.parametrize(("kind", "fields"), [(Erase, {}), (Hide, {"message_id": "m1"})])
@pytest.mark.parametrize("paused", [False, True])
async def test_command_sent_elsewhere_ends_it(shop, table, kind, fields, paused):
    api = await shop()
    if paused:
        await send(table, Pause)
    await search(api, "desk lamp")
    await send(table, kind, **fields)
    assert not await remembers_the_lamp(api)
    assert await said(table, "u1") == ([] if paused else ["in black"])


@pytest.mark.parametrize("here", [True, False])
async def test_slow_turn_holds_up_no_other_route_and_outlives_no_erase(shop, table, monkeypatch, here):
    api = await shop()
    begun, may_end, unhurried = threading.Event(), threading.Event(), Copilot.turn

    def held_up(*args, **kwargs):
        begun.set()
        assert may_end.wait(60)
        return unhurried(*args, **kwargs)

    monkeypatch.setattr(Copilot, "turn", held_up)
    searching = asyncio.create_task(search(api, "desk lamp"))
    await asyncio.to_thread(begun.wait, 60)
    (await api.get("/readyz")).raise_for_status()
    if here:
        (await api.post("/v1/commands", json={"type": "erase", "shopperId": "u1"})).raise_for_status()
    else:
        await send(table, Erase)
    may_end.set()
    assert (await searching)["results"]
    assert await table.conversations.export("u1") == {}
    assert not await remembers_the_lamp(api)


async def test_export_has_the_messages_without_their_identifiers(shop):
    api = await shop()
    await search(api, "desk lamp, mail me at jo@example.com")
    export = (await api.get("/v1/shoppers/u1/export")).json()
    [turn] = export["records"]["conversations"]["s1"]["turns"]
    assert turn["text"] == f"desk lamp, mail me at {'█' * 14}"
    assert await remembers_the_lamp(await shop())


async def test_words_typed_in_a_pause_are_never_stored_and_the_conversation_goes_on(shop, table):
    api = await shop()
    await send(table, Pause)
    await search(api, "desk lamp")
    await send(table, Resume)
    assert await remembers_the_lamp(api)
    assert await table.conversations.export("u1") == {}
    await search(api, "rug", sessionId="s2")
    assert await said(table, "u1", "s2") == ["rug"]


async def test_nothing_is_stored_before_a_shopper_opts_in(shop, table):
    api = await shop(Table(table.link, Policy(opt_in=True)))
    await search(api, "desk lamp")
    assert await remembers_the_lamp(api)
    assert await table.redis.keys() == []


async def test_conversation_goes_on_through_an_outage_and_is_stored_after_it(shop, table, outage):
    api = await shop()
    await search(api, "desk lamp")
    with outage():
        assert await remembers_the_lamp(api)
        assert (await search(api, "phone case", sessionId="s2"))["withheld"] == ["ledger_unavailable"]
    for session in ("s1", "s2"):
        await search(api, "cheaper", sessionId=session)
    assert await said(table, "u1") == ["desk lamp", "in black", "cheaper"]
    assert await said(table, "u1", "s2") == ["phone case", "cheaper"]


async def test_conversation_begun_in_an_outage_does_not_outlive_an_erase(shop, table, outage):
    api = await shop()
    with outage():
        await search(api, "desk lamp")
    await send(table, Erase)
    assert not await remembers_the_lamp(api)


async def test_conversation_outlives_a_copy_that_is_idle_or_crowded_out(shop, monkeypatch):
    api = await shop()
    monkeypatch.setattr(conversations, "MOST", 1)
    await search(api, "desk lamp")
    await search(api, "phone case", sessionId="s2")
    monkeypatch.setattr(conversations, "COPY_SECONDS", 0)
    assert await remembers_the_lamp(api)
    assert await remembers_the_lamp(api)


async def test_process_that_takes_over_a_cut_conversation_uses_no_memory(shop, typed, table):
    await typed("u1", {"case for my iPhone 17": "Product case Said Own iphone 17"})
    first = await shop()
    for message in ("it's for my niece", "black " * 666, "black " * 666):
        await search(first, message)
    assert "it's for my niece" not in await said(table, "u1")
    answer = await search(await shop(), "phone case")
    assert (answer["remembered"], answer["withheld"]) == ([], ["long_conversation"])
