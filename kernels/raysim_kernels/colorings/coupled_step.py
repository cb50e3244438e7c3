"""One coupled step of two copies of Glauber dynamics, on any colourings, proper or not."""

from typing import NamedTuple

import numpy as np

from raysim_kernels import HALF, Array, Word, int64
from raysim_kernels.core.compiler import inline, kernel
from raysim_kernels.core.random import Generator, next_word, scale
from raysim_kernels.graphs.coupled_pairs import pair_timer
from raysim_kernels.graphs.topology import Topology, neighbours_of

IN_X, IN_Y, LISTED = 1, 2, 4


class Glauber(NamedTuple):
    colours: int
    matches: bool  # Jerrum's coupling, and not the identity
    marks: Array  # by colour, zero between steps
    only: Array  # (2, Δ) room for the colours that are blocked in one copy alone


def new_glauber(colours: int, max_degree: int, matches: bool) -> Glauber:
    return Glauber(
        colours, matches, np.zeros(colours, np.uint8), np.zeros((2, max_degree), np.int32)
    )


@inline
def _partner(glauber: Glauber, around: Array, x: Array, y: Array, colour: int) -> int:
    """The colour that Y tries when X tries this one, in Jerrum's coupling.

    The i-th colour blocked in X alone changes places with the i-th blocked in Y alone, so that
    both copies fail together as often as they can.
    """
    marks, only = glauber.marks, glauber.only
    for other in around:
        marks[x[other]] |= IN_X
        marks[y[other]] |= IN_Y
    x_only = y_only = 0
    for other in around:
        if marks[x[other]] == IN_X:
            marks[x[other]], only[0, x_only] = LISTED, x[other]
            x_only += 1
        if marks[y[other]] == IN_Y:
            marks[y[other]], only[1, y_only] = LISTED, y[other]
            y_only += 1
    for other in around:
        marks[x[other]] = marks[y[other]] = 0
    for rank in range(min(x_only, y_only)):
        if colour == only[0, rank] or colour == only[1, rank]:
            return int(only[0, rank] + only[1, rank] - colour)
    return colour


@inline
def _recolour(
    graph: Topology, glauber: Glauber, x: Array, y: Array, node: Word, colour: int
) -> None:
    around, x_blocked, y_blocked = neighbours_of(graph, node), False, False
    for other in around:
        x_blocked |= x[other] == colour
        y_blocked |= y[other] == colour
    tried = colour
    if glauber.matches and x_blocked != y_blocked:
        tried = _partner(glauber, around, x, y, colour)
        y_blocked ^= tried != colour
    x[node] = x[node] if x_blocked else colour
    y[node] = y[node] if y_blocked else tried


@inline
def step_colourings(
    graph: Topology, glauber: Glauber, x: Array, y: Array, differing: int, rng: Generator
) -> tuple[int, Generator]:
    """Both copies update one uniform node. Returns how many nodes differ."""
    word, rng = next_word(rng)
    node, rng = scale(word >> HALF, x.size, rng)
    colour, rng = scale(word, glauber.colours, rng)
    differing -= x[node] != y[node]
    _recolour(graph, glauber, x, y, node, int64(colour))
    return differing + (x[node] != y[node]), rng


time_colouring_pairs = pair_timer(step_colourings)


@kernel
def list_moves(graph: Topology, glauber: Glauber, x: Array, y: Array, outcomes: Array) -> None:
    """Fill outcomes[node, colour tried by X] with that node's new colours in X and in Y."""
    for node in range(x.size):
        before = x[node], y[node]
        for colour in range(glauber.colours):
            _recolour(graph, glauber, x, y, node, colour)
            outcomes[node, colour, 0], outcomes[node, colour, 1] = x[node], y[node]
            x[node], y[node] = before
