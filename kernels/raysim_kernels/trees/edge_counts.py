"""How often each edge is in a set of spanning trees."""

from raysim_kernels import Array
from raysim_kernels.core.compiler import kernel


@kernel
def count_edges(offsets: Array, later: Array, trees: Array, counts: Array) -> None:
    """Count the trees' edges. Edge e joins the node whose row it is in to the node later[e]."""
    for tree in trees:
        for node in range(tree.size):
            if tree[node] >= 0:
                low, high = min(node, tree[node]), max(node, tree[node])
                edge, span = offsets[low], offsets[low + 1] - offsets[low]
                while span > 1:
                    edge += (span >> 1) * (later[edge + (span >> 1)] <= high)
                    span -= span >> 1
                counts[edge] += 1
