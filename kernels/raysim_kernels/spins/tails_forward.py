"""Weighted particles on every level of W, which reach tails that no path would.

The particles follow the jump chain, whose every step changes W. A particle does not choose between
up and down: its weight is split between the two in proportion to their chances, and each level
then resamples what arrives from its neighbours, keeping the total weight exactly. So the expected
weight of every state evolves just as under the chain, with any number of particles.

The deep tails are fed by states that are rare on their own level: those that can still move
outwards. Arrivals are therefore sorted into strata by that chance, and every stratum is kept alive.
"""

import math
from typing import NamedTuple

from numpy import uint64

from raysim_kernels import HALF, ONE, Array, Word, int64
from raysim_kernels.core.compiler import inline, kernel
from raysim_kernels.core.random import Generator, next_word, scale, seeded, uniform
from raysim_kernels.graphs.topology import Topology, degree_of, first_of, random_neighbour

STRATA = 64
NEGLIGIBLE = 1e-290  # a share of a level's weight below which the arithmetic would overflow


class Rates(NamedTuple):
    nodes: int
    centre: float  # the mean of W, from which "outwards" is reckoned
    flip: int  # 1 if a node takes the opposite of its neighbour's colour
    to_one: float  # the chances to mutate
    to_zero: float
    share: Array  # by node, or by class: unit / degree
    per_share: float  # the chance to look at a neighbour, over the unit
    fineness: float  # strata for each node that is expected to flip outwards
    evenness: float  # the part of the particles dealt equally to the strata, and not by weight


class Swarm(NamedTuple):
    """The particles on the even levels or on the odd ones; level w is row w // 2."""

    size: Array
    log_total: Array  # of the level's weight
    stay: Array  # (row, particle): its share of that weight, times its mean holding time
    stratum: Array
    state: Array  # (row, particle, word): a bit for each node, or a count for each class
    pull: Array  # (row, particle, colour): Σ share · (neighbours that would flip it), over nodes
    moves: Array  # (row, particle, colour): n times the chance that a node of this colour flips


@inline
def _colour(state: Array, node: Word) -> int:
    return int64(state[uint64(node) >> uint64(6)] >> (uint64(node) & uint64(63)) & ONE)


@inline
def _flip_node(graph: Topology, rates: Rates, state: Array, pull: Array, node: Word) -> None:
    """An edge can flip its ends if they agree (antivoter) or differ (voter). That now reverses."""
    old, first, degree = _colour(state, node), first_of(graph, node), degree_of(graph, node)
    state[uint64(node) >> uint64(6)] ^= ONE << (uint64(node) & uint64(63))
    ones = ones_share = all_share = 0
    for entry in range(first, first + degree):
        other = graph.neighbours[entry]
        colour = _colour(state, other)
        ones, all_share = ones + colour, all_share + rates.share[other]
        ones_share += colour * rates.share[other]
    zeros, sign = int64(degree) - ones, 1 if old != rates.flip else -1
    pull[1] += sign * ones_share
    pull[0] -= sign * (all_share - ones_share)
    were_able = ones if old == rates.flip else zeros
    pull[old] -= rates.share[node] * were_able
    pull[1 - old] += rates.share[node] * (int64(degree) - were_able)


@inline
def _pick_node(
    graph: Topology, rates: Rates, state: Array, colour: int, mutates: bool, rng: Generator
) -> tuple[Word, Generator]:
    """Propose the chain's own updates until one flips a node of this colour."""
    while True:
        word, rng = next_word(rng)
        node, rng = scale(word >> HALF, rates.nodes, rng)
        other, rng = random_neighbour(graph, node, word, rng)
        would_flip = _colour(state, other) ^ rates.flip ^ colour
        if (1 ^ _colour(state, node) ^ colour) & (would_flip | mutates):
            return node, rng


@inline
def _class_chances(
    rates: Rates, sizes: Array, state: Array, own: int, w: int
) -> tuple[float, float]:
    """n times the chances that a 0, and a 1, in this class of a multipartite graph flips."""
    size, ones = sizes[own], int64(state[own])
    around, per_neighbour = w - ones, rates.per_share * rates.share[own]
    to_one = rates.nodes - size - around if rates.flip else around
    to_zero = rates.nodes - size - to_one
    return (
        (size - ones) * (rates.to_one + per_neighbour * to_one),
        ones * (rates.to_zero + per_neighbour * to_zero),
    )


@inline
def _settle(
    rates: Rates, sizes: Array | None, swarm: Swarm, w: int, k: Word, weight: float
) -> None:
    """Work out a new particle's chances to move, and what follows from them."""
    row, n = uint64(w >> 1), rates.nodes
    if sizes is None:
        up = rates.to_one * (n - w) + rates.per_share * swarm.pull[row, k, 0]
        down = rates.to_zero * w + rates.per_share * swarm.pull[row, k, 1]
    else:
        up = down = 0.0
        for own in range(uint64(sizes.size)):
            rise, fall = _class_chances(rates, sizes, swarm.state[row, k], own, w)
            up, down = up + rise, down + fall
    swarm.moves[row, k, 0], swarm.moves[row, k, 1] = up, down
    swarm.stay[row, k] = weight / (up + down)
    swarm.stratum[row, k] = int(rates.fineness * (down if w < rates.centre else up) + 0.5) % STRATA


@inline
def _step(
    graph: Topology,
    rates: Rates,
    sizes: Array | None,
    state: Array,
    pull: Array,
    w: int,
    colour: int,
    chance: float,
    rng: Generator,
) -> Generator:
    """One step from level w, given that it flips a node of this colour, which has this chance."""
    if sizes is None:
        mutates = False
        if not rates.flip:
            u, rng = uniform(rng)
            mutates = u * chance >= rates.per_share * pull[colour]
        node, rng = _pick_node(graph, rates, state, colour, mutates, rng)
        _flip_node(graph, rates, state, pull, node)
    else:
        u, rng = uniform(rng)
        left, chosen = u * chance, uint64(0)
        for own in range(uint64(sizes.size)):
            rise, fall = _class_chances(rates, sizes, state, own, w)
            own_chance = fall if colour else rise
            chosen = uint64(own) if (left >= 0) & (own_chance > 0) else chosen
            left -= own_chance
        state[chosen] = int64(state[chosen]) + 1 - 2 * colour
    return rng


@inline
def _deal(rates: Rates, strata: Array, particles: int, rng: Generator) -> tuple[float, Generator]:
    """Share out the particles among the strata, at least one each. Returns their total weight."""
    mass, density, reach, owed = strata[0], strata[1], strata[2], strata[3]
    total, occupied = 0.0, 0
    for s in range(STRATA):
        total, occupied = total + mass[s], occupied + (mass[s] > NEGLIGIBLE)
    for s in range(STRATA):
        density[s] = reach[s] = owed[s] = 0.0
        if mass[s] > NEGLIGIBLE:
            claim = rates.evenness / occupied + (1 - rates.evenness) * mass[s] / total
            owed[s] = 1 + math.floor((particles - occupied) * claim)
            density[s] = owed[s] / mass[s]
            reach[s], rng = uniform(rng)
    return total, rng


@inline
def _refill(
    graph: Topology,
    rates: Rates,
    sizes: Array | None,
    old: Swarm,
    new: Swarm,
    w: int,
    room: tuple[Array, Array, Array],
    rng: Generator,
) -> Generator:
    """Resample level w, systematically within strata, from the weight that steps onto it."""
    flux, parent, strata = room
    mass, density, reach, owed = strata[0], strata[1], strata[2], strata[3]
    sources = range(abs(w - 1), min(w + 1, rates.nodes) + 1, 2)
    reference = -math.inf
    for source in sources:
        reference = max(reference, old.log_total[source >> 1])
    for s in range(STRATA):
        mass[s] = 0.0
    for source in sources:
        colour, row = uint64(source > w), uint64(source >> 1)
        level_weight = math.exp(old.log_total[row] - reference)
        for k in range(uint64(old.size[row])):
            flux[colour, k] = level_weight * old.stay[row, k] * old.moves[row, k, colour]
            mass[old.stratum[row, k]] += flux[colour, k]
    total, rng = _deal(rates, strata, flux.shape[1], rng)

    # Each parent signs the place of its first child; one with none is overwritten by the next.
    made = uint64(0)
    for place in range(parent.size):
        parent[place] = 0
    for source in sources:
        colour, row = uint64(source > w), uint64(source >> 1)
        for k in range(uint64(old.size[row])):
            s = old.stratum[row, k]
            reached = reach[s] + flux[colour, k] * density[s]
            parent[made] = colour << HALF | k
            made += uint64(int(min(reached, owed[s])) - int(min(reach[s], owed[s])))
            reach[s] = reached

    signed: Word = uint64(0)
    own_row = uint64(w >> 1)
    for child in range(made):
        signed = max(signed, parent[child])
        colour, k = signed >> HALF, signed % (ONE << HALF)
        source = w - 1 + 2 * int64(colour)
        row, state, pull = uint64(source >> 1), new.state[own_row, child], new.pull[own_row, child]
        for word in range(uint64(state.size)):
            state[word] = old.state[row, k, word]
        if sizes is None:
            pull[0], pull[1] = old.pull[row, k, 0], old.pull[row, k, 1]
        chance = old.moves[row, k, colour]
        rng = _step(graph, rates, sizes, state, pull, source, int64(colour), chance, rng)
        _settle(rates, sizes, new, w, child, 1 / (density[old.stratum[row, k]] * total))
    new.size[own_row] = made
    new.log_total[own_row] = reference + math.log(total) if made else -math.inf
    return rng


@inline
def _measure(swarm: Swarm, w: int, sums: Array) -> None:
    """Add to the level's (log scale, time, weight stepping up, weight stepping down)."""
    row = w >> 1
    if not swarm.size[row]:
        return
    time = up = down = 0.0
    for k in range(uint64(swarm.size[row])):
        stay = swarm.stay[row, k]
        time += stay
        up += stay * swarm.moves[row, k, 0]
        down += stay * swarm.moves[row, k, 1]
    log_scale = max(sums[0], swarm.log_total[row])
    past, present = math.exp(sums[0] - log_scale), math.exp(swarm.log_total[row] - log_scale)
    sums[0], sums[1] = log_scale, past * sums[1] + present * time
    sums[2], sums[3] = past * sums[2] + present * up, past * sums[3] + present * down


@kernel
def place(
    graph: Topology,
    rates: Rates,
    sizes: Array | None,
    classes: Array | None,
    swarm: Swarm,
    colours: Array,
) -> None:
    """Add an exact draw. Draws stand for equal times, not for equal numbers of jumps."""
    w = 0
    for colour in colours:
        w += colour
    row = w >> 1
    k = swarm.size[row]
    state, pull = swarm.state[row, k], swarm.pull[row, k]
    if classes is None:
        for node in range(rates.nodes):
            pull[0] += rates.flip * rates.share[node] * int64(degree_of(graph, node))
        for node in range(rates.nodes):
            if colours[node]:
                _flip_node(graph, rates, state, pull, uint64(node))
    else:
        for node in range(rates.nodes):
            state[classes[node]] += uint64(colours[node])
    _settle(rates, sizes, swarm, w, uint64(k), 1.0)
    swarm.stay[row, k] = 1.0
    swarm.size[row], swarm.log_total[row] = k + 1, 0.0


@kernel
def run_rounds(
    graph: Topology,
    rates: Rates,
    sizes: Array | None,
    swarms: tuple[Swarm, Swarm],
    parity: int,
    room: tuple[Array, Array, Array],
    key: Array,
    first: int,
    rounds: int,
    measuring: bool,
    sums: Array,
) -> None:
    """Rounds `first` onwards. In each, the weight leaves the levels of this parity and returns."""
    for number in range(first, first + rounds):
        rng = seeded(key, number)
        for half in range(2):
            for w in range(parity ^ half ^ 1, rates.nodes + 1, 2):
                rng = _refill(graph, rates, sizes, swarms[half], swarms[1 - half], w, room, rng)
                if measuring:
                    _measure(swarms[1 - half], w, sums[w])
