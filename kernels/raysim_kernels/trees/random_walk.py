"""A random walk that builds a tree. A tree is each node's parent, with −1 at the root.

Each step of a plain walk waits for two or three look-ups in the graph. So every node keeps its next
exit, drawn when the walk last left it: the walk then waits for one look-up in a short array, while
the processor draws new exits alongside. An exit is used once, and nothing looks at it before, so
the walk has the same law.

A graph may be padded with loops to make it regular, which spares it look-ups too. A loop changes no
tree, and is not counted as a step.
"""

from typing import NamedTuple

from numpy import uint64

from raysim_kernels import Array, Word
from raysim_kernels.core.compiler import inline, kernel
from raysim_kernels.core.random import Generator, next_word, uniform
from raysim_kernels.graphs.topology import Topology, degree_of, first_of, random_neighbour


class Walker(NamedTuple):
    """A draw in progress."""

    parent: Array
    mark: Array
    exits: Array


@kernel
def cumulate(offsets: Array, weights: Array, cumulative: Array) -> None:
    """Each row's weights as cumulative chances. Dividing by the largest first avoids overflow."""
    for node in range(len(offsets) - 1):
        row, largest, total = range(offsets[node], offsets[node + 1]), 0.0, 0.0
        for entry in row:
            largest = max(largest, weights[entry])
        for entry in row:
            cumulative[entry] = total = total + weights[entry] / largest
        for entry in row:
            cumulative[entry] /= total


@inline
def _random_exit(
    graph: Topology, cumulative: Array | None, node: Word, rng: Generator
) -> tuple[Word, Generator]:
    if cumulative is None:
        word, rng = next_word(rng)
        return random_neighbour(graph, node, word, rng)
    u, rng = uniform(rng)
    entry, span = first_of(graph, node), degree_of(graph, node)
    while span > 1:
        half = span >> uint64(1)
        entry += half * uint64(cumulative[entry + half - uint64(1)] < u)
        span -= half
    return uint64(graph.neighbours[entry]), rng


@inline
def begin(
    graph: Topology, cumulative: Array | None, exits: Array | None, mark: Array, rng: Generator
) -> Generator:
    """Clear the marks, and draw every node's first exit."""
    for node in range(uint64(mark.size)):
        mark[node] = 0
    if exits is not None:
        for node in range(uint64(mark.size)):
            exits[node], rng = _random_exit(graph, cumulative, node, rng)
    return rng


@inline
def step(
    graph: Topology, cumulative: Array | None, exits: Array | None, node: Word, rng: Generator
) -> tuple[Word, Generator]:
    """Where the walk goes from this node."""
    following, rng = _random_exit(graph, cumulative, node, rng)
    if exits is not None:
        following, exits[node] = uint64(exits[node]), following
    return following, rng


@inline
def deliver(parent: Array, grown_from: int, root: int, tree: Array) -> None:
    """Copy a tree out, turning the path between the two roots around."""
    for node in range(uint64(parent.size)):
        tree[node] = parent[node]
    tree[grown_from], below, node = -1, -1, root
    while node >= 0:
        tree[node], below, node = below, node, tree[node]
