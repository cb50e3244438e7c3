"""Exact spanning trees from random walks, and the walks' cover times."""

from numpy import uint64

from raysim_kernels import Array
from raysim_kernels.core.compiler import kernel
from raysim_kernels.core.distributions import gamma, poisson
from raysim_kernels.core.random import int64, restore, save, seeded
from raysim_kernels.graphs.topology import Topology
from raysim_kernels.trees.random_walk import Walker, begin, deliver, step


@kernel
def wilson(
    graph: Topology,
    cumulative: Array | None,
    exits: Array | None,
    roots: tuple[int, int],
    key: Array,
    first: int,
    walker: Walker,
    budget: int,
    trees: Array,
) -> int:
    """Wilson's algorithm: walk from each node until the tree is hit, and add the last exits.

    Trees are grown from roots[0] and handed over rooted at roots[1]. `exits` is the walker's, or
    None to do without. Returns the draws finished.
    """
    parent, in_tree, n = walker.parent, walker.mark, walker.parent.size
    origin, node, rng = walker.counters[0], uint64(walker.counters[1]), restore(walker.rng)
    done = 0
    while done < len(trees) and budget > 0:
        if origin < 0:
            rng = begin(graph, cumulative, exits, in_tree, seeded(key, first + done))
            origin, node, in_tree[roots[0]] = 0, uint64(0), 1
        while origin < n:
            while not in_tree[node] and budget > 0:
                following, rng = step(graph, cumulative, exits, node, rng)
                parent[node], node, budget = following, following, budget - 1
            if budget <= 0:
                break
            node = uint64(origin)
            while not in_tree[node]:
                in_tree[node], node = 1, uint64(parent[node])
            origin += 1
            node = uint64(origin)
        if origin == n:
            deliver(parent, roots[0], roots[1], trees[done])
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
    parent, seen, exits, n = walker.parent, walker.mark, walker.exits, walker.parent.size
    unseen, position, steps, covered_at = restore(walker.counters)
    node, rng, done = uint64(position), restore(walker.rng), 0
    while done < count and budget > 0:
        if unseen < 0:
            rng = begin(graph, cumulative, exits, seen, seeded(key, first + done))
            unseen, node, steps, covered_at, seen[root] = n - 1, uint64(root), 0, 0, 1
            budget -= n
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
            deliver(parent, root, root, trees[done])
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
    parent, visited_in, exits, n = walker.parent, walker.mark, walker.exits, walker.parent.size
    unseen, node, excursion = walker.counters[0], uint64(walker.counters[1]), walker.counters[2]
    rng, done = restore(walker.rng), 0
    while done < len(trees) and budget > 0:
        if unseen < 0:
            rng = begin(graph, cumulative, exits, visited_in, seeded(key, first + done))
            unseen, node, excursion = n - 1, uint64(root), 0
        while (unseen or node != root) and budget > 0:
            following, rng = step(graph, cumulative, exits, node, rng)
            if node == root:
                excursion += 1
            elif not visited_in[node]:
                visited_in[node], unseen = excursion, unseen - 1
            parent[node] = following if visited_in[node] == excursion else parent[node]
            node, budget = following, budget - 1
        if not unseen and node == root:
            deliver(parent, root, root, trees[done])
            done, unseen, budget = done + 1, -1, budget - n
    walker.counters[0], walker.counters[1], walker.counters[2] = unseen, node, excursion
    save(walker.rng, rng)
    return done
