"""Runs the shipped files with the real programs."""

import os
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import redis
import yaml
from redis.backoff import NoBackoff
from redis.retry import Retry

from tests.ports import free_port

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
PASSWORDS = {"admin": "a/dmin &pass", "search": "search-pass", "worker": "worker-pass"}


def alert_rules():
    groups = yaml.safe_load((DEPLOY / "prometheus/alerts.yml").read_text())["groups"]
    return [rule for group in groups for rule in group["rules"]]


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@contextmanager
def process(*command, log, **options):
    with (
        log.open("wb") as output,
        subprocess.Popen(command, stdout=output, stderr=output, **options) as child,
    ):
        try:
            yield child
        finally:
            child.kill()


class ShippedRedis:
    def __init__(self, port):
        self.url = f"redis://127.0.0.1:{port}"

    def login(self, user, client=redis.Redis):
        return client.from_url(self.url, username=user, password=PASSWORDS[user])

    def settings(self, user):
        return {"redis": self.url, "redis_user": user, "redis_password": PASSWORDS[user]}


@contextmanager
def shipped_redis(folder):
    """Redis as compose starts it. Leaving the block is a kill -9."""
    port, log = free_port(), folder / "redis.log"
    variables = {f"REDIS_{user.upper()}_PASSWORD": password for user, password in PASSWORDS.items()}
    command = ["sh", DEPLOY / "redis/start", "--bind", "127.0.0.1", "--port", str(port), "--dir", folder]
    with process(*command, log=log, env=os.environ | variables | {"TMPDIR": str(folder)}) as server:
        login = {"username": "admin", "password": PASSWORDS["admin"], "retry": Retry(NoBackoff(), 0)}
        deadline = time.monotonic() + 60
        with redis.Redis("127.0.0.1", port, **login) as client:
            while not _answers(client):
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.05)
        yield ShippedRedis(port)


def _answers(client):
    try:
        return client.ping()
    except redis.ConnectionError:
        return False
