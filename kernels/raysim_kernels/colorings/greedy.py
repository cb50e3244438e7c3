"""One proper colouring, to start a chain from."""

from raysim_kernels import Array, int64
from raysim_kernels.core.compiler import kernel
from raysim_kernels.graphs.topology import Topology, neighbours_of


@kernel
def first_fit(graph: Topology, order: Array, colouring: Array, seen_by: Array) -> None:
    """Give each node in turn the least colour that is free. Both arrays are −1 at first."""
    for node in order:
        for other in neighbours_of(graph, node):
            if colouring[other] >= 0:
                seen_by[colouring[other]] = node
        colour = 0
        while seen_by[colour] == int64(node):
            colour += 1
        colouring[node] = colour
