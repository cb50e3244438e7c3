"""The project as a whole: its examples, its imports and its wheel."""

import ast
import doctest
import graphlib
import importlib
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import xarray as xr

import raysim

ROOT = Path(__file__).parent.parent
SOURCES = {
    ".".join(path.relative_to(top).with_suffix("").parts).removesuffix(".__init__"): path
    for top, package in ((ROOT, "raysim"), (ROOT / "kernels", "raysim_kernels"))
    for path in sorted((top / package).rglob("*.py"))
}
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize(
    "name", [name for name, path in SOURCES.items() if ">>>" in path.read_text()]
)
def test_docstring_examples(name, local_ray):
    found = doctest.testmod(importlib.import_module(name), extraglobs={"raysim": raysim})
    assert found.attempted and not found.failed


@pytest.mark.smoke
@pytest.mark.parametrize(
    "page",
    [x for x in PAGES if re.search("```(python|console)", x.read_text())],
    ids=lambda x: x.name,
)
def test_the_manuals_examples_run(page, local_ray):
    """Blocks marked python or console are run in order; those marked sh are not."""
    names = {}
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for language, block in re.findall(
        r"```(python|console)\n(.*?)```", page.read_text(), re.DOTALL
    ):
        if language == "python":
            exec(block, names)
        else:
            found = subprocess.run(
                ["sh", "-ec", block],
                env=os.environ | {"PATH": path},
                capture_output=True,
                text=True,
            )
            assert found.returncode == 0, found.stderr


# A part may import itself and those on earlier lines.
LAYERS = """
    raysim_kernels.__init__ raysim.version
    raysim_kernels.core
    raysim_kernels.graphs
    raysim_kernels.spins raysim_kernels.trees raysim_kernels.colorings
    raysim.core
    raysim.graphs raysim.engine raysim.coupling
    raysim.results
    raysim.plotting
    raysim.running
    raysim.methods
    raysim.spins
    raysim.antivoter raysim.voter raysim.trees raysim.colorings
    raysim.cli
    raysim.__init__ raysim.__main__
"""
RANKS = {part: rank for rank, line in enumerate(LAYERS.splitlines()) for part in line.split()}
MODELS = r"\.(antivoter|voter|spins|trees|colorings)\b"


def part_of(module):
    return ".".join([*module.split("."), "__init__"][:2])


def imports(name):
    """The project's own modules that one imports at run time: at once, late, or by a string."""
    tree = ast.parse(SOURCES[name].read_text())
    if name == "raysim.core.tasks":  # it names the types of the parts that a task ties together
        tree.body = [x for x in tree.body if not isinstance(x, ast.If)]
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (x if x in SOURCES else node.module for x in names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.Call) and "import_module" in ast.unparse(node.func):
            yield getattr(node.args[0], "value", None)


def test_imports_run_one_way():
    needs = {name: set(imports(name)) & SOURCES.keys() for name in SOURCES}
    graphlib.TopologicalSorter(needs).prepare()
    for name, needed in needs.items():
        for other in needed:
            own, theirs = part_of(name), part_of(other)
            assert own == theirs or RANKS[theirs] < RANKS[own], f"{name} imports {other}"
            is_shared = not re.search(MODELS, own) and own != "raysim.__init__"
            assert not (is_shared and re.search(MODELS, theirs)), f"{name} imports {other}"
    by_computed_name = {name for name in SOURCES if None in imports(name)}
    assert by_computed_name == {"raysim", "raysim.core.tasks", "raysim.cli.task_commands"}


def test_the_task_that_the_manual_adds_needs_only_its_models_folder():
    shutil.copytree(Path(raysim.__file__).parent, "raysim")
    page = (ROOT / "docs" / "extending.md").read_text()
    for path, code in re.findall(r"```py\n# (raysim/trees/\S+)\n(.*?)```", page, re.DOTALL):
        with Path(path).open("a") as file:
            file.write(code)
    Path("x.toml").write_text('task = "trees.height"\ngraph = ["path:5", "star:5"]\ndraws = 9')
    commands = [
        "trees height cycle:3 --draws 4000 --seed 1 -o a.nc --plot a.png",
        "trees height cycle:3 --draws 5000 --seed 2 -o b.nc",
        "merge a.nc b.nc -o c.nc",
        "run x.toml",
    ]
    script = (
        f"from raysim.cli import main\nfor x in {commands}: main(x.split(), standalone_mode=False)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
    heights = xr.load_dataset("c.nc").height
    assert len(heights) == 9000 and abs(heights.mean() - 5 / 3) < 4 * heights.std() / 9000**0.5
    assert xr.load_dataset("x.nc").mean_height.values.tolist() == [4, 1]


def test_the_wheel_has_its_presets_and_takes_only_its_own_names(tmp_path):
    shutil.copytree(
        ROOT, "source", ignore=shutil.ignore_patterns(".*", "build", "*.egg-info", "*.nc")
    )
    build = "-m pip wheel --quiet --no-deps --no-build-isolation --no-index ./source"
    subprocess.run([sys.executable, *build.split()], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("raysim-*.whl"))) as wheel:
        names = wheel.namelist()
    assert {name.partition("/")[0] for name in names if "dist-info" not in name} == {
        "raysim",
        "raysim_kernels",
        "raysim_experiments",
    }
    assert "raysim_experiments/tripartite.toml" in names
    assert sum(name.endswith(".py") for name in names) == len(SOURCES) + 1
