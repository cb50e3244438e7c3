"""Antivoter and voter paths, up to 64 at a time, with a(X) and b(X) tallied by W at every step.

The lanes share the updated node and nothing else, so each is a true chain. A lane needs only the
colour of its random neighbour, which is 1 with chance (neighbours coloured 1) / degree, and it
needs that count anyway to update a(X). One *tick* is one step of every lane.

The dtypes of the arrays choose the number of lanes and the width of the arithmetic.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy import uint8, uint32, uint64

from raysim_kernels import ONE, Array, Word, int64
from raysim_kernels.core.compiler import inline, kernel
from raysim_kernels.core.compiler_hints import seldom
from raysim_kernels.core.random import Generator, below, fill, restore, save
from raysim_kernels.core.simd import Vector, lane_count, load, pack, spread, store, unpack, where
from raysim_kernels.graphs.node_blocks import BLOCK, choose_nodes, fetch_ahead
from raysim_kernels.graphs.topology import Topology, degree_of, first_of
from raysim_kernels.spins import tallies
from raysim_kernels.spins.rule import KernelRule, adopted, mutation

Counts: TypeAlias = tuple[Vector, Vector, Vector, Vector]  # W, and the three rows of `totals`


class Weights(NamedTuple):
    """On an irregular graph, edge uv weighs share[u] + share[v], with share ∝ 1 / degree."""

    share: Array
    strength: Array  # the weight of all edges at each node


class Classes(NamedTuple):
    """A complete multipartite graph, where counts by class make a step cost O(1)."""

    of_node: Array
    ones: Array  # (class, lane)


class Paths(NamedTuple):
    """The lanes of one chain, and room to work."""

    colours: Array  # (n,) one bit per lane
    w: Array  # (lanes,)
    totals: Array  # (3, lanes): a(X), b(X), and the sum of `share` over the ones
    rng: Array
    streams: Array
    nodes: Array  # (BLOCK,)
    choices: Array  # (BLOCK · lanes,) random bits, and likewise...
    chances: Array  # ...64 more for each step, if the rule mutates
    levels: Array  # ...each step's W
    values: Array  # ...and, in two rows, each step's a(X) and b(X)
    slots: Array  # (BLOCK / 2 · lanes,)
    cells: Array  # (1 or 2, slot, step, limb) for a(X) and, with weights, b(X)


@inline
def _look_around(
    graph: Topology,
    classes: Classes | None,
    weights: Weights | None,
    paths: Paths,
    node: Word,
    counts: Counts,
) -> tuple[Vector, Vector]:
    """The number of the node's neighbours coloured 1 and, with weights, the sum of their shares."""
    w, _, _, all_shares = counts
    ones, shares = spread(0, paths.choices.dtype, w), spread(0, paths.totals.dtype, w)
    if classes is not None:
        own_class = load(classes.ones, classes.of_node[node] * lane_count(w), w)
        if weights is not None:
            shares = all_shares - spread(own_class, paths.totals.dtype, w) * weights.share[node]
        return spread(w - own_class, paths.choices.dtype, w), shares
    entry = first_of(graph, node)
    end = entry + degree_of(graph, node)
    while entry < end:
        few = spread(0, uint8, w)  # counting in bytes is quicker, for as long as they hold it
        stop = min(end, entry + uint64(255))
        while entry < stop:
            other = graph.neighbours[entry]
            is_one = unpack(paths.colours[other])
            few = where(is_one, few + 1, few)
            if weights is not None:
                shares = where(is_one, shares + weights.share[other], shares)
            entry += ONE
        ones += few
    return ones, shares


@inline
def _shift(total: Vector, old: Vector, new: Vector, amount: Any) -> Vector:
    """total + amount · (new − old)"""
    total = where(new, total + amount, total)
    return where(old, total - amount, total)


@inline
def _recolour(
    classes: Classes | None,
    weights: Weights | None,
    paths: Paths,
    node: Word,
    new: Vector,
    around: tuple[Vector, Vector],
    counts: Counts,
) -> Counts:
    """Give a node its new colours."""
    w, a, b, all_shares = counts
    old = unpack(paths.colours[node])
    paths.colours[node] = pack(new)
    to_ones = spread(around[0], paths.totals.dtype, w)  # the weight of the node's edges to ones
    if classes is not None:
        position = classes.of_node[node] * lane_count(w)
        store(classes.ones, position, _shift(load(classes.ones, position, w), old, new, 1))
    if weights is not None:
        to_ones = to_ones * weights.share[node] + around[1]
        b = _shift(b, old, new, to_ones - weights.strength[node])
        if classes is not None:
            all_shares = _shift(all_shares, old, new, weights.share[node])
    return _shift(w, old, new, 1), _shift(a, old, new, to_ones), b, all_shares


@inline
def _load_counts(paths: Paths) -> Counts:
    w, totals = load(paths.w, 0, unpack(paths.colours[0])), paths.totals
    return w, load(totals[0], 0, w), load(totals[1], 0, w), load(totals[2], 0, w)


@inline
def _store_counts(paths: Paths, counts: Counts) -> None:
    store(paths.w, 0, counts[0])
    store(paths.totals[0], 0, counts[1])
    store(paths.totals[1], 0, counts[2])
    store(paths.totals[2], 0, counts[3])


@kernel
def paint(
    graph: Topology, classes: Classes | None, weights: Weights | None, paths: Paths, colours: Array
) -> None:
    """Bring the paths to these colours one node at a time, which keeps their counts right."""
    counts = _load_counts(paths)
    for node in range(uint64(colours.size)):
        around = _look_around(graph, classes, weights, paths, node, counts)
        new = unpack(colours[node])
        counts = _recolour(classes, weights, paths, node, new, around, counts)
    _store_counts(paths, counts)


@inline
def _neighbour_colour(
    choices: Array, position: int, degree: Word, ones: Vector, rng: Generator
) -> tuple[Vector, Generator]:
    """The colour of each lane's uniform neighbour.

    Every neighbour owns `span` values of the random bits; the values left over are drawn again.
    """
    span = uint32(np.iinfo(choices.dtype).max) // uint32(degree)
    limit = span * degree
    if seldom(pack(load(choices, position, ones) >= limit) != 0):
        for lane in range(position, position + lane_count(ones)):
            if choices[lane] >= limit:
                choices[lane], rng = below(limit, rng)
    return load(choices, position, ones) < ones * span, rng


@inline
def _tally(paths: Paths, steps: int, lanes: int, like: Vector) -> None:
    """Tally a block's first steps, counted tick by tick over its first lanes."""
    width, (pairs, left) = lane_count(like), divmod(steps, 2 * lanes)
    ticks = 2 * (pairs + (left > 0))
    tallies.pair_levels(paths.levels, paths.slots, ticks, like)
    for lane in range(max(left - lanes, 0), min(left, lanes)):
        level = paths.levels[2 * pairs * width + lane]
        paths.slots[pairs * width + lane] = level * tallies.SLOTS + tallies.LONE
    for which in range(len(paths.cells)):
        cells, values = paths.cells[which], paths.values[which]
        tallies.pair_values(values, ticks, like)
        if lanes == width:
            tallies.deposit(cells, paths.slots, values, 0, pairs * width)
        else:
            for begin in range(0, pairs * width, width):
                tallies.deposit(cells, paths.slots, values, begin, begin + lanes)
        tallies.deposit(cells, paths.slots, values, pairs * width, pairs * width + min(left, lanes))


@kernel
def run_paths(
    graph: Topology,
    classes: Classes | None,
    weights: Weights | None,
    rule: KernelRule,
    paths: Paths,
    lanes: int,
    steps: int,
    sums: Array,
) -> tuple[int, int]:
    """Make `steps` steps in all on the first `lanes` lanes.

    Adds to sums[a or b, W] the visits and the two limbs of the sum, and returns bounds on the W
    reached. Without weights b(X) follows from a(X) and W, and is not kept.
    """
    counts = _load_counts(paths)
    width = lane_count(counts[0])
    rng = restore(paths.rng)
    n = paths.colours.size
    lowest, highest = n, 0
    while steps > 0:
        low, high = n, 0
        for _ in range(tallies.CAPACITY // (BLOCK // 2 * width)):
            store(paths.w, 0, counts[0])
            for lane in range(width):
                low, high = min(low, int64(paths.w[lane])), max(high, int64(paths.w[lane]))
            rng = choose_nodes(paths.nodes, n, rng)
            if classes is None:
                fetch_ahead(graph, paths.nodes, paths.colours, 1)
            fill(paths.choices, paths.streams)
            if rule.mutates:
                fill(paths.chances, paths.streams)
            block_steps = min(steps, BLOCK * lanes)
            for tick in range(-(-block_steps // lanes)):
                node, position = paths.nodes[tick], tick * width
                around = _look_around(graph, classes, weights, paths, node, counts)
                degree = degree_of(graph, node)
                seen, rng = _neighbour_colour(paths.choices, position, degree, around[0], rng)
                new = adopted(rule, seen)
                if rule.mutates:
                    mutates, colour = mutation(rule, load(paths.chances, position, new))
                    new = where(mutates, colour, new)
                counts = _recolour(classes, weights, paths, node, new, around, counts)
                store(paths.levels, position, counts[0])
                store(paths.values[0], position, counts[1])
                if weights is not None:
                    store(paths.values[1], position, counts[2])
            _tally(paths, block_steps, lanes, counts[0])
            steps -= block_steps
            if steps == 0:
                break
        low, high = max(low - BLOCK, 0), min(high + BLOCK, n)
        for which in range(len(paths.cells)):
            tallies.harvest(paths.cells[which], sums[which], low, high)
        lowest, highest = min(lowest, low), max(highest, high)
    _store_counts(paths, counts)
    save(paths.rng, rng)
    return lowest, highest
