"""Updates of a bounding chain for proper colourings: each node holds a list of possible colours.

Every update is a heat-bath move, which gives a node a uniform colour among those that its
neighbours leave free. It is made for all colourings within the lists at once, and so replaces the
node's list. If `following`, it is also made for one true colouring, with the same random numbers.

`contract` and `compress` are Bhandari and Chakraborty's (2020), and need k > 3Δ. `propose` is
Huber's (1998), and takes any k.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64

from raysim_kernels import Array, Word, int64
from raysim_kernels.core.compiler import inline, view
from raysim_kernels.core.random import Generator, below, uniform
from raysim_kernels.graphs.topology import Topology, neighbours_of

ANY = 0  # the size of a list that holds every colour
MAYBE, CERTAIN, SHARED = 1, 2, 4  # how a colour is marked


class Lists(NamedTuple):
    start: Array  # of each node's room in `colours`
    size: Array
    colours: Array
    true: Array


class Palette(NamedTuple):
    """Room to work. The marks are zero between updates."""

    marks: Array  # by colour
    held: Array  # by colour: a neighbour has it in the true colouring
    marked: Array  # the colours that have marks
    open: Array


@view
def _list_of(lists: Lists, node: Word) -> Array:
    return lists.colours[lists.start[node] : lists.start[node] + lists.size[node]]


@inline
def _mark(palette: Palette, count: int, colour: Word, how: int) -> int:
    palette.marked[count] = colour
    count += int64(palette.marks[colour] == 0)
    palette.marks[colour] |= how
    return count


@inline
def _mark_lists(lists: Lists, palette: Palette, around: Array, count: int) -> int:
    for other in around:
        for colour in _list_of(lists, other):
            count = _mark(palette, count, colour, CERTAIN if lists.size[other] == 1 else MAYBE)
    return count


@inline
def _unmark(palette: Palette, count: int) -> None:
    for colour in palette.marked[:count]:
        palette.marks[colour] = 0


@inline
def _hold(lists: Lists, palette: Palette, around: Array, held: bool) -> int:
    """Set or clear `held` for the neighbours' true colours, and count them."""
    count = 0
    for other in around:
        count += palette.held[lists.true[other]] != held
        palette.held[lists.true[other]] = held
    return count


@inline
def _draw_without(palette: Palette, marks: int, rng: Generator) -> tuple[Word, Generator]:
    while True:
        colour, rng = below(palette.marks.size, rng)
        if not palette.marks[colour] & marks:
            return colour, rng


@inline
def contract(
    graph: Topology,
    lists: Lists,
    palette: Palette,
    node: Word,
    shared: int,
    following: bool,
    rng: Generator,
) -> Generator:
    """Leave at most two colours: a, which no neighbour can have, and b, which some might.

    The first `shared` marked colours count as possible for the neighbours.
    """
    around, k = neighbours_of(graph, node), palette.marks.size
    count, doubtful = _mark_lists(lists, palette, around, shared), 0
    for colour in palette.marked[:count]:
        palette.open[doubtful] = colour
        doubtful += palette.marks[colour] & CERTAIN == 0
    a, rng = _draw_without(palette, MAYBE | CERTAIN | SHARED, rng)
    _unmark(palette, count)
    first, chosen = lists.start[node], a
    lists.colours[first], lists.size[node] = a, 1
    if doubtful:
        place, rng = below(doubtful, rng)
        u, rng = uniform(rng)
        b = lists.colours[first + 1] = palette.open[place]
        lists.size[node] += u * (k - around.size) < doubtful
        if following:
            free = k - _hold(lists, palette, around, True)
            chosen = uint64(b) if u * free < doubtful and not palette.held[b] else a
            _hold(lists, palette, around, False)
    if following:
        lists.true[node] = chosen
    return rng


@inline
def _compress(
    graph: Topology,
    lists: Lists,
    palette: Palette,
    node: Word,
    shared: int,
    following: bool,
    rng: Generator,
) -> Generator:
    """Leave the shared colours, which the list does not spell out, and one other."""
    a, rng = _draw_without(palette, SHARED, rng)
    u, rng = uniform(rng)
    pick, rng = uniform(rng)
    first = lists.start[node]
    lists.colours[first], lists.colours[first + 1], lists.size[node] = a, a, 2
    if following:
        around, k = neighbours_of(graph, node), palette.marks.size
        free = k - _hold(lists, palette, around, True)
        if not palette.held[a] and u * free < k - shared:
            chosen = a
        else:
            options = 0
            for colour in palette.marked[:shared]:
                palette.open[options] = colour
                options += not palette.held[colour]
            chosen = uint64(palette.open[int(pick * options)])
        _hold(lists, palette, around, False)
        lists.true[node] = chosen
    return rng


@inline
def collapse(
    graph: Topology,
    lists: Lists,
    palette: Palette,
    node: Word,
    max_degree: int,
    following: bool,
    rng: Generator,
) -> Generator:
    """The first sweep's update, which starts from lists that hold every colour.

    Later neighbours are compressed onto Δ shared colours, which meet every earlier neighbour's
    list. All their lists then hold at most 2Δ colours, as `contract` needs.
    """
    around, shared, has_later = neighbours_of(graph, node), 0, False
    for other in around:
        has_later |= other > node
    if has_later:
        for other in around:
            if other < node:
                shared = _mark(palette, shared, lists.colours[lists.start[other]], SHARED)
        colour = 0
        while shared < max_degree:
            shared, colour = _mark(palette, shared, colour, SHARED), colour + 1
        for other in around:
            if other > node:
                rng = _compress(graph, lists, palette, other, shared, following, rng)
    return contract(graph, lists, palette, node, shared, following, rng)


@inline
def propose(
    graph: Topology, lists: Lists, palette: Palette, node: Word, following: bool, rng: Generator
) -> Generator:
    """Take colours in random order, the first free one being the true choice, until one must be."""
    around = neighbours_of(graph, node)
    count, uncertain, is_any = _mark_lists(lists, palette, around, 0), 0, False
    for other in around:
        uncertain += lists.size[other] != 1
        is_any |= lists.size[other] == ANY
    possible = palette.marks.size
    for colour in palette.marked[:count]:
        possible -= palette.marks[colour] & CERTAIN != 0
    size, is_settled = 0, False
    while not is_settled and size < min(uncertain + 1, possible):
        colour, rng = _draw_without(palette, CERTAIN, rng)
        is_settled = not (is_any or palette.marks[colour])
        count = _mark(palette, count, colour, CERTAIN)  # so that it is not drawn again
        lists.colours[lists.start[node] + size] = colour
        size += 1
    lists.size[node] = size
    _unmark(palette, count)
    if following:
        _hold(lists, palette, around, True)
        for colour in _list_of(lists, node):
            if not palette.held[colour]:
                lists.true[node] = colour
                break
        _hold(lists, palette, around, False)
    return rng


def new_palette(colours: int, room: int) -> Palette:
    flags = np.zeros(colours, np.uint8), np.zeros(colours, np.bool_)
    return Palette(*flags, *np.zeros((2, min(colours, room) + 1), np.uint32))
