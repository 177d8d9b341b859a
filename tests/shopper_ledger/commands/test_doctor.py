import asyncio
import json
import os
from types import SimpleNamespace

import pytest
from redis import Redis

from shopper_ledger.cli.doctor import model, store, topics
from shopper_ledger.cli.settings import ModelSettings
from shopper_ledger.embedded import kafka_cluster, redis_server
from streams.agents.isolation import ModelCrashed
from streams.kafka.cluster import Cluster
from tests.redis_servers import redis_cluster
from tests.streams.support import create_topic

DAY = 86_400_000
KAFKA_DEFAULTS = {"cleanup.policy": "delete", "retention.ms": str(7 * DAY), "segment.ms": str(7 * DAY)}


@pytest.fixture
def doctor(cli):
    def run(*arguments):
        result = cli("doctor", "--json", *arguments)
        report = json.loads(result.stdout)
        assert result.exit_code == (0 if report["passed"] else 1)
        assert all(each["mend"] for each in report["findings"] if each["status"] in ("warning", "failed"))
        return report["passed"], {each["check"]: SimpleNamespace(**each) for each in report["findings"]}

    return run


@pytest.fixture
def cluster(services, kafka):
    """With all four topics."""
    cluster = Cluster(kafka, topic_prefix=os.environ["SHOPPER_LEDGER_TOPIC_PREFIX"])

    asyncio.run(cluster.create_topics())
    return cluster


def having(status, findings):
    return {check for check, finding in findings.items() if finding.status == status}


def test_sound_deployment_passes_strictly_and_is_left_unchanged(doctor, cluster, redis_url, apache_kafka):
    passed, findings = doctor("--strict", "--model", "compact")
    assert [finding for finding in findings.values() if finding.status != "ok"] == []
    assert passed
    assert {"model", "gpu offload", "redis aof", f"retention of {cluster.commands_topic}"} < findings.keys()
    with Redis.from_url(redis_url) as redis:
        assert redis.dbsize() == 0


def test_topics_with_the_brokers_defaults_fail_with_the_command_to_run(cli, services, apache_kafka):
    cluster = Cluster(apache_kafka, topic_prefix=os.environ["SHOPPER_LEDGER_TOPIC_PREFIX"])
    for name in cluster.own_topics:
        asyncio.run(create_topic(cluster, name))
    result = cli("doctor", "--role", "window")
    assert result.exit_code == 1
    assert f"--entity-name {cluster.commands_topic} --add-config cleanup.policy=compact" in result.stdout
    assert f"--entity-name {cluster.messages_topic} --add-config message.timestamp.type=Log" in result.stdout
    assert "2 warnings, 1 failed, 0 could not be checked" in result.stdout


def test_retention_that_cannot_be_read_is_not_called_ok(doctor, services, monkeypatch):
    with kafka_cluster() as built_in:
        cluster = Cluster(built_in, topic_prefix=os.environ["SHOPPER_LEDGER_TOPIC_PREFIX"])
        asyncio.run(cluster.create_topics())
        monkeypatch.setenv("SHOPPER_LEDGER_KAFKA", built_in)
        passed, findings = doctor("--role", "window")
        assert passed
        assert having("unchecked", findings) == {f"retention of {name}" for name in cluster.own_topics}
        assert not doctor("--role", "window", "--strict")[0]


@pytest.mark.parametrize(("needed", "in_sync", "status"), [(1, 3, "warning"), (2, 2, "ok"), (2, 1, "failed")])
def test_a_replicated_topic_should_need_two_copies_of_a_write(needed, in_sync, status):
    partitions = [{"isr": [1, 2, 3]}, {"isr": [1, 2, 3][:in_sync]}]
    assert topics.judge_copies("events", {"min.insync.replicas": str(needed)}, partitions).status == status


def test_missing_topic_fails_only_if_it_is_the_shops_own_and_is_not_created(doctor, services):
    for _ in range(2):
        _, findings = doctor("--role", "window", "--topic", "no-such-events")
        assert having("failed", findings) == {"topic no-such-events"}
        assert len(having("warning", findings)) == 4


@pytest.mark.parametrize(
    ("name", "change", "status"),
    [
        ("ledger.commands", {"cleanup.policy": "compact,delete"}, "failed"),
        ("ledger.commands", {"retention.ms": "-1"}, "warning"),
        ("ledger.commands", {"cleanup.policy": "compact", "max.compaction.lag.ms": "21600000"}, "ok"),
        ("ledger.commands", {"retention.ms": "-1", "retention.bytes": "1000000"}, "failed"),
        ("search.messages", {"cleanup.policy": "compact"}, "failed"),
        ("search.messages", {"retention.ms": "-1", "segment.ms": "1000"}, "warning"),
        ("search.messages", {"retention.ms": None}, "unchecked"),
        ("sessions.ready", {"retention.ms": "3600000"}, "ok"),
        ("search.dead-letters", {"cleanup.policy": "compact"}, "warning"),
        ("shop.events", {"retention.ms": str(90 * DAY)}, "ok"),
        ("shop.events", {"retention.ms": "3600000"}, "warning"),
    ],
)
def test_retention_is_judged_by_what_the_topic_is_for(name, change, status):
    cluster = Cluster("unused:1", input_topic=name if name == "shop.events" else None)
    assert topics.judge_retention(cluster, name, KAFKA_DEFAULTS | change).status == status


@pytest.mark.parametrize(
    ("leader", "in_sync", "brokers", "status"),
    [(1, [1], 1, "ok"), (1, [1], 3, "warning"), (1, [1, 2], 3, "ok"), (-1, [], 3, "failed")],
)
def test_partitions_need_a_leader_and_a_copy_where_there_is_room(leader, in_sync, brokers, status):
    assert topics.judge_partitions("t", [{"leader": leader, "isr": in_sync}], brokers).status == status


def test_redis_set_up_as_a_full_cache_fails(doctor, services):
    options = ["--appendonly", "no", "--maxmemory-policy", "allkeys-lru", "--maxmemory", "1"]
    with redis_server(options=options) as url:
        _, findings = doctor("--role", "window", "--redis", url)
    assert having("failed", findings) == {"redis aof", "redis eviction", "redis memory"}


def test_replica_fails(doctor, services, closed_port):
    with redis_server(options=["--replicaof", "127.0.0.1", str(closed_port)]) as url:
        _, findings = doctor("--role", "window", "--redis", url)
    assert having("failed", findings) == {"redis writes"}
    assert "primary" in findings["redis writes"].mend


def test_redis_that_refuses_config_is_checked_all_the_same(doctor, services):
    with redis_server(options=["--rename-command", "CONFIG", ""]) as url:
        _, findings = doctor("--role", "window", "--redis", url)
    assert {each.status for check, each in findings.items() if check.startswith("redis")} == {"ok"}


def test_each_primary_of_a_cluster_is_checked(doctor, services):
    with redis_cluster() as cluster:
        cluster.nodes[2].client.config_set("maxmemory-policy", "allkeys-lru")
        _, findings = doctor("--role", "window", "--redis", cluster.nodes[0].url)
    assert having("failed", findings) == {"redis eviction"}


def test_old_or_reticent_redis():
    info = {"redis_version": "6.2.14", "aof_enabled": 1, "aof_last_write_status": "err"}
    assert {finding.check: finding.status for finding in store.judge(info)} == {
        "redis version": "failed",
        "redis aof": "failed",
        "redis eviction": "unchecked",
        "redis memory": "unchecked",
    }


def test_every_outage_is_reported_in_one_run_without_a_secret(cli, closed_port):
    where = f"127.0.0.1:{closed_port}"
    result = cli(
        *("doctor", "--kafka", where, "--kafka-user", "u", "--kafka-password", "hunter2"),
        *("--redis", f"redis://u:hunter2@{where}", "--model", f"http://u:hunter2@{where}/v1"),
        *("--server-key", "hunter2"),
    )
    assert result.exit_code == 1
    assert "0 ok, 0 warnings, 3 failed, 3 could not be checked" in result.stdout
    assert "hunter2" not in result.output


def test_missing_settings_and_model_file_are_findings(doctor, tmp_path):
    _, findings = doctor("--model", tmp_path / "none.gguf")
    assert having("failed", findings) == {"kafka", "redis", "model"}
    assert "SHOPPER_LEDGER_KAFKA" in findings["kafka"].mend


@pytest.mark.parametrize("fault", [TimeoutError("no answer"), ModelCrashed("exit code -4")])
def test_model_that_loads_but_cannot_read_fails(fault):
    def read(sessions):
        raise fault

    finding = model.judge_reading(ModelSettings(), SimpleNamespace(name="broken", read=read), 60)
    assert (finding.status, str(fault) in finding.found) == ("failed", True)


@pytest.mark.parametrize(("layers", "status"), [(37, "ok"), (0, "warning")])
def test_large_model_belongs_on_the_gpu(layers, status):
    assert model.judge_offload("qwen3", SimpleNamespace(name="Qwen3-4B", gpu_layers=layers)).status == status
