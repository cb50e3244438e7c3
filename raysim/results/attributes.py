"""What a result says of itself: its graph, its parameters, and what made it."""

import hashlib
import json
from collections.abc import Mapping
from datetime import UTC, datetime
from decimal import Decimal
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np

from raysim.graphs.graph import Graph
from raysim.version import __version__

SCHEMA_VERSION = 1
LIBRARIES = ("numpy", "numba", "scipy", "xarray", "netCDF4", "ray", "igraph")


def attribute(value: Any) -> Any:
    """A value as NetCDF can keep it: a flag as 0 or 1, and a huge integer as text."""
    if isinstance(value, int):
        return int(value) if abs(value) < 2**63 else f"{Decimal(value):f}"  # str has a limit
    if isinstance(value, dict):
        return json.dumps(value)
    return np.array(value) if isinstance(value, list | tuple) else value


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
