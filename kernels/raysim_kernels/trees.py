"""Spanning trees from random walks. A tree is each node's parent, with −1 at the root.

A graph may be padded with loops to make it regular, which spares the walk its look-ups. A loop
changes no tree, and is not counted as a step.
"""

from typing import NamedTuple

from numpy import uint64

from raysim_kernels.compiler import inline, kernel
from raysim_kernels.random import (
    Array,
    Generator,
    Word,
    gamma,
    int64,
    next_word,
    poisson,
    restore,
    save,
    seeded,
    uniform,
)
from raysim_kernels.topology import Topology, degree_of, first_of, random_neighbour


class Walker(NamedTuple):
    """A draw in progress."""

    parent: Array
    mark: Array
    counters: Array  # four; the first is −1 between draws
    rng: Array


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
def _step(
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
def _deliver(parent: Array, grown_from: int, root: int, tree: Array) -> None:
    """Copy a tree out, turning the path between the two roots around."""
    for node in range(uint64(parent.size)):
        tree[node] = parent[node]
    tree[grown_from], below, node = -1, -1, root
    while node >= 0:
        tree[node], below, node = below, node, tree[node]


@kernel
def wilson(
    graph: Topology,
    cumulative: Array | None,
    roots: tuple[int, int],
    key: Array,
    first: int,
    walker: Walker,
    budget: int,
    trees: Array,
) -> int:
    """Wilson's algorithm: walk from each node until the tree is hit, and add the last exits.

    Trees are grown from roots[0] and handed over rooted at roots[1]. Returns the draws finished.
    """
    parent, in_tree, n = walker.parent, walker.mark, walker.parent.size
    origin, node, rng = walker.counters[0], uint64(walker.counters[1]), restore(walker.rng)
    done = 0
    while done < len(trees) and budget > 0:
        if origin < 0:
            for other in range(uint64(n)):
                in_tree[other] = 0
            origin, node, in_tree[roots[0]], rng = 0, uint64(0), 1, seeded(key, first + done)
        while origin < n:
            while not in_tree[node] and budget > 0:
                following, rng = _step(graph, cumulative, node, rng)
                parent[node], node, budget = following, following, budget - 1
            if budget <= 0:
                break
            node = uint64(origin)
            while not in_tree[node]:
                in_tree[node], node = 1, uint64(parent[node])
            origin += 1
            node = uint64(origin)
        if origin == n:
            _deliver(parent, roots[0], roots[1], trees[done])
            done, origin, budget = done + 1, -1, budget - n
    walker.counters[0], walker.counters[1] = origin, node
    save(walker.rng, rng)
    return done


@kernel
def cover(
    graph: Topology,
    cumulative: Array | None,
    root: int,
    max_steps: int,
    key: Array,
    first: int,
    walker: Walker,
    budget: int,
    count: int,
    trees: Array | None,
    cover_times: Array | None,
    coupling_times: Array | None,
) -> int:
    """Walk from the root until every node is seen. First entrances form a tree (Aldous, Broder).

    For a coupling time, walk on to the root, and add the pauses that a lazy walk would have made.
    A walk of more than `max_steps` is given up, with a coupling time above that.
    """
    parent, seen, n = walker.parent, walker.mark, walker.parent.size
    unseen, position, steps, covered_at = restore(walker.counters)
    node, rng, done = uint64(position), restore(walker.rng), 0
    while done < count and budget > 0:
        if unseen < 0:
            for other in range(uint64(n)):
                seen[other] = 0
            unseen, node, steps, covered_at, seen[root] = n - 1, uint64(root), 0, 0, 1
            rng, budget = seeded(key, first + done), budget - n // 8
        if unseen:
            while budget > 0:
                following, rng = _step(graph, cumulative, node, rng)
                steps, budget = steps + (following != node), budget - 1
                if not seen[following]:
                    seen[following], parent[following], unseen = 1, node, unseen - 1
                    if not unseen:
                        node = following
                        break
                node = following
            covered_at = steps
        if coupling_times is not None:
            while not unseen and node != root and budget > 0:
                following, rng = _step(graph, cumulative, node, rng)
                node, steps, budget = following, steps + (following != node), budget - 1
            if (unseen or node != root) and steps <= max_steps:
                break
            pauses = 0
            if steps:
                mean, rng = gamma(float(steps), rng)
                pauses, rng = poisson(mean, rng)
            coupling_times[done] = steps + pauses
        elif unseen:
            break
        if cover_times is not None:
            cover_times[done] = min(covered_at, max_steps)
        if trees is not None:
            _deliver(parent, root, root, trees[done])
        done, unseen, budget = done + 1, -1, budget - 1
    save(walker.counters, (unseen, int64(node), steps, covered_at))
    save(walker.rng, rng)
    return done


@kernel
def from_the_past(
    graph: Topology,
    cumulative: Array | None,
    root: int,
    key: Array,
    first: int,
    walker: Walker,
    budget: int,
    trees: Array,
) -> int:
    """Propp and Wilson's coupling from the past, with ever older excursions from the root.

    A node's parent is its last exit in the latest excursion that visits it: the first one drawn.
    """
    parent, visited_in, n = walker.parent, walker.mark, walker.parent.size
    unseen, node, excursion = walker.counters[0], uint64(walker.counters[1]), walker.counters[2]
    rng, done = restore(walker.rng), 0
    while done < len(trees) and budget > 0:
        if unseen < 0:
            for other in range(uint64(n)):
                visited_in[other] = 0
            unseen, node, excursion, rng = n - 1, uint64(root), 0, seeded(key, first + done)
        while (unseen or node != root) and budget > 0:
            following, rng = _step(graph, cumulative, node, rng)
            if node == root:
                excursion += 1
            elif not visited_in[node]:
                visited_in[node], unseen = excursion, unseen - 1
            parent[node] = following if visited_in[node] == excursion else parent[node]
            node, budget = following, budget - 1
        if not unseen and node == root:
            _deliver(parent, root, root, trees[done])
            done, unseen, budget = done + 1, -1, budget - n
    walker.counters[0], walker.counters[1], walker.counters[2] = unseen, node, excursion
    save(walker.rng, rng)
    return done


@inline
def _lazy_step(graph: Topology, node: Word, rng: Generator) -> tuple[Word, Generator]:
    word, rng = next_word(rng)
    other, rng = random_neighbour(graph, node, word, rng)
    return other if word >> uint64(63) else node, rng


@kernel
def walk(
    graph: Topology,
    start: Array,
    root: int,
    steps: int,
    rooted: bool,
    max_steps: int,
    key: Array,
    first: int,
    walker: Walker,
    budget: int,
    count: int,
    trees: Array | None,
    meeting_times: Array | None,
) -> int:
    """Vigoda's chain MC: half the time, the root moves to a neighbour and points to it.

    If `rooted`, only steps that end at the first root count, which gives MC_r. For a meeting time,
    a second copy then sets out from `start` with the same excursions: the two agree once every node
    where they differ has been left. The graph must not be padded.
    """
    parent, differs, n = walker.parent, walker.mark, walker.parent.size
    made, position, differing, coupled = restore(walker.counters)
    node, rng, done = uint64(position), restore(walker.rng), 0
    while done < count and budget > 0:
        if made < 0:
            for other in range(uint64(n)):
                parent[other] = start[other]
            made, node, differing, coupled = 0, uint64(root), -1, 0
            rng, budget = seeded(key, first + done), budget - n // 8
        while made < steps and budget > 0:
            following, rng = _lazy_step(graph, node, rng)
            parent[node], node = following, following
            made, budget = made + (not rooted or node == root), budget - 1
        if made < steps:
            break
        if meeting_times is not None:
            if differing < 0:
                differing = 0
                for other in range(n):
                    differs[other] = other != root and parent[other] != start[other]
                    differing += differs[other]
            while (differing or node != root) and coupled <= max_steps and budget > 0:
                node, rng = _lazy_step(graph, node, rng)
                differing, differs[node] = differing - differs[node], 0
                coupled, budget = coupled + (node == root), budget - 1
            if (differing or node != root) and coupled <= max_steps:
                break
            meeting_times[done] = coupled
        if trees is not None:
            _deliver(parent, int64(node), int64(node), trees[done])
        done, made, budget = done + 1, -1, budget - 1
    save(walker.counters, (made, int64(node), differing, coupled))
    save(walker.rng, rng)
    return done


@kernel
def count_edges(offsets: Array, later: Array, trees: Array, counts: Array) -> None:
    """Count the trees' edges. Edge e joins the node whose row it is in to the node later[e]."""
    for tree in trees:
        for node in range(tree.size):
            if tree[node] >= 0:
                low, high = min(node, tree[node]), max(node, tree[node])
                edge, span = offsets[low], offsets[low + 1] - offsets[low]
                while span > 1:
                    edge += (span >> 1) * (later[edge + (span >> 1)] <= high)
                    span -= span >> 1
                counts[edge] += 1
