"""Forward couplings, timed until the copies agree, and able to pause at any step."""

from typing import NamedTuple

from numpy import uint64

from raysim_kernels import Array
from raysim_kernels.colorings.coupled_step import Glauber, step_colourings
from raysim_kernels.core.compiler import inline, kernel
from raysim_kernels.core.random import Generator, Word, restore, save, seeded
from raysim_kernels.graphs.topology import Topology, random_move
from raysim_kernels.spins.coupled_step import step_spins


class Race(NamedTuple):
    """A coupled run in progress."""

    x: Array
    y: Array
    counters: Array  # steps made (−1 between draws), and how far the run is from its end
    rng: Array


@inline
def _step(
    graph: Topology,
    mutation: tuple[Word, Word] | None,
    glauber: Glauber | None,
    race: Race,
    differing: int,
    rng: Generator,
) -> tuple[int, Generator]:
    if glauber is None:
        return step_spins(graph, mutation, race.x, race.y, differing, rng)
    return step_colourings(graph, glauber, race.x, race.y, differing, rng)


@kernel
def meet(
    graph: Topology,
    mutation: tuple[Word, Word] | None,
    glauber: Glauber | None,
    starts: Array,
    lag: int,
    max_steps: int,
    key: Array,
    first: int,
    race: Race,
    budget: int,
    times: Array,
) -> int:
    """Time two copies from `starts` until they agree, after the first has had `lag` steps alone.

    The first copy starts from row 0, and the second from row 1 or, if there are more, from the
    next row in each draw. The chain is Glauber dynamics, or else the voter model with `mutation`,
    or else the antivoter. A pair that has not met after `max_steps` gets a time above that.
    Returns the draws finished.
    """
    x, y = race.x, race.y
    steps, differing, rng = race.counters[0], race.counters[1], restore(race.rng)
    done = 0
    while done < times.size and budget > 0:
        if steps < 0:
            steps, rng = 0, seeded(key, first + done)
            for node in range(x.size):
                x[node] = y[node] = starts[0, node]
            budget -= x.size
        began, stop = steps, steps + max(budget, 1)
        if steps <= lag:
            while steps < min(lag, stop):  # two equal copies are one chain
                _, rng = _step(graph, mutation, glauber, race, 0, rng)
                steps += 1
            if steps < stop:
                differing, partner = 0, min(1 + done, len(starts) - 1)
                for node in range(x.size):
                    y[node] = starts[partner, node]
                    differing += x[node] != y[node]
        if steps < stop:
            while differing and steps < min(lag + max_steps, stop):
                differing, rng = _step(graph, mutation, glauber, race, differing, rng)
                steps += 1
            if not differing or steps == lag + max_steps:
                times[done] = steps - lag + (differing > 0)
                done, budget, steps = done + 1, budget - (steps - began), -1
                continue
        break
    race.counters[0], race.counters[1] = steps, differing
    save(race.rng, rng)
    return done


@kernel
def reach_consensus(
    graph: Topology,
    start: Array,
    max_steps: int,
    key: Array,
    first: int,
    race: Race,
    budget: int,
    times: Array,
) -> int:
    """Time the voter model from these opinions, numbered below n, until all nodes agree."""
    opinion, holders, n = race.x, race.y, start.size
    steps, largest, rng = race.counters[0], race.counters[1], restore(race.rng)
    done = 0
    while done < times.size and budget > 0:
        if steps < 0:
            steps, rng = 0, seeded(key, first + done)
            for node in range(n):
                holders[node] = 0
            for node in range(n):
                opinion[node] = start[node]
                holders[start[node]] += 1
            largest, budget = holders[start[0]], budget - n
        began, stop = steps, min(steps + max(budget, 1), max_steps)
        while largest < n and steps < stop:
            node, other, rng = random_move(graph, n, rng)
            holders[uint64(opinion[node])] -= 1
            opinion[node] = adopted = opinion[other]
            holders[uint64(adopted)] += 1
            largest, steps = holders[uint64(adopted)], steps + 1
        budget -= steps - began
        if largest == n or steps == max_steps:
            times[done] = steps + (largest < n)
            done, steps = done + 1, -1
    race.counters[0], race.counters[1] = steps, largest
    save(race.rng, rng)
    return done
