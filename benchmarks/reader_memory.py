"""The memory of a real worker with the compact reader, on Linux."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from huggingface_hub.constants import HF_HOME
from redis import Redis

from extractors.reader import Session
from shopper_ledger.embedded import kafka_cluster, redis_server

COMMAND = [sys.executable, "-m", "shopper_ledger"]


def worker_megabytes(sessions: Sequence[Session], threads: int) -> float:
    """The peaks of a worker's processes, added up, once it has built the model and read the sessions."""
    with TemporaryDirectory() as folder, redis_server() as url, kafka_cluster() as kafka:
        events = Path(folder, "events.jsonl")
        events.write_text(
            "\n".join(
                json.dumps({"shopperId": f"u{shopper}", "text": text, "at": time.time() - 600 + 10 * number})
                for shopper, session in enumerate(sessions)
                for number, text in enumerate(session)
            )
        )
        subprocess.run([*COMMAND, "publish", events, "--kafka", kafka], check=True, stdout=sys.stderr)
        options = ["--kafka", kafka, "--redis", url, "--model", "compact", "--threads", str(threads)]
        cold = os.environ | {"HF_HOME": HF_HOME, "XDG_CACHE_HOME": folder}
        with (
            subprocess.Popen([*COMMAND, "worker", *options, "--log-level", "warning"], env=cold) as worker,
            Redis.from_url(url) as redis,
        ):
            try:
                keys, deadline = [f"ledger:u{n}" for n in range(len(sessions))], time.monotonic() + 300
                while redis.exists(*keys) < len(keys):
                    if worker.poll() is not None or time.monotonic() > deadline:
                        raise RuntimeError("The worker did not read every session.")
                    time.sleep(0.5)
                return sum(map(_peak_kilobytes, _family(worker.pid))) / 1024
            finally:
                worker.terminate()


def _family(pid: int) -> list[int]:
    statuses = {int(path.parent.name): _field(path, "PPid") for path in Path("/proc").glob("[0-9]*/status")}
    return [pid, *(child for child, parent in statuses.items() if parent == pid)]


def _peak_kilobytes(pid: int) -> int:
    return _field(Path(f"/proc/{pid}/status"), "VmHWM")


def _field(status: Path, name: str) -> int:
    try:
        return int(status.read_text().partition(f"\n{name}:")[2].split()[0])
    except OSError:  # The process has ended.
        return 0
