"""Finding one proper colouring, and what the colouring tasks share."""

from typing import Any

import numpy as np
import xarray as xr

from raysim.colorings.enumeration import count_colourings
from raysim.core.errors import InputError
from raysim.engine.job import Column
from raysim.graphs.graph import Graph
from raysim.results.variables import drawing_coordinates
from raysim_kernels import Array
from raysim_kernels.colorings.greedy import first_fit

REFERENCE = "Vigoda (2003), Bounding the mixing time via coupling, section 4.4"
QUICK_COUNT_WORK = 200_000


def greedy_colouring(graph: Graph, colors: int) -> Array:
    """A proper colouring, which may have more than `colors` colours if no better one is found."""
    if graph.classes is not None:
        return graph.classes.astype(np.int32)
    colouring, seen_by = np.full(graph.nodes, -1, np.int32), np.full(graph.max_degree + 2, -1)
    first_fit(graph.topology(), np.argsort(-graph.degrees, kind="stable"), colouring, seen_by)
    if colouring.max() >= colors:
        other = np.array(graph.to_igraph().vertex_coloring_greedy("dsatur"), np.int32)
        colouring = min(colouring, other, key=np.max)
    return colouring


def require_colourable(graph: Graph, colors: int) -> None:
    if colors > graph.max_degree or (needed := greedy_colouring(graph, colors).max() + 1) <= colors:
        return
    count = 0 if graph.classes is not None else count_colourings(graph, colors, QUICK_COUNT_WORK)
    if count == 0:
        raise InputError(
            f"{graph.name} has no proper colouring with {colors} colours; {needed} will do"
        )
    if count is None:
        raise InputError(
            f"no proper colouring of {graph.name} with {colors} colours was found; {needed} will do"
        )


def start_colouring(graph: Graph, colors: int, name: str, start: Any, proper: bool) -> Array:
    if start == "greedy":
        colouring = greedy_colouring(graph, colors)
        if colouring.max() >= colors:
            require_colourable(graph, colors)
            raise InputError(f"no greedy colouring has only {colors} colours; give one as {name}")
        return colouring
    colouring = graph.node_values(name, start, colors).astype(np.int32)
    if proper:
        u, v = graph.edge_ends()
        for edge in np.flatnonzero(colouring[u] == colouring[v])[:1]:
            raise InputError(
                f"{name} is not a proper colouring: the neighbours {graph.labels[u[edge]]} and "
                f"{graph.labels[v[edge]]} both have colour {colouring[u[edge]]}"
            )
    return colouring


def colour_type(colors: int) -> Any:
    return np.min_scalar_type(-colors)


def colour_column(graph: Graph, colors: int, draws: int) -> dict[str, Column]:
    shape, label = (draws, graph.nodes), "colour, from 0 to k - 1"
    return {"color": Column(("draw", "node"), shape, colour_type(colors), label)}


def colouring_dataset(graph: Graph, exactness: str, references: str = REFERENCE) -> xr.Dataset:
    attributes = {"exactness": exactness, "references": references, "max_degree": graph.max_degree}
    return xr.Dataset(coords=drawing_coordinates(graph), attrs=attributes)
