"""The figures of any result: on a given axis, or saved to files."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import xarray as xr

from raysim.core.errors import InputError, unknown
from raysim.core.file_names import PathLike
from raysim.core.locks import library_lock
from raysim.core.messages import note
from raysim.core.tasks import Declaration, declaration_of
from raysim.plotting.panels import Panels, new_figure
from raysim.plotting.sweeps import sweep_panel
from raysim.results.checking import as_result, task_of
from raysim.results.netcdf import Result
from raysim.results.output_files import require_free

FORMATS = (".png", ".svg", ".pdf")


def preset_figures(declared: Declaration, name: str) -> Panels:
    """Each of these goes to a file of its own."""
    if name not in (known := declared.task.preset_figures):
        raise unknown(f"figures for {declared.name}:", name, known)
    return known[name]


def _panels(result: Result) -> Panels:
    if isinstance(result, xr.Dataset):
        return task_of(result).figures(result)
    if "figures" in result.attrs:
        return preset_figures(declaration_of(result.attrs["task"]), result.attrs["figures"])
    facts = [str(name) for name in result.data_vars if name not in ("nodes", "edges")]
    return {name: sweep_panel(name) for name in facts if not name.endswith("_se")}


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
    with library_lock:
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
    """A task's panels share one file; each figure of a preset has its own."""
    panels = _chosen(_panels(result), kind)
    is_preset = isinstance(result, xr.DataTree) and "figures" in result.attrs
    names = list(panels) if is_preset else []
    require_figure_file(path, names, force)
    sheets = [[draw] for draw in panels.values()] if is_preset else [list(panels.values())[:6]]
    for file, sheet in zip(_files(path, names), sheets, strict=True):
        image = io.BytesIO()  # drawn in full before the file is touched
        with library_lock:
            figure, axes = new_figure(len(sheet))
            for draw, ax in zip(sheet, axes, strict=True):
                draw(result, ax)
            figure.savefig(image, format=file.suffix[1:].lower(), dpi=200)
        file.write_bytes(image.getvalue())
        note(f"saved {file}")
