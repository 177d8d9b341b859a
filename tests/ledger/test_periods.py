"""Retention other than the default."""

import pytest

from ledger.core.clock import DAY, Periods, millis
from ledger.core.policy import Policy
from ledger.store import periods
from ledger.store.keys import Keys
from ledger.store.table import Table
from schemas.events import Consent, Erase, Forget
from shopper_ledger.cli.settings import RetentionSettings
from tests.ledger.story import day, drain, history_of, message, values
from tests.streams.support import redis_dump

TEXT = "sleeve owns=kindle! sensitive=eczema#health"


async def set_to(table, **days):
    """A process with no flags of its own, in a deployment that has these."""
    await periods.keep(table.link, Periods(), **{name: n * DAY for name, n in days.items()})
    return Table(table.redis)


async def held(table, now):
    await table.sweep(now)
    dump = await redis_dump(table.redis)
    return [word for word in ("sleeve", "eczema", "kindle") if word in dump]


def test_flags_default_to_the_ledgers_own_periods():
    assert RetentionSettings().policy().periods == Periods()
    given = RetentionSettings(fact_days=90, text_days=1, unread_text_days=2, prompt_days=3).policy().periods
    assert given == Periods(evidence=90 * DAY, text=DAY, unread_text=2 * DAY, prompt=3 * DAY)
    with pytest.raises(ValueError, match="--unread-text-days"):
        RetentionSettings(text_days=31)


@pytest.mark.parametrize("set_later", [False, True])
async def test_each_thing_goes_at_its_own_time(table, set_later):
    short = {"text": 1, "prompt": 3, "evidence": 20}
    table = table if set_later else await set_to(table, **short)
    await table.store([message(TEXT, day(0))], day(0))
    await drain(table, day(0))
    if set_later:
        table = await set_to(table, **short)
        await table.refresh(["u1"], day(0))
    assert [fact.expires_at for fact in (await table.profile("u1")).ledger.facts] == [day(20)]
    assert [prompt.expires_at for prompt in (await table.explain("u1", day(0))).prompts] == [day(3)]
    assert await table.redis.pexpiretime("ledger:u1") == millis(day(20))
    assert [await held(table, day(days)) for days in (0.9, 1, 3, 20)] == [
        ["sleeve", "eczema", "kindle"],
        ["eczema", "kindle"],
        ["kindle"],
        [],
    ]


async def test_text_that_nobody_reads_goes_at_its_own_time(table):
    table = await set_to(table, unread_text=2)
    await table.store([message(TEXT, day(0))], day(0))
    assert await table.redis.pexpiretime(Keys().of("u1").inbox) == millis(day(2))
    assert await held(table, day(2)) == []


async def test_longer_period_keeps_facts_and_erases_as_long(table):
    table = await set_to(table, evidence=730)
    await table.store([message("owns=kindle!", day(0)), message("pet=dog!", day(0), shopper="u2")], day(0))
    await drain(table, day(0))
    await table.apply(Erase(shopper_id="u2", at=day(1)), day(1))
    await table.apply(Forget(shopper_id="u1", fact_id="none", at=day(400)), day(400))
    assert values((await table.profile("u1")).ledger.facts) == ["kindle"]
    assert await table.redis.pexpiretime(Keys().of("u2").controls) == millis(day(732))


def test_shorter_prompts_leave_a_consent_standing():
    history = history_of(message(TEXT, day(0)))
    [prompt] = history.explain(day(0)).prompts
    history.apply(Consent(shopper_id="u1", prompt_id=prompt.id, accept=True, at=day(20)), day(20))
    history.policy = Policy(periods=Periods(prompt=7 * DAY))
    assert values(history.profile(day(21)).ledger.consented) == ["eczema"]
