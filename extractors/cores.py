"""How many threads a model should use."""

import os
from contextlib import suppress
from pathlib import Path

_MOST = 8  # A step of a small model is too short to share among more.


def default_threads(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """The cores that this process may really use.

    llama.cpp's threads spin while they wait for each other, so one too many costs far more than one too few.
    """
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):  # cgroup v2, v1
        with suppress(OSError):
            quota, period = " ".join((cgroup / file).read_text() for file in files).split()
            if quota.isdecimal():
                cores = min(cores, int(quota) // int(period))
    return max(1, min(cores, _MOST))
