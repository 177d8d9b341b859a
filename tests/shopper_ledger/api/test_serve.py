import json
import os
import signal
import subprocess
import sys

import httpx
import pytest
from click.testing import CliRunner

from shopper_ledger.api.server import listen
from shopper_ledger.cli import main
from tests.deploy.support import run
from tests.faults.rig import Process
from tests.ports import free_port
from tests.streams.support import until

TOKEN = "admin-token-0123456789"


def test_serve_logs_no_id_text_or_token_and_stops_on_sigterm(redis_url, cluster, tmp_path):
    services = ["--redis", redis_url, "--kafka", cluster.brokers, "--topic-prefix", cluster.topic_prefix]
    command = [sys.executable, "-m", "shopper_ledger", "serve", *services, "--port", "0", "--publish"]
    catalog, exposures = tmp_path / "catalog.jsonl", tmp_path / "exposures.jsonl"
    catalog.write_text('{"parent_asin": "L1", "title": "Desk lamp"}')
    command += ["--catalog", catalog, "--memory", "shadow", "--exposures", exposures]
    with subprocess.Popen([*command, "--admin-token", TOKEN], stderr=subprocess.PIPE, text=True) as process:
        try:
            url = json.loads(process.stderr.readline())["url"]
            headers = {"Authorization": f"Bearer {TOKEN}"}
            with httpx.Client(base_url=url, headers=headers, timeout=60, trust_env=False) as api:
                api.get("/v1/shoppers/secret/profile?secret")
                api.get("/secret")
                api.post("/v1/commands", json={"type": "erase", "shopperId": "secret"})
                api.post("/v1/messages", json={"shopperId": "secret", "text": "secret"})
                api.post("/v1/messages", json={"text": ["secret"]})
                turn = {"shopperId": "secret", "sessionId": "secret", "query": "secret lamp"}
                answer = api.post("/v1/search", json=turn).json()
        finally:
            process.send_signal(signal.SIGTERM)
        log = process.stderr.read()
    assert process.returncode == 0
    assert url.startswith("http://127.0.0.1:")
    requests = [
        (line["route"], line["status"]) for line in map(json.loads, log.splitlines()) if "route" in line
    ]
    assert requests == [
        ("profile", 404),
        (None, 404),
        ("command", 200),
        ("message", 202),
        ("message", 422),
        ("search", 200),
    ]
    assert [result["id"] for result in answer["results"]] == ["L1"]
    assert (
        json.loads(exposures.read_text()).items() >= {"arm": "shadow", "queryId": answer["queryId"]}.items()
    )
    assert "secret" not in log + exposures.read_text()
    assert TOKEN not in log


async def test_processes_have_one_set_of_metrics_and_end_together(redis_url, cluster, tmp_path):
    settings = {"redis": redis_url, "kafka": cluster.brokers, "topic_prefix": cluster.topic_prefix}
    settings |= {"port": free_port(), "processes": 2, "memory": "on", "log_level": "warning"}
    server = Process(["shopper_ledger", "serve"], settings, tmp_path / "log")
    try:
        await until(lambda: server.metric("api_ready", service="kafka"))
        children = [int(pid) for pid in run("pgrep", "-P", str(server.popen.pid), "-f", "spawn_main").split()]
        url, headers = f"http://127.0.0.1:{settings['port']}", {"Connection": "close"}
        async with httpx.AsyncClient(base_url=url, headers=headers, timeout=60, trust_env=False) as api:
            # While one is stopped, the other must answer.
            for child in children:
                os.kill(child, signal.SIGSTOP)
                try:
                    await api.post("/v1/hints", json={"shopperId": "u1", "query": "phone case"})
                finally:
                    os.kill(child, signal.SIGCONT)
            await api.get("/v1/shoppers/u1/export")
        assert server.metric("hints_asked_total") == server.metric("api_requests_total", route="hints") == 2
        assert "redis_up" not in server.get("/metrics")[1]
        os.kill(children[0], signal.SIGKILL)
        assert server.popen.wait(60) == 1
    finally:
        server.kill()
    with pytest.raises(ProcessLookupError):
        os.kill(children[1], 0)
    log = server.log.read_text()
    assert [log.count(part) for part in ('"hasHint"', '"action": "export"', '"request"')] == [2, 1, 0]
    assert "processes ended" in log


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ([], "Cannot listen"),
        (["--allowed-hosts", "ledger"], "--admin-token"),
        (["--memory", "10"], "such as 10%"),
        (["--publish", "--topic", "shop.searches"], "never write to a shop's own topic"),
    ],
)
def test_serve_says_why_it_will_not_start(redis_url, kafka, arguments, advice):
    with listen("127.0.0.1", 0) as taken:
        port = str(taken.getsockname()[1])
        result = CliRunner().invoke(
            main, ["serve", "--redis", redis_url, "--kafka", kafka, "--port", port, *arguments]
        )
    assert result.exit_code != 0
    assert advice in result.stderr
