"""GML. networkx refuses published files; igraph turns edges round, and rounds long numbers."""

import re
from collections import defaultdict
from functools import partial
from typing import Any, TypeAlias

from raysim.core.errors import InputError
from raysim.graphs.objects import weights_named
from raysim.graphs.readers.cells import NUMBER
from raysim.graphs.readers.node_lists import positions, telling_labels, unescaped
from raysim.graphs.readers.source import Reader, Source, at_line
from raysim.graphs.simplify import EdgeList

Record: TypeAlias = list[tuple[str, Any]]  # keys, with text or with records
_SPACE = r"\s*+(?:#.*+\s*+)*+"
_STOP = r"(?![^\s\]])"
_WHOLE = re.compile(r"\+?(-?)0*(\d+)(\.0*)?")
_ITEM = re.compile(
    rf'{_SPACE}(?:([A-Za-z_]\w*+){_SPACE}(?:(\[)|"([^"]*)"|([1-9][0-9]*+(?:\.[0-9]*[1-9])?{_STOP})|'
    rf"((?:{NUMBER.pattern}|[+-]?(?i:inf|nan)){_STOP}))|(?P<close>\])|(?P<end>\Z)|(?P<bad>.))"
)


def _plain_number(text: str) -> str:
    """So that 7, +7 and 7.0 are one id."""
    whole = _WHOLE.fullmatch(text)
    return whole[1] + whole[2] if whole else text


def _parse(text: str) -> Record:
    open_records: list[Record] = [[]]
    for found in _ITEM.finditer(text):
        key, opens, string, plain, number = found.group(1, 2, 3, 4, 5)
        if opens:
            open_records.append([])
            open_records[-2].append((key, open_records[-1]))
        elif key:
            value = plain or (_plain_number(number) if number else unescaped(string))
            open_records[-1].append((key, value))
        elif found["close"] and len(open_records) > 1:
            open_records.pop()
        elif found["end"] is None or len(open_records) > 1:
            line = text.count("\n", 0, min(found.end(), len(text) - 1)) + 1
            raise at_line(line, text.split("\n")[line - 1].strip(), "is cut short, or not GML")
    return open_records[0]


def _attributes(record: Record | str, needed: set[str], single: set[str]) -> dict[str, str]:
    pairs = [] if isinstance(record, str) else [x for x in record if isinstance(x[1], str)]
    attributes = dict(pairs)
    if len(pairs) < len(record) and any(x[0] in ("graph", "node", "edge") for x in record):
        raise InputError("it has graphs nested in nodes, which raysim can't read; ungroup them")
    if not needed <= attributes.keys():
        raise InputError(f"a node or edge has no {' or '.join(sorted(needed))}")
    if len(attributes) < len(pairs):
        for key in single | needed:
            if len({value for own, value in pairs if own == key}) > 1:
                raise InputError(f"a node or edge has more than one {key}")
    return attributes


def _read(graph: Record, weight: str | None) -> EdgeList:
    parts = defaultdict(list)
    for key, value in graph:
        parts[key].append(value)
    nodes = [_attributes(node, set(), {"id"}) for node in parts["node"]]
    edges = [_attributes(edge, {"source", "target"}, {weight or ""}) for edge in parts["edge"]]
    ids = [node.get("id", place) for place, node in enumerate(nodes)]  # a lone node needs none
    u, v = positions(ids, ((edge["source"], edge["target"]) for edge in edges))
    labels = ([node.get(key, "") for node in nodes] for key in ("label", "name", "id"))
    directed = any(value != "0" for value in parts["directed"])
    return EdgeList(telling_labels(*labels), u, v, weights_named(weight, edges), directed)


def gml_graphs(source: Source) -> list[Reader]:
    graphs = [x for key, x in _parse(source.text) if key == "graph" and isinstance(x, list)]
    return [partial(_read, graph) for graph in graphs]
