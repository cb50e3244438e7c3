import networkx as nx
import numpy as np
import pytest
import xarray as xr

import raysim
from every_task import NAMED, two
from launching import run
from raysim import antivoter, colorings, trees, voter

pytestmark = pytest.mark.smoke


def test_merging_recomputes_the_estimates_and_refuses_what_is_not_independent():
    for name, seed, graph in ("a", 1, 8), ("b", 2, 8), ("same", 1, 8), ("other", 3, 9):
        run(f"antivoter estimate wheel:{graph} --steps {seed}e6 --seed {seed} -o {name}.nc")
    run("merge a.nc b.nc -o c.nc")
    a, b, c = (xr.load_dataset(f"{name}.nc") for name in "abc")
    np.testing.assert_allclose(c.frequency, (a.frequency + 2 * b.frequency) / 3)
    assert c.steps == 3 * 10**6 and c.stein_se.sum() < b.stein_se.sum()
    assert (abs(c.stein - c.exact) < 4 * c.stein_se)[1:-1].all()
    assert "share the seed 1" in run("merge c.nc same.nc", 2).stderr
    assert "different graphs" in run("merge a.nc other.nc", 2).stderr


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


def test_the_same_labels_on_other_nodes_are_another_graph():
    paths = nx.path_graph("abc"), nx.path_graph("bac")
    runs = [voter.sample(x, mutation=(0.1, 0.1), rng=seed) for seed, x in enumerate(paths)]
    with pytest.raises(ValueError, match="other labels"):
        raysim.merge([runs[0], runs[1].sortby("node")])
