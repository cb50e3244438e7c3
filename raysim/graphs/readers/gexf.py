"""Gephi's GEXF. networkx turns edges round, and refuses mixed directions."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

import numpy as np

from raysim.core.errors import InputError
from raysim.graphs.objects import weights_named
from raysim.graphs.readers import node_lists
from raysim.graphs.readers.source import Source
from raysim.graphs.simplify import EdgeList
from raysim_kernels import Array


def _nodes(graph: Element) -> list[Element]:
    """In a hierarchy, each after those that it holds."""
    found, waiting = [], graph.findall("nodes/node")
    while waiting:
        found.append(node := waiting.pop())
        waiting += node.findall("nodes/node")
    return found[::-1]


def _edge_attributes(graph: Element, edges: list[Element], weight: str) -> Iterator[dict[str, str]]:
    columns = graph.findall("attributes[@class='edge']/attribute")
    titles = {column.get("id"): column.get("title", "") for column in columns}
    defaults = {titles[x.get("id")]: y.text or "" for x in columns for y in x.findall("default")}
    for edge in edges:
        values = [
            (titles.get(x.get("for"), x.get("for", "")), x.get("value", ""))
            for x in edge.iter("attvalue")
        ]
        values += [("weight", x) for title, x in values if title == "Weight"]  # Gephi's own
        if len({value for title, value in values if title == weight}) > 1:
            raise InputError(f"an edge's {weight!r} changes with time; export one moment")
        own = {"weight": edge.attrib["weight"]} if "weight" in edge.attrib else {}
        yield defaults | dict(values) | own


def _weights(source: Source, graph: Element, edges: list[Element], weight: str) -> Array | None:
    attributes = list(_edge_attributes(graph, edges, weight))
    if weight == "weight":
        node_lists.note_default_weights(source, sum(weight not in edge for edge in attributes))
    return weights_named(weight, [{"weight": "1"} | edge for edge in attributes])


def read_gexf(source: Source, weight: str | None) -> EdgeList:
    graphs = node_lists.parse_xml(source, "gexf", "GEXF").findall("graph")
    if len(graphs) != 1:
        raise InputError(f"it has {len(graphs)} <graph> elements, and GEXF has one")
    graph = graphs[0]
    nodes, edges = _nodes(graph), list(graph.iter("edge"))
    for kind in "node", "edge":
        for group in graph.findall(f"{kind}s"):
            if group.find(f"{kind}/{kind}s") is None:
                node_lists.check_count(group.get("count"), len(group.findall(kind)), f"{kind}s")
    if graph.get("mode") == "dynamic":
        source.note("it changes with time; every node and edge that it ever has is read")
    ids = [node_lists.required(node, "id") for node in nodes]
    u, v = node_lists.positions(
        ids, ((node_lists.required(x, "source"), node_lists.required(x, "target")) for x in edges)
    )
    labels = node_lists.telling_labels([node.get("label", "") for node in nodes], ids)
    default = graph.get("defaultedgetype", "undirected")
    directed = np.array([edge.get("type", default).lower() == "directed" for edge in edges], bool)
    weights = _weights(source, graph, edges, weight) if weight else None
    return EdgeList(labels, u, v, weights, directed)
