"""Glauber dynamics on colourings, up to 64 at a time.

The lanes share the updated node, and each tries a colour of its own, so each is a true chain.
"""

from numpy import uint32, uint64

from raysim_kernels import Array, Word
from raysim_kernels.core.compiler import inline, kernel
from raysim_kernels.core.random import Generator, fill, next_word, restore, save
from raysim_kernels.core.simd import Vector, lane_count, load, pack, spread, store, unpack, where
from raysim_kernels.graphs.node_blocks import BLOCK, choose_nodes, fetch_ahead
from raysim_kernels.graphs.topology import Topology, degree_of, first_of


@inline
def _uniform_colours(
    bits: Array, wide: Array, position: int, colours: Word, like: Vector, rng: Generator
) -> tuple[Vector, Generator]:
    """Lemire's method in every lane. `wide` only names an integer type twice as wide as `bits`."""
    width = 8 * bits.itemsize
    surplus = uint32((uint64(1) << uint64(width)) % colours)
    while True:
        low = load(bits, position, like) * colours
        if not pack(low < surplus):
            return spread(load(bits, position, like), wide.dtype, like) * colours >> width, rng
        for lane in range(position, position + lane_count(like)):
            if bits[lane] * colours % (uint64(1) << uint64(width)) < surplus:
                bits[lane], rng = next_word(rng)


@kernel
def run_glauber(
    graph: Topology,
    colours: Word,
    state: Array,
    lanes: Word,
    room: tuple[Array, Array, Array],
    rng_words: Array,
    streams: Array,
    ticks: int,
) -> None:
    """Step state[node, lane]. `lanes` is any word with one bit for each lane."""
    nodes, bits, wide = room
    like, rng = unpack(lanes), restore(rng_words)
    width = lane_count(like)
    for made in range(0, ticks, BLOCK):
        fill(bits, streams)
        rng = choose_nodes(nodes, len(state), rng)
        fetch_ahead(graph, nodes, state, width)
        for tick in range(min(BLOCK, ticks - made)):
            node, first = nodes[tick], first_of(graph, nodes[tick])
            tried, rng = _uniform_colours(bits, wide, tick * width, colours, like, rng)
            tried = spread(tried, state.dtype, like)
            blocked = like ^ like
            for entry in range(first, first + degree_of(graph, node)):
                blocked |= load(state, graph.neighbours[entry] * width, like) == tried
            store(state, node * width, where(blocked, load(state, node * width, like), tried))
    save(rng_words, rng)
