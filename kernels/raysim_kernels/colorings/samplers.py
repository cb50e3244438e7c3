"""Exactly uniform proper colourings, by coupling from the past or by rejection."""

from numpy import uint64

from raysim_kernels import Array, int64
from raysim_kernels.colorings.bounding_chain import ANY, Lists, Palette, collapse, contract, propose
from raysim_kernels.core.compiler import inline
from raysim_kernels.core.random import Generator, below, next_word, seeded
from raysim_kernels.core.resumable import BETWEEN, ENDED, Draw, Progress, resumable
from raysim_kernels.graphs.topology import Topology, neighbours_of


@inline
def _begin_block(lists: Lists, block_key: Array, block: int) -> Generator:
    for node in range(lists.size.size):
        lists.size[node] = ANY
    return seeded(block_key, block)


@resumable
def draw_by_lists(
    draw: Draw,
    graph: Topology,
    max_degree: int | None,
    lists: Lists,
    palette: Palette,
    block_key: Array,
    sweeps: int,
    work_limit: int,
    colourings: Array,
    times: Array,
) -> Progress:
    """Coupling from the past: Bhandari and Chakraborty's with `max_degree`, else Huber's.

    Block j lies j blocks into the past and makes sweeps · 2^j sweeps, from lists that hold every
    colour. Go back until one ends with single lists; then replay the later ones, with their own
    random numbers, on that colouring. Pauses at `work_limit`.
    """
    (row, (work, block, made, following), budget, rng), n = draw, lists.size.size
    if work == BETWEEN:
        for word in range(3):
            block_key[word], rng = next_word(rng)
        work, block, made, following = 0, 0, 0, 0
        rng = _begin_block(lists, block_key, block)
    while block >= 0:
        if budget <= 0 or work >= work_limit:
            return (work, block, made, following), 0, rng
        node = made % n
        run = min(n - node, budget)
        for own in range(uint64(node), uint64(node + run)):
            if max_degree is None:
                rng = propose(graph, lists, palette, own, following > 0, rng)
            elif made < n:
                rng = collapse(graph, lists, palette, own, max_degree, following > 0, rng)
            else:
                rng = contract(graph, lists, palette, own, 0, following > 0, rng)
        made, budget, work = made + run, budget - run, work + run * (1 - following)
        if made < n * sweeps << block:
            continue

        if not following:
            following = 1
            for node in range(n):
                following &= lists.size[node] == 1
                lists.true[node] = lists.colours[lists.start[node]]
        block, made = block + 1 - 2 * following, 0
        if block >= 0:
            rng = _begin_block(lists, block_key, block)
    for node in range(n):
        colourings[row, node] = lists.true[node]
    times[row] = work
    return ENDED, budget, rng


@resumable
def draw_by_rejection(
    draw: Draw,
    graph: Topology,
    order: Array,  # each component in turn, parents first
    parent: Array,  # −1 at a root
    colouring: Array,  # −1 at the nodes that have no colour yet
    colours: int,
    work_limit: int,
    colourings: Array,
    times: Array,
) -> Progress:
    """Colour a spanning forest uniformly, and begin a component again if another edge objects."""
    row, (work, place, root_place, _), budget, rng = draw
    if work == BETWEEN:
        work, place = 0, 0
    while place < order.size:
        if budget <= 0 or work >= work_limit:
            return (work, place, root_place, 0), 0, rng
        node = order[place]
        is_root = parent[node] < 0
        root_place = place if is_root else root_place
        drawn, rng = below(colours - (not is_root), rng)
        colour = int64(drawn)
        colour += int64(not is_root and colour >= colouring[parent[node]])
        clashes = False
        for other in neighbours_of(graph, node):
            clashes |= colouring[other] == colour
        colouring[node], place, work, budget = colour, place + 1, work + 1, budget - 1
        if clashes:
            for node in order[root_place:place]:
                colouring[node] = -1
            place = root_place
    for node in order:
        colourings[row, node], colouring[node] = colouring[node], -1
    times[row] = work
    return ENDED, budget, rng
