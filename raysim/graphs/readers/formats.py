"""The formats, and telling which of them a file is in."""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from raysim.core.errors import InputError
from raysim.graphs.readers.adjacency_list import read_adjacency_list
from raysim.graphs.readers.dimacs import read_dimacs
from raysim.graphs.readers.gal import is_gal, read_gal
from raysim.graphs.readers.gexf import read_gexf
from raysim.graphs.readers.gml import gml_graphs
from raysim.graphs.readers.graph6 import graph6_graphs
from raysim.graphs.readers.graphml import graphml_graphs
from raysim.graphs.readers.matrix_market import read_matrix_market
from raysim.graphs.readers.node_link import read_json
from raysim.graphs.readers.npz import read_npz
from raysim.graphs.readers.pajek import pajek_graphs
from raysim.graphs.readers.sif import read_sif
from raysim.graphs.readers.source import Reader, Source
from raysim.graphs.readers.tables.recognition import read_table
from raysim.graphs.readers.unread import UNREAD, Signature
from raysim.graphs.simplify import EdgeList


class Format(NamedTuple):
    graphs: Callable[[Source], list[Reader]]
    suffixes: str = ""
    signature: Signature = None


def _one(read: Callable[[Source, str | None], EdgeList]) -> Callable[[Source], list[Reader]]:
    return lambda source: [partial(read, source)]


FORMATS = {
    "table": Format(_one(read_table)),
    "edgelist": Format(_one(partial(read_table, kind="edgelist"))),
    "matrix": Format(_one(partial(read_table, kind="matrix"))),
    "adjlist": Format(_one(read_adjacency_list), ".adjlist", r"\A#.*\n# GMT .*\n#"),  # networkx's
    "sif": Format(_one(read_sif), ".sif"),
    "gal": Format(_one(read_gal), ".gal"),
    "npz": Format(_one(read_npz), ".npz .npy", rb"\x93NUMPY|PK\x03\x04"),  # other zips are unpacked
    "mtx": Format(_one(read_matrix_market), ".mtx .mm", r"\A\s*%+MatrixMarket"),
    "gexf": Format(_one(read_gexf), ".gexf", r"\A\s*(?=<)(?s:.*?)<gexf\b"),
    "graphml": Format(graphml_graphs, ".graphml", r"\A\s*(?=<)(?s:.*?)<graphml\b"),
    "json": Format(_one(read_json), ".json", r'\A\s*(\{\s*"|\[\s*[\[{])'),
    "graph6": Format(graph6_graphs, ".graph6 .g6 .s6", r"\A>>(graph|sparse)6<<"),
    "pajek": Format(pajek_graphs, ".pajek .paj", r"^[ \t]*\*vertices\s+\d"),
    "dimacs": Format(
        _one(read_dimacs), ".dimacs .col .clq", r"^p\s+(edges?|col|sp|max|min|tw|cnf)\s+\d+\s+\d+"
    ),
    "gml": Format(gml_graphs, ".gml", r"^[ \t]*graph\s*\[(?!\s*\w+\s*=)"),
}
SUFFIXES = {suffix: name for name, format in FORMATS.items() for suffix in format.suffixes.split()}


def _bears(source: Source, signature: Signature) -> bool:
    if isinstance(signature, bytes):
        return bool(re.match(signature, source.data))
    if isinstance(signature, str):
        return bool(re.search(signature, source.opening, re.IGNORECASE | re.MULTILINE))
    return bool(signature and signature(source))


def recognise(source: Source) -> str:
    """By signature, then by name. What has neither must prove to be a table."""
    for name, format in FORMATS.items():
        if _bears(source, format.signature):
            return name
    if source.suffix in SUFFIXES:
        return SUFFIXES[source.suffix]
    for title, suffixes, signature, remedy in UNREAD:
        if source.suffix in suffixes.split() or _bears(source, signature):
            raise InputError(
                f"it is {title}, which raysim does not read; {remedy}. If it is something else, "
                "say what with --format"
            )
    return "gal" if is_gal(source) else "table"
