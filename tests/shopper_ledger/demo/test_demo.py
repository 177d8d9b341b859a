import json
import os
import re
import select
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import pytest
from playwright.async_api import expect
from rich.console import Console

from shopper_ledger.demo import sample
from shopper_ledger.demo.display import outcome_parts
from shopper_ledger.demo.outcome import Dropped, Outcome
from tests.browser import visiting


@contextmanager
def demo(*arguments, cwd, **environment):
    """Each line of its stderr can be read as it comes."""
    with subprocess.Popen(
        [sys.executable, "-m", "shopper_ledger", "demo", "--model", "compact", *arguments],
        cwd=cwd,
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def read_until(process, start):
    lines = []
    for line in process.stderr:
        lines.append(line)
        if line.startswith(start):
            return "".join(lines)
    raise AssertionError("".join(lines))


def listening(notices):
    def is_open(port):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", int(port))) == 0

    return [is_open(port) for port in re.findall(r"127\.0\.0\.1:(\d+)", notices)]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """One whole run with no redis-server, in an environment that names a user's own servers."""
    folder, programs = tmp_path_factory.mktemp("cwd"), tmp_path_factory.mktemp("bin")
    assert shutil.which("redis-server", path=programs) is None
    with socket.create_server(("127.0.0.1", 0)) as theirs:
        address = f"127.0.0.1:{theirs.getsockname()[1]}"
        environment = {
            "PATH": str(programs),
            "SHOPPER_LEDGER_REDIS": f"redis://{address}",
            "SHOPPER_LEDGER_KAFKA": address,
            # Faust's own variable, which it prefers to its arguments.
            "BROKER_URL": f"kafka://{address}",
        }
        with demo("--json", cwd=folder, **environment) as process:
            output, notices = process.communicate(timeout=280)
        assert process.returncode == 0, notices
        touched = bool(select.select([theirs], [], [], 0)[0])
    return {"json": output, "notices": notices, "touched": touched, "left": list(folder.iterdir())}


def test_real_model_fills_the_ledger_and_counting_believes_more(run):
    outcome = Outcome.model_validate_json(run["json"])
    facts = {(fact.key, fact.value) for fact in outcome.profile.ledger.facts}
    assert facts == {
        ("owns", "kindle"),
        ("owns", "model y"),
        ("shoeSize", "9"),
        ("clothingSize", "medium"),
        ("pet", "dog"),
    }
    assert outcome.counting["audience"] == {"toddler": 1}
    assert outcome.profile.stats.queries_processed == sum(len(s.messages) for s in outcome.history)
    assert {prompt.topic for prompt in outcome.quarantine} == {"health", "pregnancy"}
    assert not re.search("prenatal|glucose", json.dumps(json.loads(run["json"])["profile"]))


def test_it_names_its_model_and_its_stand_in_for_redis_and_logs_nothing(run):
    outcome = Outcome.model_validate_json(run["json"])
    assert outcome.model in run["notices"]
    assert "fakeredis" in run["notices"]
    assert outcome.redis == "fakeredis"
    assert '"event"' not in run["notices"]


def test_it_leaves_the_users_servers_and_folder_alone(run):
    assert not run["touched"]
    assert run["left"] == []


def test_outcome_fits_80_columns_uncut_and_text_stays_text(run):
    drop = Dropped(text="[red]a\x1b[2J", rule="typed", key="pet", value=":cat:", reason="why", weakened=False)
    outcome = Outcome.model_validate_json(run["json"]).model_copy(update={"dropped": [drop]})
    console = Console(width=80, color_system=None)
    with console.capture() as captured:
        console.print(*outcome_parts(outcome))
    screen = captured.get()
    assert re.search(r"Counting every term +The ledger", screen)
    assert re.search(r"Dropped by the verifier +In quarantine", screen)
    assert re.search(r"Owns .* kindle \(stated\)", screen)
    assert r"[red]a\x1b[2J" in screen
    assert "pet = :cat:: why [typed]" in screen
    assert "…" not in screen


def test_ctrl_c_in_mid_run_stops_all_that_it_started(tmp_path):
    with demo(cwd=tmp_path, TMPDIR=str(tmp_path)) as process:
        notices = read_until(process, "Redis:")
        assert listening(notices) == [True, True]
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=120)[1].splitlines()[-1].startswith("Stopped")
    assert process.returncode == 130
    assert listening(notices) == [False, False]
    assert list(tmp_path.iterdir()) == []


async def test_page_closes_the_loop_with_the_real_model_until_sigterm(browser, tmp_path):
    with demo("--serve", cwd=tmp_path) as process:
        notices = read_until(process, "Open")
        async with visiting(browser, *re.search(r"(http://[^/]+)(\S+)", notices).groups()) as page:

            async def search_anew(text):
                await page.get_by_role("button", name="New conversation").click()
                await page.get_by_label("Search as this shopper").fill(text)
                await page.keyboard.press("Enter")

            memory, best = page.locator(".memory"), page.locator("#results li").first
            await search_anew("phone case")
            await expect(memory).to_contain_text("Memory changed nothing")
            await expect(best).not_to_contain_text("iPhone 17")
            await search_anew("case for my iPhone 17")
            await expect(page.locator("#facts")).to_contain_text("iphone 17")
            await search_anew("phone case")
            await expect(memory).to_contain_text("owns iphone 17")
            await expect(best).to_contain_text(re.compile("iPhone 17,.*↑ from"))
            await search_anew("phone case for my wife")
            await expect(memory).to_contain_text("Memory changed nothing")
            # The page is still open, and polling.
            process.terminate()
            process.communicate(timeout=120)
    assert process.returncode == 0
    assert listening(notices) == [False, False, False]


def test_sample_history_ends_just_before_any_today():
    now = datetime(2040, 6, 1, tzinfo=UTC)
    times = [event.at for event in sample.events(sample.history(), now)]
    assert times == sorted(times)
    assert now - timedelta(days=365) < times[0]
    assert now - timedelta(days=7) < times[-1] < now
