"""graph6 and sparse6, read by networkx."""

import re
from functools import partial

from raysim.core.errors import InputError
from raysim.core.limits import declared_nodes
from raysim.graphs.objects import from_networkx
from raysim.graphs.readers.source import Reader, Source, at_line
from raysim.graphs.simplify import EdgeList


def _read(text: str, weight: str | None) -> EdgeList:
    import networkx as nx

    try:
        start = [ord(letter) - 63 for letter in text.lstrip(":")[:8]]
        declared_nodes(nx.readwrite.graph6.data_to_n(start)[0])
        read = nx.from_sparse6_bytes if text.startswith(":") else nx.from_graph6_bytes
        return from_networkx(read(text.encode()), weight)
    except (nx.NetworkXError, IndexError) as error:
        raise InputError(f"it is cut short, or not graph6: {error}") from None


def graph6_graphs(source: Source) -> list[Reader]:
    graphs = re.sub(r">>(graph|sparse)6<<", "", source.text).split()
    for number, line in enumerate(graphs, 1):
        if not re.fullmatch(r":?[?-~]+", line):
            raise at_line(number, line, "is not graph6 or sparse6")
    return [partial(_read, line) for line in graphs]
