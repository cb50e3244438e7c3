"""The updated nodes of a block of ticks, which all lanes share."""

from numpy import uint64

from raysim_kernels import Array
from raysim_kernels.core.compiler import inline
from raysim_kernels.core.compiler_hints import prefetch
from raysim_kernels.core.random import Generator, below
from raysim_kernels.graphs.topology import Topology, degree_of, first_of

BLOCK = 32  # ticks whose random numbers are drawn, and whose tallies are made, together
CACHED_BYTES = 2**20  # more than this waits on memory unless it is prefetched
GRAPH_BYTES = 16  # for each node, at the least
MAX_PREFETCHED = 16  # neighbours of one node


@inline
def choose_nodes(nodes: Array, n: int, rng: Generator) -> Generator:
    for tick in range(BLOCK):
        nodes[tick], rng = below(n, rng)
    return rng


@inline
def fetch_ahead(graph: Topology, nodes: Array, state: Array, width: int) -> None:
    """Ask for the memory that these updates will read. Each node has `width` cells of `state`."""
    if state.size * state.itemsize + len(state) * GRAPH_BYTES > CACHED_BYTES:
        for node in nodes:
            prefetch(graph.neighbours, first_of(graph, node))
            prefetch(state, node * width)
        for node in nodes:
            first = first_of(graph, node)
            for entry in range(first, first + min(degree_of(graph, node), uint64(MAX_PREFETCHED))):
                prefetch(state, graph.neighbours[entry] * width)
