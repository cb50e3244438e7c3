"""Tests that the default run makes only in small, or not at all."""

import sys
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

from engine.backends import test_ray as on_ray
from graphs.readers import test_writers as writers
from launching import HASTY, Launcher
from raysim.running.experiment_files import presets
from running import test_sweeps as sweeps


@pytest.mark.parametrize("name", presets())
def test_every_preset(name, local_ray):
    sweeps.test_presets_give_data_and_figures(name, local_ray)


@pytest.mark.parametrize("name", writers.WRITERS)
def test_300_graphs_from_every_writer(name):
    writers.test_a_written_graph_comes_back_or_is_refused(name, 300)


def test_draws_from_every_interface_and_worker_count(local_ray):
    on_ray.test_one_seed_gives_one_result_from_every_interface_and_worker_count(
        "sample", "draws", 5000
    )


PEAK = "; import atexit; atexit.register(lambda: print([x for x in open('/proc/self/status') if 'VmHWM' in x][0]))"
SLOW_DISK = """
import time
from raysim.engine.row_stores import Journal
append = Journal.append
Journal.append = lambda *arguments: (time.sleep(0.05), append(*arguments))
pass"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
@pytest.mark.parametrize(
    ("gigabytes", "setup"),
    [(1, SLOW_DISK), (5, "pass")],
    ids=["slow disk", "5 GB"],
)
def test_draws_stream_in_bounded_memory(gigabytes, setup):
    draws = gigabytes * 250_000
    run = Launcher(
        f"trees sample complete:1000 --draws {draws} --workers 2 -o x.nc",
        code=f"{setup}{PEAK}; {HASTY}",
    )
    peak = int(run.finish()[0].split()[-2]) * 1024
    print(f"peak {peak / 1e6:.0f} MB")
    with xr.open_dataset("x.nc") as ds:
        assert ds.parent.nbytes == gigabytes * 10**9 and np.count_nonzero(ds.parent[-1] < 0) == 1
    Path("x.nc").unlink()
    assert peak < 900e6
