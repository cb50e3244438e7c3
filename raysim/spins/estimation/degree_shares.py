"""Edge weights in fixed point, which make a(X) and b(X) give W's moves on irregular graphs too.

Edge uv is used with chance (1/d_u + 1/d_v) / n, so it weighs share[u] + share[v], with share
proportional to 1 / degree. Whole numbers cannot drift, and a sum that should be zero is zero.
"""

import math

import numpy as np

from raysim.graphs.graph import Graph
from raysim_kernels import Array


def node_shares(graph: Graph) -> Array:
    """Exact if the degrees' least common multiple fits; else rounded to 35 bits or more."""
    most = 2 ** (62 - graph.nodes.bit_length())  # so that the total weight stays below 2⁶³
    unit = 1
    for degree in np.flatnonzero(np.bincount(graph.degrees)).tolist():
        unit = math.lcm(unit, degree)
        if unit > most:
            unit = most
            break
    shares: Array = (unit + graph.degrees // 2) // graph.degrees
    return shares


def node_strengths(graph: Graph, shares: Array) -> Array:
    """The weight of all the edges at each node."""
    if graph.classes is not None:
        around = shares.sum() - shares * (graph.nodes - graph.degrees)
    else:
        offsets, neighbours = graph.adjacency
        around = np.add.reduceat(shares[neighbours], offsets[:-1])
    strengths: Array = shares * graph.degrees + around
    return strengths
