"""Whatever networkx, igraph, SciPy, NumPy or pandas writes comes back the same, or is refused.

The exceptions are files whose bytes are a valid file of another graph. They are of two kinds: a
format has no place for something (`Writer.holds`), or a small file is also another (`OTHER_GRAPHS`).
"""

import json
import pickle
import random
import re
import shutil
import warnings
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import igraph
import networkx as nx
import numpy as np
import pytest
import scipy.io
from scipy import sparse

from raysim import InputError, load_graph

WORDS = ["Ash", "Birch", "Cedar", "Elm", "Fir", "Oak", "Pine", "Yew", "Box", "Lime", "Teak"]
AWKWARD = ["NA", "007", "7", "Érable", "東京", "C#", "#tag", "a b", "x,y", "p;q", 'say "hi"', "it's", "A&B", "<b>", "nan", "-", "1e3", "to", "a|b", "two\nlines"]  # fmt: skip


class Writer(NamedTuple):
    suffix: str
    holds: str  # of the names, isolated nodes, directions and weights
    write: Callable
    is_read: bool = True  # for a plain graph, under its own suffix


def to_igraph(graph):
    copy = igraph.Graph.from_networkx(graph, vertex_attr_hashable="name")
    copy.vs["name"] = list(map(str, graph))
    return copy


def by_igraph(format):
    return lambda graph, path: to_igraph(graph).write(path, format)


def as_json(data):
    return lambda graph, path: Path(path).write_text(json.dumps(data(graph)))


def by_pandas(frame, method, **options):
    return lambda graph, path: getattr(frame(graph), f"to_{method}")(path, **options)


def dimacs(graph, path):
    capacities = [x for *_, x in graph.edges(data="weight", default=1)]
    to_igraph(graph).write_dimacs(path, 0, 1, capacities)


def csr(graph):
    return nx.to_scipy_sparse_array(graph, dtype=float)


dense, frame, edge_table = nx.to_numpy_array, nx.to_pandas_adjacency, nx.to_pandas_edgelist
ALL, UNNAMED = "names isolated directions weights", "isolated directions weights"
WRITERS = {
    "nx.edgelist": Writer(".edgelist", "names weights", nx.write_edgelist),
    "nx.bare_edgelist": Writer(".edges", "names", lambda g, p: nx.write_edgelist(g, p, data=False)),
    "nx.comma_edgelist": Writer(".csv", "names weights", lambda g, p: nx.write_edgelist(g, p, delimiter=",")),
    "nx.weighted_edgelist": Writer(".edgelist", "names weights", nx.write_weighted_edgelist),
    "nx.adjlist": Writer(".adjlist", "names isolated", nx.write_adjlist),
    "nx.multiline_adjlist": Writer(".adjlist", ALL, nx.write_multiline_adjlist, False),
    "nx.gexf": Writer(".gexf", ALL, nx.write_gexf),
    "nx.gml": Writer(".gml", ALL, nx.write_gml),
    "nx.graphml": Writer(".graphml", ALL, nx.write_graphml),
    "nx.pajek": Writer(".net", ALL, nx.write_pajek),
    "nx.graph6": Writer(".g6", "isolated", nx.write_graph6),
    "nx.bare_graph6": Writer(".g6", "isolated", lambda g, p: nx.write_graph6(g, p, header=False)),
    "nx.sparse6": Writer(".s6", "isolated", lambda g, p: nx.write_sparse6(nx.convert_node_labels_to_integers(g), p)),
    "nx.node_link": Writer(".json", ALL, as_json(lambda g: nx.node_link_data(g, edges="edges"))),
    "nx.adjacency": Writer(".json", ALL, as_json(nx.adjacency_data)),
    "nx.cytoscape": Writer(".cyjs", ALL, as_json(nx.cytoscape_data), False),
    "nx.dict_of_lists": Writer(".json", ALL, as_json(nx.to_dict_of_lists), False),
    "nx.latex": Writer(".tex", ALL, nx.write_latex, False),
    "nx.network_text": Writer(".text", ALL, nx.write_network_text, False),
    "nx.ascii_text": Writer(".text", ALL, lambda g, p: nx.write_network_text(g, p, ascii_only=True), False),
    "nx.pickle": Writer(".gpickle", ALL, lambda g, p: Path(p).write_bytes(pickle.dumps(g)), False),
    "igraph.adjacency": Writer(".adj", "isolated directions", by_igraph("adjacency")),
    "igraph.dimacs": Writer(".dimacs", "isolated weights", dimacs),
    "igraph.dot": Writer(".dot", ALL, by_igraph("dot"), False),
    "igraph.edgelist": Writer(".edges", "", by_igraph("edgelist")),
    "igraph.gml": Writer(".gml", ALL, by_igraph("gml")),
    "igraph.graphml": Writer(".graphml", ALL, by_igraph("graphml")),
    "igraph.graphmlz": Writer(".graphmlz", ALL, by_igraph("graphmlz")),
    "igraph.leda": Writer(".gw", ALL, by_igraph("leda"), False),
    "igraph.lgl": Writer(".lgl", "names weights", by_igraph("lgl"), False),
    "igraph.ncol": Writer(".ncol", "names weights", by_igraph("ncol")),
    "igraph.pajek": Writer(".net", ALL, by_igraph("pajek")),
    "igraph.pickle": Writer(".pickle", ALL, by_igraph("pickle"), False),
    "igraph.picklez": Writer(".picklez", ALL, by_igraph("picklez"), False),
    "igraph.svg": Writer(".svg", ALL, lambda g, p: to_igraph(g).write_svg(p, "circle"), False),
    "scipy.mtx": Writer(".mtx", UNNAMED, lambda g, p: scipy.io.mmwrite(p, csr(g))),
    "scipy.dense_mtx": Writer(".mtx", UNNAMED, lambda g, p: scipy.io.mmwrite(p, dense(g))),
    "scipy.npz": Writer(".npz", UNNAMED, lambda g, p: sparse.save_npz(p, csr(g))),
    "scipy.mat": Writer(".mat", ALL, lambda g, p: scipy.io.savemat(p, {"A": csr(g)}), False),
    "scipy.mat4": Writer(".mat", ALL, lambda g, p: scipy.io.savemat(p, {"A": dense(g)}, format="4"), False),
    "scipy.harwell_boeing": Writer(".hb", ALL, lambda g, p: scipy.io.hb_write(p, csr(g).tocsc()), False),
    "numpy.npy": Writer(".npy", UNNAMED, lambda g, p: np.save(p, dense(g))),
    "numpy.npz": Writer(".npz", UNNAMED, lambda g, p: np.savez(p, dense(g))),
    "numpy.savetxt": Writer(".dat", UNNAMED, lambda g, p: np.savetxt(p, dense(g))),
    "pandas.edges.csv": Writer(".csv", "names weights", by_pandas(edge_table, "csv")),
    "pandas.edges.tsv": Writer(".tsv", "names weights", by_pandas(edge_table, "csv", sep="\t", index=False)),
    "pandas.edges.european": Writer(".csv", "names weights", by_pandas(edge_table, "csv", sep=";", decimal=",")),
    "pandas.edges.headless": Writer(".csv", "names weights", by_pandas(edge_table, "csv", header=False, index=False)),
    "pandas.edges.zip": Writer(".csv.zip", "names weights", by_pandas(edge_table, "csv")),
    "pandas.edges.xlsx": Writer(".xlsx", "names weights", by_pandas(edge_table, "excel")),
    "pandas.edges.string": Writer(".text", "names weights", by_pandas(edge_table, "string", index=False)),
    "pandas.edges.indexed_string": Writer(".text", "names weights", by_pandas(edge_table, "string"), False),
    "pandas.matrix.csv": Writer(".csv", ALL, by_pandas(frame, "csv")),
    "pandas.matrix.tsv": Writer(".tsv", ALL, by_pandas(frame, "csv", sep="\t")),
    "pandas.matrix.unindexed": Writer(".csv", ALL, by_pandas(frame, "csv", index=False)),
    "pandas.matrix.xlsx": Writer(".xlsx", ALL, by_pandas(frame, "excel")),
    "pandas.matrix.string": Writer(".text", ALL, by_pandas(frame, "string")),
} | {
    f"pandas.{kind}.{method}": Writer(suffix, ALL, by_pandas(table, method, **options), False)
    for kind, table in {"edges": edge_table, "matrix": frame}.items()
    for method, suffix, options in [
        ("json", ".json", {}),
        ("html", ".html", {}),
        ("pickle", ".pkl", {}),
        ("stata", ".dta", {}),
        ("xml", ".xml", {"parser": "etree"}),
    ]
    if (kind, method) != ("matrix", "xml")  # whose tags cannot be numbers
}  # fmt: skip


def has_label(graph, pattern):
    return any(re.search(pattern, str(node)) for node in graph)


# Each is a test of the writer's name, the file's name and the graph.
OTHER_GRAPHS = {
    "a label with a separator, from a writer that does not quote": lambda name, path, graph: (
        re.search("edgelist|nx.adjlist|ncol|lgl|string", name) and has_label(graph, r"[\s,;|]")
    ),
    "with no header, a semicolon on most lines is the separator": lambda name, path, graph: (
        name == "pandas.edges.headless" and has_label(graph, ";")
    ),
    "a first edge of new names, above a column of numbers, is a header": lambda name, path, graph: (
        re.search("edgelist|ncol|headless", name)
        and len(graph.edges) < 4
        and has_label(graph, r"^\d")
        and has_label(graph, r"^\D")
    ),
    "a matrix's only line of labels begins with #, and is a comment": lambda name, path, graph: (
        re.search("matrix.(unindexed|string)", name) and str(next(iter(graph)))[0] == "#"
    ),
    "a matrix of two rows without their labels is two edges": lambda name, path, graph: (
        re.search("igraph.adjacency|savetxt|unindexed", name) and len(graph) == 2
    ),
    "LGL with one node's edges is a comment and edges": lambda name, path, graph: (
        name == "igraph.lgl" and Path(path).read_text().count("# ") == 1
    ),
    "graph6 with a bar in it is an edge": lambda name, path, graph: (
        name == "nx.bare_graph6" and path == "g.txt" and "|" in Path(path).read_text()
    ),
}


def random_graph(rng):
    n = rng.choice([2, 3, 4, 5, 6, 8, 11])
    labels = rng.choice(
        [
            range(n),
            rng.sample(range(1, 10 ** rng.choice([2, 10])), n),
            rng.sample(WORDS, n),
            rng.sample(WORDS[: n - 1] + rng.sample(AWKWARD, 1), n),
            rng.sample(AWKWARD, n),
        ]
    )
    graph = nx.empty_graph(labels, rng.choice([nx.Graph, nx.Graph, nx.DiGraph]))
    pairs = [rng.sample(labels, 2) for _ in range(rng.randint(1, 2 * n))]
    values = rng.choice([None, [1, 2, 3], [0.5, 1.25, 3.0, 1e-5, 1234.5]])
    for u, v in pairs:
        data = graph.get_edge_data(v, u) or ({"weight": rng.choice(values)} if values else {})
        graph.add_edge(u, v, **data)
    return graph


def expected_graph(graph, holds, weight):
    """The nodes, and the edges with their weights. Without names, nodes are their ranks."""
    nodes = [node for node in graph if "isolated" in holds or graph.degree(node)]
    name = {node: str(node) if "names" in holds else rank for rank, node in enumerate(nodes)}
    edges = graph.edges(data="weight")
    return set(name.values()), {frozenset((name[u], name[v])): weight and w for u, v, w in edges}


def found_graph(path, holds, weight, undirected):
    graph = load_graph(path, weight=weight, undirected=undirected)
    name = list(map(str, graph.labels) if "names" in holds else range(graph.nodes))
    edges = sparse.triu(graph.matrix()).todok().items()
    return set(name), {frozenset((name[u], name[v])): weight and w for (u, v), w in edges}


def outcomes(name, graph):
    """For the file under its own suffix and under .txt, with and without weights."""
    suffix, holds, write, _ = WRITERS[name]
    try:
        with warnings.catch_warnings(action="ignore"):
            write(graph, f"g{suffix}")
    except Exception:
        return  # the library cannot write this graph
    shutil.copy(f"g{suffix}", "g.txt")
    is_one_way = graph.is_directed() and nx.reciprocity(graph) < 1
    for path in f"g{suffix}", "g.txt":
        for weight in [None, "weight"][: 1 + ("weights" in holds and nx.is_weighted(graph))]:
            try:
                found = found_graph(path, holds, weight, is_one_way or name == "igraph.dimacs")
            except InputError:
                yield path, "refused"
                continue
            is_same = found == expected_graph(graph, holds, weight)
            if is_one_way and "directions" in holds:
                with suppress(InputError):
                    load_graph(path)
                    is_same = False
            if not (
                is_same or any(is_other(name, path, graph) for is_other in OTHER_GRAPHS.values())
            ):
                pytest.fail(
                    f"{graph.edges} as {Path(path).read_bytes()[:300]} in {path} gave {found}"
                )
            yield path, "same" if is_same else "another graph"


@pytest.mark.parametrize("graphs", [10])
@pytest.mark.parametrize("name", WRITERS)
def test_a_written_graph_comes_back_or_is_refused(name, graphs):
    rng, (suffix, *_, is_read) = random.Random(name), WRITERS[name]
    plain = nx.relabel_nodes(nx.wheel_graph(7), dict(enumerate(WORDS)))
    nx.set_edge_attributes(plain, 2.5, "weight")
    own = {outcome for path, outcome in outcomes(name, plain) if path == f"g{suffix}"}
    assert own == {"same"} if is_read else own
    tally = Counter(x for _ in range(graphs) for _, x in outcomes(name, random_graph(rng)))
    assert tally["another graph"] <= tally.total() / 2


@pytest.mark.parametrize(
    "content",
    [
        b"PAR1\x15\x04",
        b"ARROW1\0\0",
        b"ORC\n\x06\n\x04\0",
        b"\x89HDF\r\n\x1a\n",
        b"|    | source   | target   |\n|---:|:---------|:---------|\n|  0 | a        | b        |",
        b"\\begin{tabular}{ll}\nsource & target \\\\\na & b \\\\\n\\end{tabular}\n",
    ],
    ids=["parquet", "feather", "orc", "hdf", "markdown", "latex"],
)
def test_what_pandas_writes_only_with_further_libraries_is_refused(content):
    Path("g.txt").write_bytes(content)
    with pytest.raises(InputError):
        load_graph("g.txt")
