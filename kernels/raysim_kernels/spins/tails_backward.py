"""Weighted particles that run the antivoter model backwards, and so reach the deepest tails.

With colours ±1, 2W − n is Σ mass(v) · colour(v), where every mass is 1. Going into the past, a node
that looked at a neighbour hands its mass over, negated. In the end one mass m is left, on a node
whose colour is a fair coin, so 2W − n is ±m. Σ |mass| only ever falls, when two masses *clash*.
Half of its fall is a particle's *level*, which ends as min(W, n − W).

So a deep level is a history with few clashes. Each particle offers some random moves; each level
keeps some of the offers that reach it, and reweights them so that no expectation changes. Offers
are kept in proportion to weight × *promise*, a guess at the chance to go on without a clash. A poor
guess adds noise, but leaves the expected weights right.
"""

import math
from typing import NamedTuple

from numpy import uint16, uint64

from raysim_kernels import HALF, Array, Word, int64
from raysim_kernels.core.compiler import inline, kernel
from raysim_kernels.core.random import Generator, next_word, scale, seeded, uniform
from raysim_kernels.core.simd import Vector, lane_sum, load, spread, store, unpack, where
from raysim_kernels.graphs.topology import Topology, degree_of, first_of, random_neighbour

STRIDE = 64  # rows by node are padded to a multiple of this
WALKERS, LEVEL, REMOTE = range(3)  # the columns of `counts`


class Guide(NamedTuple):
    """The log promise is minus the sum of three penalties.

    ln 2 for each walker; on each edge, the couplings of its ends times the signs of their masses;
    and the level's `pull` times each node's remoteness from the nearest node that has moved, since
    that is how long it must wait, in danger of a clash, for room to move.
    """

    coupling: Array  # by node
    remoteness: Array  # (node, node) in bytes
    pull: Array  # by level
    particles: Array  # by level


class Histories(NamedTuple):
    """Particles, of which the first size[0] are in use."""

    size: Array
    mass: Array  # (particle, node)
    walkers: Array  # (particle, node): the nodes with mass come first
    remoteness: Array  # (particle, node)
    counts: Array  # (particle, 3): walkers, level, and total remoteness
    log_weight: Array
    penalty: Array  # on the edges


class Offers(NamedTuple):
    """Room for the moves on offer, with what each would make of its particle."""

    move: Array  # (offer, 3): particle, walker, destination
    counts: Array
    penalty: Array
    log_promise: Array
    worth: Array  # weight × promise: its log at first, and then as a share of the level's best
    by_level: Array  # (3, level)


@inline
def _sign(mass: Word) -> int:
    return int64(mass > 0) - int64(mass < 0)


@inline
def _field(graph: Topology, coupling: Array, mass: Array, node: Word) -> float:
    first, total = first_of(graph, node), 0.0
    for entry in range(first, first + degree_of(graph, node)):
        other = graph.neighbours[entry]
        total += (coupling[node] + coupling[other]) * _sign(mass[other])
    return total


@inline
def _penalty_change(graph: Topology, coupling: Array, mass: Array, node: Word, to: Word) -> float:
    mover, change = _sign(mass[node]), _sign(mass[to] - mass[node]) - _sign(mass[to])
    others = _field(graph, coupling, mass, to) - (coupling[node] + coupling[to]) * mover
    return float(change * others - mover * _field(graph, coupling, mass, node))


@inline
def _chunk(row: Array, position: int) -> Vector:
    return load(row, position, unpack(uint64(0)))


@inline
def _nearer(row: Array, other: Array, position: int) -> Vector:
    first, second = _chunk(row, position), _chunk(other, position)
    return where(first < second, first, second)


@inline
def _total_nearer(row: Array, other: Array) -> int:
    total = spread(0, uint16, unpack(uint64(0)))
    for position in range(0, row.size, STRIDE):
        total += _nearer(row, other, position)
    return int64(lane_sum(total))


@inline
def _random_move(
    graph: Topology, walkers: Array, count: int, rng: Generator
) -> tuple[Word, Word, Generator]:
    word, rng = next_word(rng)
    walker, rng = scale(word >> HALF, count, rng)
    to, rng = random_neighbour(graph, uint64(walkers[walker]), word, rng)
    return walker, to, rng


@inline
def _move(mass: Array, walkers: Array, count: int, walker: Word, to: Word) -> None:
    node, met = walkers[walker], mass[to]
    mass[to], mass[node] = met - mass[node], 0
    walkers[walker] = walkers[count - 1] if met else to
    if not mass[to]:  # equal masses have cancelled
        place = 0
        while walkers[place] != to:
            place += 1
        walkers[place] = walkers[count - 2]


@inline
def _offer(
    graph: Topology,
    guide: Guide,
    old: Histories,
    offers: Offers,
    tries: int,
    patience: int,
    ended: Array,
    rng: Generator,
) -> tuple[int, Generator]:
    """Draw every particle's offers, and count them."""
    made, log_tries, best = 0, math.log(tries), offers.by_level[0]
    for k in range(uint64(old.size[0])):
        mass, walkers, count = old.mass[k], old.walkers[k], int64(old.counts[k, WALKERS])
        log_weight = old.log_weight[k] - log_tries
        for _ in range(tries):
            walker, to, rng = _random_move(graph, walkers, count, rng)
            for _ in range(patience):
                if mass[to]:
                    break
                _move(mass, walkers, count, walker, to)
                walker, to, rng = _random_move(graph, walkers, count, rng)
            node = uint64(walkers[walker])
            mover, met = int64(mass[node]), int64(mass[to])
            level = old.counts[k, LEVEL] + (abs(mover) + abs(met) - abs(met - mover) >> 1)
            left = count - (met != 0) - (met == mover)
            if level >= ended.size:
                continue
            if left <= 1:
                apart = abs(ended[level] - log_weight)
                ended[level] = max(ended[level], log_weight) + math.log1p(math.exp(-apart))
                continue
            penalty, remote = 0.0, 0
            if not patience:
                penalty = old.penalty[k] + _penalty_change(graph, guide.coupling, mass, node, to)
                if guide.pull[level] and old.counts[k, REMOTE]:
                    remote = _total_nearer(old.remoteness[k], guide.remoteness[node])
            log_promise = -left * math.log(2) - penalty - guide.pull[level] * remote
            move, counts = offers.move[made], offers.counts[made]
            move[0], move[1], move[2] = k, walker, to
            counts[WALKERS], counts[LEVEL], counts[REMOTE] = left, level, remote
            offers.penalty[made], offers.log_promise[made] = penalty, log_promise
            offers.worth[made] = log_weight + log_promise
            best[level], made = max(best[level], offers.worth[made]), made + 1
    return made, rng


@inline
def _accept(
    guide: Guide, old: Histories, offers: Offers, offer: Word, new: Histories, child: Word
) -> None:
    k, walker, to = offers.move[offer, 0], offers.move[offer, 1], offers.move[offer, 2]
    count, from_mover = old.counts[k, WALKERS], guide.remoteness[old.walkers[k, walker]]
    for position in range(0, from_mover.size, STRIDE):
        store(new.mass[child], position, _chunk(old.mass[k], position))
        if position < count:
            store(new.walkers[child], position, _chunk(old.walkers[k], position))
        if offers.counts[offer, REMOTE]:
            store(new.remoteness[child], position, _nearer(old.remoteness[k], from_mover, position))
    _move(new.mass[child], new.walkers[child], count, walker, to)
    for column in range(3):
        new.counts[child, column] = offers.counts[offer, column]
    new.penalty[child] = offers.penalty[offer]


@inline
def _keep(
    guide: Guide,
    old: Histories,
    offers: Offers,
    made: int,
    new: Histories,
    ended: Array,
    rng: Generator,
) -> Generator:
    """Resample each level's offers systematically."""
    log_unit, unit, reach = offers.by_level[0], offers.by_level[1], offers.by_level[2]
    for offer in range(uint64(made)):
        level = offers.counts[offer, LEVEL]
        offers.worth[offer] = math.exp(offers.worth[offer] - log_unit[level])
        unit[level] += offers.worth[offer]
    for level in range(ended.size):
        # Histories that have ended claim their share of the particles, so that a level dies out.
        unit[level] += math.exp(min(ended[level] - log_unit[level], 700.0))
        unit[level] /= guide.particles[level]
        log_unit[level] += math.log(unit[level])
        reach[level], rng = uniform(rng)
    child = uint64(0)
    for offer in range(uint64(made)):
        level = offers.counts[offer, LEVEL]
        reach[level] += offers.worth[offer] / unit[level]
        while reach[level] >= 1:
            _accept(guide, old, offers, offer, new, child)
            new.log_weight[child] = log_unit[level] - offers.log_promise[offer]
            reach[level], child = reach[level] - 1, child + uint64(1)
    new.size[0] = child
    return rng


@kernel
def go_back(
    graph: Topology,
    guide: Guide,
    histories: tuple[Histories, Histories],
    offers: Offers,
    tries: int,
    patience: int,
    key: Array,
    number: int,
    ended: Array,
) -> None:
    """One round: from the first histories to the second and back. ended[level] is a log weight.

    Each particle makes `tries` offers. Once walkers are sparse it makes one instead, after up to
    `patience` moves onto empty nodes, and the promise counts only the walkers.
    """
    rng = seeded(key, number)
    for turn in range(2):
        for level in range(ended.size):
            offers.by_level[0, level], offers.by_level[1, level] = -math.inf, 0.0
        old, new = histories[turn], histories[1 - turn]
        made, rng = _offer(graph, guide, old, offers, tries, patience, ended, rng)
        rng = _keep(guide, old, offers, made, new, ended, rng)
