"""Antivoter and voter paths, up to 64 at a time, with a(X) and b(X) tallied by W at every step.

The lanes share the updated node and nothing else, so each is a true chain. A lane needs only the
colour of its random neighbour, which is 1 with chance (neighbours coloured 1) / degree, and it
needs that count anyway to update a(X). One *tick* is one step of every lane.

The dtypes of the arrays choose the number of lanes and the width of the arithmetic.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import uint8, uint32, uint64

from raysim_kernels.blocks import BLOCK, choose_nodes, fetch_ahead
from raysim_kernels.compiler import inline, kernel
from raysim_kernels.hints import seldom
from raysim_kernels.random import (
    ONE,
    Array,
    Generator,
    Word,
    below,
    fill,
    int64,
    restore,
    save,
)
from raysim_kernels.simd import Vector, lane_count, load, pack, spread, store, unpack, where
from raysim_kernels.tallies import CAPACITY, COPIES, deposit, harvest
from raysim_kernels.topology import Topology, degree_of, first_of


class Weights(NamedTuple):
    """On an irregular graph, edge uv weighs share[u] + share[v], with share ∝ 1 / degree."""

    share: Array
    strength: Array  # the weight of all edges at each node


class Classes(NamedTuple):
    """A complete multipartite graph, where counts by class make a step cost O(1)."""

    of_node: Array
    ones: Array  # (class, lane)


class Mutation(NamedTuple):
    thresholds: tuple[Word, Word]  # 2⁶⁴ · (α1, α1 + α2)
    chances: Array  # (BLOCK · lanes,) room for 64 random bits per step


class Paths(NamedTuple):
    """The lanes of one chain, and room to work."""

    colours: Array  # (n,) one bit per lane
    w: Array  # (lanes,)
    totals: Array  # (3, lanes): a(X), b(X), and the sum of `share` over the ones
    rng: Array
    streams: Array
    copy: Array  # (lanes,) lane % COPIES
    nodes: Array  # (BLOCK,)
    choices: Array  # (BLOCK · lanes,) random bits, and likewise...
    slots: Array  # ...the cell of each step's W
    values: Array  # ...and, in two rows, each step's a(X) and b(X)
    cells: Array  # (1 or 2, slot, limb) for a(X) and, with weights, b(X)


@inline
def _count_ones(graph: Topology, paths: Paths, node: Word, like: Vector) -> Vector:
    """The node's neighbours coloured 1, counted in bytes for as long as they fit."""
    ones = spread(0, paths.choices.dtype, like)
    entry = first_of(graph, node)
    end = entry + degree_of(graph, node)
    while entry < end:
        few = spread(0, uint8, like)
        stop = min(end, entry + uint64(255))
        while entry < stop:
            few = where(unpack(paths.colours[graph.neighbours[entry]]), few + 1, few)
            entry += ONE
        ones += few
    return ones


@inline
def _sum_shares(graph: Topology, paths: Paths, share: Array, node: Word, like: Vector) -> Vector:
    """The sum of `share` over the node's neighbours coloured 1."""
    total = spread(0, share.dtype, like)
    first = first_of(graph, node)
    for entry in range(first, first + degree_of(graph, node)):
        other = graph.neighbours[entry]
        total = where(unpack(paths.colours[other]), total + share[other], total)
    return total


@inline
def _neighbours_one(
    graph: Topology, classes: Classes | None, paths: Paths, node: Word, w: Vector
) -> Vector:
    if classes is None:
        return _count_ones(graph, paths, node, w)
    own_class = load(classes.ones, classes.of_node[node] * lane_count(w), w)
    return spread(w - own_class, paths.choices.dtype, w)


@inline
def _shift(total: Vector, old: Vector, new: Vector, amount: Any) -> Vector:
    """total + amount · (new − old)"""
    total = where(new, total + amount, total)
    return where(old, total - amount, total)


@inline
def _recolour(
    graph: Topology,
    classes: Classes | None,
    weights: Weights | None,
    paths: Paths,
    node: Word,
    new: Vector,
    ones: Vector,
    counts: tuple[Vector, Vector, Vector, Vector],
) -> tuple[Vector, Vector, Vector, Vector]:
    """Give a node its new colours, and return the new W, a(X), b(X) and sum of shares."""
    w, a, b, shares = counts
    old = unpack(paths.colours[node])
    paths.colours[node] = pack(new)
    to_ones = spread(ones, paths.totals.dtype, w)  # the weight of the node's edges to ones
    if classes is not None:
        position = classes.of_node[node] * lane_count(w)
        own_class = load(classes.ones, position, w)
        store(classes.ones, position, _shift(own_class, old, new, 1))
    if weights is not None:
        share = weights.share[node]
        if classes is None:
            to_ones = to_ones * share + _sum_shares(graph, paths, weights.share, node, w)
        else:
            to_ones = (to_ones - spread(own_class, paths.totals.dtype, w)) * share + shares
            shares = _shift(shares, old, new, share)
        b = _shift(b, old, new, to_ones - weights.strength[node])
    return _shift(w, old, new, 1), _shift(a, old, new, to_ones), b, shares


@inline
def _load_counts(paths: Paths) -> tuple[Vector, Vector, Vector, Vector]:
    w, totals = load(paths.w, 0, unpack(paths.colours[0])), paths.totals
    return w, load(totals[0], 0, w), load(totals[1], 0, w), load(totals[2], 0, w)


@inline
def _store_counts(paths: Paths, counts: tuple[Vector, Vector, Vector, Vector]) -> None:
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
        ones = _neighbours_one(graph, classes, paths, node, counts[0])
        new = unpack(colours[node])
        counts = _recolour(graph, classes, weights, paths, node, new, ones, counts)
    _store_counts(paths, counts)


@inline
def _neighbour_is_zero(
    choices: Array, position: int, degree: Word, ones: Vector, rng: Generator
) -> tuple[Vector, Generator]:
    """Whether each lane's uniform neighbour has colour 0.

    Every neighbour owns `span` values of the random bits; the values left over are drawn again.
    """
    span = uint32(np.iinfo(choices.dtype).max) // uint32(degree)
    limit = span * degree
    if seldom(pack(load(choices, position, ones) >= limit) != 0):
        for lane in range(position, position + lane_count(ones)):
            if choices[lane] >= limit:
                choices[lane], rng = below(limit, rng)
    return load(choices, position, ones) >= ones * span, rng


@inline
def _tally(paths: Paths, which: int, steps: int, lanes: int, width: int) -> None:
    cells, values = paths.cells[which], paths.values[which]
    run = steps if lanes == width else lanes
    begin = 0
    while steps > 0:
        deposit(cells, paths.slots, values, begin, begin + min(run, steps))
        begin, steps = begin + width, steps - run


@kernel
def run_paths(
    graph: Topology,
    classes: Classes | None,
    weights: Weights | None,
    mutation: Mutation | None,
    paths: Paths,
    lanes: int,
    steps: int,
    sums: Array,
) -> tuple[int, int]:
    """Make `steps` steps in all on the first `lanes` lanes: antivoter, or voter with `mutation`.

    Adds to sums[a or b, W] the visits and the two limbs of the sum, and returns bounds on the W
    reached. Without weights b(X) follows from a(X) and W, and is not kept.
    """
    counts = _load_counts(paths)
    width = lane_count(counts[0])
    copy = load(paths.copy, 0, counts[0])
    rng = restore(paths.rng)
    n = paths.colours.size
    lowest, highest = n, 0
    while steps > 0:
        low, high = n, 0
        for _ in range(CAPACITY // (BLOCK * -(-width // COPIES))):
            store(paths.w, 0, counts[0])
            for lane in range(width):
                low, high = min(low, int64(paths.w[lane])), max(high, int64(paths.w[lane]))
            rng = choose_nodes(paths.nodes, n, rng)
            if classes is None:
                fetch_ahead(graph, paths.nodes, paths.colours, 1)
            fill(paths.choices, paths.streams)
            if mutation is not None:
                fill(mutation.chances, paths.streams)
            block_steps = min(steps, BLOCK * lanes)
            for tick in range(-(-block_steps // lanes)):
                node, position = paths.nodes[tick], tick * width
                ones = _neighbours_one(graph, classes, paths, node, counts[0])
                degree = degree_of(graph, node)
                new, rng = _neighbour_is_zero(paths.choices, position, degree, ones, rng)
                if mutation is not None:
                    chance = load(mutation.chances, position, new)
                    to_one, to_either = mutation.thresholds
                    new = where(chance < to_either, chance < to_one, new ^ 1)
                counts = _recolour(graph, classes, weights, paths, node, new, ones, counts)
                store(paths.slots, position, counts[0] * COPIES + copy)
                store(paths.values[0], position, counts[1])
                if weights is not None:
                    store(paths.values[1], position, counts[2])
            for which in range(len(paths.cells)):
                _tally(paths, which, block_steps, lanes, width)
            steps -= block_steps
            if steps == 0:
                break
        low, high = max(low - BLOCK, 0), min(high + BLOCK, n)
        for which in range(len(paths.cells)):
            harvest(paths.cells[which], sums[which], low, high)
        lowest, highest = min(lowest, low), max(highest, high)
    _store_counts(paths, counts)
    save(paths.rng, rng)
    return lowest, highest
