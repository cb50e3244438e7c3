"""A result is the run that made it, whatever xarray, other threads or a fork have done since."""

import copy
import pickle
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import xarray as xr

import raysim
from launching import Launcher
from raysim import antivoter, colorings, trees, voter
from raysim.core import resources
from raysim.results import netcdf

pytestmark = pytest.mark.smoke
FORMAT_1 = Path(__file__).parent / "data" / "format-1"
NAMED = nx.relabel_nodes(nx.lollipop_graph(4, 3), dict(enumerate("gbecafd")))


def two(task, graph="wheel:6", **options):
    return [task(graph, **options, rng=seed) for seed in (1, 2)]


def test_a_rerun_returns_its_own_run_while_the_old_file_is_open():
    antivoter.sample(NAMED, draws=100, rng=1, output="a.nc")
    with xr.open_dataset("a.nc") as looked_at:
        assert raysim.summary("a.nc")["seed"] == "1"
        ds = antivoter.sample("cycle:7", draws=500, rng=2, output="a.nc", force=True)
        assert (ds.graph, ds.seed, ds.sizes["draw"]) == ("cycle:7", "2", 500)
        assert raysim.summary("a.nc")["seed"] == "2"
        assert looked_at.state.values.shape == (100, 7)


def test_results_that_stay_on_disk_keep_to_their_own_run(monkeypatch):
    monkeypatch.setattr(netcdf, "LOAD_BYTES", 0)
    on_disk = two(trees.sample, output="b.nc", force=True)
    for ds, expected in zip(on_disk, two(trees.sample), strict=True):
        assert ds.seed == expected.seed and ds.equals(expected)
    assert pickle.loads(pickle.dumps(ds)).equals(expected) and copy.deepcopy(ds).equals(expected)
    on_disk[0].close()
    with pytest.raises(raysim.RunError, match="overwritten"):
        on_disk[0].load()


@pytest.mark.parametrize("dimension", ["run", "draw", "chain"])
@pytest.mark.parametrize(
    ("task", "options"),
    [
        (antivoter.sample, {}),
        (antivoter.estimate, {"steps": 10**4}),
        (trees.estimate, {"draws": 50}),
    ],
)
def test_joined_results_are_refused(task, options, dimension):
    runs = two(task, **options)
    joined = xr.concat(runs, dimension, data_vars="all", coords="minimal", compat="override")
    for use in raysim.summary, raysim.plot, lambda ds: raysim.merge([ds, runs[1]]):
        with pytest.raises(ValueError, match=r"raysim\.merge pools runs"):
            use(joined)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda ds: ds.isel(draw=0), "dimensions"),
        (lambda ds: ds.isel(draw=[]), "no draw left"),
        (lambda ds: ds.where(ds.W > 2), "masked"),
        (lambda ds: ds.isel(node=[0, 0, 1, 2, 3, 4]), "every node"),
        (lambda ds: ds.drop_vars("W"), "missing"),
    ],
)
def test_what_cannot_be_read_rightly_is_refused(change, cause):
    with pytest.raises(ValueError, match=cause):
        raysim.summary(change(antivoter.sample("wheel:6", rng=1)))


@pytest.mark.parametrize(
    ("task", "options", "disorder"),
    [
        (trees.estimate, {"draws": 2000}, lambda ds: ds.sortby("edge_frequency", ascending=False)),
        (trees.sample, {}, lambda ds: ds.sortby("node").transpose()),
        (antivoter.sample, {}, lambda ds: ds.sortby("node").assign(mine=ds.W * 2)),
        (colorings.walk, {"colors": 9}, lambda ds: ds.sortby("node").sortby("edge_v")),
        (antivoter.estimate, {"steps": 10**4}, lambda ds: ds.sortby("stein").transpose()),
        (voter.mixing, {"mutation": (0.1, 0.1)}, lambda ds: ds.sortby("tv_upper")),
    ],
)
def test_merge_aligns_by_label(task, options, disorder):
    first, second = two(task, NAMED, **options)
    assert raysim.merge([first, disorder(second)]).equals(raysim.merge([first, second]))
    assert raysim.summary(disorder(second)) == raysim.summary(second)


def test_estimates_from_sums_heed_labels_too():
    ds = antivoter.estimate("wheel:6", steps=10**4, rng=1)
    expected = antivoter.estimate_from_sums(ds)
    assert antivoter.estimate_from_sums(ds.sortby("stein").transpose()).equals(expected)
    assert expected.probability.equals(ds.probability)
    assert antivoter.estimate_from_sums(ds.isel(chain=3)).probability_se.isnull().all()
    for cut, cause in (ds.sel(w=slice(3)), "every w"), (ds.where(ds.chain < 9), "masked"):
        with pytest.raises(ValueError, match=cause):
            antivoter.estimate_from_sums(cut)


def test_a_curve_that_lacks_its_beginning_is_refused():
    with pytest.raises(ValueError, match="from t = 0"):
        raysim.summary(trees.mixing("wheel:5", rng=1).isel(t=slice(2, None)))


def test_the_same_labels_on_other_nodes_are_another_graph():
    paths = nx.path_graph("abc"), nx.path_graph("bac")
    runs = [voter.sample(x, mutation=(0.1, 0.1), rng=seed) for seed, x in enumerate(paths)]
    with pytest.raises(ValueError, match="other labels"):
        raysim.merge([runs[0], runs[1].sortby("node")])


def test_a_sweep_may_be_cut_and_sorted_by_case():
    Path("x.toml").write_text('task = "trees.exact"\ngraph = ["cycle:3", "cycle:4", "cycle:5"]')
    cases = raysim.summary(raysim.run("x.toml").isel(case=[2, 0]))["cases"]
    assert [case["count"] for case in cases] == ["5", "3"]


def test_old_results_get_the_new_summary_from_their_sums():
    path = FORMAT_1 / "voter-estimate-star.nc"
    old = xr.load_dataset(path)
    options = {key: old.attrs[key] for key in ("mutation", "steps", "chains", "lanes", "starts")}
    new = voter.estimate("star:9", **options, rng=1)
    assert "probability" not in old
    found, expected = raysim.summary(path), raysim.summary(new)
    for name in "variance", "variance_se", "probability_tv_bound", "mean", "mean_se":
        assert found[name] == pytest.approx(expected[name])
    assert raysim.plot(path).get_ylabel() == "P(W = w)"
    assert "probability" in raysim.merge([path, voter.estimate("star:9", **options, rng=2)])

    sweep = FORMAT_1 / "sweep.nc"
    shown = raysim.plot(sweep, "variance").lines[0].get_ydata()
    np.testing.assert_allclose(shown, [case["variance"] for case in raysim.summary(sweep)["cases"]])


THREADS = """
import threading, raysim
from concurrent.futures import ThreadPoolExecutor

def run(seed, **where):
    graph = f"gnp:60,0.3,seed={seed}"
    return raysim.trees.sample(graph, draws=20, rng=seed, workers=0, quiet=True, **where)

def write(seed):
    return run(seed, output=f"{seed}.nc", plot=f"{seed}.svg" if seed < 4 else None)

with ThreadPoolExecutor(8) as pool:
    found = list(pool.map(write, range(40)))
    assert len(list(pool.map(raysim.summary, [f"{seed % 4}.nc" for seed in range(40)]))) == 40
assert all(ds.equals(run(seed)) for seed, ds in enumerate(found))
"""


def test_threads_may_each_write_a_result():
    Launcher("", code=THREADS).finish()


FORK = """
import multiprocessing, raysim
from concurrent.futures import ThreadPoolExecutor

def draw(workers):
    try:
        return raysim.antivoter.sample("petersen", rng=1, workers=workers, quiet=True).W.values.tolist()
    except ValueError as error:
        return str(error)

with ThreadPoolExecutor(2) as threads:  # which both want to start Ray
    first, second = threads.map(draw, [1, 1])
with multiprocessing.get_context("fork").Pool(1) as pool:
    by_default, on_ray = pool.map_async(draw, [None, 1]).get(60)
    assert first == second == by_default == draw(1) and "fork" in on_ray
    raysim.shutdown()  # while the child is alive
"""


def test_a_fork_of_a_process_with_ray_runs_or_is_refused():
    Launcher("", code=FORK).finish()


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
