"""The voter model without mutation, among any number of opinions, timed until all nodes agree."""

from numpy import uint64

from raysim_kernels import Array
from raysim_kernels.core.resumable import BETWEEN, ENDED, Draw, Progress, resumable
from raysim_kernels.graphs.topology import Topology, random_move


@resumable
def reach_consensus(
    draw: Draw,
    graph: Topology,
    start: Array,  # opinions are numbered below n
    opinion: Array,
    holders: Array,
    max_steps: int,
    times: Array,
) -> Progress:
    (row, (steps, largest, _, _), budget, rng), n = draw, start.size
    if steps == BETWEEN:
        for node in range(n):
            holders[node] = 0
        for node in range(n):
            opinion[node] = start[node]
            holders[start[node]] += 1
        steps, largest, budget = 0, holders[start[0]], budget - n
    began, stop = steps, min(steps + max(budget, 1), max_steps)
    while largest < n and steps < stop:
        node, other, rng = random_move(graph, n, rng)
        holders[uint64(opinion[node])] -= 1
        opinion[node] = adopted = opinion[other]
        holders[uint64(adopted)] += 1
        largest, steps = holders[uint64(adopted)], steps + 1
    if largest < n and steps < max_steps:
        return (steps, largest, 0, 0), 0, rng
    times[row] = steps + (largest < n)
    return ENDED, budget - (steps - began), rng
