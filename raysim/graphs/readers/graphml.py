"""GraphML. igraph and networkx turn edges round, and neither reads mixed directions."""

from functools import partial
from xml.etree.ElementTree import Element

import numpy as np

from raysim.core.errors import InputError
from raysim.graphs.objects import weights_named
from raysim.graphs.readers import node_lists
from raysim.graphs.readers.source import Reader, Source
from raysim.graphs.simplify import EdgeList


def _attributes(root: Element, kind: str, elements: list[Element]) -> list[dict[str, str]]:
    """Each element's data by name, with the keys' defaults."""
    keys = [key for key in root.findall("key") if key.get("for", "all") in (kind, "all")]
    names = {key.get("id"): key.get("attr.name", key.get("id", "")) for key in keys}
    defaults = {names[key.get("id")]: x.text or "" for key in keys for x in key.findall("default")}
    return [
        defaults
        | {names.get(x.get("key"), x.get("key", "")): x.text or "" for x in element.findall("data")}
        for element in elements
    ]


def _read(source: Source, root: Element, graph: Element, weight: str | None) -> EdgeList:
    if graph.find(".//hyperedge") is not None:
        raise InputError("it has hyperedges; write each as the edges that it stands for")
    if graph.find(".//graph") is not None:
        raise InputError("it has graphs nested in nodes, which raysim can't read; ungroup them")
    nodes, edges = graph.findall("node"), graph.findall("edge")
    node_lists.check_count(graph.get("parse.nodes"), len(nodes), "nodes")
    node_lists.check_count(graph.get("parse.edges"), len(edges), "edges")
    # Nodes and edges may come in any order, and a node's place is where it is first named.
    mentions = {"node": ("id",), "edge": ("source", "target")}
    ids = list(
        dict.fromkeys(node_lists.required(x, key) for x in graph for key in mentions.get(x.tag, ()))
    )
    data = dict(zip((x.get("id") for x in nodes), _attributes(root, "node", nodes), strict=True))
    if undeclared := [own for own in ids if own not in data]:
        source.note(f"its edges name {len(undeclared):,} undeclared nodes, such as {undeclared[0]}")
    if len(data) < len(nodes):
        source.note(f"{len(nodes) - len(data):,} of its nodes repeat an id, and are merged")
    labels = ([data.get(own, {}).get(key, "") for own in ids] for key in ("name", "id"))
    u, v = node_lists.positions(ids, ((edge.get("source"), edge.get("target")) for edge in edges))
    default = str(graph.get("edgedefault") == "directed")
    directed = np.array([x.get("directed", default).lower() in ("true", "1") for x in edges], bool)
    weights = weights_named(weight, _attributes(root, "edge", edges)) if weight else None
    return EdgeList(node_lists.telling_labels(*labels, ids), u, v, weights, directed)


def graphml_graphs(source: Source) -> list[Reader]:
    root = node_lists.parse_xml(source, "graphml", "GraphML")
    return [partial(_read, source, root, graph) for graph in root.findall("graph")]
