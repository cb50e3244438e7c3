"""A drawn tree, under the user's own labels."""

import ast
from typing import Any

import xarray as xr

from raysim.core.errors import InputError
from raysim.results.selections import sorted_by, with_whole_graph


def _labels_and_parents(result: xr.Dataset, draw: int) -> tuple[list[Any], list[int]]:
    if "parent" not in result:
        raise InputError("this result holds no trees; `trees sample` and `trees walk` give them")
    result = sorted_by(with_whole_graph(result), "position")
    labels = result.node.values.tolist()
    if result.node.attrs.get("label_syntax") == "python":
        labels = [ast.literal_eval(label) for label in labels]
    tree = result.parent.isel(draw=draw) if "draw" in result.dims else result.parent
    return labels, tree.values.tolist()


def edge_list(result: xr.Dataset, draw: int = 0) -> list[tuple[Any, Any]]:
    """One tree as (child, parent) pairs of labels.

    Examples
    --------
    >>> raysim.trees.edge_list(raysim.trees.sample("path:3", draws=1, rng=1))
    [(1, 0), (2, 1)]
    """
    labels, parents = _labels_and_parents(result, draw)
    return [(labels[node], labels[parent]) for node, parent in enumerate(parents) if parent >= 0]


def to_networkx(result: xr.Dataset, draw: int = 0) -> Any:
    """One tree as an undirected networkx graph, whose graph attribute `root` names its root.

    Examples
    --------
    >>> raysim.trees.to_networkx(raysim.trees.sample("petersen", rng=1), draw=7).number_of_edges()
    9
    """
    import networkx as nx

    labels, parents = _labels_and_parents(result, draw)
    tree = nx.Graph(root=labels[parents.index(-1)])
    tree.add_nodes_from(labels)
    tree.add_edges_from(edge_list(result, draw))
    return tree
