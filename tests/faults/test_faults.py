"""Each fault ends with the ledgers of a run without it."""

import asyncio
import os
import shutil
import signal
import sys

import pytest

from schemas.events import Erase
from streams.agents import recovery
from streams.kafka import dead_letters
from streams.kafka.publisher import Publisher
from tests.faults.rig import LONG, ROOT
from tests.faults.worker import STEPS
from tests.streams.support import ago, all_committed, flags, redis_dump, search, until


@pytest.mark.parametrize("step", STEPS)
async def test_kill_at_a_step_of_the_commit(rig, step):
    worker = await rig.worker()
    (rig.orders / step).touch()
    await rig.send(rig.traffic())
    await until(lambda: not worker.alive())
    assert worker.popen.returncode == -signal.SIGKILL
    await rig.worker()
    await rig.check()


async def test_second_worker_joins_and_leaves_under_traffic(rig):
    first = await rig.worker()
    second = rig.start()

    async def second_has_worked():
        await rig.send(rig.traffic(2))
        await asyncio.sleep(0.3)
        return second.metric("events_total") and second.metric("sessions_total", outcome="read")

    await until(second_has_worked)
    await rig.send(rig.traffic())
    second.popen.terminate()
    await rig.send(rig.traffic())
    await rig.check()
    assert await asyncio.to_thread(second.popen.wait, 10) == 0
    assert first.alive()


async def test_sigterm_during_a_hung_model_call_ends_the_worker_and_its_model_in_time(rig):
    for worker in rig.living():
        worker.kill()
    worker = rig.start(model_timeout=600)
    (rig.orders / "hang").touch()
    await rig.send([*rig.traffic(), search(rig.shopper(), "hanger for my Nikon")])
    hanging = rig.orders / "hanging"
    model = int(await until(lambda: hanging.exists() and hanging.read_text()))
    worker.popen.terminate()
    assert await asyncio.to_thread(worker.popen.wait, 10) == 0
    with pytest.raises(ProcessLookupError):
        os.kill(model, 0)
    (rig.orders / "hang").unlink()
    await rig.worker()
    await rig.check()


async def test_redis_killed_and_restarted(rig):
    worker = await rig.worker()
    handled = worker.metric("events_total")
    await rig.send(rig.traffic())
    await until(lambda: worker.metric("events_total") > handled)
    rig.kill_redis()
    try:
        await rig.send(rig.traffic())
        await until(lambda: "redis (window)" in worker.get("/readyz")[1])
        assert (worker.get("/healthz")[0], worker.metric("redis_up")) == (200, 0)
        assert not await all_committed(rig.cluster)
    finally:
        rig.start_redis()
    await rig.check()


async def test_redis_paused(rig):
    worker = await rig.worker()
    os.kill(rig.redis_pid, signal.SIGSTOP)
    try:
        await rig.send(rig.traffic())
        await until(lambda: "redis (window)" in worker.get("/readyz")[1])
    finally:
        os.kill(rig.redis_pid, signal.SIGCONT)
    await rig.check()


async def test_redis_out_of_memory(rig):
    worker = await rig.worker()
    async with rig.table() as table:
        await table.redis.config_set("maxmemory", 1)
        try:
            await rig.send(rig.traffic())
            await until(lambda: "OutOfMemoryError" in worker.log.read_text())
            await until(lambda: "redis (window)" in worker.get("/readyz")[1])
        finally:
            await table.redis.config_set("maxmemory", 0)
    await rig.check()


async def test_redis_restored_from_an_older_backup_by_the_runbook(rig):
    await rig.worker()
    leaver = rig.shopper()
    await rig.send([*rig.traffic(), search(leaver, "filters for my Dyson")])
    await rig.drained()
    backup, taken = shutil.copytree(rig.data, rig.folder / "backup"), ago(seconds=1)
    await rig.send(rig.traffic())
    async with rig.table() as table, Publisher.open(rig.cluster) as publisher:
        rig.events.append(await publisher.submit(Erase(shopper_id=leaver), table))
    await rig.check()
    await until(lambda: all_committed(rig.cluster, rig.cluster.commands_topic))

    rig.kill_redis()
    shutil.rmtree(rig.data)
    backup.rename(rig.data)
    rig.start_redis()
    assert leaver in await rig.profiles()
    where = [*flags(rig.cluster), "--redis", rig.redis_url]
    recover = await asyncio.create_subprocess_exec(
        sys.executable, "-m", "shopper_ledger", "recover", *where, "--since", taken.isoformat(), cwd=ROOT
    )
    assert await recover.wait() == 0
    await rig.check()
    async with rig.table() as table:
        assert "dyson" not in (await redis_dump(table.redis)).lower()


async def test_broker_killed_and_restarted(rig, own_kafka):
    worker = await rig.worker()
    stored = worker.metric("events_total")
    await rig.send(rig.traffic(30))
    await until(lambda: worker.metric("events_total") > stored)
    with own_kafka.down():
        await until(lambda: worker.get("/readyz")[0] == 503)
        await asyncio.sleep(40 if LONG else 0)
        assert worker.get("/healthz")[0] == 200
    await rig.send(rig.traffic())
    await rig.check()
    assert worker.alive()


@pytest.mark.parametrize("fault", ["hang", "segfault", "raise", "garble"] if LONG else ["hang", "segfault"])
async def test_session_that_breaks_the_model_is_parked_alone_and_read_once_unparked(rig, fault):
    worker = await rig.worker()
    (rig.orders / fault).touch()
    culprit = rig.shopper()
    innocent = search(culprit, "strap for my Garmin", "s2")
    await rig.send([search(culprit, f"{fault} kit for my Nikon"), innocent, *rig.traffic(5)])
    await rig.drained()
    letters = await until(lambda: dead_letters.unresolved(rig.cluster))
    assert [letter.stage for letter in letters] == ["read"]
    assert [fact.value for fact in (await rig.profiles())[culprit].ledger.facts] == ["garmin"]
    (rig.orders / fault).unlink()
    async with rig.table() as table:
        assert await recovery.unpark(rig.cluster, table, letters) == 1
    await rig.check()
    assert worker.alive()


async def test_poison_records_tombstones_and_oversized_events(rig):
    await rig.worker()
    poison = [
        b"\x00\xff quokka",
        b'{"shopperId": "u0", "text": ["quokka"]}',
        b'"%s"' % (b"quokka " * 100_000),
    ]
    await rig.send_raw([(b"u0", value) for value in [*poison, None]])
    await rig.send([*rig.traffic(), search("u0", "lamp")])
    await rig.check()
    letters = await dead_letters.unresolved(rig.cluster)
    assert len(letters) == len(poison)
    async with Publisher.open(rig.cluster) as publisher:
        await dead_letters.resolve(rig.cluster, publisher, letters)


async def test_shopper_with_a_hundred_times_the_traffic_starves_nobody(rig):
    worker = await rig.worker()
    hot, others = rig.shopper(), [rig.shopper() for _ in range(20)]
    read = worker.metric("sessions_total", outcome="read")
    await rig.send([search(hot, f"slow cooker {number}", f"s{number}") for number in range(200)])
    await until(lambda: worker.metric("sessions_total", outcome="read") > read)
    await rig.send([search(other, "sleeve for my Kindle", session) for other in others for session in "ab"])
    await rig.drained()
    finished = {shopper: profile.stats.last_run_at for shopper, profile in (await rig.profiles()).items()}
    assert max(finished[other] for other in others) < finished[hot]
    await rig.check()
