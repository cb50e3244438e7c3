"""A connected graph made ready for random walks, and what the tree tasks share."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import xarray as xr

from raysim.core.errors import InputError
from raysim.core.seeds import Stream, stream_key
from raysim.engine.draws import Sampler
from raysim.engine.job import Column, State
from raysim.graphs.graph import MAX_COMPILED_DEGREE, Graph
from raysim.results.selections import Variables, sorted_by
from raysim.results.variables import drawing_coordinates, variable
from raysim_kernels import Array
from raysim_kernels.core.resumable import Quota, between_draws
from raysim_kernels.graphs.topology import Topology
from raysim_kernels.trees.random_walk import Walker, cumulate

REFERENCE = "Vigoda (2003), Bounding the mixing time via coupling, section 4.2"
TREES = Variables("parent(draw,node)", in_order=lambda ds: sorted_by(ds, "position"))
MAX_PADDING = 1.5  # entries of the padded table, over those of the graph


def _padded(graph: Graph) -> Topology:
    """Regular, with loops filling the shorter rows."""
    width, (offsets, neighbours) = max(graph.max_degree, 1), graph.adjacency
    table = np.repeat(np.arange(graph.nodes, dtype=np.uint32), width)
    table[(np.arange(width) < np.diff(offsets)[:, None]).ravel()] = neighbours
    return Topology(None, (0,) * width, table)


@dataclass(frozen=True)
class TreeSampler(Sampler):
    topology: Topology
    cumulative: Array | None
    nodes: int
    root: int
    key: Array

    @classmethod
    def on(
        cls, graph: Graph, seed: int, root: int, *, padded: bool = True, **own_fields: Any
    ) -> Self:
        graph.require_connected()
        cumulative = None
        is_even = graph.max_degree <= min(MAX_COMPILED_DEGREE, MAX_PADDING * graph.degrees.mean())
        if graph.nodes == 1:
            topology = _padded(graph)
        elif graph.weights is not None:
            topology, cumulative = graph.topology(explicit=True), np.empty_like(graph.weights)
            cumulate(graph.adjacency.offsets, graph.weights, cumulative)
        elif padded and is_even and not graph.is_regular and graph.classes is None:
            topology = _padded(graph)
        else:
            topology = graph.topology()
        return cls(
            topology, cumulative, graph.nodes, root, stream_key(seed, Stream.DRAWS), **own_fields
        )

    def new_state(self) -> State:
        parent, exits = np.zeros((2, self.nodes), np.uint32)
        mark = np.zeros(self.nodes, np.uint8)
        return between_draws() | {"parent": parent, "mark": mark, "exits": exits}


def walker_in(quota: Quota) -> Walker:
    return Walker(quota.state["parent"], quota.state["mark"], quota.state["exits"])


def root_position(graph: Graph, root: Any) -> int:
    return 0 if root is None else graph.position_of(root)


def root_attribute(graph: Graph, root: int) -> dict[str, str]:
    return {"root_label": str(graph.labels[root])}


def root_remark(ds: xr.Dataset) -> str:
    label = ds.attrs.get("root_label", ds.attrs.get("root"))
    node = "the graph's first node" if label is None else f"the node {label}"
    return f"Every walk starts at {node}; times from another --root may differ."


def start_tree(graph: Graph, start: Any, root: Any) -> tuple[Array, int]:
    """The parents and the root of the tree that a chain starts from."""
    graph.require_connected()
    if start == "bfs":
        return graph.breadth_first([root_position(graph, root)]).parent, root_position(graph, root)
    parent = graph.node_values("start", start, graph.nodes).astype(np.int32)
    roots, children = np.flatnonzero(parent < 0), np.flatnonzero(parent >= 0)
    if len(roots) != 1 or (root is not None and roots[0] != graph.position_of(root)):
        raise InputError("start must have −1 at the root, and at no other node")
    ancestor = np.where(parent < 0, roots[0], parent)
    for _ in range(graph.nodes.bit_length()):
        ancestor = ancestor[ancestor]
    if (ancestor != roots[0]).any() or not all(graph.matrix()[children, parent[children]]):
        raise InputError(f"start is not a spanning tree of {graph.name}, as positions of parents")
    return parent, int(roots[0])


def parent_column(graph: Graph, draws: int) -> dict[str, Column]:
    label = "position in `node` of the node's parent; -1 at the root"
    return {"parent": Column(("draw", "node"), (draws, graph.nodes), np.int32, label)}


def tree_dataset(graph: Graph, exactness: str) -> xr.Dataset:
    attributes = {"exactness": exactness, "references": REFERENCE}
    position = variable("node", np.arange(graph.nodes), "the node's number in `parent`")
    return xr.Dataset(coords=drawing_coordinates(graph) | {"position": position}, attrs=attributes)


def weight_chosen(graph: Graph) -> dict[str, Any]:
    """A graph that was loaded with weights has had them asked for."""
    return {"weight": graph.weight}
