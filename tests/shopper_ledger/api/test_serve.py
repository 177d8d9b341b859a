import json
import signal
import subprocess
import sys

import httpx
import pytest
from click.testing import CliRunner

from shopper_ledger.api.server import listen
from shopper_ledger.cli import main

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
