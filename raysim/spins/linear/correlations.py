"""Exact pair correlations, on any graph whose walk matrix can be diagonalised."""

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from raysim.core.errors import RunError
from raysim.graphs.graph import Graph
from raysim.spins.rule import Rule
from raysim_kernels import Array

MAX_CORRELATION_NODES = 2000


def _near_inverse(rates: Array, vectors: Array) -> Array:
    """The operator is ∫ exp(−t(I + κP))², squared entry by entry. A coarse sum preconditions it."""
    step = 1.5
    times = np.exp(np.arange(np.log(0.02), np.log(3 / rates.min()) + step, step))
    terms = (step * t * ((vectors * np.exp(-t * rates)) @ vectors.T) ** 2 for t in times)
    return np.linalg.inv(sum(terms, 0.01 * np.eye(len(rates))))


def correlations(graph: Graph, rule: Rule) -> Array:
    """The stationary correlation C of every two nodes' colours.

    With P the walk matrix, and κ = 1 for the antivoter or −(1 − α1 − α2) for the voter model,
    C has unit diagonal and makes (I + κP)C + C(I + κP)ᵀ a diagonal matrix. In the eigenvectors of
    the symmetrised P that equation is a division, which leaves n unknowns for conjugate gradients.
    """
    n, root = graph.nodes, np.sqrt(graph.degrees)
    values, vectors = np.linalg.eigh((graph.matrix().toarray() != 0) / np.outer(root, root))
    rates = 1 + values * (1 if rule.flips else -rule.looking)
    inverse = 1 / np.add.outer(rates, rates)

    def half_solved(diagonal: Array) -> Array:
        half: Array = vectors @ ((vectors.T * diagonal) @ vectors * inverse)
        return half

    operator = LinearOperator((n, n), lambda x: (half_solved(x) * vectors).sum(1), dtype=float)
    diagonal, failed = cg(operator, graph.degrees, rtol=1e-13, M=_near_inverse(rates, vectors))
    if failed:
        raise RunError(f"the correlations on {graph.name} did not settle")
    solved = half_solved(diagonal) @ vectors.T / np.outer(root, root)
    matrix: Array = (solved + solved.T) / 2
    np.fill_diagonal(matrix, 1)
    return matrix
