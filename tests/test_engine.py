import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import matplotlib.image
import msgpack
import numpy as np
import psutil
import pytest
import xarray as xr
from click.testing import CliRunner
from matplotlib.figure import Figure

import raysim
from launching import HASTY, Launcher, actors, same_data
from raysim.cli import main
from raysim.core.tasks import all_declarations
from raysim.engine.backends.choice import run_jobs
from raysim.engine.checkpoint import _pack_array, _unpack_array
from raysim.engine.chunks import Chunk, run_chunk
from raysim.engine.job import Job, Slice
from raysim.engine.ledger import Ledger
from raysim.engine.row_stores import MemoryStore
from raysim.engine.signals import Signals
from raysim.results.opening import as_result, task_of

pytestmark = [pytest.mark.usefixtures("local_ray"), pytest.mark.xdist_group("engine")]
MUTATION = {"mutation": (0.02, 0.05)}
SIMULATIONS = {
    "antivoter.sample": {"draws": 40},
    "antivoter.estimate": {"steps": 30_001, "chains": 9, "lanes": 64, "starts": 3},
    "antivoter.couple": {"draws": 20, "coupling": "pair"},
    "antivoter.tails": {"particles": 64, "rounds": 5, "burn_in": 3, "chains": 4},
    "antivoter.mixing": {"draws": 20},
    "voter.sample": {"draws": 40} | MUTATION,
    "voter.estimate": {"tolerance": 0.02, "lanes": 64} | MUTATION,
    "voter.couple": {"draws": 20, "start": list(range(9))},
    "voter.tails": {"particles": 64, "rounds": 5, "burn_in": 3, "chains": 4} | MUTATION,
    "voter.mixing": {"draws": 20} | MUTATION,
    "trees.sample": {"draws": 40},
    "trees.estimate": {"draws": 40},
    "trees.walk": {"draws": 20, "steps": 30, "rooted": True},
    "trees.couple": {"draws": 40},
    "trees.cover": {"draws": 40},
    "trees.mixing": {"draws": 20},
    "colorings.sample": {"draws": 20, "colors": 13, "sweeps": 1},
    "colorings.walk": {"draws": 100, "colors": 6, "steps": 500},
    "colorings.couple": {"draws": 20, "colors": 9},
    "colorings.mixing": {"draws": 20, "colors": 9},
}
OTHER_METHODS = [
    ("antivoter.tails", SIMULATIONS["antivoter.tails"] | {"graph": "regular:3,22"}),  # backwards
    ("voter.estimate", {"steps": 30_001, "chains": 3, "lanes": 5, "path_steps": 333} | MUTATION),
    ("voter.estimate", {"tolerance": 0.1, "chains": 8, "lanes": 3, "path_steps": 99} | MUTATION),
    ("antivoter.mixing", {"draws": 20, "lag": 50}),
    ("trees.mixing", {"draws": 20, "lag": 5}),
    ("colorings.mixing", {"draws": 20, "colors": 13}),
    ("colorings.mixing", {"draws": 20, "colors": 4, "graph": "path:4"}),
    ("antivoter.couple", {"draws": 40, "max_steps": 60}),
    ("trees.sample", {"draws": 20, "method": "cftp"}),
    ("trees.sample", {"draws": 20, "method": "aldous-broder"}),
    ("colorings.sample", {"draws": 20, "colors": 12, "method": "bounding", "sweeps": 1}),
    ("colorings.sample", {"draws": 20, "colors": 5, "method": "rejection"}),
]


def call(name, graph="lollipop:4,5", **options):
    model, task = name.split(".")
    return getattr(getattr(raysim, model), task)(graph, **options)


def test_every_simulation_is_listed_here():
    assert {name for name in all_declarations() if not name.endswith("exact")} == set(SIMULATIONS)


@pytest.mark.parametrize(("name", "parameters"), [*SIMULATIONS.items(), *OTHER_METHODS])
def test_data_do_not_depend_on_where_a_run_pauses(name, parameters, monkeypatch):
    """Slices of a few moves, each its own chunk, with the state saved and read back between."""
    reference = call(name, **parameters, rng=1, workers=0)
    pauses = []

    def through_a_checkpoint(replica, chunk, seconds):
        state = msgpack.unpackb(
            msgpack.packb(chunk.state, default=_pack_array), ext_hook=_unpack_array
        )
        outcome = run_chunk(replica, Chunk(chunk.case, chunk.track, chunk.stage, state), 0)
        pauses.append(not outcome.ended and not outcome.work)
        return outcome

    monkeypatch.setattr("raysim_kernels.core.resumable.SLICE_MOVES", 23)
    monkeypatch.setattr("raysim.spins.estimation.chains.SLICE_WORK", 2000)
    monkeypatch.setattr("raysim.spins.tails.forward.SLICE_PARTICLES", 1)
    monkeypatch.setattr("raysim.engine.backends.in_process.run_chunk", through_a_checkpoint)
    call(name, **parameters, rng=1, workers=0, output="x.nc")
    assert same_data("x.nc", reference) and any(pauses)


@pytest.mark.smoke
@pytest.mark.parametrize("name", SIMULATIONS)
def test_results_are_labelled_shown_plotted_and_merged(name):
    first = call(name, **SIMULATIONS[name], rng=1, workers=0, output="a.nc", plot="a.png")
    call(name, **SIMULATIONS[name], rng=2, workers=0, output="b.nc")
    for ds in first, raysim.merge(["a.nc", "b.nc"], output="c.nc"):
        assert all(ds[key].long_name for key in ds.variables)
        assert set(as_result(ds).data_vars) == set(ds.data_vars)
        assert re.match("(exact|estimate): ", ds.exactness) and ds.task == name
        assert raysim.summary(ds)["graph"] == "lollipop:4,5"
    assert ds.seed == "1,2" and same_data("c.nc", raysim.merge([first, "b.nc"]))
    for dimension in {"draw", "chain"} & set(ds.dims):
        assert ds.sizes[dimension] == 2 * first.sizes[dimension]
    assert 0.5 < matplotlib.image.imread("a.png")[..., :3].mean() < 0.998
    for kind in task_of(first).figures(first):
        ax = raysim.plot(first, kind, Figure().add_subplot())
        assert ax.has_data() and "lollipop:4,5" in ax.get_title()


@pytest.mark.parametrize("name", all_declarations())
def test_a_result_that_lacks_a_variable_is_used_or_refused_by_name(name):
    parameters = SIMULATIONS.get(
        name, {"voter.exact": MUTATION, "colorings.exact": {"colors": 4}}.get(name, {})
    )
    whole, other = (call(name, **parameters, rng=seed, workers=0) for seed in (1, 2))
    for key in whole.variables:
        try:
            part = as_result(whole.drop_vars(key))
            raysim.summary(part)
            for draw in task_of(part).figures(part).values():
                draw(part, mock.MagicMock(**{"get_xlim.return_value": (0, 1)}))
            if name in SIMULATIONS:
                raysim.merge([other, part])
        except raysim.InputError as error:
            assert f"{key} is missing" in str(error)


@pytest.mark.parametrize(
    ("task", "key", "size"),
    [
        ("estimate", "steps", 10**8),
        pytest.param("sample", "draws", 5000, marks=pytest.mark.campaign),
    ],
)
def test_one_seed_gives_one_result_from_every_interface_and_worker_count(task, key, size):
    reference = call(f"antivoter.{task}", "wheel:12", **{key: size}, rng=5, workers=0)
    for workers in 0, 1, 2:
        assert call(f"antivoter.{task}", "wheel:12", **{key: size}, rng=5, workers=workers).equals(
            reference
        )
        Path("x.toml").write_text(
            f'task = "antivoter.{task}"\ngraph = "wheel:12"\n{key} = {size:.0e}\nseed = 5\nworkers = {workers}'
        )
        for words in (
            "run x.toml",
            f"antivoter {task} wheel:12 --{key} {size:,} --seed 5 --workers {workers}",
        ):
            assert CliRunner().invoke(main, f"{words} -o x.nc --force").exit_code == 0
            assert same_data("x.nc", reference)


@pytest.mark.parametrize(
    "name", ["voter.estimate", "antivoter.tails", "trees.estimate", "colorings.walk"]
)
def test_other_kinds_of_job_on_ray(name):
    assert call(name, **SIMULATIONS[name], rng=1, workers=2).equals(
        call(name, **SIMULATIONS[name], rng=1, workers=0)
    )


def test_repeated_calls_keep_one_ray_and_leave_no_actors():
    def ray_ids():
        call("antivoter.sample", workers=1)
        return [p.pid for p in psutil.Process().children() if p.name() in ("raylet", "gcs_server")]

    assert len(first := ray_ids()) == 2 and ray_ids() == first
    assert not psutil.wait_procs(actors(psutil.Process().children(recursive=True)), 20)[1]


@dataclass
class Failing:
    def advance(self, track, stage, state):
        if track == 3:
            raise ZeroDivisionError("track 3 is cursed")
        yield Slice(1)


def test_a_chunk_that_keeps_failing_ends_the_run_with_its_cause():
    ledger = Ledger(Job(Failing(), 5, 5, "steps"), MemoryStore({}))
    with pytest.raises(raysim.RunError, match="5 times in a row: ZeroDivisionError: track 3"):
        run_jobs([ledger], 0, None, Signals(), lambda: None)
    assert ledger.work == 3


def test_a_chunk_that_kills_its_actor_ends_the_run_too():
    class Deadly:
        def advance(self, track, stage, state):
            os.kill(os.getpid(), 9)

    with pytest.raises(raysim.RunError, match="5 times in a row: ActorDiedError"):
        run_jobs(
            [Ledger(Job(Deadly(), 1, 1, "steps"), MemoryStore({}))],
            1,
            None,
            Signals(),
            lambda: None,
        )


def test_a_ray_that_the_caller_started_is_used_and_left_running():
    script = """
import contextlib, ray, raysim
from raysim.engine.backends import ray_connection
with contextlib.ExitStack() as cleanup:
    ray_connection._start_local(cleanup)  # as the caller would, but kept off the network
    raysim.antivoter.sample("petersen")
    raysim.shutdown()
    assert ray.is_initialized() and len(ray._private.state.actors()) > 0
    ray.shutdown()
"""
    Launcher("", code=script).finish()


def test_a_local_run_is_silent_and_stays_on_loopback():
    if not shutil.which("strace") or subprocess.run(["strace", "-o", "trial", "true"]).returncode:
        pytest.skip("strace is missing or not allowed")
    call("antivoter.sample", "petersen", workers=0)
    trace = "strace -f --seccomp-bpf -qq -s0 -e trace=bind,listen,connect,sendto,sendmsg,sendmmsg -e signal=none -o trace"
    # A script with no __main__ guard, which lingers so that Ray's background reports would show.
    Path("script.py").write_text(
        'import raysim, time\nraysim.antivoter.sample("petersen", workers=2, quiet=True)\ntime.sleep(3)'
    )
    code = "import runpy; runpy.run_path('script.py', run_name='__main__')"
    stdout, stderr = Launcher("", trace.split(), code=code).finish()
    assert stdout == stderr == ""

    lines = Path("trace").read_text().splitlines()
    address = re.compile(r'inet_addr\("(.*?)"\)|AF_INET6, "(.*?)"')
    bound, listening, reached = {}, set(), set()
    for line in lines:
        thread, name, socket = re.match(r"(\d+)\s+(?:(\w+)\((\d+))?", line).groups()
        found = address.search(line)
        if name == "bind":
            bound[thread, socket] = found and (found[1] or found[2])
        elif name == "listen":
            listening.add(bound[thread, socket])
        elif found:
            reached.add(found[1] or found[2])
    loopback = {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    assert listening - {None} and listening - {None} <= loopback
    assert reached and reached <= loopback
    assert not any("htons(53)" in line for line in lines)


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
    [(1, SLOW_DISK), pytest.param(5, "pass", marks=pytest.mark.campaign)],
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
