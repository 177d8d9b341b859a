import asyncio
import signal
import subprocess
import sys

import pytest
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from tests.streams.support import until

PROGRAM = """
import signal, time
from shopper_ledger.embedded import redis_server

signal.signal(signal.SIGINT, signal.default_int_handler)
with redis_server() as url:
    print(url, flush=True)
    time.sleep(120)
"""


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_embedded_redis_is_durable_on_loopback_and_ends_with_its_owner(ending, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    pipe = subprocess.PIPE
    with (
        subprocess.Popen([sys.executable, "-c", PROGRAM], stdout=pipe, stderr=pipe, text=True) as owner,
        redis.Redis.from_url(owner.stdout.readline().strip(), retry=Retry(NoBackoff(), 0)) as client,
    ):
        settings = client.config_get("bind", "appendonly", "maxmemory-policy")
        owner.send_signal(ending)
        owner.communicate()

        def gone():
            try:
                return not client.ping()
            except redis.ConnectionError:
                return True

        asyncio.run(until(gone))
    assert settings == {"bind": "127.0.0.1", "appendonly": "yes", "maxmemory-policy": "noeviction"}
