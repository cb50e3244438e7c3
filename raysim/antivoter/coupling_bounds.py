"""Huber and Reinert's bounds on the antivoter model's coupling times. They need a regular graph."""

from raysim.graphs.families import is_known_transitive
from raysim.graphs.graph import Graph

MAX_CUT_WORK = 10**9  # nodes × edges, beyond which a minimum cut takes minutes


def edge_connectivity(graph: Graph) -> int | None:
    """The fewest edges whose loss disconnects a connected regular graph; None if out of reach."""
    if is_known_transitive(graph) or 2 * graph.min_degree >= graph.nodes - 1:
        return graph.min_degree  # by the theorems of Mader and of Chartrand
    if graph.nodes * graph.edges > MAX_CUT_WORK:
        return None
    return int(graph.to_igraph().mincut_value())


def coupling_bounds(graph: Graph) -> dict[str, float] | str:
    """The bounds on mean coupling times and the connectivity c, or why there are none."""
    if not graph.is_regular:
        return "Theorems 5.1 and 5.2 need a regular graph, so no bound is claimed."
    if (cut := edge_connectivity(graph)) is None:
        return "The graph is too large for its minimum cut to be found, so no bound is claimed."
    n, r = graph.nodes, graph.max_degree
    complete = n**3 * r / cut
    found = {"connectivity": cut, "complete": complete, "pair": complete + n * r * (2 * n + 1)}
    return found | ({"transitive": complete / 2} if is_known_transitive(graph) else {})
