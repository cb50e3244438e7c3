"""Counting and listing proper colourings, one node at a time."""

from collections import defaultdict

import numpy as np

from raysim.graphs.graph import Graph
from raysim_kernels import Array

MAX_COUNTED_NODES = 5000


def _narrow_order(around: list[set[int]]) -> list[int]:
    """An order in which few coloured nodes at a time have neighbours still to come."""
    waiting = [len(others) for others in around]
    order, left, touched = [], set(range(len(around))), set[int]()

    def widening(node: int) -> tuple[int, int, int]:
        closed = sum(waiting[other] == 1 and other not in left for other in around[node])
        return (waiting[node] > 0) - closed, waiting[node] - len(around[node]), node

    while left:
        node = min(touched, key=widening) if touched else min(left, key=lambda x: (waiting[x], x))
        order.append(node)
        left.remove(node)
        touched = (touched | around[node]) & left
        for other in around[node]:
            waiting[other] -= 1
    return order


def _neighbour_sets(graph: Graph) -> list[set[int]]:
    offsets, neighbours = graph.adjacency
    return [set(row.tolist()) for row in np.split(neighbours, offsets[1:-1])]


def count_colourings(graph: Graph, colors: int, max_work: int) -> int | None:
    """The chromatic polynomial at k, or None if it would take more work.

    Of the colouring so far, only the *frontier* matters: the nodes with neighbours still to come.
    And of those, only which share a colour.
    """
    if graph.nodes > MAX_COUNTED_NODES or graph.edges > max_work // 20:
        return None
    around = _neighbour_sets(graph)
    waiting = [len(others) for others in around]
    frontier: list[int] = []
    ways: dict[tuple[int, ...], int] = {(): 1}
    for node in _narrow_order(around):
        adjacent = [place for place, other in enumerate(frontier) if other in around[node]]
        for other in around[node]:
            waiting[other] -= 1
        frontier.append(node)
        kept = [place for place, other in enumerate(frontier) if waiting[other]]
        frontier = [frontier[place] for place in kept]
        following: dict[tuple[int, ...], int] = defaultdict(int)
        for pattern, number in ways.items():
            used, blocked = max(pattern, default=-1) + 1, {pattern[place] for place in adjacent}
            for colour in set(range(min(used + 1, colors))) - blocked:
                longer, names = (*pattern, colour), dict[int, int]()
                renamed = tuple(names.setdefault(longer[place], len(names)) for place in kept)
                following[renamed] += number * (colors - used if colour == used else 1)
                max_work -= 1 + len(kept) // 8
            if max_work < 0:
                return None
        ways = following
    return sum(ways.values())


def list_colourings(graph: Graph, colors: int, max_entries: int) -> Array | None:
    """Every proper colouring, sorted, or None if that takes more room."""
    around = _neighbour_sets(graph)
    colourings = np.full((1, graph.nodes), -1, np.int32)
    for node in _narrow_order(around):
        if len(colourings) * (colors + graph.nodes) > 10 * max_entries:
            return None
        # The last column stands for −1, no colour yet.
        is_free = np.ones((len(colourings), colors + 1), bool)
        np.put_along_axis(is_free, colourings[:, sorted(around[node])], False, axis=1)
        if is_free[:, :-1].sum() * graph.nodes > 10 * max_entries:
            return None
        row, colour = np.nonzero(is_free[:, :-1])
        colourings = colourings[row]
        colourings[:, node] = colour
    return colourings[np.lexsort(colourings.T[::-1])]
