"""graph6, sparse6, JSON and GEXF, read by networkx."""

import io
import json
import re
from dataclasses import replace

from raysim.errors import InputError
from raysim.graphs.cells import typed_labels
from raysim.graphs.objects import from_networkx
from raysim.graphs.simplify import EdgeList
from raysim.limits import declared_nodes

MALFORMED = (LookupError, TypeError, ValueError, AttributeError)  # how networkx fails on bad data
GEXF = "http://www.gexf.net/1.2draft"


def split_graph6(text: str) -> list[str]:
    graphs = re.sub(r">>(graph|sparse)6<<", "", text).split()
    for number, line in enumerate(graphs, 1):
        if not re.fullmatch(r":?[?-~]+", line):
            raise InputError(f"line {number} ({line[:40]!r}) is not graph6 or sparse6")
    return graphs


def read_graph6(text: str, weight: str | None) -> EdgeList:
    import networkx as nx

    try:
        declared_nodes(
            nx.readwrite.graph6.data_to_n([ord(c) - 63 for c in text.lstrip(":")[:8]])[0]
        )
        read = nx.from_sparse6_bytes if text.startswith(":") else nx.from_graph6_bytes
        return from_networkx(read(text.encode()), weight)
    except (nx.NetworkXError, IndexError) as error:
        raise InputError(f"it is cut short, or not graph6: {error}") from None


def read_json(text: str, weight: str | None) -> EdgeList:
    import networkx as nx

    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"it is cut short, or not JSON: {error}") from None
    keys = [
        key for key in ("adjacency", "edges", "links") if isinstance(data, dict) and key in data
    ]
    if not keys or "nodes" not in data:
        raise InputError(
            "it is JSON but not a graph, which has nodes, and adjacency, edges or links"
        )
    try:
        if keys[0] == "adjacency":
            graph = nx.adjacency_graph(data, multigraph=False)
        else:
            graph = nx.node_link_graph(data | {"multigraph": True}, edges=keys[0])
            if all("id" not in node and "name" in node for node in data["nodes"]):  # as D3 has it
                graph = nx.relabel_nodes(graph, dict(graph.nodes(data="name")))
    except (*MALFORMED, nx.NetworkXError) as error:
        raise InputError(f"its {keys[0]} are not as networkx writes them ({error!r})") from None
    if len(graph) != len(data["nodes"]):
        raise InputError("a node's id is repeated, or an edge names a node that is not listed")
    if keys[0] == "adjacency" and len(data["adjacency"]) != len(graph):
        raise InputError("its adjacency does not have one list for each node")
    return from_networkx(graph, weight)


def read_gexf(text: str, weight: str | None) -> EdgeList:
    import networkx as nx

    # networkx knows only some spellings of the namespace; nodes and edges are alike in all.
    text = re.sub(r'xmlns="http://(www\.)?gexf.net/[\w.]+"', f'xmlns="{GEXF}"', text, count=1)
    try:
        graph = nx.read_gexf(io.StringIO(text))
    except (SyntaxError, *MALFORMED, nx.NetworkXError) as error:
        raise InputError(f"it is cut short, or not GEXF: {error}") from None
    edges, names = from_networkx(graph, weight), [x for _, x in graph.nodes(data="label")]
    is_named = all(names) and len(set(names)) == len(names)
    return replace(edges, labels=typed_labels(list(map(str, names if is_named else graph))))
