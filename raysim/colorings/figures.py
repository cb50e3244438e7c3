"""Figures of colourings and of their coupling times."""

from functools import partial

import numpy as np
import xarray as xr

from raysim.methods.coupling_times import time_figures
from raysim.plotting.graph_drawing import draw_edges, draw_nodes, edge_positions, layout
from raysim.plotting.panels import Axes, Panels, count_panel, dress
from raysim.plotting.sweeps import column, draw_series, series
from raysim.results.netcdf import cases_of


def draw_colouring(ds: xr.Dataset, ax: Axes) -> None:
    from matplotlib import colormaps

    edges = edge_positions(ds) if "edge_u" in ds else np.zeros((0, 2), int)
    points, colours = layout(ds, edges), ds.color[0].values
    palette = colormaps["tab10" if ds.colors <= 10 else "tab20" if ds.colors <= 20 else "turbo"]
    shades = palette(colours if ds.colors <= 20 else colours / ds.colors)
    draw_edges(ax, points, edges, color="0.75", scale=0.5)
    draw_nodes(ax, ds, points, shades, scale=6)
    dress(ax, "", "", f"{ds.graph}: the first colouring, with {ds.colors} colours")


def colouring_figures(ds: xr.Dataset) -> Panels:
    found: Panels = {"coloring": draw_colouring} if "color" in ds else {}
    return found | (time_figures(ds) if "coupling_time" in ds else {}) or {"count": count_panel}


def draw_times_by_colours(tree: xr.DataTree, ax: Axes) -> None:
    for name, cases, style in series(tree, lambda case: case.coupling):
        line = partial(draw_series, ax, tree, cases, "colors", color=style["color"])
        line("mean_coupling_time", f"{name} coupling", **style)
        label = f"{name}: lower bound, as some pairs did not meet"
        line("mean_coupling_time_at_least", label, marker="^", mfc="none", ls="", ms=7)
        line("sharper_bound", f"{name}: path coupling bound", ls="--")
    first = cases_of(tree)[0]
    for multiple in 2, 3:
        ax.axvline(multiple * first.max_degree, color="grey", lw=0.8, ls=":")
        ax.annotate(
            f" {multiple}Δ", (multiple * first.max_degree, 0.02), xycoords=("data", "axes fraction")
        )
    ax.set(yscale="log", xticks=np.unique(column(tree, "colors")))
    dress(ax, "colours, k", "mean coupling time (updates)", first.graph, "upper right")
