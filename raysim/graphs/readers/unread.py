"""Formats that raysim knows and does not read, each with a way to convert it."""

import re
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from raysim.graphs.readers.source import Source

# A pattern of the first bytes, a pattern in the opening text, or a test.
Signature: TypeAlias = bytes | str | Callable[[Source], bool] | None


class Unread(NamedTuple):
    title: str
    suffixes: str
    signature: Signature
    remedy: str


def _is_metis(source: Source) -> bool:
    """Edge lists are named .graph too. METIS has its counts, and then a line for each node."""
    if source.suffix != ".graph":
        return False
    text = re.sub(r"(?m)^%.*\n", "", source.text)
    size = re.match(r"\s*(\d{1,18})([ \t]+\d+){1,3}[ \t]*\n", text)
    body = text[size.end() :] if size else ""
    return bool(size and body.rstrip().count("\n") < int(size[1]) <= body.count("\n") + 1)


def _is_tgf(source: Source) -> bool:
    nodes = r"(?:\d+(?: [^\d\s].*)?\n)++"
    return bool(re.match(nodes, source.opening) and re.match(rf"{nodes}#\s*\n", source.text))


def _in_python(call: str) -> str:
    return f"in Python, pass {call} to raysim"


_EXPORT = "export it as GraphML or as a CSV table of edges"
_PICKLE = "if you trust it, load it in Python and pass the graph to raysim"
_LGL_ROWS = r"(?:[^#\s]\S*(?: \S+)?\n)"

UNREAD = [
    Unread("a MATLAB file", "", rb"MATLAB \d\.\d MAT", _in_python("scipy.io.loadmat(FILE)[NAME]")),
    Unread("a pickle", ".pickle .pkl .gpickle", rb"\x80[\x02-\x05]", _PICKLE),
    Unread("Parquet", ".parquet", rb"PAR1\x15", _in_python("pandas.read_parquet(FILE)")),
    Unread("Feather", ".feather .arrow", rb"ARROW1\0", _in_python("pandas.read_feather(FILE)")),
    Unread("a Stata file", ".dta", rb"<stata_dta>", _in_python("pandas.read_stata(FILE)")),
    Unread("HDF5 or NetCDF", ".h5 .hdf5 .nc", rb"\x89HDF", "save its table of edges as CSV"),
    Unread("an R object", ".rds .rdata .rda", rb"RDX\d\n|X\n\0", f"from R, {_EXPORT}"),
    Unread("graph-tool's format", ".gt", rb"\xe2\x9b\xbe gt", f"from graph-tool, {_EXPORT}"),
    Unread(
        "a spreadsheet but not a sound .xlsx",
        ".xlsx .xls .ods .numbers",
        rb"\xd0\xcf\x11\xe0",
        "save it as .xlsx or CSV",
    ),
    Unread(
        "a 7z, RAR or Zstandard archive",
        ".7z .rar .zst",
        rb"7z\xbc\xaf|Rar!\x1a|\(\xb5/\xfd",
        "unpack it",
    ),
    Unread(
        "a map of shapes",
        ".shp .gpkg .geojson",
        None,
        "write its contiguity as GAL, with GeoDa or PySAL",
    ),
    Unread(
        "METIS",
        ".metis",
        _is_metis,
        "if it has no weights, drop its first line, put each node's number, from 1, "
        "before its neighbours, and use --format adjlist",
    ),
    Unread(
        "UCINET DL",
        ".dl",
        r"\A\s*DL[\s,]+(N|NR|NC|NM|FORMAT)\s*=",
        _in_python("igraph.Graph.Read_DL(FILE)"),
    ),
    Unread(
        "Graphviz DOT",
        ".dot .gv",
        r'^[ \t]*(strict\s+)?(di)?graph(\s+(\w+|"[^"]*"))?\s*\{(?![\'}])',
        "convert it with Graphviz: gv2gml FILE > graph.gml",
    ),
    Unread(
        "LGL",
        ".lgl",
        rf"\A(# \S+\n)++{_LGL_ROWS}++(# \S+\n{_LGL_ROWS}*+)++.*\Z",
        _in_python("igraph.Graph.Read_Lgl(FILE, directed=False)"),
    ),
    Unread("LEDA", ".gw .leda", r"^LEDA\.GRAPH", _in_python("networkx.read_leda(FILE)")),
    Unread(
        "Trivial Graph Format",
        ".tgf",
        _is_tgf,
        "keep only the lines below the #, which are an edge list, in a .txt file",
    ),
    Unread(
        "Graphs.jl's format",
        ".lg .lgz",
        r"\A\d+,\d+,[du],",
        "drop its first line, and name it .csv: the rest is an edge list, "
        "without directions or isolated nodes",
    ),
    Unread(
        "GWT",
        ".gwt .kwt",
        None,
        "drop its first line, and name it .txt: the rest is an edge list, without isolated nodes",
    ),
    Unread("GDF", ".gdf", r"\A\s*nodedef>", f"from Gephi, {_EXPORT}"),
    Unread("Netdraw VNA", ".vna", r"\A\s*\*(node|tie) data", f"from Gephi, {_EXPORT}"),
    Unread("Tulip's format", ".tlp", r"\A\s*\(tlp\b", f"from Gephi, {_EXPORT}"),
    Unread(
        "Cytoscape's table of edge attributes",
        "",
        r"\A(?!.*\bsource\b)(?=.*\bshared name\b).*\bSUID\b",
        "export the network as SIF or GraphML",
    ),
    Unread(
        "networkx's multiline adjacency list",
        ".multiline_adjlist",
        None,
        _in_python("networkx.read_multiline_adjlist(FILE)"),
    ),
    Unread(
        "XML or HTML, but not GraphML or GEXF",
        ".xgmml .html",
        r"\A\s*<(\?xml|!doctype|!--|(html|table|svg|graph|data)[\s>])",
        _EXPORT,
    ),
    Unread(
        "a drawing or LaTeX",
        ".tex .svg",
        r"\A\s*(\\(begin|documentclass)\b|[╙╟]── |\+-- )",
        _EXPORT,
    ),
    Unread("YAML", ".yaml .yml", r"\A\s*!!python/", _EXPORT),
]
