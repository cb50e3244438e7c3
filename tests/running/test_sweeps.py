from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import raysim
from launching import run
from raysim.running.experiment_files import presets, read_experiment


def test_a_sweep_is_one_file_whose_cases_can_be_run_alone():
    Path("sweep.toml").write_text(
        'task = "voter.sample"\ngraph = ["petersen", "path:4"]\nmutation = [[0.1, 0.1], [0.2, 0.1]]\ndraws = 50\nseed = 1'
    )
    assert "variance" in run("run sweep.toml --plot sweep.png").stdout
    root, last = xr.load_dataset("sweep.nc"), xr.load_dataset("sweep.nc", group="case_3")
    assert list(root.graph.values) == ["petersen", "petersen", "path:4", "path:4"]
    assert root["mean"][3] == last.W.mean()
    assert last.equals(raysim.voter.sample("path:4", mutation=(0.2, 0.1), draws=50, rng=last.seed))
    in_memory = raysim.run("sweep.toml")
    assert in_memory.to_dataset().equals(root)
    assert len({case.attrs["seed"] for case in in_memory.children.values()}) == 4


def test_set_takes_the_place_of_an_experiments_keys():
    Path("count.toml").write_text('task = "colorings.exact"\ngraph = "cycle:3"\ncolors = 9')
    run("run count.toml --set colors=[3,4] --set graph=petersen")
    np.testing.assert_allclose(np.exp(xr.load_dataset("count.nc").log_count), [120, 12960])


def test_a_file_of_many_graphs_is_a_sweep():
    Path("some.g6").write_text("Bw\nC~\nCr\n")
    Path("count.toml").write_text('task = "trees.exact"\ngraph = "some.g6"')
    np.testing.assert_allclose(np.exp(raysim.run("count.toml")["log_count"]), [3, 16, 4])


@pytest.mark.parametrize("name", presets())
def test_presets_are_listed_and_valid(name):
    experiment = read_experiment(name, {})
    assert name in run("run --list").stdout
    assert experiment.request().plans and (experiment.figures or "figures" not in experiment.keys)


@pytest.mark.parametrize("name", ["huber-reinert", "coloring-coupling"])
def test_presets_give_data_and_figures(name, local_ray):
    run(f"run {name}")
    figures = max(len(read_experiment(name, {}).figures), 1)
    assert Path(f"{name}.nc").exists() and len(list(Path().glob("*.png"))) == figures
