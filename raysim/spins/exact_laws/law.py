"""The exact law of W, by whichever method the graph allows."""

import math

import numpy as np

from raysim.graphs.graph import Graph
from raysim.spins.exact_laws.solver import chain_ratios, solve
from raysim.spins.exact_laws.transitions import class_count_size, over_fewest_states
from raysim.spins.rule import Rule
from raysim_kernels import Array

MAX_ENUMERATED_NODES = 20
BYTES_PER_MOVE = 90
MAX_MOVES = 12 * 10**6  # listed; the colourings of 20 nodes have ten million

LAW_LIMITS = (
    f"The law of W is exact on up to {MAX_ENUMERATED_NODES} nodes, on complete graphs, and on "
    "complete multipartite graphs up to about multipartite:3,280"
)

_remembered: dict[tuple[str, Rule], Array] = {}


def complete_log_law(n: int, rule: Rule) -> Array:
    """On K_n, where W is a birth-death chain, over the levels that it can reach.

    For the antivoter model this is Theorem 5.3, P(W = w) = C(n, w) C(n−2, w−1) / C(2n−2, n−1).
    For the voter model it is beta-binomial.
    """
    w = np.arange(rule.flips, n + 1 - rule.flips, dtype=float)
    return chain_ratios((n - w) * rule.chances(w, n - 1)[0], w * rule.chances(w - 1, n - 1)[1])


def log_binomials(n: int) -> Array:
    from scipy.special import gammaln

    factorials = gammaln(np.arange(n + 1) + 1)
    logs: Array = factorials[n] - factorials - factorials[::-1]
    return logs


def _method(graph: Graph, rule: Rule) -> tuple[str, float]:
    """The best method, and the number of moves that it lists."""
    if len(rule.support(graph)) <= 2 or graph.is_complete:
        return "closed form", 0
    if graph.classes is not None:
        return "class counts", class_count_size(graph)
    is_small = graph.nodes <= MAX_ENUMERATED_NODES
    return "enumeration", graph.nodes * 2.0 ** (graph.nodes - 1) if is_small else math.inf


def law_method(graph: Graph, rule: Rule) -> str | None:
    method, moves = _method(graph, rule)
    return method if moves <= MAX_MOVES else None


def law_bytes(graph: Graph, rule: Rule) -> int:
    """The memory that `log_law` needs at its peak."""
    moves = _method(graph, rule)[1]
    return 120 * graph.nodes + int(BYTES_PER_MOVE * moves if moves <= MAX_MOVES else 0)


def is_law_cheap(graph: Graph, rule: Rule, steps: int) -> bool:
    """Whether it takes a fraction of a second, or less than a run of this many steps."""
    moves, sweeps = _method(graph, rule)[1], 20 + graph.nodes
    return moves <= MAX_MOVES and moves * sweeps <= 2e7 + steps / 20


def log_law(graph: Graph, rule: Rule) -> Array | None:
    """log P(W = w) for w from 0 to n, or None if it is out of reach."""
    if law_method(graph, rule) is None:
        return None
    support = rule.support(graph)
    logs = np.full(graph.nodes + 1, -np.inf)
    if len(support) <= 2:
        logs[support] = -math.log(len(support))
    elif graph.is_complete:
        logs[support.start : support.stop] = complete_log_law(graph.nodes, rule)
    else:
        if (key := (graph.digest, rule)) not in _remembered:  # a sweep asks again and again
            _remembered[key] = solve(over_fewest_states(graph, rule), support)[0]
        logs[support] = _remembered[key]
    return logs


def power_text(log: float, digits: int = 8) -> str:
    """A probability given by its logarithm, however small."""
    if not -np.inf < log < -700:
        return f"{np.exp(log):.{digits}g}"
    exponent, fraction = divmod(log / np.log(10), 1)
    return f"{10**fraction:.{min(digits, 6)}g}e{exponent:.0f}"
