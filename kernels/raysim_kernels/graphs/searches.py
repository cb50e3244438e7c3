"""Breadth-first searches."""

from raysim_kernels import Array
from raysim_kernels.core.compiler import kernel
from raysim_kernels.core.compiler_hints import prefetch
from raysim_kernels.graphs.topology import Topology, neighbours_of


@kernel
def search(offsets: Array, neighbours: Array, mark: Array, queue: Array) -> bool:
    """Set `mark`, all −1 at first, to 2 · component + side. Says whether the graph is bipartite."""
    bipartite, components, head, tail = True, 0, 0, 0
    for root in range(mark.size):
        if mark[root] >= 0:
            continue
        mark[root], queue[tail] = 2 * components, root
        components, tail = components + 1, tail + 1
        while head < tail:
            node = queue[head]
            head += 1
            if head + 8 < tail:
                prefetch(offsets, queue[head + 8])
                prefetch(neighbours, offsets[queue[head + 4]])
            for other in neighbours[offsets[node] : offsets[node + 1]]:
                if mark[other] < 0:
                    mark[other], queue[tail] = mark[node] ^ 1, other
                    tail += 1
                bipartite &= mark[other] != mark[node]
    return bipartite


@kernel
def breadth_first(graph: Topology, roots: Array, parent: Array, depth: Array, order: Array) -> None:
    """Search from each root not yet reached. `depth` is −1 at first, and a root's parent is −1."""
    head = tail = 0
    for root in roots:
        if depth[root] < 0:
            parent[root], depth[root], order[tail] = -1, 0, root
            tail += 1
        while head < tail < order.size:
            node = order[head]
            head += 1
            for other in neighbours_of(graph, node):
                if depth[other] < 0:
                    parent[other], depth[other], order[tail] = node, depth[node] + 1, other
                    tail += 1
