"""The cores and the memory that this process may use."""

import contextlib
import math
import os
from collections.abc import Iterator
from pathlib import Path

import psutil

GROUPS, MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
# In versions 2 and 1 of control groups: the limit, the use, and what begins its cached parts.
MEMORY_FILES = {
    2: ("memory.max", "memory.current", ""),
    1: ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
}
CPU_FILES = {2: ["cpu.max"], 1: ["cpu.cfs_quota_us", "cpu.cfs_period_us"]}


def _groups(controller: str) -> Iterator[tuple[int, Path]]:
    """Containers and batch systems set their limits on the process's group, or on one above it."""
    for line in MEMBERSHIP.read_text().splitlines() if MEMBERSHIP.exists() else ():
        _, controllers, name = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            own, top = Path(name.lstrip("/")), GROUPS / (controllers and controller)
            yield from ((1 if controllers else 2, top / part) for part in (own, *own.parents))


def _setting(name: str) -> int:
    """A whole number from the environment, or else 0."""
    return int(text) if (text := os.environ.get(name, "")).isdecimal() else 0


def _slurm_cores() -> int:
    return _setting("SLURM_CPUS_PER_TASK") or _setting("SLURM_CPUS_ON_NODE")


def cores() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limits = [usable or 1, _slurm_cores(), _setting("NUMBA_NUM_THREADS")]
    for version, folder in _groups("cpu"):
        with contextlib.suppress(OSError, ValueError):  # not there, or "max"
            quota, period = " ".join((folder / x).read_text() for x in CPU_FILES[version]).split()
            limits.append(math.ceil(int(quota) / int(period)))
    return min(limit for limit in limits if limit > 0)


def _rooms() -> Iterator[int]:
    yield int(psutil.virtual_memory().available)
    for version, folder in _groups("memory"):
        limit, used, prefix = MEMORY_FILES[version]
        with contextlib.suppress(OSError, ValueError):
            room = int((folder / limit).read_text()) - int((folder / used).read_text())
            counts = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
            yield room + sum(int(counts.get(f"{prefix}{x}active_file", 0)) for x in ("", "in"))
    process = psutil.Process()
    taken, per_cpu = process.memory_info(), _setting("SLURM_MEM_PER_CPU")
    if megabytes := _setting("SLURM_MEM_PER_NODE") or per_cpu * _setting("SLURM_CPUS_ON_NODE"):
        yield megabytes * 2**20 - taken.rss
    if psutil.LINUX:
        for kind, size in (psutil.RLIMIT_AS, taken.vms), (psutil.RLIMIT_DATA, taken.data):
            if (most := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                yield most - size


def free_memory() -> int:
    return max(min(_rooms()), 0)
