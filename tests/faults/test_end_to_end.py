"""The real commands and the real model, with nothing patched."""

import asyncio
import itertools
import subprocess
import sys

import pytest

from tests.faults.rig import ROOT, Process
from tests.ports import free_port
from tests.streams.support import ago, comparable, fault_free, search, until

THINGS = ["sleeve for my Kindle", "food for my dog", "chinos size 32"]
OTHERS = ["I wear size 9 shoes", "rain boots for my niece", "I am vegan", "thanks"]


def shopper_ledger(*arguments):
    command = [sys.executable, "-m", "shopper_ledger", *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)


async def test_published_file_gives_the_ledgers_of_build_though_the_worker_is_killed(rig, compact, tmp_path):
    # So many that the kill comes while the worker is reading.
    for number, texts in enumerate([*itertools.product(THINGS, OTHERS)] * 15):
        for step, text in enumerate([*texts, texts[0]]):
            rig.events.append(search(f"u{number}", text, f"s{step // 2}", at=ago(minutes=60 - step)))
    file = tmp_path / "events.jsonl"
    file.write_text("".join(f"{event.model_dump_json()}\n" for event in rig.events))
    where = ["--kafka", rig.cluster.brokers, "--topic-prefix", rig.cluster.topic_prefix, "--partitions", 4]
    published = await asyncio.to_thread(shopper_ledger, "publish", file, *where)
    assert published.returncode == 0, published.stderr

    def start():
        settings = rig.settings | {"model": "compact", "model_timeout": 120, "batch_size": 2}
        log = tmp_path / f"worker-{len(rig.processes)}.log"
        rig.processes.append(Process(["shopper_ledger", "worker"], settings, log))
        return rig.processes[-1]

    first = start()
    await until(lambda: not first.alive() or first.metric("sessions_total", outcome="read"))
    assert first.alive(), first.log.read_text()
    first.kill()
    assert (await rig.status()).unread_sessions
    second = start()
    expected = await asyncio.to_thread(fault_free, rig.events, compact)
    await until(second.ready)
    await rig.drained()
    assert {shopper: comparable(profile) for shopper, profile in (await rig.profiles()).items()} == expected
    assert "kindle" in [fact["value"] for fact in expected["u0"]["ledger"]["facts"]]


@pytest.mark.parametrize("wrong", ["redis", "kafka", "topic", "model"])
def test_worker_that_cannot_start_says_what_to_do(rig, tmp_path, wrong):
    nowhere = f"127.0.0.1:{free_port()}"
    given = {"redis": rig.redis_url, "kafka": rig.cluster.brokers, "topic-prefix": rig.cluster.topic_prefix}
    given[wrong], advice = {
        "redis": (f"redis://{nowhere}", "Cannot reach Redis"),
        "kafka": (nowhere, "--kafka"),
        "topic": ("serach.events", "Topic serach.events does not exist"),
        "model": (tmp_path / "missing.gguf", "--model"),
    }[wrong]
    flags = (f"--{name}={value}" for name, value in ({"model": "compact", "partitions": 4} | given).items())
    run = shopper_ledger("worker", *flags)
    assert run.returncode == 1
    assert advice in run.stderr.splitlines()[-1]
    assert "traceback" not in run.stderr.lower()
