import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from click.testing import CliRunner
from matplotlib.figure import Figure

import raysim
from raysim.cli import main
from raysim.core.tasks import all_declarations
from raysim.graphs.families import FAMILIES
from raysim.running.experiment_files import presets, read_experiment

SAMPLE = "antivoter sample petersen"


def run(words, status=0):
    result = CliRunner().invoke(main, words, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def test_help_imports_nothing_heavy():
    words = [sys.executable, "-X", "importtime", "-m", "raysim", "antivoter", "estimate", "--help"]
    found = subprocess.run(words, capture_output=True, text=True, check=True)
    imported = {line.split()[-1] for line in found.stderr.splitlines()}
    assert "--tolerance" in found.stdout and "click" in imported
    assert not imported & {"ray", "numba", "xarray", "numpy"}


@pytest.mark.parametrize("name", all_declarations())
def test_a_task_has_the_same_parameters_as_a_command_and_as_a_function(name):
    model, task = name.split(".")
    text, function = run(f"{model} {task} --help").output, getattr(getattr(raysim, model), task)
    for parameter in list(function.__signature__.parameters)[1:]:
        assert "--" + parameter.replace("rng", "seed").replace("_", "-") in text
        assert f"\n{parameter}\n" in function.__doc__
    assert ">>>" in function.__doc__


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("antivoter sample cycle:8", "bipartite"),
        ("antivoter estimate gnp:50,0.01", "--largest-component"),
        ("trees sample gnp:50,0.01", "disconnected"),
        ("antivoter sample path:1", "one node"),
        ("antivoter sample complete:0", "at least 1"),
        ("antivoter sample empty.txt", "empty"),
        ("antivoter sample tours:3,3", "Did you mean 'torus'"),
        ("antivoter sample cycle:3,4", "cycle:n"),
        ("antivoter sample missing.txt", "missing.txt: No such file"),
        ("antivoter sample missing", "neither a file nor a graph family"),
        ("antivoter sample grid:1e6,1e6", "limit"),
        ("trees estimate complete:1e6", "limit"),
        (f"{SAMPLE} --draws 0", "at least 1"),
        (f"{SAMPLE} --draws -5", "at least 1"),
        (f"{SAMPLE} --draws 1.5", "whole number"),
        (f"{SAMPLE} --draws 1,5", "whole number"),
        (f"{SAMPLE} --seed -1", "seed"),
        (f"{SAMPLE} --workers -1", "workers"),
        (f"{SAMPLE} --draws 1e13", "of disk"),
        ("antivoter estimate complete:1e6 --chains 1e6 --lanes 1", "of memory"),
        ("antivoter estimate petersen --steps 10 --chains 20", "too few"),
        (f"{SAMPLE} -o kept.nc", "--force"),
        (f"{SAMPLE} -o nowhere/x.nc", "cannot write"),
        (f"{SAMPLE} -o . --force", "not a file"),
        (f"{SAMPLE} --plot x.bmp", ".png"),
        (f"{SAMPLE} --plot kept.png", "--force"),
        (f"{SAMPLE} --address nonsense", "HOST:PORT"),
        ("antivoter sample kept.nc -o kept.nc --force", "input of this run"),
        ("antivoter sample cycle:8 -o kept.nc --force", "bipartite"),
        ("colorings sample petersen", "needs colors (--colors N)"),
        (f"{SAMPLE} -o table.csv", "name it table.nc"),
        ("run bad-case.toml --set draws", "KEY=VALUE"),
        ("run bad-case.toml --set step=5", "Did you mean 'steps'"),
        ("trees sample petersen --root 99", "no node"),
        ("run typo.toml", "Did you mean 'steps'"),
        ("run bad-case.toml", "case 1 (graph = cycle:4)"),
        ("run triangle.txt", "not valid TOML"),
        ("run nonesuch", "tripartite"),
        ("show kept.nc", "not a whole NetCDF file"),
        ("resume x.nc", "no checkpoint"),
    ],
)
def test_bad_input_gets_a_clear_error_and_touches_nothing(words, cause):
    files = {
        "kept.nc": "precious",
        "kept.png": "precious",
        "empty.txt": "",
        "triangle.txt": "a b\nb c\nc a\n",
        "typo.toml": 'task = "antivoter.estimate"\ngraph = "petersen"\nstep = 5',
        "bad-case.toml": 'task = "antivoter.estimate"\ngraph = ["cycle:3", "cycle:4"]\nsteps = 1e14',
    }
    for name, text in files.items():
        Path(name).write_text(text)
    result = run(words, 2)
    assert cause in result.stderr and not result.stdout
    assert {path.name: path.read_text() for path in Path().iterdir()} == files


def test_draws_too_large_for_memory_are_refused_in_python():
    with pytest.raises(ValueError, match="output="):
        raysim.antivoter.sample("petersen", draws=10**12)


def test_with_no_seed_or_name_both_are_made_up_and_recorded():
    first, second = (json.loads(run(f"{SAMPLE} --json").stdout) for _ in range(2))
    assert first["output"] != second["output"] and first["seed"] != second["seed"]
    assert xr.load_dataset(first["output"]).equals(
        raysim.antivoter.sample("petersen", rng=int(first["seed"]))
    )
    assert json.loads(run(f"show {first['output']} --json").stdout) == first


def test_a_generator_gives_a_seed_that_repeats_the_run():
    rng = np.random.default_rng(1)
    first, second = (raysim.antivoter.sample("petersen", rng=rng) for _ in range(2))
    assert first.seed != second.seed and first.equals(
        raysim.antivoter.sample("petersen", rng=first.seed)
    )


def test_graph():
    Path("g.txt").write_text("1 2\n2 1\n2 2\n2 3\n7 8\n")
    result = run("graph g.txt --json")
    counts = {
        "nodes": 5,
        "edges": 3,
        "components": 2,
        "bipartite": True,
        "min_degree": 1,
        "max_degree": 2,
        "loops_dropped": 1,
        "duplicates_merged": 1,
    }
    assert counts.items() <= json.loads(result.stdout).items()
    assert "dropped 1 loops and merged 1" in result.stderr


@pytest.mark.parametrize(
    ("suffix", "magic"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
)
def test_plot(suffix, magic):
    run("antivoter exact wheel:6 -o x.nc")
    run(f"plot x.nc -o x.{suffix}")
    assert Path(f"x.{suffix}").read_bytes().startswith(magic)


def test_users_text_stays_text():
    Path("$\\bad{$.csv").write_text("source,target\n$x^$,\x1b[2Jb\n\x1b[2Jb,c\nc,$x^$\n")
    result = run(["trees", "exact", "$\\bad{$.csv", "-o", "x.nc", "--plot", "x.svg"])
    assert "\x1b" not in result.stdout
    ax = Figure().add_subplot()
    assert raysim.plot("x.nc", ax=ax) is ax and "bad{" in ax.get_title()


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_progress_bar_with_rate_and_time_left():
    ours, theirs = os.openpty()
    words = [
        sys.executable,
        "-m",
        "raysim",
        *["antivoter", "estimate", "petersen", "--steps", "3e9", "--workers", "0"],
    ]
    process = subprocess.Popen(
        words, stderr=theirs, stdout=subprocess.DEVNULL, env=os.environ | {"TERM": "xterm"}
    )
    os.close(theirs)
    shown = b""
    while b"G steps" not in shown:
        shown += os.read(ours, 4096)
    process.terminate()
    assert b"/s" in shown and b"left" in shown
    process.wait()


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


def test_the_help_names_every_family():
    assert all(family in run("graph --help").stdout for family in FAMILIES)


def test_a_file_of_many_graphs_is_a_sweep():
    Path("some.g6").write_text("Bw\nC~\nCr\n")
    Path("count.toml").write_text('task = "trees.exact"\ngraph = "some.g6"')
    np.testing.assert_allclose(np.exp(raysim.run("count.toml")["log_count"]), [3, 16, 4])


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


@pytest.mark.parametrize("name", presets())
def test_presets_are_listed_and_valid(name):
    experiment = read_experiment(name, {})
    assert name in run("run --list").stdout
    assert experiment.request().plans and (experiment.figures or "figures" not in experiment.keys)


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(
            x, marks=[pytest.mark.campaign] * (x not in ("huber-reinert", "coloring-coupling"))
        )
        for x in presets()
    ],
)
def test_presets_give_data_and_figures(name, local_ray):
    run(f"run {name}")
    figures = max(len(read_experiment(name, {}).figures), 1)
    assert Path(f"{name}.nc").exists() and len(list(Path().glob("*.png"))) == figures
