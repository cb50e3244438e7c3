"""`mixing` for the antivoter and voter models, by the coupling of two copies."""

import math
from typing import Any

import numpy as np
from scipy import sparse

from raysim.antivoter.coupling_bounds import coupling_bounds
from raysim.core.parameters import MAX_COUNT
from raysim.core.seeds import Stream, stream_key
from raysim.coupling import distance_curve
from raysim.engine.draws import Sampler
from raysim.graphs.graph import Graph
from raysim.methods.coupled_pairs import Pairs
from raysim.methods.exact_partners import ExactPartners
from raysim.methods.mixing import Coupling, is_curve_affordable, plan_mixing, pool, summarise
from raysim.plans import Plan
from raysim.spins.exact_laws.solver import solve
from raysim.spins.exact_laws.transitions import over_colourings
from raysim.spins.rule import Rule, start_colours
from raysim.spins.tasks.sample import BackwardWalks
from raysim_kernels import Array

__all__ = ["plan", "pool", "summarise"]

MAX_EXACT_NODES = 16
LEAST_PATIENCE = 3 * 10**7  # steps


def _true_distances(graph: Graph, rule: Rule, start: Array, t: Array) -> Array | None:
    n = graph.nodes
    if n > MAX_EXACT_NODES or not is_curve_affordable(n * 2**n, t):
        return None
    chain, support = over_colourings(graph, rule), rule.support(graph)
    ends = np.r_[chain.lower, chain.upper], np.r_[chain.upper, chain.lower]
    moves = sparse.csr_array((np.r_[chain.rise, chain.fall], ends))
    moves.eliminate_zeros()
    matrix = moves + sparse.diags_array((1 - moves.sum(axis=1)).clip(0))
    law = None  # with few recurrent states, the general solver is quick
    if len(support) > 2:
        logs, given_level = solve(chain, support)
        law = given_level * np.exp(logs)[(chain.level - support.start).clip(0, len(support) - 1)]
    return distance_curve(matrix, t, start=int(start @ 2 ** np.arange(n)), law=law)


def plan(
    graph: Graph,
    seed: int,
    draws: int,
    lag: int | None,
    start: Any,
    max_steps: int | None,
    mutation: tuple[float, float] | None = None,
) -> Plan:
    rule, n = Rule.on(graph, mutation), graph.nodes
    colours = start_colours(graph, "start", start)
    bound, remark = None, ""
    if mutation is not None:
        # A node's ancestors meet a mutation at rate α / n, and then its start is forgotten.
        rate = sum(mutation) / n
        usual_time = math.log(2 * n) / rate
        bound = "n (1 − α/n)^t", lambda t: n * (1 - rate) ** t
    else:
        usual_time = n * n * math.log(n)
        if isinstance(bounds := coupling_bounds(graph), str):
            remark = bounds
        else:
            bound = "Theorem 5.2 with Markov's inequality", lambda t: bounds["pair"] / (t + 1)
    # No theorem speaks of irregular graphs, where opposite antivoter copies may last for days.
    is_sure_to_meet = lag or graph.is_regular
    patience = MAX_COUNT if is_sure_to_meet else max(math.ceil(20 * usual_time), LEAST_PATIENCE)
    max_steps = max_steps or patience

    key, starts = stream_key(seed, Stream.DRAWS), np.stack([colours, colours])
    topology = graph.topology()
    pairs: Sampler = Pairs(topology, starts, lag or 0, max_steps, key, rule.thresholds)
    if lag is None:
        walks = BackwardWalks(topology, n, rule, stream_key(seed, Stream.PARTNERS))
        pairs = ExactPartners(pairs, walks, "state")

    def exact(t: Array) -> Array | None:
        return _true_distances(graph, rule, colours, t)

    cost = 2 * (lag or usual_time)
    return plan_mixing(Coupling(pairs, lag, cost, exact, bound, remark), draws, max_steps)
