"""Which commits mark a change, and that no crash loses the mark."""

import pytest

from ledger.store.backlog import Backlog
from ledger.store.keys import Keys
from ledger.store.outbox import Outbox
from schemas.events import Erase, Forget, Pause
from tests.ledger.story import changed, day, drain, message

ERASE = Erase(shopper_id="u1", at=day(1))


@pytest.fixture
async def known(table):
    await table.store([message("owns=kindle!", day(0))], day(0))
    assert await changed(table) == []
    await drain(table, day(0))
    assert await changed(table) == ["u1"]
    return table


@pytest.fixture
def dying(monkeypatch):
    """Runs a change as far as its commit."""

    async def die(*_, **__):
        raise SystemError

    async def run(change):
        with monkeypatch.context() as patch, pytest.raises(SystemError):
            patch.setattr(Backlog, "settle", die)
            await change

    return run


async def test_commit_that_leaves_the_profile_as_it_is_marks_nothing(known):
    await drain(known, day(0, 1))
    await known.apply(Forget(shopper_id="u1", fact_id="none", at=day(1)), day(1))
    await known.apply(Erase(shopper_id="stranger", at=day(1)), day(1))
    assert await known.sweep(day(8)) == 1
    assert await changed(known) == []


@pytest.mark.parametrize("command", [ERASE, Pause(shopper_id="u1", at=day(1))])
async def test_command_marks_once_and_its_replay_not_again(known, command):
    for expected in (["u1"], []):
        await known.apply(command, day(1))
        assert await changed(known) == expected


async def test_only_the_marker_stands_once_an_erase_is_sent(known):
    await known.apply(ERASE, day(1))
    await changed(known)
    assert await known.redis.keys() == [Keys().of("u1").controls.encode()]


async def test_reading_that_died_after_its_commit_is_marked_by_the_next_turn(known, dying):
    await known.store([message("pet=dog!", day(1))], day(1))
    await dying(drain(known, day(1)))
    assert await changed(known) == []
    assert await known.backlog.claim(day(2)) == ["u1"]
    await drain(known, day(2))
    assert await changed(known) == ["u1"]


@pytest.mark.parametrize("upgraded", [False, True])
@pytest.mark.parametrize(
    "change", [lambda t: t.apply(ERASE, day(1)), lambda t: t.reread("u1", day(1), withdraw="scripted")]
)
async def test_change_that_died_after_its_commit_is_marked_by_the_sweep(known, dying, change, upgraded):
    if upgraded:
        await known.redis.delete(Keys().queue("editions"))
    await dying(change(known))
    assert await changed(known) == []
    await known.sweep(day(1, minutes=1))
    assert await changed(known) == ["u1"]


@pytest.mark.parametrize("returns", [False, True])
async def test_profile_that_redis_itself_expired_is_marked(known, returns):
    await known.redis.delete(*Keys().of("u1").erasable)
    if returns:
        await known.store([message("lamp", day(366))], day(366))
    await known.sweep(day(366))
    assert await changed(known) == ["u1"]


async def test_change_during_a_send_stays_marked_though_the_clock_stands_still(known):
    await known.apply(Pause(shopper_id="u1", at=day(1)), day(1))
    sender = Outbox(known.link)
    marks = await sender.take()
    assert await Outbox(known.link).take() == {}
    await known.apply(ERASE, day(1))
    await sender.drop(marks)
    assert await changed(known) == ["u1"]
