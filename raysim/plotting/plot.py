"""The figures of any result: on a given axis, or saved to files."""

import io
import textwrap
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import xarray as xr

from raysim.core.errors import InputError, unknown
from raysim.core.locks import library_lock
from raysim.core.messages import note
from raysim.core.tasks import PathLike, Task, find_task
from raysim.results.netcdf import Result
from raysim.results.output_files import require_free
from raysim.results.selections import needing_variables
from raysim.results.summary import as_result
from raysim.results.summary_facts import Z_95

FORMATS = (".png", ".svg", ".pdf")
Panels = dict[str, Callable[[Any, Any], None]]  # by kind: draw(result, ax)


def _figures_of(task: Task) -> Any:
    model = task.name.partition(".")[0]
    return import_module(f"raysim.{model}.{'preset_' * model.endswith('voter')}figures")


def find_study(task: Task, name: str) -> Panels:
    """A preset's own figures, each of which goes to a file of its own."""
    studies: dict[str, Panels] = _figures_of(task).STUDIES.get(task.name, {})
    if name not in studies:
        raise unknown(f"figures for {task.name}:", name, studies)
    return studies[name]


def _panels(result: Result) -> Panels:
    task = find_task(result.attrs["task"])
    if isinstance(result, xr.Dataset):
        panels: Panels = _figures_of(task).panels(task.name, result)
        return panels
    if "figures" in result.attrs:
        return find_study(task, result.attrs["figures"])
    facts = [str(name) for name in result.data_vars if name not in ("nodes", "edges")]
    return {name: _sweep_panel(name) for name in facts if not name.endswith("_se")}


def _sweep_panel(name: str) -> Callable[[xr.DataTree, Any], None]:
    def draw(tree: xr.DataTree, ax: Any) -> None:
        from raysim.plotting.panels import BLUE, dress, plain

        root = tree.dataset
        swept = [str(key) for key in tree.coords if key != "case"]
        errors = Z_95 * root[f"{name}_se"].values if f"{name}_se" in tree else None
        x = root[swept[0]].values
        if len(swept) > 1 or x.dtype.kind not in "if":
            x = root.case.values
            ticks = x[:: -(-len(x) // 30)]
            labels = [plain(", ".join(str(root[key].values[k]) for key in swept)) for k in ticks]
            ax.set_xticks(ticks, labels, rotation=45, ha="right", fontsize="small")
        elif x.min() > 0 and x.max() > 50 * x.min():
            ax.set_xscale("log")
        legend = None if errors is None else "with 95% intervals"
        ax.errorbar(x, root[name].values, errors, fmt="o", color=BLUE, capsize=2, label=legend)
        label = textwrap.fill(tree[name].attrs["long_name"], 36)
        dress(ax, ", ".join(swept), label, tree.attrs["title"])

    return draw


def _chosen(panels: Panels, kind: str | None) -> Panels:
    if kind is not None and kind not in panels:
        raise unknown("kind of figure", kind, panels)
    return panels if kind is None else {kind: panels[kind]}


def plot(result: Result | PathLike, kind: str | None = None, ax: Any = None) -> Any:
    """Draw one of the figures that `raysim plot` saves, and return the matplotlib axis.

    `kind` names the figure; the default is the result's main one, and a wrong name lists them all.
    Without `ax`, a new pyplot figure is made.

    Examples
    --------
    >>> ds = raysim.antivoter.estimate("petersen", steps=10**5, rng=1)
    >>> raysim.plot(ds, "law").get_ylabel()
    'P(W = w)'
    """
    result = as_result(result)
    with library_lock, needing_variables():
        draw = next(iter(_chosen(_panels(result), kind).values()))
        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.subplots(layout="constrained")[1]
        draw(result, ax)
    return ax


def _files(path: Path, figures: Sequence[str]) -> list[Path]:
    several = len(figures) > 1
    return [path.with_stem(f"{path.stem}-{name}") for name in figures] if several else [path]


def require_figure_file(path: Path, figures: Sequence[str], force: bool) -> None:
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"a figure's name must end in .png, .svg or .pdf, unlike {path}")
    for file in _files(path, figures):
        require_free(file, force)


def save_figures(result: Result, path: Path, kind: str | None = None, force: bool = False) -> None:
    """A task's panels share one file; each figure of a study has its own."""
    from raysim.plotting.panels import new_figure

    panels = _chosen(_panels(result), kind)
    is_study = isinstance(result, xr.DataTree) and "figures" in result.attrs
    names = list(panels) if is_study else []
    require_figure_file(path, names, force)
    sheets = [[draw] for draw in panels.values()] if is_study else [list(panels.values())[:6]]
    for file, sheet in zip(_files(path, names), sheets, strict=True):
        image = io.BytesIO()  # drawn in full before the file is touched
        with library_lock, needing_variables():
            figure, axes = new_figure(len(sheet))
            for draw, ax in zip(sheet, axes, strict=True):
                draw(result, ax)
            figure.savefig(image, format=file.suffix[1:].lower(), dpi=200)
        file.write_bytes(image.getvalue())
        note(f"saved {file}")
