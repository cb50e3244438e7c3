import os
from pathlib import Path
from unittest import mock

import psutil
import pytest

import raysim
from launching import Launcher
from raysim.core import resources

pytestmark = pytest.mark.smoke


def test_a_job_past_the_processs_own_memory_limit_is_refused():
    limit = "import resource; resource.setrlimit(resource.RLIMIT_AS, (3 * 10**9,) * 2); import raysim.__main__"
    assert "of memory" in Launcher("antivoter exact complete:30000000", code=limit).finish(2)[1]


@pytest.mark.parametrize(
    ("membership", "folder", "files"),
    [
        ("0::/job/step", "job", {"memory.max": 900, "memory.current": 500, "memory.stat": "inactive_file 100"}),
        ("4:memory:/job", "memory", {"memory.limit_in_bytes": 900, "memory.usage_in_bytes": 500, "memory.stat": "total_active_file 100"}),
    ],
)  # fmt: skip
def test_a_containers_memory_limit_is_seen(membership, folder, files, monkeypatch):
    Path("membership").write_text(f"1:cpu:/\n{membership}\n")
    Path(folder).mkdir()
    for name, content in files.items():
        Path(folder, name).write_text(f"{content}\n")
    monkeypatch.setattr(resources, "GROUPS", Path())
    monkeypatch.setattr(resources, "MEMBERSHIP", Path("membership"))
    assert resources.free_memory() == 500


@pytest.mark.parametrize(
    ("membership", "files", "environment", "expected"),
    [
        ("0::/job/step", {"job/cpu.max": "250000 100000", "job/step/cpu.max": "max 100000"}, {}, 3),
        ("3:cpu,cpuacct:/job", {"cpu/job/cpu.cfs_quota_us": "50000", "cpu/job/cpu.cfs_period_us": "100000"}, {}, 1),
        ("3:cpu,cpuacct:/job", {"cpu/job/cpu.cfs_quota_us": "-1", "cpu/job/cpu.cfs_period_us": "100000"}, {}, 16),
        ("0::/", {}, {"SLURM_CPUS_ON_NODE": "12", "SLURM_CPUS_PER_TASK": "6"}, 6),
        ("0::/", {}, {"SLURM_CPUS_ON_NODE": "12", "NUMBA_NUM_THREADS": "5"}, 5),
        ("0::/", {}, {"SLURM_CPUS_ON_NODE": "64", "NUMBA_NUM_THREADS": ""}, 16),
    ],
)  # fmt: skip
def test_cores_are_the_processs_own(membership, files, environment, expected, monkeypatch):
    for name, content in (files | {"membership": membership}).items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(f"{content}\n")
    monkeypatch.setattr(resources, "GROUPS", Path())
    monkeypatch.setattr(resources, "MEMBERSHIP", Path("membership"))
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(16), raising=False)
    with mock.patch.dict(os.environ, environment, clear=True):
        assert resources.cores() == expected


@pytest.mark.parametrize(
    ("task", "graph", "options"),
    [
        (raysim.antivoter.exact, "wheel:20", {}),
        (raysim.antivoter.estimate, "wheel:20", {"exact": True}),
        (raysim.trees.exact, "grid:70,70", {}),
        (raysim.colorings.exact, "grid:5,5", {"colors": 3}),
        (raysim.antivoter.tails, "torus:41,41", {}),
    ],
)
def test_slurms_memory_limit_covers_default_runs_and_exact_tasks(task, graph, options, monkeypatch):
    megabytes = psutil.Process().memory_info().rss // 2**20 + 150
    monkeypatch.setenv("SLURM_MEM_PER_NODE", str(megabytes))
    with pytest.raises(ValueError, match="of memory"):
        task(graph, **options)
