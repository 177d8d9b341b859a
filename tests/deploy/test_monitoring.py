import json
import math
import os
import re
import signal
from contextlib import ExitStack
from pathlib import Path

import httpx
import yaml

from extractors.models import COMPACT
from streams.kafka.publisher import Publisher
from streams.telemetry import metrics
from tests.deploy.support import DEPLOY, ROOT, alert_rules, process, run, shipped_redis
from tests.faults.rig import Process
from tests.ports import free_port
from tests.streams.support import new_cluster, search, until

CASES = Path(__file__).with_name("alerts.yml")


def queries_of(dashboard):
    panels = json.loads((DEPLOY / f"grafana/dashboards/{dashboard}.json").read_text())["panels"]
    return [(panel["title"], target["expr"]) for panel in panels for target in panel.get("targets", [])]


QUERIES, API_QUERIES = queries_of("shopper-ledger"), queries_of("shopper-ledger-api")


def test_alerts_fire_when_they_should_and_only_then():
    run("promtool", "check", "config", DEPLOY / "prometheus/prometheus.yml")
    run("promtool", "test", "rules", CASES)


def test_every_alert_has_a_case_in_which_it_fires():
    checks = [
        check for case in yaml.safe_load(CASES.read_text())["tests"] for check in case["promql_expr_test"]
    ]
    fired = {re.search(r'"(\w+)"', check["expr"])[1] for check in checks if check["exp_samples"][0]["value"]}
    assert fired == {rule["alert"] for rule in alert_rules()}


def test_every_alert_links_to_a_runbook_entry_that_opens_with_its_first_action():
    runbook, monitoring = ((ROOT / f"docs/{page}.md").read_text() for page in ("runbook", "monitoring"))
    for rule in alert_rules():
        name = rule["alert"]
        assert rule["annotations"]["runbook_url"] == f"docs/runbook.md#{name.lower()}"
        assert f"### {name}\n\n**First:** " in runbook
        assert f"(runbook.md#{name.lower()}) | {rule['labels']['severity']} |" in monitoring


def test_alerts_and_panels_name_only_metrics_and_outcomes_that_exist():
    declared = {metric.name: metric for metric in metrics.DEFINITIONS}
    text = " ".join([rule["expr"] for rule in alert_rules()] + [query for _, query in QUERIES + API_QUERIES])
    for name, labels in re.findall(r"(shopper_ledger_\w+)(\{.*?\})?", text):
        metric = declared[re.sub(r"_(bucket|sum|count)$", "", name)]
        for outcomes in re.findall(r'outcome[=!~]+"(.*?)"', labels):
            assert set(outcomes.split("|")) <= set(metric.values)


def test_docs_hold_the_current_table_of_metrics():
    assert metrics.reference() in (ROOT / "docs/monitoring.md").read_text()


def hurried(folder, *targets):
    """The shipped set-up with one target a job, and with no change to any rule but its durations."""
    rules = [
        rule | {"expr": re.sub(r"\[\d+[mhd]\]", "[15s]", rule["expr"]), "for": "1s"} for rule in alert_rules()
    ]
    (folder / "alerts.yml").write_text(yaml.safe_dump({"groups": [{"name": "all", "rules": rules}]}))
    config = yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_text())
    config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
    for job, target in zip(config["scrape_configs"], targets, strict=True):
        del job["dns_sd_configs"]
        job["static_configs"] = [{"targets": [target]}]
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    return folder / "prometheus.yml"


async def test_real_prometheus_fills_every_panel_and_sees_the_model_and_redis_stop(kafka, tmp_path):
    cluster, address, model = new_cluster(kafka), f"127.0.0.1:{free_port()}", tmp_path / "reader"
    model.symlink_to(COMPACT)
    with ExitStack() as stack:
        redis_running = stack.enter_context(ExitStack())
        settings = redis_running.enter_context(shipped_redis(tmp_path)).settings("worker")
        settings |= {"kafka": kafka, "topic_prefix": cluster.topic_prefix, "model": model, "quiet_seconds": 0}
        worker = Process(["shopper_ledger", "worker"], settings, tmp_path / "worker.log")
        stack.callback(worker.kill)
        settings |= {"port": free_port(), "processes": 1, "memory": "on", "hints_timeout": 30}
        api = Process(["shopper_ledger", "serve"], settings, tmp_path / "api.log")
        stack.callback(api.kill)
        flags = {
            "config.file": hurried(tmp_path, f"127.0.0.1:{worker.port}", f"127.0.0.1:{api.port}"),
            "storage.tsdb.path": tmp_path / "tsdb",
            "web.listen-address": address,
        }
        arguments = (f"--{name}={value}" for name, value in flags.items())
        stack.enter_context(process("prometheus", *arguments, log=tmp_path / "prometheus.log"))
        client = stack.enter_context(httpx.Client(base_url=f"http://{address}", trust_env=False, timeout=60))

        def query(expression):
            expression = expression.replace("$job", "shopper-ledger").replace("$__rate_interval", "10m")
            try:
                response = client.get("/api/v1/query", params={"query": expression})
            except httpx.ConnectError:
                return []
            assert response.status_code in (200, 503), f"{expression}: {response.text}"
            return response.json()["data"]["result"] if response.is_success else []

        def values(expression):
            return [value for row in query(expression) if math.isfinite(value := float(row["value"][1]))]

        def health():
            return {title: values(dict(QUERIES)[title]) for title in ("Pages", "Workers", "Model", "Redis")}

        def firing():
            return {row["metric"]["alertname"] for row in query('ALERTS{alertstate="firing"}')}

        async def publish(*events):
            async with Publisher.open(cluster) as publisher:
                await publisher.publish(events)

        # A rate needs a scrape from before the first event.
        await until(lambda: worker.ready() and values("shopper_ledger_model_up"))
        await publish(search("u1", "sleeve for my Kindle"), search("u2", "case for my iPhone 17"))
        await until(lambda: values("shopper_ledger_model_batch_size_count > 0"))
        await until(lambda: values('shopper_ledger_sessions_total{outcome="read"} > 0'))
        await until(lambda: values("shopper_ledger_consumer_lag") and not firing())
        await until(lambda: values(dict(QUERIES)["Input lag"]))
        assert [title for title, expression in QUERIES if not values(expression)] == []
        await until(lambda: health() == {"Pages": [0], "Workers": [1], "Model": [1], "Redis": [1]})

        def api_panels_are_filled():
            url = f"http://127.0.0.1:{settings['port']}/v1/hints"
            for body in ({"shopperId": "u2", "query": "phone case"}, {}):
                client.post(url, json=body)
            return all(values(expression.replace("$job", "ledger-api")) for _, expression in API_QUERIES)

        await until(lambda: values("min(shopper_ledger_api_ready) == 1"))
        await until(api_panels_are_filled)

        # The worker starts its model again, so the file must go too.
        model.unlink()
        os.kill(int(run("pgrep", "-P", str(worker.popen.pid), "-f", "spawn_main")), signal.SIGKILL)
        await publish(search("u3", "strap for my Garmin"))
        await until(lambda: firing() == {"LedgerModelDown", "LedgerWorkerDown"})
        assert health() == {"Pages": [1], "Workers": [1], "Model": [0], "Redis": [1]}

        redis_running.close()
        await until(lambda: {"LedgerRedisDown", "LedgerApiNotReady"} <= firing())
        assert health()["Redis"] == [0]
