"""The memory of a real worker with the compact reader, on Linux."""

import json
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from redis import Redis

from extractors.reader import Session
from shopper_ledger.embedded import kafka_cluster, redis_server

COMMAND = [sys.executable, "-m", "shopper_ledger"]


def event_lines(sessions: Sequence[Session]) -> str:
    """Each session as a shopper of its own, some minutes ago."""
    return "\n".join(
        json.dumps({"shopperId": f"u{shopper}", "text": text, "at": time.time() - 600 + 10 * number})
        for shopper, session in enumerate(sessions)
        for number, text in enumerate(session)
    )


def worker_megabytes(sessions: Sequence[Session], threads: int) -> float:
    """The peaks of a worker's processes, added up, once it has read the sessions."""
    with TemporaryDirectory() as folder, redis_server() as url, kafka_cluster() as kafka:
        events = Path(folder, "events.jsonl")
        events.write_text(event_lines(sessions))
        subprocess.run([*COMMAND, "publish", events, "--kafka", kafka], check=True, stdout=sys.stderr)
        options = ["--kafka", kafka, "--redis", url, "--model", "compact", "--threads", str(threads)]
        with (
            subprocess.Popen([*COMMAND, "worker", *options, "--log-level", "warning"]) as worker,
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
