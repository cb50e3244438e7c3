"""Figures of trees, of edge probabilities and of coupling against cover times."""

import numpy as np
import xarray as xr

from raysim.methods.coupling_times import time_figures
from raysim.plotting.graph_drawing import draw_edges, draw_nodes, edge_positions, layout
from raysim.plotting.palette import BLUE, ORANGE, RED
from raysim.plotting.panels import Axes, Panels, count_panel, dress, plain
from raysim.plotting.sweeps import column, family, series
from raysim.results.statistics import Z_95
from raysim.results.variables import MAX_DRAWN_EDGES

SHOWN_DRAWS = 3000


def draw_tree(ds: xr.Dataset, ax: Axes) -> None:
    parent = ds.parent[0].values
    tree = np.column_stack([np.arange(len(parent)), parent])[parent >= 0]
    edges = edge_positions(ds) if "edge_u" in ds else tree
    points = layout(ds, edges)
    if len(edges) <= MAX_DRAWN_EDGES:
        draw_edges(ax, points, edges, color="0.85", scale=0.5)
    draw_edges(ax, points, tree, color=BLUE)
    draw_nodes(ax, ds, points, "black")
    ax.plot(*points[parent.argmin()], "o", color=RED, zorder=5)
    dress(ax, "", "", f"{ds.graph}: the first tree, with its root in red")


def _edge_values(ds: xr.Dataset) -> xr.DataArray:
    return ds["edge_probability" if "edge_probability" in ds else "edge_frequency"]


def draw_edge_map(ds: xr.Dataset, ax: Axes) -> None:
    edges, values = edge_positions(ds), _edge_values(ds)
    points = layout(ds, edges)
    lines = draw_edges(ax, points, edges, array=values.values, cmap="viridis_r", clim=(0, 1))
    draw_nodes(ax, ds, points, "black")
    ax.figure.colorbar(lines, ax=ax, label=values.long_name)
    dress(ax, "", "", ds.graph)


def draw_edge_ranks(ds: xr.Dataset, ax: Axes) -> None:
    values = _edge_values(ds)
    order = np.argsort(values.values)
    ranks = np.unique(np.linspace(0, len(order) - 1, min(len(order), 2000)).astype(int))
    shown = values.values[order[ranks]]
    ax.plot(ranks + 1, shown, ".-", color=BLUE, ms=3, lw=0.8)
    if "edge_frequency_se" in ds:
        error = Z_95 * ds.edge_frequency_se.values[order[ranks]]
        low, high = shown - error, shown + error
        ax.fill_between(ranks + 1, low, high, color=BLUE, alpha=0.25, lw=0, label="95% intervals")
    ax.set_ylim(0, 1.05)
    dress(ax, "edges, from the least likely", values.long_name, ds.graph)


def draw_coupling_against_cover(ds: xr.Dataset, ax: Axes) -> None:
    cover, coupling = ds.cover_time[:SHOWN_DRAWS].values, ds.coupling_time[:SHOWN_DRAWS].values
    ax.plot(cover, coupling, ".", color=BLUE, ms=3, alpha=0.5, label=f"{len(cover):,} walks")
    ax.axline((0, 0), slope=2, color=ORANGE, label="twice the cover time")
    dress(ax, "cover time (plain steps)", "coupling time (lazy steps)", ds.graph, "upper left")


def coupling_figures(ds: xr.Dataset) -> Panels:
    return {"against-cover": draw_coupling_against_cover} | time_figures(ds)


def edge_figures(ds: xr.Dataset) -> Panels:
    if not {"edge_probability", "edge_frequency"} & {*ds}:
        return {"count": count_panel}
    drawn: Panels = {"edges": draw_edge_map} if ds.edges <= MAX_DRAWN_EDGES else {}
    return drawn | {"ranks": draw_edge_ranks}


def draw_coupling_by_family(tree: xr.DataTree, ax: Axes) -> None:
    covers = column(tree, "mean_cover_time")
    ratios = column(tree, "mean_coupling_time") / covers
    for name, cases, style in series(tree, family):
        ax.plot(covers[cases], ratios[cases], label=plain(name), lw=1.2, **style)
    ax.axhline(4, linestyle="--", color="grey", label="Lemma 4.4, if the root is the worst start")
    ax.set(xscale="log", ylim=(0, None))
    x, y = "mean cover time (plain steps)", "mean coupling time (lazy steps) / mean cover time"
    dress(ax, x, y, "trees: coupling against cover time", "lower right")
