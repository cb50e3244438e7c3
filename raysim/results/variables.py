"""Labelled variables and provenance."""

import hashlib
import json
import sys
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import xarray as xr

from raysim.engine.job import Column
from raysim.graphs.graph import Graph
from raysim.version import __version__
from raysim_kernels import Array

if TYPE_CHECKING and sys.version_info >= (3, 12):  # where xarray is new enough to have it generic
    Variable: TypeAlias = xr.Variable[Any, Any, Any]
else:
    Variable: TypeAlias = xr.Variable

SCHEMA_VERSION = 1
MAX_DRAWN_EDGES = 250_000
LIBRARIES = ("numpy", "numba", "scipy", "xarray", "netCDF4", "ray", "igraph")


def variable(dims: str | tuple[str, ...], data: Any, long_name: str) -> Variable:
    return xr.Variable(dims, data, {"long_name": long_name})


def scalar(value: float, long_name: str) -> Variable:
    return variable((), value, long_name)


def column_variables(
    columns: Mapping[str, Column], arrays: Mapping[str, Array]
) -> dict[str, Variable]:
    return {k: variable(c.dims, arrays[k], c.long_name) for k, c in columns.items() if k in arrays}


def node_coordinate(graph: Graph) -> dict[str, Variable]:
    labels = variable("node", graph.labels, "node label")
    if graph.literal_labels:
        labels.attrs["label_syntax"] = "python"
    return {"node": labels}


def edge_coordinates(graph: Graph) -> dict[str, Variable]:
    u, v = graph.edge_ends()
    return node_coordinate(graph) | {
        "edge_u": variable("edge", graph.labels[u], "label of the edge's first node"),
        "edge_v": variable("edge", graph.labels[v], "label of the edge's second node"),
    }


def drawing_coordinates(graph: Graph) -> dict[str, Variable]:
    """The nodes, and the edges unless they are too many to draw."""
    return edge_coordinates(graph) if graph.edges <= MAX_DRAWN_EDGES else node_coordinate(graph)


def attribute(value: Any) -> Any:
    """A value as NetCDF can keep it: a flag as 0 or 1, and a huge integer as text."""
    if isinstance(value, int):
        return int(value) if abs(value) < 2**63 else format_integer(value)
    if isinstance(value, dict):
        return json.dumps(value)
    return np.array(value) if isinstance(value, list | tuple) else value


def format_integer(value: int) -> str:
    """In decimal, without Python's limit on the length of such text."""
    from decimal import Decimal

    return f"{Decimal(value):f}"


def parameter_attributes(parameters: Mapping[str, Any]) -> dict[str, Any]:
    given = {name: value for name, value in parameters.items() if value is not None}
    return {name: attribute(x) for name, x in given.items()} | {"parameters": json.dumps(given)}


def case_attributes(task: str, graph: Graph, seed: int, asked: dict[str, Any]) -> dict[str, Any]:
    counts = ("nodes", "edges", "loops_dropped", "duplicates_merged", "nodes_dropped")
    is_text = graph.labels.dtype == object
    labels = "\0".join(graph.labels).encode() if is_text else graph.labels.astype("<i8").data
    hashes = {"graph_hash": graph.digest, "label_hash": hashlib.sha256(labels).hexdigest()}
    about = provenance(task, f"{task.replace('.', ' ')} on {graph.name}", seed)
    about |= {"graph": graph.name} | hashes | {name: getattr(graph, name) for name in counts}
    return about | parameter_attributes(asked)


@cache
def _versions() -> dict[str, str]:
    return {f"{name.lower()}_version": version(name) for name in LIBRARIES}


def provenance(task: str, title: str, seed: object) -> dict[str, Any]:
    return {
        "title": title,
        "task": task,
        "seed": str(seed),
        "schema_version": SCHEMA_VERSION,
        "source": f"raysim {__version__}",
        "history": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ} raysim {task.replace('.', ' ')}",
        "raysim_version": __version__,
        **_versions(),
    }
