"""Exactly uniform proper colourings, by coupling from the past or by rejection."""

from typing import NamedTuple

from numpy import uint64

from raysim_kernels import Array
from raysim_kernels.colorings.bounding_chain import ANY, Lists, Palette, collapse, contract, propose
from raysim_kernels.core.compiler import inline, kernel
from raysim_kernels.core.random import Generator, below, int64, next_word, restore, save, seeded
from raysim_kernels.graphs.topology import Topology, neighbours_of


class Progress(NamedTuple):
    """How far a draw has come."""

    counters: Array  # the updates made, which are −1 between draws, and three more
    rng: Array
    block_key: Array


@inline
def _begin_block(lists: Lists, progress: Progress, block: int) -> Generator:
    for node in range(lists.size.size):
        lists.size[node] = ANY
    return seeded(progress.block_key, block)


@kernel
def draw_by_lists(
    graph: Topology,
    max_degree: int | None,
    lists: Lists,
    palette: Palette,
    sweeps: int,
    key: Array,
    first: int,
    progress: Progress,
    budget: int,
    work_limit: int,
    colourings: Array,
    times: Array,
) -> int:
    """Coupling from the past: Bhandari and Chakraborty's with `max_degree`, else Huber's.

    Block j lies j blocks into the past and makes sweeps · 2^j sweeps, from lists that hold every
    colour. Go back until one ends with single lists; then replay the later ones, with their own
    random numbers, on that colouring. Returns the draws finished, and pauses at `work_limit`.
    """
    n = lists.size.size
    work, block, made, following = restore(progress.counters)
    rng, done = restore(progress.rng), 0
    while done < times.size and budget > 0 and work < work_limit:
        if work < 0:
            rng = seeded(key, first + done)
            for word in range(3):
                progress.block_key[word], rng = next_word(rng)
            work, block, made, following = 0, 0, 0, 0
            rng = _begin_block(lists, progress, block)
        length = n * sweeps << block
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
        if made < length:
            continue

        if not following:
            following = 1
            for node in range(n):
                following &= lists.size[node] == 1
                lists.true[node] = lists.colours[lists.start[node]]
        block, made = block + 1 - 2 * following, 0
        if block >= 0:
            rng = _begin_block(lists, progress, block)
            continue
        for node in range(n):
            colourings[done, node] = lists.true[node]
        times[done], work = work, -1
        done += 1
    save(progress.counters, (work, block, made, following))
    save(progress.rng, rng)
    return done


@kernel
def draw_by_rejection(
    graph: Topology,
    order: Array,
    parent: Array,
    colouring: Array,
    colours: int,
    key: Array,
    first: int,
    progress: Progress,
    budget: int,
    work_limit: int,
    colourings: Array,
    times: Array,
) -> int:
    """Colour a spanning forest uniformly, and begin a component again if another edge objects.

    `order` lists each component in turn, parents first; a root's parent is −1. Nodes without a
    colour yet hold −1 in `colouring`.
    """
    work, place, root_place, _ = restore(progress.counters)
    rng, done = restore(progress.rng), 0
    while done < times.size and budget > 0 and work < work_limit:
        if work < 0:
            rng, work, place = seeded(key, first + done), 0, 0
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
        elif place == order.size:
            for node in order:
                colourings[done, node], colouring[node] = colouring[node], -1
            times[done], work = work, -1
            done += 1
    save(progress.counters, (work, place, root_place, work))
    save(progress.rng, rng)
    return done
