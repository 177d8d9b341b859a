import pytest
from redis.asyncio import Redis

from copilot import Catalog
from copilot.memory.rollout import Rollout
from copilot.memory.service import HintService
from ledger.store.table import Table
from shopper_ledger.embedded import redis_server

IPHONE = {"case for my iPhone 17": "Product case Said Own iphone 17"}


@pytest.fixture
async def shop(start, table, typed):
    await typed("u1", IPHONE)
    return await start(memory=HintService(table, Rollout.parse("on"), timeout=30), catalog=Catalog.sample())


async def hints(api, query, **fields):
    return (
        (await api.post("/v1/hints", json={"shopperId": "u1", "query": query, **fields}))
        .raise_for_status()
        .json()
    )


async def search(api, query, **fields):
    turn = {"shopperId": "u1", "sessionId": "s1", "query": query, **fields}
    return (await api.post("/v1/search", json=turn)).raise_for_status().json()


async def test_memory_and_the_copilot_are_off_by_default(api, typed):
    await typed("u1", IPHONE)
    answer = await hints(api, "phone case")
    assert (answer["arm"], answer["hints"]) == ("off", [])
    assert (await api.post("/v1/search", json={})).status_code == 404


async def test_hint_fills_a_gap_unless_the_conversation_names_someone_else(shop):
    [hint] = (await hints(shop, "phone case"))["hints"]
    assert (hint["key"], hint["value"]) == ("owns", "iphone 17")
    answer = await hints(shop, "phone case", conversation=["a gift for my wife"])
    assert (answer["hints"], answer["withheld"]) == ([], ["someone_else"])


async def test_memory_reorders_the_shoppers_results_and_not_a_guests(shop):
    mine, guests = [await search(shop, "phone case", shopperId=who, limit=100) for who in ("u1", None)]
    assert "iPhone 17," in mine["results"][0]["title"]
    assert mine["results"][0]["rankWithoutMemory"] > 1
    assert (guests["remembered"], guests["withheld"]) == ([], ["guest"])
    assert {result["id"] for result in mine["results"]} == {result["id"] for result in guests["results"]}


@pytest.mark.parametrize(
    ("earlier", "has_hint"),
    [(["black"] * 15, True), (["it's for my niece", *["black"] * 15], False), (["black " * 600] * 3, False)],
)
async def test_exposure_has_a_hint_only_where_the_copilot_may_use_one(start, table, typed, earlier, has_hint):
    await typed("u1", IPHONE)
    exposures = []
    memory = HintService(table, Rollout.parse("on"), exposures.append, timeout=30)
    api = await start(memory=memory, catalog=Catalog.sample())
    for message in (*earlier, "phone case"):
        answer = await search(api, message)
    assert exposures[-1].has_hint == bool(answer["remembered"]) == has_hint


async def test_search_without_redis_is_plain_and_says_so(start):
    with redis_server() as url:
        pass
    async with Redis.from_url(url) as redis:
        api = await start(memory=HintService(Table(redis), Rollout.parse("on")), catalog=Catalog.sample())
        answer = await search(api, "phone case")
        assert len(answer["results"]) == 10
        assert answer["withheld"] == (await hints(api, "phone case"))["withheld"] == ["ledger_unavailable"]
