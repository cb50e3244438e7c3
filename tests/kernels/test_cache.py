import shutil
from pathlib import Path

import numpy as np
import pytest

from raysim_kernels.core import cache
from raysim_kernels.core.compiler import kernel


def total(values):
    found = 0
    for value in values:
        found += value
    return found


def run_afresh(dtype=np.int64):
    """The answer, and whether the machine code came from the cache."""
    compiled = kernel(total)
    return compiled(np.arange(5, dtype=dtype)), bool(compiled.stats.cache_hits)


def test_each_signature_is_kept_and_a_damaged_file_is_made_again(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "cache_folder", lambda: tmp_path / "cache")
    assert [run_afresh(), run_afresh(np.int8), run_afresh()] == [
        (10, False),
        (10, False),
        (10, True),
    ]
    for path in (tmp_path / "cache").iterdir():
        path.write_bytes(path.read_bytes()[:-9])
    assert [run_afresh(), run_afresh()] == [(10, False), (10, True)]


def test_a_cache_that_cannot_be_written_stops_nothing(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr(cache, "cache_folder", lambda: tmp_path / "file" / "cache")
    assert [run_afresh(), run_afresh()] == [(10, False), (10, False)]


@pytest.mark.parametrize("changed", ["core/cache.py", "trees/samplers.py"])
def test_a_change_to_any_kernel_gives_another_folder(changed, tmp_path, monkeypatch):
    shutil.copytree(Path(cache.__file__).parents[1], "kernels")
    monkeypatch.setattr(cache, "__file__", str(tmp_path / "kernels/core/cache.py"))
    assert cache.cache_folder.__wrapped__() == cache.cache_folder()
    Path("kernels", changed).write_text("")
    assert cache.cache_folder.__wrapped__() != cache.cache_folder()
