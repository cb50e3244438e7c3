"""Figures of colourings and of their coupling times."""

import numpy as np
import xarray as xr
from matplotlib import colormaps

from raysim.plotting.graph_drawing import draw_edges, draw_nodes, edge_positions, layout
from raysim.plotting.panels import Axes, Panel, count_panel, draw_mixing, dress, times_panel
from raysim.plotting.sweeps import Study, column, draw_series, series
from raysim.results.netcdf import cases_of


def draw_colouring(ds: xr.Dataset, ax: Axes) -> None:
    edges = edge_positions(ds) if "edge_u" in ds else np.zeros((0, 2), int)
    points, colours = layout(ds, edges), ds.color[0].values
    shades = (
        colormaps["tab10" if ds.colors <= 10 else "tab20"](colours)
        if ds.colors <= 20
        else colormaps["turbo"](colours / ds.colors)
    )
    draw_edges(ax, points, edges, color="0.75", scale=0.5)
    draw_nodes(ax, ds, points, shades, scale=6)
    dress(ax, "", "", f"{ds.graph}: the first colouring, with {ds.colors} colours")


def panels(task: str, ds: xr.Dataset) -> dict[str, Panel]:
    if task == "colorings.mixing":
        return {"mixing": draw_mixing}
    found: dict[str, Panel] = {"coloring": draw_colouring} if "color" in ds else {}
    found |= {"coupling-time": times_panel("coupling_time")} if "coupling_time" in ds else {}
    return found or {"count": count_panel}


def _times_by_colours(tree: xr.DataTree, ax: Axes) -> None:
    for name, cases, style in series(tree, lambda case: case.coupling):
        draw_series(ax, tree, cases, "colors", "mean_coupling_time", f"{name} coupling", **style)
        label = f"{name}: lower bound, as some pairs did not meet"
        draw_series(
            ax,
            tree,
            cases,
            "colors",
            "mean_coupling_time_at_least",
            label,
            **style | {"marker": "^", "mfc": "none", "ls": "", "ms": 7},
        )
        draw_series(
            ax,
            tree,
            cases,
            "colors",
            "sharper_bound",
            f"{name}: path coupling bound",
            color=style["color"],
            ls="--",
        )
    first = cases_of(tree)[0]
    for multiple in 2, 3:
        ax.axvline(multiple * first.max_degree, color="grey", lw=0.8, ls=":")
        ax.annotate(
            f" {multiple}Δ", (multiple * first.max_degree, 0.02), xycoords=("data", "axes fraction")
        )
    ax.set(yscale="log", xticks=np.unique(column(tree, "colors")))
    dress(ax, "colours, k", "mean coupling time (updates)", first.graph, "upper right")


STUDIES: dict[str, dict[str, Study]] = {
    "colorings.couple": {"coloring-coupling": {"times": _times_by_colours}}
}
