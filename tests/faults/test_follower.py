"""A consumer that only follows `ledger.changes`, and fetches, ends with exactly Redis's profiles."""

import signal

import pytest

from ledger.store.backlog import Backlog
from schemas.events import Erase
from streams.kafka.publisher import Publisher
from tests.faults.worker import CHANGE_STEPS
from tests.streams.support import Follower, ago, records, search, until


async def test_follower_has_exactly_the_profiles_after_kills_erases_and_expiry(rig, monkeypatch):
    follower = Follower(rig.cluster)

    async def same():
        async with rig.table() as table:
            held = {key: await table.redis.get(key) for key in await table.redis.keys("ledger:*")}
            return await follower.follow(table.link) == held

    async def settled():
        await rig.worker()
        await rig.drained()
        await until(same, 60)
        return follower.copy

    async def die(*_, **__):
        raise SystemError

    await rig.worker()
    await rig.send([search(f"leaver{number}", "sleeve for my Kindle") for number in range(4)])
    await rig.send([search("partly", "lamp", "new")])
    assert len(await settled()) == 5

    # Each step's kill is met by an erase, with nothing else in flight that could make up for its record.
    for number, step in enumerate(CHANGE_STEPS):
        worker = await rig.worker()
        (rig.orders / step).touch()
        await rig.send([Erase(shopper_id=f"leaver{number}", at=ago(seconds=0))])
        await until(lambda: not worker.alive())  # noqa: B023
        assert worker.popen.returncode == -signal.SIGKILL
        await rig.send(rig.traffic(5))
        assert f"ledger:leaver{number}".encode() not in await settled()

    async with rig.table() as table, Publisher.open(rig.cluster) as publisher:
        with monkeypatch.context() as patch, pytest.raises(SystemError):
            patch.setattr(Backlog, "settle", die)
            await publisher.submit(Erase(shopper_id="leaver3"), table)
    assert b"ledger:leaver3" not in await settled()

    # One shopper's keys expire by themselves, and the sweep takes a fact from another.
    nearly_a_year_ago = ago(days=365, seconds=-15)
    await rig.send([search(id, "bag for my Nikon", at=nearly_a_year_ago) for id in ("wholly", "partly")])
    copy = await settled()
    assert b"nikon" in copy[b"ledger:wholly"] and b"nikon" in copy[b"ledger:partly"]

    async def expired():
        return await same() and b"nikon" not in follower.copy[b"ledger:partly"]

    await until(expired)
    assert b"ledger:wholly" not in follower.copy
    sent = b"".join(record.value for record in await records(rig.cluster, rig.cluster.changes_topic))
    assert [word for word in (b"kindle", b"nikon", b"garmin") if word in sent.lower()] == []
