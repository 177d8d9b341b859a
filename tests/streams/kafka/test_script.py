"""`scripts/kafka`, where it cannot start a node. Every other test that uses Kafka shows that it can."""

import os
import shutil
import subprocess

import pytest

from tests import kafka_servers


@pytest.fixture
def without_jars(tmp_path, monkeypatch):
    """A copy of the script that has fetched nothing yet, on a machine whose Maven fails."""
    scripts = shutil.copytree(kafka_servers.SCRIPT.parent, tmp_path / "scripts")
    for name, body in {"mvn": "exit 1", "java": "echo 'openjdk version \"17.0.1\"' >&2"}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setattr(kafka_servers, "SCRIPT", scripts / "kafka")
    return kafka_servers.jars_are_there.__wrapped__


def test_missing_jars_mean_the_built_in_cluster_but_never_in_ci(without_jars, monkeypatch, tmp_path):
    monkeypatch.delenv("CI", raising=False)
    assert not without_jars()
    assert list((tmp_path / ".tools/kafka").iterdir()) == []
    monkeypatch.setenv("CI", "true")
    with pytest.raises(pytest.fail.Exception, match="Maven could not fetch"):
        without_jars()


@pytest.mark.parametrize("arguments", [[], ["http"], ["0"], ["65536"]])
def test_anything_but_a_port_gets_the_usage(arguments):
    run = subprocess.run([kafka_servers.SCRIPT, *arguments], capture_output=True, text=True, check=False)
    assert (run.returncode, run.stderr[:6]) == (2, "Usage:")
