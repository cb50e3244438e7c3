"""Glauber dynamics and its couplings as exact one-step laws, for use with `raysim.coupling`.

A state is a tuple of colours in node order, proper or not. The laws come from the very kernel that
`colorings couple` runs.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np

from raysim.colorings.parameters import MAX_COLORS
from raysim.core.errors import InputError, unknown
from raysim.core.parameters import parse_count
from raysim.coupling import Contraction, worst_contraction
from raysim.graphs.loading import load_graph
from raysim_kernels.colorings.coupled_step import list_moves, new_glauber

Colouring: TypeAlias = tuple[int, ...]
MAX_CONTRACTION_NODES = 8


def _pair_counter(
    graph: Any, colors: int, coupling: str
) -> tuple[int, Callable[[Colouring, Colouring], Counter[Any]]]:
    """The number of equally likely moves, and a function that counts where they lead."""
    if coupling not in ("identity", "jerrum"):
        raise unknown("coupling", coupling, ("identity", "jerrum"))
    graph, colors = load_graph(graph), parse_count("colors", colors, most=MAX_COLORS // 1000)
    glauber = new_glauber(colors, graph.max_degree, matches=coupling == "jerrum")
    topology, outcomes = graph.topology(), np.zeros((graph.nodes, colors, 2), np.int32)

    def count(x: Colouring, y: Colouring) -> Counter[Any]:
        for state in x, y:
            if len(state) != graph.nodes or not 0 <= min(state) <= max(state) < colors:
                raise InputError(f"{state} is not {graph.nodes} colours from 0 to {colors - 1}")
        list_moves(topology, glauber, np.array(x, np.int32), np.array(y, np.int32), outcomes)
        return Counter(
            ((*x[:node], a, *x[node + 1 :]), (*y[:node], b, *y[node + 1 :]))
            for node, moves in enumerate(outcomes.tolist())
            for a, b in moves
        )

    return graph.nodes * colors, count


def coupled_step(
    graph: Any, colors: int, coupling: str = "jerrum"
) -> Callable[[Colouring, Colouring], dict[Any, Fraction]]:
    """The joint law of the next pair of colourings, under the identity coupling or Jerrum's.

    Examples
    --------
    >>> raysim.colorings.coupled_step("path:2", 3)((0, 1), (2, 1))[(0, 1), (0, 1)]
    Fraction(1, 6)
    """
    moves, count = _pair_counter(graph, colors, coupling)
    return lambda x, y: {pair: Fraction(ways, moves) for pair, ways in count(x, y).items()}


def glauber_step(graph: Any, colors: int) -> Callable[[Colouring], dict[Colouring, Fraction]]:
    """The law of the next colouring.

    Examples
    --------
    >>> raysim.colorings.glauber_step("path:2", 3)((0, 1))[2, 1]
    Fraction(1, 6)
    """
    step = coupled_step(graph, colors, "identity")
    return lambda x: {following: chance for (following, _), chance in step(x, x).items()}


def _patterns(length: int, colors: int, pattern: Colouring = ()) -> Iterator[Colouring]:
    """One sequence for each way of sharing colours; renaming the colours changes no distance."""
    if len(pattern) == length:
        yield pattern
        return
    for colour in range(min(max(pattern, default=-1) + 2, colors)):
        yield from _patterns(length, colors, (*pattern, colour))


def contraction(graph: Any, colors: int, coupling: str = "jerrum") -> Contraction:
    """The exact worst contraction over all pairs that differ at one node, and the worst pair.

    Examples
    --------
    >>> raysim.colorings.contraction("cycle:5", 7, "identity").beta
    Fraction(34, 35)
    """
    graph, colors = load_graph(graph), parse_count("colors", colors, least=2)
    if graph.nodes > MAX_CONTRACTION_NODES:
        raise InputError(
            f"{graph.name} has {graph.nodes} nodes; the limit is {MAX_CONTRACTION_NODES}"
        )
    pairs = (
        (tuple(x), (*x[:node], other, *x[node + 1 :]))
        for *x, other in _patterns(graph.nodes + 1, colors)
        for node in range(graph.nodes)
        if x[node] != other
    )
    return worst_contraction(coupled_step(graph, colors, coupling), pairs)
