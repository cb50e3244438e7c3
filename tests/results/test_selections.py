from pathlib import Path

import pytest
import xarray as xr
from matplotlib.figure import Figure

import raysim
from every_task import two
from raysim import antivoter, trees

pytestmark = pytest.mark.smoke


def test_a_sorted_result_means_the_same_and_a_cut_one_is_refused():
    trees = raysim.trees.sample("wheel:9", draws=50, rng=1)
    backwards = trees.sortby("node", ascending=False)
    assert raysim.trees.edge_list(backwards, 3) == raysim.trees.edge_list(trees, 3)
    assert raysim.summary(backwards) == raysim.summary(trees)
    law = raysim.antivoter.estimate("petersen", steps=10**5, rng=1)
    assert raysim.summary(law.sortby("w", ascending=False))["variance"] == law.variance
    cuts = law.sel(w=slice(2, 4)), law.isel(chain=[0, 1]), law[["stein", "stein_se"]]
    for part in trees.isel(node=slice(5)), *cuts:
        for use in raysim.summary, lambda ds: raysim.plot(ds, ax=Figure().add_subplot()):
            with pytest.raises(ValueError, match="this needs"):
                use(part)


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


def test_a_sweep_may_be_cut_and_sorted_by_case():
    Path("x.toml").write_text('task = "trees.exact"\ngraph = ["cycle:3", "cycle:4", "cycle:5"]')
    cases = raysim.summary(raysim.run("x.toml").isel(case=[2, 0]))["cases"]
    assert [case["count"] for case in cases] == ["5", "3"]
