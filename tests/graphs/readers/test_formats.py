"""Each format against its specification: read rightly, or refused with advice that works."""

import gzip
import io
import json
import random
import tarfile
import warnings
import zipfile
from pathlib import Path

import igraph
import networkx as nx
import numpy as np
import openpyxl
import pytest
import scipy.io
from scipy import sparse
from test_tables import NAMED, labelled_edges, read

from own_fixtures import DATA
from raysim import InputError, load_graph
from raysim.graphs.files import count_graphs

pytestmark = pytest.mark.smoke
FILES = DATA / "graph-files"
CSV = "source,target\n" + "".join(f"{u},{v}\n" for u, v in sorted(NAMED))
COUNTS = {
    "blank_line.net": (4, 5),
    "bool_matrix_names.csv": (5, 5),
    "cycle.npz": (5, 5),
    "excel_cp1252.csv": (4, 4),
    "excel_unicode.txt": (4, 4),
    "gephi_matrix_loops.csv": (3, 3),
    "grid.gal": (9, 12),
    "ig.graphmlz": (5, 5),
    "interacts.sif": (4, 4),
    "kinds.sif": (5, 6),
    "latin1.graphml": (2, 1),
    "matrix_x_diagonal.csv": (4, 5),
    "multiline.csv": (3, 3),
    "net.csv.zip": (4, 4),
    "nfd_once.csv": (6, 6),
    "out.isolated": (3, 3),
    "ring.gal": (6, 6),
    "road.gr": (3, 3),
    "small_number.gml": (3, 3),
    "source_destination.csv": (3, 3),
    "toy.tar.bz2": (4, 4),
    "two_targets.sif": (5, 8),
}
REFUSALS = {
    "cycle.mat": "MATLAB",
    "cyto_edge_table.csv": "Cytoscape",
    "edgelist_labels.dl": "UCINET DL",
    "gephi_adj.csv": "--format adjlist",
    "gephi_mixed_type.csv": "2 one-way arcs",
    "hand_semi.dot": "DOT",
    "inf_matrix.txt": "write 0 where there is no edge",
    "julia_directed.lg": "Graphs.jl",
    "metis_wheel.graph": "METIS",
    "out.dynamic": "dynamic KONECT",
    "tri.tgf": "Trivial Graph Format",
}


def counts(graph):
    return graph.nodes, graph.edges


def weights(graph):
    return sparse.triu(graph.matrix()).tocsr().data.tolist()


def zipped(members):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return data.getvalue()


def tarred(members):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w") as archive:
        for name, content in members.items():
            (member := tarfile.TarInfo(name)).size = len(content)
            archive.addfile(member, io.BytesIO(content.encode()))
    return gzip.compress(data.getvalue(), mtime=0)


def workbook(**sheets):
    book = openpyxl.Workbook()  # its first sheet stays empty
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(data := io.BytesIO())
    return data.getvalue()


@pytest.mark.parametrize("name", COUNTS)
def test_files_that_are_read(name):
    assert counts(load_graph(FILES / name)) == COUNTS[name]


@pytest.mark.parametrize(
    ("name", "weight", "expected"),
    [
        ("two_sections.net", "weight", [5, 1, 1]),
        ("fortran.mtx", "weight", [150, 1, 2]),
        ("corr.csv", "weight", [0.10781842340058857]),
        ("streets_parallel.graphml", "length", [100, 50, 50]),
        ("gephi_default_weight.gexf", "weight", [2, 3, 1]),
        ("pajek_partial_weight.net", "weight", [2, 3, 1]),
        ("numpy2.edgelist", "weight", [2.5] * 4),
        ("road.gr", "length", [5, 4, 7]),
    ],
)
def test_weights_that_are_read(name, weight, expected):
    found = weights(load_graph(FILES / name, weight=weight))
    assert found[: len(expected)] == pytest.approx(expected)


@pytest.mark.parametrize("name", REFUSALS)
def test_files_that_are_refused_by_name_and_under_any_other(name):
    with pytest.raises(InputError, match=REFUSALS[name]):
        load_graph(FILES / name)
    with pytest.raises(InputError):
        read("g.txt", (FILES / name).read_bytes())


def test_the_advice_of_each_refusal_works():
    def lines(name):
        return (FILES / name).read_text().splitlines(keepends=True)

    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        matrices = [x for key, x in scipy.io.loadmat(FILES / "cycle.mat").items() if key[0] != "_"]
    metis = "".join(f"{k} {line}" for k, line in enumerate(lines("metis_wheel.graph")[1:], 1))
    dl = igraph.Graph.Read_DL(str(FILES / "edgelist_labels.dl"))
    ring = igraph.Graph.Ring(5)
    ring.write_lgl("g.lgl", None, None)
    nx.write_multiline_adjlist(nx.cycle_graph(5), "g.adjlist")
    for graph in (
        igraph.Graph.Read_Lgl("g.lgl", directed=False),
        nx.read_multiline_adjlist("g.adjlist"),
    ):
        assert counts(load_graph(graph)) == (5, 5)
    assert counts(load_graph(matrices[0])) == (5, 5)
    assert counts(load_graph(dl, undirected=True)) == (4, 4)
    assert counts(read("metis_wheel.graph", metis, format="adjlist")) == (6, 10)
    assert counts(load_graph(FILES / "gephi_adj.csv", format="adjlist")) == (5, 8)
    assert counts(load_graph(FILES / "gephi_mixed_type.csv", undirected=True)) == (3, 3)
    assert counts(read("g.txt", "".join(lines("tri.tgf")[4:]))) == (3, 3)
    assert counts(read("g.csv", "".join(lines("julia_directed.lg")[1:]))) == (3, 3)
    assert counts(read("g.txt", "".join(lines("inf_matrix.txt")).replace("inf", "0"))) == (5, 5)


@pytest.mark.parametrize(
    ("name", "content", "told"),
    [
        ("g.csv", "My ties\n\n# made today\n" + CSV, "skipped line 1 (above the table)"),
        ("g.csv", CSV + "# x,y\n# y,z\n", "skipped lines 6-7 (comments)"),
        ("g.csv", CSV + CSV, "skipped line 6 (the header again)"),
        ("g.csv", "to,kind,from\na,x,b\n", "no nodes or weights from 'kind'"),
        ("g.csv", "Person,Friend\n1,2\n2,3\n", "columns 'Person' and 'Friend'"),
        ("g.csv", 'from,to,x\na,b,"\nb,c,"\n', "read line 3 as part of a quoted cell"),
        ("g.csv", "from,to\né,b\n".encode("cp1252"), "read as Windows-1252"),
        ("g.csv", CSV.encode("utf-16"), "read as UTF-16"),
        ("g.csv", "from,to\né,b\ne\u0301,c\n", "Unicode form"),
        ("g.csv", "from,to\nAsh,b\nASH,c\n", "'ash' is spelled in 2 ways"),
        ("out.g", "% sym\n% 3 5 5\n1 2\n2 3\n3 1\n", "the 2 isolated nodes are left out"),
        ("g.csv", "0,1\n0,2\n1,2\n", "line 1 is an edge; if it only numbers the columns"),
        ("g.json", '{"nodes": [{}], "edges": [{"source": 0, "target": 0}], "links": [1]}', "links"),
        ("g.col", "p edge 3 1\ne 1 2\ne 2 3\n", "promises 1 edges and lists 2"),
        ("g.xlsx", workbook(a=[["from", "to"], [1, 2], ["=B2", "=3"]]), "2 formulas have no"),
        ("g.zip", zipped({"edges.csv": CSV, "nodes.csv": "z"}), "left out nodes.csv"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_what_is_left_out_is_told(name, content, told, capsys):
    read(name, content)
    assert told in capsys.readouterr().err


@pytest.mark.parametrize("label", ["€", "Ã", "½", "°", "“q”", "Érable"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_short_texts_are_decoded_rightly(label, encoding):
    assert read("g.csv", f"{label},c\n".encode(encoding)).labels.tolist() == [label, "c"]


def listed(format, edges):
    """A file of the nodes 1, 2, 3 with the edges (u, v, weight, is_arc), in their own orientation."""

    def each(pattern, edge="", arc=""):
        return "".join(
            pattern.format(u, v, w, arc if is_arc else edge) for u, v, w, is_arc in edges
        )

    nodes = "".join(f'<node id="{k}"/>' for k in "123")
    links = [{"source": u, "target": v, "weight": w, "directed": x} for u, v, w, x in edges]
    return {
        "csv": "Source,Target,Weight,Type\n" + each("{},{},{},{}\n", "Undirected", "Directed"),
        "net": "*Vertices 3\n" + each("*{3}\n{0} {1} {2}\n", "Edges", "Arcs"),
        "col": f"p edge 3 {len(edges)}\n" + each("{3} {0} {1} {2}\n", "e", "a"),
        "graphml": '<graphml><key id="w" for="edge" attr.name="weight"/><graph edgedefault="undirected">'
        + nodes
        + each('<edge source="{0}" target="{1}" {3}><data key="w">{2}</data></edge>', "", 'directed="true"')
        + "</graph></graphml>",
        "gexf": f"<gexf><graph><nodes>{nodes}</nodes><edges>"
        + each('<edge source="{}" target="{}" weight="{}" {}/>', "", 'type="directed"')
        + "</edges></graph></gexf>",
        "gml": "graph [ node [ id 1 ] node [ id 2 ] node [ id 3 ]"
        + each(" edge [ source {} target {} weight {} ]")
        + "]",
        "json": json.dumps({"nodes": [{"id": k} for k in (1, 2, 3)], "links": links}),
        "mtx": f"%%MatrixMarket matrix coordinate real symmetric\n3 3 {len(edges)}\n" + each("{} {} {}\n"),
    }[format]  # fmt: skip


@pytest.mark.parametrize("format", ["csv", "net", "col", "graphml", "gexf", "gml", "json", "mtx"])
def test_edges_keep_the_way_round_in_which_they_are_listed(format):
    def load(*edges, **options):
        text = listed(format, [(*edge, False) for edge in edges])
        return weights(read(f"g.{format}", text, weight="weight", **options))

    assert load((1, 2, 2), (2, 1, 2), (3, 2, 1), (3, 2, 1)) == [2, 2]
    with pytest.raises(InputError, match="--repeats"):
        load((1, 2, 2), (2, 1, 4), (2, 3, 1))
    assert load((1, 2, 2), (2, 1, 4), (2, 3, 1), repeats="sum") == [6, 1]


@pytest.mark.parametrize("format", ["csv", "net", "col", "graphml", "gexf", "json"])
def test_edges_and_arcs_in_one_file(format):
    name, edges = f"g.{format}", [(1, 2, 2, False), (2, 3, 1, False), (1, 2, 3, True)]
    assert weights(read(name, listed(format, [*edges, (2, 1, 3, True)]), weight="weight")) == [5, 1]
    one_way = listed(format, [*edges[:2], (3, 1, 7, True)])
    with pytest.raises(InputError, match="1 one-way arcs such as 3 -> 1"):
        read(name, one_way)
    assert weights(read(name, one_way, weight="weight", undirected=True, repeats="sum")) == [
        2,
        7,
        1,
    ]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("g.graphml", '<graphml><key id="k" attr.name="w"><default>4</default></key><graph><node id="a"/><node id="b"/><edge source="a" target="b"/></graph></graphml>', [4]),
        ("g.txt", '<?xml version="1.0"?><gexf><graph><attributes class="edge"><attribute id="0" title="w"><default>4</default></attribute></attributes><nodes><node id="a"/><node id="b"/></nodes><edges><edge source="a" target="b"/></edges></graph></gexf>', [4]),
        ("g.gml", "graph [ node [ id 1 ] node [ id 2 ] edge [ source 1 target 2 w 1.E-05 ] ]", [1e-5]),
        ("g.mtx", "%%MatrixMarket matrix coordinate integer symmetric\n2 2 1\n2 1 1.5\n", [1.5]),
        ("g.mtx", "%%MatrixMarket matrix array real symmetric\n3 3\n0\n1\n2\n0\n3\n0\n", [1, 2, 3]),
        ("g.csv", ",a,b\na,NA,2\nb,2,-\n", [2]),
        ("g.csv", ",,a,b\n,a,0,2\n,b,2,0\n", [2]),
        ("g.csv", "a,b,{'x': 'é,\"', 'w': 3}\n", [3]),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)  # fmt: skip
def test_defaults_and_spellings_of_weights(name, text, expected):
    assert weights(read(name, text, weight="w")) == expected


@pytest.mark.parametrize(
    ("name", "text", "edges"),
    [
        ("g.net", "*Vertices 3\n*Edgeslist\n1 2 3\n", {(1, 2), (1, 3)}),
        ("g.net", "*Vertices 3\n*Edges\n1: 1 2 4\n2: 3 1\n", {(1, 2), (1, 3)}),
        ("g.net", "*Vertices 3 1\n*Matrix\n0 1\n", {(1, 3)}),
        ("g.net", '*Vertices 2\n% x\n2 b\n\n1 "a &#34;" 0.1 0.2\n*Matrix\n0 1\n1 0\n', {('a "', "b")}),
        ("g.gml", "graph [ node [ id 1 label 12345678901234567 ] node [ id 2 label 7 ] edge [ source 1 target 2 ] ]", {(7, 12345678901234567)}),
        ("g.txt", "0 3 counties FIPS\n01 1\n02\n03 0\n\n02 1\n01\n", {("01", "02")}),
        ("g.adjlist", "(0, 0): (0, 1) x\nx : y\n", {("(0, 0)", "(0, 1)"), ("(0, 0)", "x"), ("x", "y")}),
        ("g.txt", "Roads from A to B\nsource target\na b\n", {("a", "b")}),
        ("g.txt", "\t1\t2\t3\n1\t\t1\t1\n2\t1\t\t1\n3\t1\t1\t\n", {(1, 2), (1, 3), (2, 3)}),
        ("g.txt", "My little network of ties\na b 2\nb c 1\n", {("a", "b"), ("b", "c")}),
        ("g.gr", "p tw 3 2\n1 2\n2 3\n", {(1, 2), (2, 3)}),
        ("g.txt", "3\n1 2\n2 3\n", {(1, 2), (2, 3)}),
        ("g.graph", "1 2\n2 3\n3 1\n", {(1, 2), (2, 3), (1, 3)}),
        ("g.csv", "source,target\na;x,b\nb,c;y\n", {("a;x", "b"), ("b", "c;y")}),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)  # fmt: skip
def test_rarer_forms(name, text, edges):
    assert labelled_edges(read(name, text)) == edges


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("g.graphml", '<graphml><graph><node id="a"/><hyperedge/></graph></graphml>', "hyperedges"),
        ("g.graphml", '<graphml><graph parse.nodes="2"><node id="a"/></graph></graphml>', "declares 2"),
        ("g.gexf", '<gexf><graph><nodes count="2"><node id="a"/></nodes></graph></gexf>', "declares 2"),
        ("g.mtx", "%%MatrixMarket matrix coordinate pattern symmetric\n2 2 1\n2 1\n", "no weights"),
        ("g.mtx", "%%MatrixMarket matrix coordinate real symmetric\n2 2 1\n2 1 1,5\n", "1,5"),
        ("g.net", "*Vertices 2\n*Matrix\n0 1\n1\n", "cut short"),
        ("g.net", "*Vertices 2\n*Edges\n1 2 3kg\n", "3kg"),
        ("g.gal", "3\n1 1\n2\n2 1\n1\n", "declares 3"),
        ("g.gal", "2\n1 2\n2\n2 1\n1\n", "line 2"),
        ("g.csv", "a;b;1.500\nb;c;2\n", "decimals or thousands"),
        ("g.txt", "NA 3 2\n3 NA 1\n2 1 NA\n", "matrix|third column"),
        ("g.csv", ",0.3,0.2\n0.3,,0.1\n0.2,0.1,\n", "square table"),
        ("g.csv", "from,to,weight\n1E+00,2,1\n2E+00,1,1\n", r"1 and 1E\+00"),
        ("g.txt", "9\n1 2 1\n2 3 1\n", "line 1 .*count"),
        ("g.txt", "source target\n0 1 5\n1 2 5\n2 0 7\n", "name every column"),
        ("g.csv", 'from,to,weight\na,b,"1\nb,c,"2\n', "line 2 .*quote"),
        ("g.csv", "from,to,weight,Weight,weight\na,b,1,2,3\n", "several columns"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)  # fmt: skip
def test_faults_that_a_library_lets_pass(name, text, cause):
    with pytest.raises(InputError, match=cause):
        read(name, text, weight="weight")


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_archives(pack):
    clutter = {"d/README.txt": "a b", "__MACOSX/d/._g.csv": "\0", "d/.DS_Store": "\0"}
    assert labelled_edges(read("g", pack(clutter | {"../../escaped.csv": CSV}))) == NAMED
    assert list(Path().iterdir()) == [Path("g")] and not Path("../../escaped.csv").exists()
    with pytest.raises(InputError, match=r"3 graphs \(0: a.g6, 1: a.g6, 2: edges.csv\).*--index"):
        read("g", pack({"a.g6": "Bw\nC~\n", "edges.csv": CSV}))
    assert labelled_edges(load_graph("g", index=2)) == NAMED and count_graphs(Path("g"), None) == 3
    with pytest.raises(InputError, match=r"g/a\.csv: line 6"):
        read("g", pack({"a.csv": CSV + "e,\n"}))
    with pytest.raises(InputError, match="holds no graph"):
        read("g", pack({".hidden": CSV}))


def test_what_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("raysim.graphs.readers.archives.MAX_UNPACKED_BYTES", 15_000)
    monkeypatch.setattr("raysim.graphs.readers.archives.MAX_WORKBOOK_BYTES", 15_000)
    text = "1 2\n" * 2500
    np.savez_compressed(matrix := io.BytesIO(), np.zeros((50, 50)))
    for content in (
        gzip.compress(2 * text.encode()),
        zipped({name: gzip.compress(text.encode()) for name in "ab"}),
        zipped({"a": text, "b": text}),
        tarred({"a": text, "b": text}),
        workbook(edges=[(1, 2)] * 500),
        matrix.getvalue(),
    ):
        with pytest.raises(InputError, match="over 15 kB, which is the limit"):
            read("g", content)


def test_workbooks():
    rows = [["Ties"], [], [None, "From", "To", "km"], [None, "007", 7, 1.5], ["# dropped", "x", "y", 1], [None, 7.0, "a;b\n#c", 2]]  # fmt: skip
    graph = read("g.xlsx", workbook(Notes=[["by", "me"]], Ties=rows), weight="km")
    assert graph.labels.tolist() == ["007", "7", "a;b\n#c"] and weights(graph) == [1.5, 2]
    matrix = [[None, "a", "b", "c"], ["a", None, True], ["b", True, None, True], ["c", None, True]]
    with pytest.raises(InputError, match="0: Ties, 1: Grid"):
        read("g.xlsx", workbook(Ties=rows, Grid=matrix))
    assert labelled_edges(load_graph("g.xlsx", index=1)) == {("a", "b"), ("b", "c")}
    with pytest.raises(InputError, match="#N/A"):
        read("g.xlsx", workbook(Ties=[["from", "to"], ["a", "b"], ["#N/A", "b"]]))


def test_arrays_that_are_no_matrix():
    ring = nx.to_numpy_array(nx.cycle_graph(4))
    np.savez("two.npz", a=ring, b=ring)
    np.save("objects.npy", ring.astype(object))
    np.savez("wild.npz", format="csr", shape=[2, 2], data=[1], indices=[10**6], indptr=[0, 1, 1])
    for name, cause in ("two.npz", "a, b"), ("objects.npy", "numbers"), ("wild.npz", "indices"):
        with pytest.raises(InputError, match=cause):
            load_graph(name)


@pytest.mark.parametrize("name", sorted(path.name for path in FILES.iterdir()))
def test_a_damaged_file_of_any_format_gives_a_graph_or_a_clear_error(name):
    rng, good, refused = random.Random(name), (FILES / name).read_bytes(), 0
    for _ in range(25):
        at, length = rng.randrange(len(good)), rng.choice([0, 1, 1, 3, 10**6])
        filling = rng.choice([b"", b" ", b"\n", b"-", b"0", b'"', b",", b"*", b"\x81", b"9" * 20])
        try:
            weight = rng.choice([None, "weight"])
            graph = read(name, good[:at] + filling + good[at + length :], weight=weight)
            assert len(set(graph.labels)) == graph.nodes
        except InputError as error:
            refused += name in str(error)
    assert refused
