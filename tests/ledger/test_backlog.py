import pytest

from ledger.store.backlog import Timing
from ledger.store.table import Table
from tests.ledger.story import day, drain, message, reading_of


@pytest.fixture
def table(table):
    return Table(table.link, timing=Timing(quiet=5))


def second(seconds):
    return day(0, seconds=seconds)


async def test_shopper_is_due_after_five_quiet_seconds(table):
    await table.store([message("lamp", second(0))], second(0))
    assert [await table.backlog.claim(second(s)) for s in (4, 5, 6)] == [[], ["u1"], []]


async def test_shopper_who_keeps_typing_is_due_after_a_minute(table):
    for now in range(0, 60, 3):
        await table.store([message(f"{now} lamp", second(now))], second(now))
        assert await table.backlog.claim(second(now + 2)) == []
    assert await table.backlog.claim(second(60)) == ["u1"]


async def test_lost_announcement_is_repeated_with_back_off(table):
    await table.store([message("lamp", second(0))], second(0))
    assert [now for now in range(5, 300, 5) if await table.backlog.claim(second(now))] == [5, 35, 95, 215]


async def test_backlog_is_announced_in_bounded_numbers_with_live_work_first(table):
    await table.store([message("old", day(-9), shopper=f"b{n}") for n in range(9)], second(0), bulk=True)
    await table.store([message("new", second(1), shopper=f"l{n}") for n in range(2)], second(1))
    assert await table.backlog.claim(second(9), in_flight=5, bulk_in_flight=3) == ["l0", "l1", "b0"]
    assert await table.backlog.claim(second(9), in_flight=5, bulk_in_flight=3) == []
    await drain(table, second(9), "l0")
    assert await table.backlog.claim(second(9), in_flight=5, bulk_in_flight=3) == ["b1"]


async def test_outage_keeps_the_shopper_unread_and_the_age_growing(table):
    await table.store([message("a", second(0), "s1"), message("b", second(0), "s2")], second(0))
    await table.backlog.defer(await table.backlog.claim(second(5)), second(20))
    status = await table.backlog.status(second(19))
    assert (status.unread_sessions, status.in_flight, status.oldest_unread_seconds) == (2, 0, 19)
    assert [await table.backlog.claim(second(s)) for s in (19, 20)] == [[], ["u1"]]


async def test_message_that_arrives_during_a_model_call_is_not_lost(table):
    await table.store([message("shoeSize=11", second(0))], second(0))
    await table.backlog.claim(second(5))
    (segment,) = await table.unread("u1", second(5))
    await table.store([message("lamp", second(6))], second(6))
    await table.commit("u1", {segment.id: reading_of(segment.texts)}, second(7))
    assert await table.backlog.claim(second(11)) == ["u1"]
    assert [s.texts for s in await table.unread("u1", second(11))] == [("shoeSize=11", "lamp")]
