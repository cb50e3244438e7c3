"""`trees sample`: exact draws, by any of three methods."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import xarray as xr

from raysim.core.errors import InputError
from raysim.core.tasks import Plan, Task
from raysim.engine.job import State
from raysim.graphs.graph import Graph
from raysim.results.selections import Variables, sorted_by
from raysim.results.statistics import blocks
from raysim.results.summary_facts import Summary, mean_fact
from raysim.trees.figures import draw_tree
from raysim.trees.parameters import Sample
from raysim.trees.random_walks import CoveringWalks, TreeSampler, plan_trees, walker_in
from raysim_kernels import Array
from raysim_kernels.core.resumable import Quota
from raysim_kernels.trees.samplers import from_the_past, wilson

RAREST_STEP = 1e-12
SUMMARISED_NODES = 10**7  # over all the trees that a summary looks at


def quick_root(graph: Graph) -> int:
    """Wilson's walks take Σ degree(v) · resistance(v, root) steps, so grow from a central hub."""
    if graph.weights is not None and graph.edges:
        weights = graph.weights / graph.weights.max()
        return int(np.add.reduceat(weights, graph.adjacency.offsets[:-1]).argmax())
    hubs = np.flatnonzero(graph.degrees == graph.max_degree)
    if len(hubs) == 1 or graph.is_regular:
        return int(hubs[0])
    # Of several, take the one nearest to four nodes that lie far from each other.
    nearest, spread = graph.breadth_first([0]).depth, np.zeros(len(hubs))
    for landmark in range(4):
        depth = graph.breadth_first([nearest.argmax()]).depth
        nearest = np.minimum(nearest, depth) if landmark else depth
        spread += depth[hubs] ** 2.0
    return int(hubs[spread.argmin()])


def require_passable(graph: Graph, towards: int | None = None) -> None:
    """Refuse weights that would keep a walk from this node, or from any, practically for ever."""
    weights = graph.weights
    if weights is None or not graph.edges or weights.min() / weights.max() > RAREST_STEP:
        return
    from scipy.sparse import csgraph

    steps = graph.matrix().copy()
    largest = np.repeat(np.maximum.reduceat(steps.data, steps.indptr[:-1]), graph.degrees)
    steps.data[steps.data <= RAREST_STEP * largest] = 0
    steps.eliminate_zeros()
    if towards is None:
        is_passable = csgraph.connected_components(steps, connection="strong")[0] == 1
    else:
        is_passable = len(csgraph.breadth_first_order(steps.T, towards)[0]) == graph.nodes
    if not is_passable:
        raise InputError(
            f"parts of {graph.name} are joined only by edges {RAREST_STEP:g} times as heavy as "
            "those beside them, which a random walk would never take; contract the heavy edges"
        )


@dataclass(frozen=True)
class Wilson(TreeSampler):
    grown_from: int

    @classmethod
    def rooted_at(cls, graph: Graph, seed: int, root: Any) -> Self:
        graph.require_connected()
        require_passable(graph, towards=(hub := quick_root(graph)))
        return cls.on(graph, seed, root, grown_from=hub)

    def draw(self, quota: Quota, rows: dict[str, Array]) -> int:
        # With a small fixed degree a step is one look-up already, and first exits only add work.
        is_fixed, walker = isinstance(self.topology.degree, tuple), walker_in(quota)
        exits = None if self.cumulative is None and is_fixed else walker.exits
        roots, trees = (self.grown_from, self.root), rows["parent"]
        return wilson(self.key, quota, self.topology, self.cumulative, walker, exits, roots, trees)


class FromThePast(TreeSampler):
    def new_state(self) -> State:
        return super().new_state() | {"mark": np.zeros(self.nodes, np.int64)}

    def draw(self, quota: Quota, rows: dict[str, Array]) -> int:
        graph, walker, trees = self.topology, walker_in(quota), rows["parent"]
        return from_the_past(self.key, quota, graph, self.cumulative, walker, self.root, trees)


def plan(graph: Graph, seed: int, asked: Sample) -> Plan:
    sampler: TreeSampler
    if asked.method == "wilson":
        sampler, cost = Wilson.rooted_at(graph, seed, asked.root), 10 * graph.nodes
    else:
        kind = CoveringWalks if asked.method == "aldous-broder" else FromThePast
        sampler, cost = kind.on(graph, seed, asked.root), 100 * graph.nodes
        require_passable(graph)
    law = "with chance proportional to the product of the weights" if graph.weight else "uniform"
    exactness = f"exact: independent spanning trees, {law}"
    return plan_trees(graph, sampler, asked.draws, cost, exactness)


def summarise(ds: xr.Dataset) -> Summary:
    n, shares = ds.sizes["node"], []
    looked_at = ds.variables["parent"][: max(SUMMARISED_NODES // n, 2)].values
    for trees in blocks(looked_at):
        parents = (trees + n * np.arange(len(trees))[:, None])[trees >= 0]
        degrees = np.bincount(parents, minlength=trees.size).reshape(trees.shape) + (trees >= 0)
        shares.append((degrees == 1).mean(1))
    label = "share of nodes that are leaves"
    label += f" (first {len(looked_at):,} trees)" if len(looked_at) < ds.sizes["draw"] else ""
    return Summary([mean_fact(np.concatenate(shares), "leaf_share", label)])


TREES = Variables("parent(draw,node)", in_order=lambda ds: sorted_by(ds, "position"))
TASK = Task(plan, TREES, summarise, figures=lambda ds: {"tree": draw_tree})
