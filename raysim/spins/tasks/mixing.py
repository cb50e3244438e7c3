"""`mixing` for the antivoter and voter models, by the coupling of two copies."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from raysim.core.seeds import Stream, stream_key
from raysim.coupling import distance_curve
from raysim.graphs.graph import Graph
from raysim.methods.coupled_pairs import CoupledPairs
from raysim.methods.exact_partners import ExactPartners
from raysim.methods.mixing import Coupling, is_affordable
from raysim.spins.exact_laws.solver import solve
from raysim.spins.exact_laws.transitions import over_colourings
from raysim.spins.linear.backward_walks import BackwardWalks
from raysim.spins.parameters import Mixing
from raysim.spins.rule import Rule, start_colours
from raysim_kernels import Array
from raysim_kernels.core.resumable import Quota
from raysim_kernels.spins.coupled_step import time_spin_pairs

MAX_EXACT_NODES = 16


@dataclass(frozen=True)
class SpinPairs(CoupledPairs):
    rule: Rule

    def draw(self, quota: Quota, rows: dict[str, Array]) -> int:
        return self.time(time_spin_pairs, self.rule.for_kernels, quota, rows["coupling_time"])


def _true_distances(graph: Graph, rule: Rule, start: Array, t: Array) -> Array | None:
    n = graph.nodes
    if n > MAX_EXACT_NODES or not is_affordable(n * 2**n, t):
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


def coupling_of(
    graph: Graph, seed: int, rule: Rule, asked: Mixing, max_steps: int, usual_time: float
) -> Coupling:
    """Each model adds its own bound to this."""
    colours, key = start_colours(graph, "start", asked.start), stream_key(seed, Stream.DRAWS)
    walks, starts = BackwardWalks.on(graph, rule, seed, Stream.PARTNERS), np.stack([colours] * 2)
    pairs = SpinPairs(walks.topology, starts, asked.lag or 0, max_steps, key, rule)
    timer = pairs if asked.lag else ExactPartners(pairs, walks, "state")
    exact = partial(_true_distances, graph, rule, colours)
    return Coupling(timer, asked.lag, 2 * (asked.lag or usual_time), exact)
