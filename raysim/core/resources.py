"""The cores and the memory that this process may use."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

import psutil

GROUPS, MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
# For versions 2 and 1 of control groups: the folder, the limit, the use, and its reclaimable part.
VERSIONS = {
    "": ("", "memory.max", "memory.current", ("active_file", "inactive_file")),
    "memory": (
        "memory",
        "memory.limit_in_bytes",
        "memory.usage_in_bytes",
        ("total_active_file", "total_inactive_file"),
    ),
}


def _room_in_groups() -> Iterator[int]:
    """Containers and batch systems set their limits on the process's group, or on one above it."""
    for line in MEMBERSHIP.read_text().splitlines() if MEMBERSHIP.exists() else ():
        _, controller, name = line.split(":", 2)
        if controller not in VERSIONS:
            continue
        top, limit, used, cached = VERSIONS[controller]
        own = Path(name.lstrip("/"))
        for folder in (GROUPS / top / part for part in (own, *own.parents)):
            with contextlib.suppress(OSError, ValueError):  # not there, or "max"
                room = int((folder / limit).read_text()) - int((folder / used).read_text())
                counts = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                yield room + sum(int(counts.get(key, 0)) for key in cached)


def _room_in_ulimits() -> Iterator[int]:
    if psutil.LINUX:
        process = psutil.Process()
        used = process.memory_info()
        for kind, taken in (psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data):
            if (limit := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                yield limit - taken


def free_memory() -> int:
    rooms = [int(psutil.virtual_memory().available), *_room_in_groups(), *_room_in_ulimits()]
    return max(min(rooms), 0)


def cores() -> int:
    """The cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
