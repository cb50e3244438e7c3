"""Readers of the named graph formats: a library's wherever one is right, after a check of size."""

import html
import io
import json
import re
import tempfile
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from raysim.errors import InputError
from raysim.graphs.edge_lists import parse_weights, typed_labels
from raysim.graphs.layout import numbered_lines
from raysim.graphs.objects import from_igraph, from_matrix, from_networkx
from raysim.graphs.simplify import EdgeList
from raysim.limits import require_graph_size


def _declared(nodes: str | int, edges: str | int = 0) -> int:
    if max(len(str(nodes)), len(str(edges))) > 30:
        raise InputError("its header declares an impossibly large graph")
    require_graph_size("the graph that its header declares", int(nodes), int(edges))
    return int(nodes)


def read_matrix_market(text: str, weight: str | None) -> EdgeList:
    from scipy.io import mmread

    # The Network Repository writes one % in the banner, and puts the size line in a comment.
    head = re.match(r"\s*%+MatrixMarket(.*)\n((?:%.*\n|[ \t]*\n)*)", text, re.IGNORECASE)
    if head is None:
        raise InputError("it does not begin with the banner %%MatrixMarket")
    banner, comments, body = head[1].lower(), head[2], text[head.end() :]
    numbers = len(body[:200].partition("\n")[0].split())
    commented = re.search(r"^%\s*(\d+\s+\d+\s+\d+\s*\n)\s*\Z", comments, re.MULTILINE)
    if commented and "coordinate" in banner:
        listed = sum(1 for _ in numbered_lines(body))
        if numbers != 3 or int(commented[1].split()[2][:30]) >= listed:
            comments, body = comments[: commented.start()], commented[1] + body
    size = re.match(r"\s*(\d+)[ \t]+(\d+)(?:[ \t]+(\d+))?", body, re.ASCII)
    if size is None:
        raise InputError("the line that gives the matrix's size is missing")
    n = _declared(size[1], size[3] or 0)
    if size[1] != size[2]:
        raise InputError(f"an adjacency matrix must be square, not {size[1]} by {size[2]}")
    if (entries := int(size[3] or n * (n - 1) // 2)) > body.count("\n"):
        raise InputError(f"it is cut short: its header promises {entries:,} entries")
    try:
        standard = f"%%MatrixMarket{banner}\n{comments}{body.rstrip()}\n"
        matrix = mmread(io.BytesIO(standard.encode()))
    except (ValueError, OverflowError, RuntimeError) as error:
        raise InputError(f"it is not valid Matrix Market: {error}") from None
    return replace(from_matrix(matrix, weight), labels=np.arange(1, n + 1))


def read_dimacs(text: str, weight: str | None) -> EdgeList:
    n, promised = None, 0
    ends, lines, weights = [], [], []
    for number, line in numbered_lines(text):
        kind, *fields = line.lower().split()
        is_pair = len(fields) > 1 and all(x.isdecimal() and len(x) < 19 for x in fields[:2])
        if kind.startswith("c") or kind == "n":
            continue
        if kind == "p" and n is None and len(fields) == 3 and "".join(fields[1:]).isdecimal():
            n, promised = _declared(*fields[1:]), int(fields[2])
        elif kind != "e" or n is None or not is_pair:
            expected = "p edge NODES EDGES" if n is None else "e NODE NODE"
            raise InputError(f"line {number} ({line[:40]!r}) is not DIMACS; expected '{expected}'")
        elif not (1 <= int(fields[0]) <= n and 1 <= int(fields[1]) <= n):
            raise InputError(f"line {number} ({line[:40]!r}) names a node outside 1..{n}")
        else:
            ends.append((int(fields[0]) - 1, int(fields[1]) - 1))
            lines.append(number)
            weights.append(fields[2] if len(fields) > 2 else "")
    if n is None:
        raise InputError("it has no line 'p edge NODES EDGES', as DIMACS must")
    u, v = np.array(ends, np.int64).reshape(-1, 2).T
    # Some published files count every edge twice and list it once.
    is_halved = 2 * len(u) == promised and not np.isin(u * n + v, v * n + u).any()
    if len(u) < promised and not is_halved:
        raise InputError(f"it is cut short: it promises {promised:,} edges and lists {len(u):,}")
    return EdgeList(np.arange(1, n + 1), u, v, parse_weights(weights, lines) if weight else None)


def _label_text(label: Any) -> str:
    return (
        str(int(label))
        if isinstance(label, float) and label.is_integer()
        else re.sub(r"&#\w+;", lambda found: html.unescape(found[0]), str(label))
    )


def _read_with_igraph(text: str, format: str, names: list[str], weight: str | None) -> EdgeList:
    """Nodes are labelled by the first attribute in `names` that tells them all apart."""
    import igraph

    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about layout and other attributes that we do not use
        path = Path(folder, "graph")
        path.write_text(text, "utf-8")
        try:
            graph = getattr(igraph.Graph, f"Read_{format}")(str(path))
            edges = from_igraph(graph, weight)
            columns = [graph.vs[name] for name in names if name in graph.vs.attributes()]
        except (igraph.InternalError, NotImplementedError, UnicodeDecodeError) as error:
            cause = re.sub(r"^Error at \S+ |\s*-- .*", "", " ".join(str(error).split()))
            raise InputError(f"it is not valid {format}: {cause}") from None
    for column in columns:
        labels = [_label_text(label) for label in column]
        if len(set(labels) - {""}) == len(labels):
            return replace(edges, labels=typed_labels(labels))
    return replace(edges, labels=np.arange(1, graph.vcount() + 1))


def split_gml(text: str) -> list[str]:
    graphs = re.split(r"^(?=graph\s*\[)", text, flags=re.MULTILINE)
    return graphs[1:] if len(graphs) > 2 else [text]


def read_gml(text: str, weight: str | None) -> EdgeList:
    return _read_with_igraph(text, "GML", ["label", "name", "id"], weight)


def split_graphml(text: str) -> list[str]:
    tags = list(re.finditer(r"<(/?)graph(\s[^>]*)?>", text))
    if len(tags) <= 2:
        return [text]
    if [tag[1] for tag in tags] != ["", "/"] * (len(tags) // 2):
        raise InputError(
            "it is cut short, or it has graphs nested in nodes, which raysim can't read"
        )
    before, after = text[: tags[0].start()], text[tags[-1].end() :]
    pairs = zip(tags[::2], tags[1::2], strict=True)
    return [before + text[opening.start() : closing.end()] + after for opening, closing in pairs]


def read_graphml(text: str, weight: str | None) -> EdgeList:
    if not re.search(r"</graphml>", text):
        raise InputError("it is cut short, or not GraphML: the closing </graphml> is missing")
    # networkx declares an attribute twice if some of its values are integers and some are not.
    first_ids: dict[tuple[str, str], str] = {}
    for tag in re.findall(r"<key\s[^>]*/>", text):
        key = dict(re.findall(r'([\w.]+)="(.*?)"', tag))
        own_id = key.get("id", "")
        first_id = first_ids.setdefault((key.get("for", ""), key.get("attr.name", own_id)), own_id)
        as_text = re.sub(r'attr.type="\w+"', 'attr.type="string"', tag)
        text = text.replace(tag, as_text if first_id == own_id else "")
        text = text.replace(f'key="{own_id}"', f'key="{first_id}"')
    edges = _read_with_igraph(text, "GraphML", ["name", "id"], weight)
    return replace(edges, directed=edges.directed or 'directed="true"' in text)


def split_pajek(text: str) -> list[str]:
    """A project file may hold several networks, with partitions and vectors between them."""
    parts = re.split(r"^(?=[ \t]*\*vertices)", text, flags=re.IGNORECASE | re.MULTILINE)
    trailer = r"^[ \t]*\*(network|partition|vector|permutation|cluster)(?s:.*)"
    networks = [part for part in parts[1:] if re.search(r"(?im)^\s*\*(edges|arcs|matrix)", part)]
    return [re.sub(f"(?im){trailer}", "", network) for network in networks] or [text]


def read_pajek(text: str, weight: str | None) -> EdgeList:
    flags = re.IGNORECASE | re.MULTILINE
    if not (size := re.search(r"^\s*\*vertices\s+(\d+)", text, flags)):
        raise InputError("it has no line '*Vertices N', as Pajek must")
    _declared(size[1])
    if not re.search(r"^\s*\*(edges|arcs|matrix)", text, flags):
        raise InputError("it is cut short: it has no *Edges or *Arcs section")
    text = re.sub(r"^([ \t]*\*(?:edges|arcs)\w*)[ \t]*:.*", r"\1", text, flags=flags)  # relations
    # igraph makes the whole graph directed, or not, by the last section it meets.
    sections = re.split(r"^(?=[ \t]*\*(?:edges|arcs))", text, flags=flags)
    filled = [part for part in sections[1:] if part.partition("\n")[2].strip()] or sections[1:2]
    parts = [
        _read_with_igraph(f"{sections[0]}{part}\n", "Pajek", ["name", "id"], weight)
        for part in filled or [""]
    ]
    if len(parts) == 1:
        return parts[0]
    parts += [replace(part, u=part.v, v=part.u) for part in parts if not part.directed]
    u, v = np.concatenate([p.u for p in parts]), np.concatenate([p.v for p in parts])
    weights = np.concatenate([np.asarray(p.weights) for p in parts]) if weight else None
    return EdgeList(parts[0].labels, u, v, weights, directed=True)


def split_graph6(text: str) -> list[str]:
    graphs = re.sub(r">>(graph|sparse)6<<", "", text).split()
    for number, line in enumerate(graphs, 1):
        if not re.fullmatch(r":?[?-~]+", line):
            raise InputError(f"line {number} ({line[:40]!r}) is not graph6 or sparse6")
    return graphs


def read_graph6(text: str, weight: str | None) -> EdgeList:
    import networkx as nx

    try:
        _declared(nx.readwrite.graph6.data_to_n([ord(c) - 63 for c in text.lstrip(":")[:8]])[0])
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
    except (KeyError, IndexError, TypeError, ValueError, AttributeError, nx.NetworkXError) as error:
        raise InputError(f"its {keys[0]} are not as networkx writes them ({error!r})") from None
    if len(graph) != len(data["nodes"]):
        raise InputError("a node's id is repeated, or an edge names a node that is not listed")
    if keys[0] == "adjacency" and len(data["adjacency"]) != len(graph):
        raise InputError("its adjacency does not have one list for each node")
    return from_networkx(graph, weight)
