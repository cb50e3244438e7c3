"""Helpers for figures that compare the cases of a sweep."""

from collections.abc import Callable, Hashable, Iterator
from typing import Any, TypeAlias

import numpy as np
import xarray as xr

from raysim.plotting.panels import COLOURS, MARKERS, Axes, plain
from raysim.results.netcdf import cases_of
from raysim.results.summary_facts import Z_95
from raysim_kernels import Array

Study: TypeAlias = dict[str, Callable[[xr.DataTree, Axes], None]]


def family(case: xr.Dataset) -> str:
    return str(case.graph).partition(":")[0]


def series(
    tree: xr.DataTree, key: Callable[[xr.Dataset], Hashable]
) -> Iterator[tuple[Any, Array, dict[str, Any]]]:
    """For each value of the key, except None: that value, its cases' numbers, and a line style."""
    keys = [key(case) for case in cases_of(tree)]
    for place, value in enumerate(x for x in dict.fromkeys(keys) if x is not None):
        style = {
            "color": COLOURS[place % len(COLOURS)],
            "marker": MARKERS[place % len(MARKERS)],
            "ms": 4,
        }
        yield value, np.flatnonzero([x == value for x in keys]), style


def column(tree: xr.DataTree, name: str) -> Array:
    """A variable of the sweep's summary; NaN for the cases, perhaps all, that lack it."""
    is_there = name in tree.variables
    return np.asarray(tree[name].values, float) if is_there else np.full(tree.sizes["case"], np.nan)


def draw_series(
    ax: Axes, tree: xr.DataTree, cases: Array, x: str, y: str, label: str, **style: Any
) -> None:
    """One line, with 95% intervals if the summary has standard errors."""
    error = Z_95 * column(tree, f"{y}_se")[cases]
    points = column(tree, x)[cases], column(tree, y)[cases]
    if np.isfinite(points[1]).any():
        ax.errorbar(
            *points,
            error if np.isfinite(error).any() else None,
            label=plain(label) or None,
            lw=1.2,
            **style,
        )
