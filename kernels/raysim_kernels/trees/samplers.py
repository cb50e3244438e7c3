"""Exact spanning trees from random walks, and the walks' cover times."""

from numpy import uint64

from raysim_kernels import Array, int64
from raysim_kernels.core.distributions import gamma, poisson
from raysim_kernels.core.resumable import BETWEEN, ENDED, Draw, Progress, resumable
from raysim_kernels.graphs.topology import Topology
from raysim_kernels.trees.random_walk import Walker, begin, deliver, step


@resumable
def wilson(
    draw: Draw,
    graph: Topology,
    cumulative: Array | None,
    walker: Walker,
    exits: Array | None,  # the walker's, or None to do without
    roots: tuple[int, int],  # a tree is grown from the first, and handed over rooted at the second
    trees: Array,
) -> Progress:
    """Wilson's algorithm: walk from each node until the tree is hit, and add the last exits."""
    row, (origin, position, _, _), budget, rng = draw
    parent, in_tree, n, node = walker.parent, walker.mark, walker.parent.size, uint64(position)
    if origin == BETWEEN:
        rng = begin(graph, cumulative, exits, in_tree, rng)
        origin, node, in_tree[roots[0]] = 0, uint64(0), 1
    while origin < n:
        while not in_tree[node] and budget > 0:
            following, rng = step(graph, cumulative, exits, node, rng)
            parent[node], node, budget = following, following, budget - 1
        if budget <= 0:
            return (origin, int64(node), 0, 0), 0, rng
        node = uint64(origin)
        while not in_tree[node]:
            in_tree[node], node = 1, uint64(parent[node])
        origin += 1
        node = uint64(origin)
    deliver(parent, roots[0], roots[1], trees[row])
    return ENDED, budget - n, rng


@resumable
def cover(
    draw: Draw,
    graph: Topology,
    cumulative: Array | None,
    walker: Walker,
    root: int,
    max_steps: int,
    trees: Array | None,
    cover_times: Array | None,
    coupling_times: Array | None,
) -> Progress:
    """Walk from the root until every node is seen. First entrances form a tree (Aldous, Broder).

    For a coupling time, walk on to the root, and add the pauses that a lazy walk would have made.
    A walk of more than `max_steps` is given up, with a coupling time above that.
    """
    row, (unseen, position, steps, covered_at), budget, rng = draw
    (parent, seen, exits), n, node = walker, walker.parent.size, uint64(position)
    if unseen == BETWEEN:
        rng, budget = begin(graph, cumulative, exits, seen, rng), budget - n
        unseen, node, steps, covered_at, seen[root] = n - 1, uint64(root), 0, 0, 1
    if unseen:
        while unseen and budget > 0:
            following, rng = step(graph, cumulative, exits, node, rng)
            steps, budget = steps + (following != node), budget - 1
            if trees is not None and not seen[following]:
                parent[following] = node
            unseen, seen[following], node = unseen - 1 + seen[following], 1, following
        covered_at = steps
    if coupling_times is not None:
        while not unseen and node != root and budget > 0:
            following, rng = step(graph, cumulative, exits, node, rng)
            node, steps, budget = following, steps + (following != node), budget - 1
        if (unseen or node != root) and steps <= max_steps:
            return (unseen, int64(node), steps, covered_at), 0, rng
        pauses = 0
        if steps:
            mean, rng = gamma(float(steps), rng)
            pauses, rng = poisson(mean, rng)
        coupling_times[row] = steps + pauses
    elif unseen:
        return (unseen, int64(node), steps, covered_at), 0, rng
    if cover_times is not None:
        cover_times[row] = min(covered_at, max_steps)
    if trees is not None:
        deliver(parent, root, root, trees[row])
    return ENDED, budget, rng


@resumable
def from_the_past(
    draw: Draw, graph: Topology, cumulative: Array | None, walker: Walker, root: int, trees: Array
) -> Progress:
    """Propp and Wilson's coupling from the past, with ever older excursions from the root.

    A node's parent is its last exit in the latest excursion that visits it: the first one drawn.
    """
    row, (unseen, position, excursion, _), budget, rng = draw
    (parent, visited_in, exits), n, node = walker, walker.parent.size, uint64(position)
    if unseen == BETWEEN:
        rng = begin(graph, cumulative, exits, visited_in, rng)
        unseen, node, excursion = n - 1, uint64(root), 0
    while (unseen or node != root) and budget > 0:
        following, rng = step(graph, cumulative, exits, node, rng)
        if node == root:
            excursion += 1
        elif not visited_in[node]:
            visited_in[node], unseen = excursion, unseen - 1
        parent[node] = following if visited_in[node] == excursion else parent[node]
        node, budget = following, budget - 1
    if unseen or node != root:
        return (unseen, int64(node), excursion, 0), 0, rng
    deliver(parent, root, root, trees[row])
    return ENDED, budget - n, rng
