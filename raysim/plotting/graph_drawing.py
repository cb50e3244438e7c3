"""Drawing the graph that a result carries in its `node` and `edge` coordinates."""

import re
from typing import Any

import numpy as np
import xarray as xr

from raysim.core.errors import InputError
from raysim.graphs.families import seeded_igraph
from raysim.plotting.panels import Axes, plain
from raysim.results.selections import labels_along
from raysim_kernels import Array

MAX_LAID_OUT_NODES = 50_000
MAX_NAMED_NODES = 40


def edge_positions(ds: xr.Dataset) -> Array:
    nodes = labels_along(ds, "node")
    return np.column_stack([nodes.get_indexer(ds[end].values) for end in ("edge_u", "edge_v")])


def layout(ds: xr.Dataset, edges: Array) -> Array:
    """Points for the nodes: a lattice's own, or else a force-directed arrangement."""
    n = ds.sizes["node"]
    if lattice := re.fullmatch(r"(?:grid|torus):(\d+),(\d+)", ds.graph):
        rows, columns = np.divmod(ds.node.values, int(lattice[2]))
        return np.column_stack([columns, -rows]).astype(float)
    if n > MAX_LAID_OUT_NODES:
        raise InputError(
            f"{ds.graph} has too many nodes to draw; the limit is {MAX_LAID_OUT_NODES:,}"
        )
    with seeded_igraph(0) as graphs:
        graph = graphs(n, edges)
        points = graph.layout("kk") if n <= 400 else graph.layout("fr", niter=200)
    return np.array(points.coords)


def draw_edges(ax: Axes, points: Array, edges: Array, scale: float = 1.0, **style: Any) -> Any:
    from matplotlib.collections import LineCollection

    width = scale * float(np.clip(30 / np.sqrt(len(points)), 0.15, 2))
    lines = LineCollection(points[edges], linewidths=width, rasterized=len(edges) > 20_000, **style)  # type: ignore[arg-type]
    ax.add_collection(lines)
    ax.autoscale_view()
    ax.set_aspect("equal")
    ax.set_axis_off()
    return lines


def draw_nodes(ax: Axes, ds: xr.Dataset, points: Array, colours: Any, scale: float = 1.0) -> None:
    area = scale * min(1500 / len(points), 25)
    ax.scatter(
        *points.T, s=area, c=colours, linewidths=0, zorder=3, rasterized=len(points) > 20_000
    )
    for label, point in (
        zip(ds.node.values, points, strict=True) if len(points) <= MAX_NAMED_NODES else ()
    ):
        ax.annotate(plain(label), point, (4, 4), textcoords="offset points", fontsize="x-small")
