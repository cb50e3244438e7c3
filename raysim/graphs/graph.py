"""The simple undirected graph on which a chain runs."""

import ast
import hashlib
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from raysim.core.errors import InputError
from raysim.core.limits import require_graph_size
from raysim_kernels import Array
from raysim_kernels.graphs.searches import breadth_first, search
from raysim_kernels.graphs.topology import Topology

MAX_COMPILED_DEGREE = 8
RECORD = (  # the keys of a graph in a checkpoint, in the order of its fields
    *("name", "labels", "stored", "classes", "weights", "weight", "literal_labels"),
    *("loops_dropped", "duplicates_merged", "nodes_dropped", "is_family"),
)


class Adjacency(NamedTuple):
    """Node v's neighbours, in increasing order, are neighbours[offsets[v] : offsets[v + 1]]."""

    offsets: Array
    neighbours: Array

    @property
    def owners(self) -> Array:
        """The node whose row each entry is in."""
        return np.repeat(np.arange(len(self.offsets) - 1, dtype=np.uint32), np.diff(self.offsets))


class Search(NamedTuple):
    parent: Array
    depth: Array
    order: Array


@dataclass(frozen=True, eq=False)
class Graph:
    """Made by `load_graph`. Nodes are positions 0..n−1, and `labels` holds the user's names.

    A complete multipartite graph may be given by `classes` alone, with no edges built.
    """

    name: str
    labels: Array = field(repr=False)  # integers, or text
    stored: Adjacency | None = field(repr=False)
    classes: Array | None = field(default=None, repr=False)  # numbered by their first nodes
    weights: Array | None = field(default=None, repr=False)  # beside the adjacency's neighbours
    weight: str | None = None  # the weights' name
    literal_labels: bool = field(default=False, repr=False)  # each is the repr of a Python value
    loops_dropped: int = 0
    duplicates_merged: int = 0
    nodes_dropped: int = 0
    is_family: bool = field(default=False, repr=False)  # so that its name tells its form

    @property
    def nodes(self) -> int:
        return len(self.labels)

    @cached_property
    def edges(self) -> int:
        return int(self.degrees.sum()) // 2

    @cached_property
    def degrees(self) -> Array:
        if self.classes is not None:
            return self.nodes - np.bincount(self.classes)[self.classes]
        return np.diff(self.adjacency.offsets)

    @cached_property
    def max_degree(self) -> int:
        return int(self.degrees.max())

    @cached_property
    def min_degree(self) -> int:
        return int(self.degrees.min())

    @property
    def is_regular(self) -> bool:
        return self.min_degree == self.max_degree

    @property
    def is_complete(self) -> bool:
        return self.min_degree == self.nodes - 1

    @cached_property
    def adjacency(self) -> Adjacency:
        if self.stored is not None:
            return self.stored
        assert self.classes is not None
        require_graph_size(self.name, self.nodes, self.edges)
        rows = [np.flatnonzero(self.classes != own).astype(np.uint32) for own in self.classes]
        return Adjacency(np.r_[0, np.cumsum(self.degrees)], np.concatenate(rows))

    def edge_ends(self) -> tuple[Array, Array]:
        """The positions u < v of every edge, sorted."""
        u, v = self.adjacency.owners, self.adjacency.neighbours
        return u[u < v].astype(np.int64), v[u < v].astype(np.int64)

    def matrix(self) -> Any:
        """The adjacency matrix, with the weights if there are any, as a SciPy sparse array."""
        from scipy import sparse

        offsets, neighbours = self.adjacency
        entries = np.ones(len(neighbours)) if self.weights is None else self.weights
        return sparse.csr_array((entries, neighbours, offsets), shape=(self.nodes, self.nodes))

    def to_igraph(self) -> Any:
        """The same nodes and edges, by position, without labels or weights."""
        import igraph

        return igraph.Graph(self.nodes, np.column_stack(self.edge_ends()))

    @cached_property
    def _search(self) -> tuple[Array, bool]:
        if self.classes is not None:
            return np.zeros(self.nodes, np.int32), int(self.classes.max()) == 1
        mark = np.full(self.nodes, -1, np.int32)
        bipartite = search(*self.adjacency, mark, np.empty(self.nodes, np.uint32))
        return mark >> 1, bipartite

    @property
    def component_of(self) -> Array:
        return self._search[0]

    @property
    def components(self) -> int:
        return int(self.component_of.max()) + 1

    @property
    def bipartite(self) -> bool:
        return self._search[1]

    @cached_property
    def digest(self) -> str:
        """A hash of the edges between node positions, and of their weights."""
        parts = self.adjacency if self.classes is None else [self.classes]
        digest = hashlib.sha256(b"edges" if self.classes is None else b"classes")
        for part in parts:
            digest.update(np.ascontiguousarray(part, "<u4").data)
        if self.weights is not None:
            digest.update(np.ascontiguousarray(self.weights, "<f8").data)
        return digest.hexdigest()

    def topology(self, explicit: bool = False) -> Topology:
        """The form that kernels walk on. With `explicit`, its entries are the adjacency's."""
        return (
            self._topology(True) if explicit and self.classes is not None else self._usual_topology
        )

    @cached_property
    def _usual_topology(self) -> Topology:
        return self._topology(False)

    def _topology(self, explicit: bool) -> Topology:
        regular = self.is_regular and self.max_degree > 0
        degree = np.uint64(self.max_degree) if regular else self.degrees.astype(np.uint32)
        if self.classes is not None and not explicit:
            # List the nodes class by class, twice over: a node's neighbours follow its class.
            by_class = np.argsort(self.classes, kind="stable").astype(np.uint32)
            ends = np.cumsum(np.bincount(self.classes)).astype(np.uint32)
            return Topology(ends[self.classes], degree, np.tile(by_class, 2))
        offsets, neighbours = self.adjacency
        if not regular:
            return Topology(offsets.astype(np.uint32), None, neighbours)
        is_small = self.max_degree <= MAX_COMPILED_DEGREE
        return Topology(None, (0,) * self.max_degree if is_small else degree, neighbours)

    def breadth_first(self, roots: Any) -> Search:
        """A search from each of these positions that an earlier one has not reached."""
        parent, depth = np.full((2, self.nodes), -1, np.int32)
        found = Search(parent, depth, np.zeros(self.nodes, np.uint32))
        breadth_first(self.topology(), np.asarray(roots, np.int64), *found)
        return found

    def position_of(self, label: object) -> int:
        """The node with this label. An integer label may be given as text."""
        texts = self.labels.astype(str) if self.labels.dtype != object else self.labels
        for text in (repr(label), str(label)) if self.literal_labels else (str(label),):
            if (found := np.flatnonzero(texts == text)).size:
                return int(found[0])
        some = ", ".join(map(str, self.labels[:3]))
        raise InputError(f"{self.name} has no node {label!r}; its labels begin {some}")

    def node_values(self, name: str, given: list[int] | dict[str, int], bound: int) -> Array:
        """One value below `bound` for each node, from a list or from a mapping by label."""
        if isinstance(given, dict):
            keys = [str(label) for label in self.labels]
            if self.literal_labels:
                keys = [str(ast.literal_eval(key)) for key in keys]
            if missing := next((key for key in keys if key not in given), None):
                raise InputError(f"{name} has no value for the node {missing!r}")
            given = [given[key] for key in keys]
        if len(given) != self.nodes:
            raise InputError(f"{name} has {len(given)} values, for a graph of {self.nodes} nodes")
        if max(given) >= bound:
            raise InputError(
                f"the values of {name} must be from 0 to {bound - 1}, not {max(given)}"
            )
        return np.array(given, np.int64)

    def require_connected(self) -> None:
        if self.components > 1:
            largest = np.bincount(self.component_of).max()
            raise InputError(
                f"{self.name} is disconnected: it has {self.components:,} components, the largest "
                f"with {largest:,} of its {self.nodes:,} nodes. Use --largest-component "
                "(largest_component=True) to keep that one"
            )

    def largest_component(self) -> "Graph":
        if self.components == 1:
            return self
        kept = self.component_of == np.bincount(self.component_of).argmax()
        entries = np.repeat(kept, self.degrees)
        position = (np.cumsum(kept) - 1).astype(np.uint32)
        offsets = np.r_[0, np.cumsum(self.degrees[kept])]
        adjacency = Adjacency(offsets, position[self.adjacency.neighbours[entries]])
        return replace(
            self,
            labels=self.labels[kept],
            stored=adjacency,
            classes=find_classes(adjacency),
            weights=None if self.weights is None else self.weights[entries],
            nodes_dropped=int((~kept).sum()),
        )

    def describe(self) -> dict[str, Any]:
        """What `raysim graph` prints."""
        names = "name nodes edges components bipartite min_degree max_degree"
        counts = "loops_dropped duplicates_merged nodes_dropped"
        return {name: getattr(self, name) for name in f"{names} {counts}".split()}

    def to_record(self) -> dict[str, Any]:
        """Plain values and numeric arrays, for a checkpoint."""
        labels = list(self.labels) if self.labels.dtype == object else self.labels
        values = self.name, labels, self.stored, self.classes, self.weights, self.weight
        counts = self.loops_dropped, self.duplicates_merged, self.nodes_dropped
        everything = *values, self.literal_labels, *counts, self.is_family
        return dict(zip(RECORD, everything, strict=True))

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "Graph":
        name, labels, stored, *rest = (record[key] for key in RECORD)
        labels = np.array(labels, object) if isinstance(labels, list) else labels
        return cls(name, labels, stored and Adjacency(*stored), *rest)


def find_classes(adjacency: Adjacency) -> Array | None:
    """Each node's class, if the graph is complete multipartite."""
    offsets, neighbours = adjacency
    n, degrees = len(offsets) - 1, np.diff(offsets)
    if 2 * degrees.max() < n:  # the smallest class has at most half of the nodes
        return None
    # A class is named by its first node: the first that is missing from a member's sorted row.
    owners = adjacency.owners
    in_place = neighbours == np.arange(len(neighbours)) - offsets[owners]
    first_missing = np.bincount(owners[in_place], minlength=n)
    _, classes, sizes = np.unique(first_missing, return_inverse=True, return_counts=True)
    if (degrees == n - sizes[classes]).all() and (classes[owners] != classes[neighbours]).all():
        return classes.astype(np.uint32)
    return None
