"""GML, GraphML and Pajek, read by igraph once their quirks are smoothed out."""

import html
import re
import tempfile
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from raysim.errors import InputError
from raysim.graphs.cells import typed_labels
from raysim.graphs.objects import from_igraph
from raysim.graphs.simplify import EdgeList
from raysim.limits import declared_nodes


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
    declared_nodes(size[1])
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
