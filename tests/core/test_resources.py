from pathlib import Path

import pytest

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
