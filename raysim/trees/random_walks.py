"""A connected graph made ready for random walks, and what the tree tasks share."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import xarray as xr

from raysim.core.errors import InputError
from raysim.core.parameters import MAX_COUNT
from raysim.core.seeds import Stream, stream_key
from raysim.core.tasks import Plan
from raysim.engine.draws import Sampler, draw_job
from raysim.engine.job import Column, State
from raysim.graphs.graph import MAX_COMPILED_DEGREE, Graph
from raysim.results.variables import drawing_coordinates, variable
from raysim_kernels import Array
from raysim_kernels.core.resumable import Quota, between_draws
from raysim_kernels.graphs.topology import Topology
from raysim_kernels.trees.random_walk import Walker, cumulate
from raysim_kernels.trees.samplers import cover

REFERENCE = "Vigoda (2003), Bounding the mixing time via coupling, section 4.2"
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
    def on(cls, graph: Graph, seed: int, root: Any, *, padded: bool = True, **own: Any) -> Self:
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
        key = stream_key(seed, Stream.DRAWS)
        return cls(topology, cumulative, graph.nodes, _root_position(graph, root), key, **own)

    def new_state(self) -> State:
        parent, exits = np.zeros((2, self.nodes), np.uint32)
        mark = np.zeros(self.nodes, np.uint8)
        return between_draws() | {"parent": parent, "mark": mark, "exits": exits}


def walker_in(quota: Quota) -> Walker:
    return Walker(quota.state["parent"], quota.state["mark"], quota.state["exits"])


@dataclass(frozen=True)
class CoveringWalks(TreeSampler):
    """Fills the columns that it is given: Aldous and Broder's trees, cover and coupling times."""

    max_steps: int = MAX_COUNT

    def draw(self, quota: Quota, rows: dict[str, Array]) -> int:
        return cover(
            self.key,
            quota,
            self.topology,
            self.cumulative,
            walker_in(quota),
            self.root,
            self.max_steps,
            trees=rows.get("parent"),
            cover_times=rows.get("cover_time"),
            coupling_times=rows.get("coupling_time"),
        )


def _root_position(graph: Graph, root: Any) -> int:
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
        return graph.breadth_first([_root_position(graph, root)]).parent, _root_position(
            graph, root
        )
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


def plan_trees(graph: Graph, sampler: Sampler, draws: int, cost: float, exactness: str) -> Plan:
    label = "position in `node` of the node's parent; -1 at the root"
    columns = {"parent": Column(("draw", "node"), (draws, graph.nodes), np.int32, label)}
    position = variable("node", np.arange(graph.nodes), "the node's number in `parent`")
    attributes = {"exactness": exactness, "references": REFERENCE}
    ds = xr.Dataset(coords=drawing_coordinates(graph) | {"position": position}, attrs=attributes)
    return Plan(ds, draw_job(sampler, columns, draws, cost))
