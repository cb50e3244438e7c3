"""`colorings mixing`: two copies of Glauber dynamics, under Jerrum's coupling."""

import math
from typing import Any

import numpy as np

from raysim.colorings.enumeration import count_colourings
from raysim.colorings.ergodicity import degeneracy, is_known_ergodic
from raysim.colorings.one_step_laws import glauber_step
from raysim.colorings.starts import QUICK_COUNT_WORK, start_colouring
from raysim.colorings.tasks.couple import colouring_pairs, default_max_steps, natural_time
from raysim.colorings.tasks.sample import sure_sampler
from raysim.core.errors import InputError
from raysim.core.seeds import Stream, stream_key
from raysim.coupling import distance_curve, transition_matrix
from raysim.graphs.graph import Graph
from raysim.methods.exact_partners import ExactPartners
from raysim.methods.mixing import Coupling, is_curve_affordable, plan_mixing, pool, summarise
from raysim.plans import Plan
from raysim_kernels import Array

__all__ = ["plan", "pool", "summarise"]

MAX_LISTED_MOVES = 10**6
MAX_EXACT_NODES = 20


def _true_distances(graph: Graph, colors: int, start: Array, t: Array) -> Array | None:
    count = graph.nodes <= MAX_EXACT_NODES and count_colourings(graph, colors, QUICK_COUNT_WORK)
    moves = (count or MAX_LISTED_MOVES + 1) * graph.nodes * colors
    if moves > MAX_LISTED_MOVES or not is_curve_affordable(moves, t):
        return None
    states, matrix = transition_matrix(glauber_step(graph, colors), [tuple(start.tolist())])
    return distance_curve(matrix, t, start=0, law=np.full(len(states), 1 / len(states)))


def plan(
    graph: Graph,
    seed: int,
    colors: int,
    draws: int,
    lag: int | None,
    start: Any,
    max_steps: int | None,
) -> Plan:
    n, max_degree = graph.nodes, graph.max_degree
    if not is_known_ergodic(graph, colors):
        raise InputError(
            f"with fewer than {degeneracy(graph) + 2} colours, the degeneracy plus 2, the chain is "
            "not known to reach the uniform law; use more colours"
        )
    partners = None if lag else sure_sampler(graph, stream_key(seed, Stream.PARTNERS), colors)
    if partners is None and colors < max_degree + 2:
        raise InputError(
            f"with fewer than Δ + 2 = {max_degree + 2} colours a hub may keep its colour for "
            "longer than any run, and a lagged coupling would not notice; use more colours"
        )
    colouring = start_colouring(graph, colors, "start", start, proper=True)
    margin = colors - 2 * max_degree
    usual_time = math.ceil(2 * natural_time(graph, colors) / max(margin, 1))
    lag = None if partners else lag or usual_time
    max_steps = max_steps or default_max_steps(graph, colors)
    pairs = colouring_pairs(graph, seed, colors, "jerrum", [colouring] * 2, lag or 0, max_steps)
    timer = ExactPartners(pairs, partners, "color") if partners else pairs

    def exact(t: Array) -> Array | None:
        return _true_distances(graph, colors, colouring, t)

    bound = "Theorem 4.9: n (1 − (k − 2Δ)/kn)^t", lambda t: n * (1 - margin / (colors * n)) ** t
    remark = "" if margin > 0 else "Theorem 4.9 needs k > 2Δ, so no bound is claimed."
    cost = 4 * (lag or usual_time)
    coupling = Coupling(timer, lag, cost, exact, None if remark else bound, remark, "updates")
    return plan_mixing(coupling, draws, max_steps)
