"""Exact draws for the antivoter and voter models: coupling from the past, run backwards.

Looking into the past, a node's colour traces back along a random walk. Put a walker on every
node; move a uniform walker to a uniform neighbour, flipping its parity in the antivoter model.
Walkers that meet have one ancestor, so they merge. Without mutation the last walker is coloured
by a fair coin; with it, every walker ends at a mutation that names its colour. Unwinding the
merges then colours every node, with exactly the stationary law.

The coupling time counts chain steps, most of which update a node that holds no walker. Those
are counted without being simulated. Give every node a Poisson clock of rate 1 and watch K of
them, among which are all that hold walkers. Then m watched rings take a time Gamma(m) / K, in
which the other n − K clocks ring a Poisson number of times. One *phase* keeps K fixed while an
eighth of the walkers merge, so a draw needs only about 8 ln n gamma numbers and one Poisson.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import uint32, uint64

from raysim_kernels import Array
from raysim_kernels.core.compiler import inline, kernel
from raysim_kernels.core.distributions import gamma, poisson
from raysim_kernels.core.random import (
    HALF,
    ONE,
    Generator,
    Word,
    int64,
    next_word,
    restore,
    save,
    scale,
    seeded,
    uniform,
)
from raysim_kernels.graphs.topology import Topology, random_neighbour

# A walker's tag is 2·(its home node + 1) + parity. Tags 0 and 1 stand for the colours themselves.
EMPTY = 0


class Walkers(NamedTuple):
    """A draw in progress."""

    position: Array  # (n,) the nodes of the live walkers come first
    tag: Array  # (n,) of the walker on each node, or EMPTY
    merges: Array  # (n, 2) the tags of the walker that ended and of what it met, latest first
    counters: Array  # live walkers, watched clocks (0 between draws), rings in phase, rings in all
    unwatched: Array  # (1,) the mean number of rings of unwatched clocks so far
    rng: Array


def new_walkers(n: int) -> Walkers:
    nodes = np.zeros(n, uint32), np.zeros(n, uint32), np.zeros((n, 2), uint32)
    return Walkers(*nodes, np.zeros(4, uint64), np.zeros(1), np.zeros(4, uint64))


@inline
def _walk(
    graph: Topology,
    mutation: tuple[Word, Word] | None,
    walkers: Walkers,
    counts: tuple[Word, Word, Word],
    rings: int,
    rng: Generator,
) -> tuple[Word, int, Generator]:
    """Ring watched clocks until `target` walkers are left or the rings are used up."""
    position, tag, merges = walkers.position, walkers.tag, walkers.merges
    alive, watched, target = counts
    for ring in range(rings):
        word, rng = next_word(rng)
        slot, rng = scale(word >> HALF, watched, rng)
        if slot >= alive:
            continue
        node = position[slot]
        mover: Word = tag[node]
        tag[node] = EMPTY
        mutates = False
        met: Word = uint32(EMPTY)
        if mutation is not None:
            chance, rng = next_word(rng)
            mutates, met = chance < mutation[1], uint32(chance < mutation[0])
        if not mutates:
            destination, rng = random_neighbour(graph, node, word, rng)
            mover, met = uint32(mover ^ uint32(mutation is None)), tag[destination]
            if met == EMPTY:
                tag[destination], position[slot] = mover, destination
                continue
        alive -= ONE
        merges[alive, 0], merges[alive, 1] = mover, met
        position[slot] = position[alive]
        if alive == target:
            return alive, ring + 1, rng
    return alive, rings, rng


@inline
def _last_colour(
    mutation: tuple[Word, Word] | None, n: Word, rng: Generator
) -> tuple[bool, int, Generator]:
    """The last walker's colour, and the geometric number of steps back to its mutation."""
    coin, rng = uniform(rng)
    if mutation is None:
        return coin < 0.5, 0, rng
    u, rng = uniform(rng)
    wait = 1 + int(math.log(u) / math.log1p(-(mutation[1] * 2.0**-64) / n))
    return coin < mutation[0] / mutation[1], wait, rng


@inline
def _unwind(merges: Array, state: Array) -> int:
    """Colour the nodes, oldest ancestor first, and count the ones."""
    ones = 0
    for k in range(state.size):
        mover, met = uint64(merges[k, 0]), uint64(merges[k, 1])
        ancestor = uint64(state[(met >> ONE) - ONE]) if met > ONE else uint64(0)
        colour = (ancestor ^ mover ^ met) & ONE
        state[(mover >> ONE) - ONE] = colour
        ones += int64(colour)
    return ones


@kernel
def draw_states(
    graph: Topology,
    mutation: tuple[Word, Word] | None,
    key: Array,
    first: int,
    walkers: Walkers,
    budget: int,
    max_steps: int,
    states: Array,
    ones: Array,
    times: Array,
) -> int:
    """Make draws `first`, `first` + 1, ... until `ones` is full or `budget` rings are spent.

    Returns how many were finished; `walkers` holds the rest. `mutation` is None for the antivoter
    model, or 2⁶⁴ · (α1, α1 + α2). If `states` has one row, every draw overwrites it. A draw whose
    time is sure to exceed `max_steps` may be given up, with such a time and no state.
    """
    n = uint64(walkers.tag.size)
    alive, watched, phase_rings, all_rings = restore(walkers.counters)
    unwatched, rng = walkers.unwatched[0], restore(walkers.rng)
    done = 0
    while done < ones.size and budget > 0:
        if watched == 0:
            rng = seeded(key, first + done)
            for node in range(n):
                walkers.position[node], walkers.tag[node] = node, uint64(2) * (node + ONE)
            alive, watched, phase_rings, all_rings, unwatched = n, n, uint64(0), uint64(0), 0.0

        target = watched - ONE - (watched >> uint64(3))
        counts = alive, watched, target
        alive, rings, rng = _walk(graph, mutation, walkers, counts, budget, rng)
        budget -= rings
        phase_rings += uint64(rings)
        if all_rings + phase_rings > uint64(max_steps):
            times[done] = max_steps + 1
            done, watched = done + 1, uint64(0)
            continue
        if alive > target:
            break
        if watched < n:
            duration, rng = gamma(float(phase_rings), rng)
            unwatched += duration * (n - watched) / watched
        watched, phase_rings, all_rings = alive, uint64(0), all_rings + phase_rings
        if alive > ONE:
            continue

        colour, wait, rng = _last_colour(mutation, n, rng)
        walkers.merges[0, 0], walkers.merges[0, 1] = walkers.tag[walkers.position[0]], colour
        ones[done] = _unwind(walkers.merges, states[min(done, len(states) - 1)])
        skipped, rng = poisson(unwatched, rng)
        times[done] = int64(all_rings) + skipped + wait
        done, watched = done + 1, uint64(0)
    save(walkers.counters, (alive, watched, phase_rings, all_rings))
    save(walkers.rng, rng)
    walkers.unwatched[0] = unwatched
    return done
