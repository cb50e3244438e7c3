"""`trees mixing`: the lagged coupling of MC_r, with shared excursions."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from raysim.coupling import distance_curve, transition_matrix
from raysim.engine.job import Array
from raysim.errors import InputError
from raysim.graphs.graph import Graph
from raysim.mixing import LaggedCoupling, is_curve_affordable, plan_mixing, pool, summarise
from raysim.plans import Plan
from raysim.trees.coupling import NO_BOUND
from raysim.trees.covering import mean_cover_times
from raysim.trees.walking import Walks

__all__ = ["plan", "pool", "summarise"]

MAX_ARBORESCENCES = 8000
MAX_EXACT_NODES = 90


def arborescence_step(graph: Graph) -> Callable[[tuple[int, ...]], dict[Any, float]]:
    """The law of one step of MC from a tuple of parents, for `raysim.coupling`."""
    offsets, neighbours = graph.adjacency

    def step(tree: tuple[int, ...]) -> dict[Any, float]:
        root = tree.index(-1)
        around = neighbours[offsets[root] : offsets[root + 1]].tolist()
        law = {tree: 0.5 if around else 1.0}
        for other in around:
            moved = list(tree)
            moved[root], moved[other] = other, -1
            law[tuple(moved)] = 0.5 / len(around)
        return law

    return step


def _true_distances(graph: Graph, start: Array, t: Array) -> Array | None:
    """MC_r is MC, watched only when the root is back in its place."""
    if graph.nodes > MAX_EXACT_NODES:
        return None
    first = tuple(start.tolist())
    try:
        trees, matrix = transition_matrix(arborescence_step(graph), [first], MAX_ARBORESCENCES)
    except InputError:
        return None
    is_home = np.array([tree[first.index(-1)] == -1 for tree in trees])
    home, away = np.flatnonzero(is_home), np.flatnonzero(~is_home)
    if not is_curve_affordable(len(home) ** 2, t):
        return None
    watched = matrix[home][:, home].toarray()
    if len(away):
        wandering = splu((sparse.eye_array(len(away)) - matrix[away][:, away]).tocsc())
        watched += matrix[home][:, away] @ wandering.solve(matrix[away][:, home].toarray()).clip(0)
    return distance_curve(watched, t, start=0, law=np.full(len(home), 1 / len(home)))


def plan(
    graph: Graph, seed: int, draws: int, lag: int | None, start: Any, root: Any, max_steps: int
) -> Plan:
    n = graph.nodes
    lag = (
        lag or math.ceil(8 * graph.max_degree / max(graph.min_degree, 1) * math.log(n + 1) ** 2) + 1
    )
    walks = Walks.on(graph, seed, start, root, lag, True, max_steps)
    bound = None
    if (means := mean_cover_times(graph)) is not None:
        # Lemma 4.4 counts lazy steps, and a step of MC_r takes 2m / degree of them on average.
        mean_steps = 4 * means.max() * graph.degrees[walks.root] / max(2 * graph.edges, 1)
        bound = "Lemma 4.4 with Markov's inequality", lambda t: mean_steps / (t + 1)

    def exact(t: Array) -> Array | None:
        return _true_distances(graph, walks.start, t)

    remark = "" if bound else NO_BOUND
    coupling = LaggedCoupling(
        walks, lag, 2 * walks.cost(graph), exact, bound, remark, "steps of MC_r"
    )
    return plan_mixing(coupling, draws, max_steps)
