"""Vigoda's Markov chains on rooted spanning trees, alone or coupled."""

from numpy import uint64

from raysim_kernels import Array, Word, int64
from raysim_kernels.core.compiler import inline
from raysim_kernels.core.random import Generator, next_word
from raysim_kernels.core.resumable import BETWEEN, ENDED, Draw, Progress, resumable
from raysim_kernels.graphs.topology import Topology, random_neighbour
from raysim_kernels.trees.random_walk import Walker, deliver


@inline
def _lazy_step(graph: Topology, node: Word, rng: Generator) -> tuple[Word, Generator]:
    word, rng = next_word(rng)
    other, rng = random_neighbour(graph, node, word, rng)
    return other if word >> uint64(63) else node, rng


@resumable
def walk(
    draw: Draw,
    graph: Topology,
    walker: Walker,
    starts: Array,
    root: int,
    steps: int,
    rooted: bool,
    max_steps: int,
    trees: Array | None,
    meeting_times: Array | None,
) -> Progress:
    """Vigoda's chain MC: half the time, the root moves to a neighbour and points to it.

    If `rooted`, only steps that end at the first root count, which gives MC_r. For a meeting time,
    a second copy then sets out with the same excursions: the two agree once every node where they
    differ has been left. The rows of `starts` are as in `time_pair`. The graph must not be padded.
    """
    row, (made, position, differing, coupled), budget, rng = draw
    parent, differs, n, node = walker.parent, walker.mark, walker.parent.size, uint64(position)
    if made == BETWEEN:
        for other in range(uint64(n)):
            parent[other] = starts[0, other]
        made, node, differing, coupled, budget = 0, uint64(root), -1, 0, budget - n // 8
    while made < steps and budget > 0:
        following, rng = _lazy_step(graph, node, rng)
        parent[node], node = following, following
        made, budget = made + (not rooted or node == root), budget - 1
    if made < steps:
        return (made, int64(node), differing, coupled), 0, rng
    if meeting_times is not None:
        if differing < 0:
            differing, partner = 0, min(1 + row, len(starts) - 1)
            for other in range(n):
                differs[other] = other != root and parent[other] != starts[partner, other]
                differing += differs[other]
        while (differing or node != root) and coupled <= max_steps:
            if budget <= 0:
                return (made, int64(node), differing, coupled), 0, rng
            node, rng = _lazy_step(graph, node, rng)
            differing, differs[node] = differing - differs[node], 0
            coupled, budget = coupled + (node == root), budget - 1
        meeting_times[row] = coupled
    if trees is not None:
        deliver(parent, int64(node), int64(node), trees[row])
    return ENDED, budget, rng
