import gzip
import json
import random
import re
from pathlib import Path

import networkx as nx
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from own_fixtures import DATA
from raysim import InputError, load_graph, trees

TYPED = DATA / "typed"
PAW = {(1, 2), (1, 3), (2, 3), (3, 4)}
NAMED = {("a", "b"), ("a", "c"), ("b", "c"), ("c", "d")}
GML_NODES = "".join(f" node [ id {k} ]\n" for k in range(1, 5))
GML_EDGES = "".join(f" edge [ source {u} target {v} w 2 ]\n" for u, v in sorted(PAW))
GRAPHML = "\n".join(nx.generate_graphml(nx.MultiGraph([*sorted(NAMED), ("a", "b")])))
GOOD = {
    "snap.txt": (
        "# Directed graph\r\n# Nodes: 4 Edges: 9\r\n1\t2\r\n2\t1\r\n1\t3\r\n3\t1\r\n2\t3\r\n3\t2\r\n3\t4\r\n4\t3\r\n4\t4\r\n",
        PAW,
    ),
    "out.konect": ("% sym unweighted\n% 4 4 4\n1 2 \n1 3 \n2 3 \n3 4 \n", PAW),
    "out.two-mode": (
        "% bip unweighted\n1 1\n2 1\n",
        {("left 1", "right 1"), ("left 2", "right 1")},
    ),
    "mixed-space.txt": ("  1   2\n1\t3\n\n2 3 # a remark\n3\t4", PAW),
    "unknown-header.csv": ("Person,Friend\n1,2\n1,3\n2,3\n3,4\n", PAW),
    "title.txt": ("The four of them\nFROM TO\na b\na c\nb c\nc d\n", NAMED),
    "title-only.txt": ("The four of them\n1 2\n1 3\n2 3\n3 4\n", PAW),
    "reordered.tsv": ("weight\tTarget\tSource\n5\tb\ta\n5\tc\ta\n5\tc\tb\n5\td\tc\n", NAMED),
    "r.txt": ('"from" "to"\n"1" "a" "b"\n"2" "a" "c"\n"3" "b" "c"\n"4" "c" "d"\n', NAMED),
    "networkx.edgelist": ("a b {'w': 1, 'x': 2}\na c {'w': 1, 'x': 2}\nb c {}\nc d {}\n", NAMED),
    "spaces.csv": (
        "New York, b\nNew York, c\nb, c\n",
        {("New York", "b"), ("New York", "c"), ("b", "c")},
    ),
    "zeros.txt": ("007 7\n7 1\n1 007\n", {("007", "7"), ("1", "7"), ("007", "1")}),
    "u-and-v.txt": ("u v\nv w\nw u\n", {("u", "v"), ("v", "w"), ("u", "w")}),
    "matrix.txt": ("0 1 1\n1 0 0\n1 0 0\n", {(0, 1), (0, 2)}),
    "matrix.csv": (",a,b,c,d\na,0,1,1,0\nb,1,0,1,0\nc,1,1,0,1\nd,0,0,1,0\n", NAMED),
    "shuffled-matrix.csv": (",D,B,C,A\na,0,1,1,0\nb,0,0,1,1\nc,1,1,0,1\nd,0,0,1,0\n", NAMED),
    "row-numbers.csv": ("1,0,1,1,0\n2,1,0,1,0\n3,1,1,0,1\n4,0,0,1,0\n", PAW),
    "r-matrix.csv": (
        '"","V1","V2","V3","V4"\n"1",0,3,2,0\n"2",3,0,1,0\n"3",2,1,0,1\n"4",0,0,1,0\n',
        PAW,
    ),
    "paired-names.csv": ("source,user1,user2\n9,1,2\n9,1,3\n8,2,3\n8,3,4\n", PAW),
    "commented-header.txt": ("# time source target\n9 1 2\n9 1 3\n8 2 3\n8 3 4\n", PAW),
    "cytoscape.sif": ("a\tpp\tb\na\tpp\tc\nb\tpd\tc\nc\tpp\td\n", NAMED),
    "escapes.gml": ("\n".join(nx.generate_gml(nx.Graph([("café", "A&B")]))), {("A&B", "café")}),
    "escapes.graphml": (
        "\n".join(
            nx.generate_graphml(nx.Graph([("café", "A&B", {"w": 1}), ("café", "c", {"w": 2.5})]))
        ),
        {("A&B", "café"), ("c", "café")},
    ),
    "project.paj": (
        '*Network x\n*Vertices 4\n*Edges :1 "ties"\n1 2\n1 3\n2 3\n3 4\n*Partition p\n*Vertices 4\n1\n1\n2\n2\n',
        PAW,
    ),
    "d3.json": (
        '{"nodes": [{"name": "a"}, {"name": "b"}], "links": [{"source": 0, "target": 1}]}',
        {("a", "b")},
    ),
    "numbered-matrix.csv": ("0,1,2\n0,1,1\n1,0,0\n1,0,0\n", {(0, 1), (0, 2)}),
    "headed-matrix.csv": ("a,b,c,d\n0,1,1,0\n1,0,1,0\n1,1,0,1\n0,0,1,0\n", NAMED),
    "savetxt.txt": (
        "0.0e+00 1.0e+00 1.0e+00\n1.0e+00 0.0e+00 0.0e+00\n1.0e+00 0.0e+00 0.0e+00\n",
        {(0, 1), (0, 2)},
    ),
    "g.mtx": (
        "%%MatrixMarket matrix coordinate real symmetric\n% note\n4 4 4\n2 1 1\n3 1 1\n3 2 1\n4 3 1\n",
        PAW,
    ),
    "repository.mtx": (
        "%MatrixMarket matrix coordinate pattern symmetric \n% 4 4 4\n2 1\n3 1\n3 2\n4 3\n",
        PAW,
    ),
    "g.col": (
        "c twice\np edge 4 8\n" + "".join(f"e {u} {v}\ne {v} {u}\n" for u, v in sorted(PAW)),
        PAW,
    ),
    "g.gml": (
        f'Creator "x"\ngraph\n[\n{GML_NODES}{GML_EDGES} edge [ source 1 target 2 ]\n]\n',
        PAW,
    ),
    "g.graphml": (GRAPHML, NAMED),
    "g.net": (
        '*Vertices 4\n1 "a"\n2 "b"\n3 "c"\n4 "d"\n*Arcs\n*Edges\n1 2 0.5\n1 3 1\n2 3 1\n3 4 1\n',
        NAMED,
    ),
    "arcs-last.net": ("*Vertices 4\n*Edges\n1 2\n1 3\n2 3\n*Arcs\n3 4\n4 3\n", PAW),
    "g.g6": (">>graph6<<Cx\n", {(u - 1, v - 1) for u, v in PAW}),
    "links.json": (json.dumps(nx.node_link_data(nx.Graph(sorted(NAMED)), edges="links")), NAMED),
    "blanks.csv": (",a,b,c,d\na,,1,1,\nb,1,,1,\nc,1,1,,1\nd,,,1,\n", NAMED),
    "contacts.csv": ("t,i,j\n20,1,2\n40,1,3\n60,2,3\n60,3,4\n", PAW),
    "unnamed-frame.csv": (",0,1\n0,1,2\n1,1,3\n2,2,3\n3,3,4\n", PAW),
    "indexed-frame.tsv": ("\tsource\ttarget\n0\t1\t2\n1\t1\t3\n2\t2\t3\n3\t3\t4\n", PAW),
    "two-word-title.txt": ("My network\nsource target\n1 2\n1 3\n2 3\n3 4\n", PAW),
    "biogrid.txt": ("#ID\tGene A\tGene B\n17\ta\tb\n18\ta\tc\n19\tb\tc\n20\tc\td\n", NAMED),
    "spaced-header.tsv": ("Edge ID\tNode A\tNode B\n1\t1\t2\n2\t1\t3\n3\t2\t3\n4\t3\t4\n", PAW),
    "bare-index.csv": ("0,a,b\n1,a,c\n2,b,c\n3,c,d\n", NAMED),
    "three-edges.csv": ("from,to,w\n0,1,2\n1,0,3\n2,3,0\n", {(0, 1), (2, 3)}),
    "ego.csv": ("ego,alter\na,b\na,c\nb,c\nc,d\n", NAMED),
    "grid.edgelist": (
        "(0, 0) (0, 1) {}\n(0, 1) (1, 1) {}\n",
        {("(0, 0)", "(0, 1)"), ("(0, 1)", "(1, 1)")},
    ),
    "g.adjlist": ("# made by networkx\n1 2 3\n2 3\n\n3 4\n4\n", PAW),
    "networkx.txt": ("#\n# GMT Mon\n#\n1 2 3\n2 3 1\n3 4 1\n4 3 3\n", PAW),
    "colons.adjlist": ("1: 2, 3\n2: 3\n3: 4\n4:\n", PAW),
    "tuples.adjlist": ("(0, 0) (0, 1) C#\nC#\n", {("(0, 0)", "(0, 1)"), ("(0, 0)", "C#")}),
    "out.ratings": (
        "% sym weighted\n7 1 3\n7 2 1\n8 2 2\n9 3 1\n",
        {(1, 7), (2, 7), (2, 8), (3, 9)},
    ),
    "g.gexf": ("\n".join(nx.generate_gexf(nx.Graph(sorted(NAMED)))), NAMED),
    "gephi.gexf": (
        '<?xml version="1.0" encoding="UTF-8"?>\n<gexf xmlns="http://gexf.net/1.3" version="1.3">'
        '<graph defaultedgetype="undirected"><nodes><node id="0" label="é"/><node id="1" label="b"/>'
        '</nodes><edges><edge id="0" source="0" target="1"/></edges></graph></gexf>',
        {("b", "é")},
    ),
    "gerrychain.json": (json.dumps(nx.adjacency_data(nx.Graph(sorted(PAW)))), PAW),
}


def read(name, content, **options):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_graph(name, **options)


def labelled_edges(graph):
    return {
        tuple(sorted(graph.labels[[u, v]].tolist()))
        for u, v in zip(*graph.edge_ends(), strict=True)
    }


@pytest.mark.parametrize("name", GOOD)
def test_files_as_they_are_published(name):
    text, edges = GOOD[name]
    assert labelled_edges(read(name, text)) == edges
    assert labelled_edges(read(f"{name}.gz", gzip.compress(f"\ufeff{text}\n\n".encode()))) == edges


@pytest.mark.parametrize("path", sorted(TYPED.iterdir()), ids=lambda path: path.name)
def test_files_as_people_type_them(path):
    ds = trees.exact(path)
    assert (ds.nodes, ds.edges, ds.attrs["count"]) == (5, 6, 11)


def test_labels_come_through_as_typed():
    assert list(load_graph(TYPED / "tricky-labels.csv").labels) == [
        "NA",
        "007",
        "7",
        "Elm, old",
        "Fir",
    ]
    assert list(load_graph(TYPED / "sparse-ids.txt").labels) == [1, 20, 300, 4000, 9000000000]


@pytest.mark.parametrize(
    ("text", "weights"),
    [
        ("1 2 0.5\n2 3 4\n", [0.5, 4]),
        ("From;To;W\na;b;0,5\nb;c;4\n", [0.5, 4]),
        ("a b 0,5\nb c 4,0\n", [0.5, 4]),
        ("a b {'w': 0.5}\nb c {'w': 4}\n", [0.5, 4]),
        ("a b 2\nb a 2\nb c 1\nb c 1\n", [2, 2]),  # once each way counts once; repeats add
        ("a b 2\na b 3\nb a 5\nb c 1\nc a 0\n", [5, 1]),
    ],
)
def test_weights(text, weights):
    assert read("g.txt", text, weight="w").weights[[0, -1]].tolist() == weights
    assert load_graph("g.txt").weights is None


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("g.txt", "", "empty"),
        ("g.txt", "# nothing\n", "no edges"),
        ("g.txt", b"\x89PNG\r\n\x1a\n\0\0", "binary"),
        ("g.txt", "a,b\n".encode("utf-32"), "UTF-8"),
        ("g.txt.gz", gzip.compress(b"1 2\n" * 999, mtime=0)[:-12], "ended before"),
        ("g.txt", "1 2\n2 3\n3", "line 3"),
        ("g.txt", "a b\nb c\nNew York c\nc a\n", "line 3"),
        ("g.txt", "# Nodes: 4 Edges: 9\n1 2\n2 3\n", "cut short"),
        ("g.csv", "Person,Friend\na,b\nb,c\nc,a\n", "line 1 .*header"),
        ("g.txt", "4 4\n1 2\n1 3\n2 3\n3 4\n", "counts of nodes and edges"),
        ("g.csv", "1,2\n2,3\n3,1\n3,4\nTotal,4\n", "last line"),
        ("g.csv", "a,b\n#tag,a\nb,c\n", "line 2 .*comment or an edge"),
        ("g.txt", "0 1 1 0\n1 0 1 0\n1 1 0 1\n", "adjacency matrix"),
        ("g.txt", "20 1 2\n40 2 3\n60 3 1\n60 3 4\n80 1 2\n", "may be times"),
        ("g.txt", "Ash Lane Elm Road\nElm Road Fir Way\n", "spaces in them"),
        ("g.csv", "from,to\na,b\nb,c\nd,\n", "line 4 .*blank"),
        ("g.csv", "d,c,b,a,\n0,1,1,0,a\n0,1,0,1,b\n1,0,1,1,c\n0,1,0,0,d\n", "adjacency matrix"),
        ("g.csv", ",a,b,c,d\na,0,1,1,0\nb,1,0,?,0\nc,1,1,0,1\nd,0,0,1,0\n", "adjacency matrix"),
        (
            "g.csv",
            ",a,b,c,d\na,0.0,1.0,,1.0\nb,1.0,0.0,1.0,0.0\nc,,1.0,0.0,1.0\nd,1.0,0.0,1.0,0.0\n",
            "matrix",
        ),
        ("g.adjlist", "0 2\n1 {}\n2 {}\n", "line 2 .*brackets"),
        ("g.xlsx", b"PK\3\4\0", "damaged"),
        ("g.gexf", "<gexf><graph", "cut short"),
        ("g.mtx", "%%MatrixMarket matrix coordinate pattern symmetric\n4 4 3\n2 1\n", "cut short"),
        (
            "g.mtx",
            f"%%MatrixMarket matrix coordinate pattern symmetric\n{10**12} {10**12} 1\n2 1\n",
            "limit",
        ),
        ("g.csv", "1,2.0\n2,3.0\n3,1.0\n", "2 and 2.0"),
        ("g.csv", "#REF!,2\n2,3\n3,1\n1,4\n", "#REF!"),
        ("g.csv", ",a,b,c\na,0,1,\nb,1,0,1\nc,0,1,0\n", "adjacency matrix"),
        ("g.csv", "id,a,b,c\na,0,1,NA\nb,1,0,0\nc,NA,0,0\n", "adjacency matrix"),
        ("g.txt", "0 3 2 0 1\n3 0 1 0 1\n2 1 0 1 0\n", "adjacency matrix"),
        ("g.csv", "0,1,2\n1,2,3\n2,3,1\n3,3,4\n", "row numbers"),
        ("g.txt", "[1, 2]\n[2, 3]\n", "brackets"),
        ("g.txt", "a binds b\nb binds c\nc blocks a\nc binds d\n", "kind of edge"),
        ("g.csv", "0,1\na,b\nb,c\nc,a\n", "line 1 .*header"),
        ("g.csv", "from,to\n1,2\n2,NA\n3,NA\n3,4\n", "'NA', among numbers"),
        ("g.txt", "1 2\n2 3\n\ufeff3 4\n4 1\n", "among numbers"),
        ("g.txt", "u v\n1 2\n2 3\nfrom to\n3 4\n", "among numbers"),
        ("g.txt", "6 3\n0 1\n1 2\n2 3\n", "counts of nodes and edges"),
        ("g.txt", "3 likes 0\n2 likes 0\n0 likes 4\n", "kind of edge"),
        ("g.csv", "0,1,2\n7,hates,3\n3,likes,9\n9,hates,7\n7,likes,4\n", "kind of edge"),
        ("g.csv", "My ties\nsite,p,q,r\na,0,0,0\nb,0,1,0\nc,1,0,1\nd,0,1,0\n", "matrix"),
        ("g.txt", "5 3\n14 27\n17 27\n45 17\n", "counts of nodes and edges"),
        ("g.csv", "0,1\n14,27\n17,27\n45,17\n", "columns' numbers"),
        ("g.gml", "graph [ node [ id 1 graph [ node [ id 2 ] ] ] ]", "nested"),
        ("g.txt", "New York Boston {}\n", "spaces in them"),
        ("g.txt", "from to\nto b\nb c\n", "line 1 may be a header or an edge"),
        ("g.csv", "year,weight,gene\n1990,2,a\n", "no two columns"),
        ("g.txt", "a\nb\nc\nd e\n", "line 1 .*not an edge"),
        ("g.csv", "source,weight\na,2.5\nb,1\n", "no two columns"),
        ("g.csv", ",a,b,c\n", "adjacency matrix"),
        ("g.csv", ",0,1,2\n0,36,19,0.5\n1,72,22,2\n2,22,36,0.5\n", "square table"),
        ("g.csv", ",V1,V2,V3\n31,x,2,5\n99,2,x,3\n58,5,3,x\n", "adjacency matrix"),
        ("g.csv", "site,p,q,r\na,2,0,1\nb,0,3,1\nc,1,5,0\nd,7,1,4\ne,2,2,9\n", "adjacency matrix"),
        ("g.tsv", "1\t2\t3\t4\n\t1\t2\t0\n1\t\t0\t0\n2\t0\t\t0\n0\t0\t0\t\n", "matrix"),
        ("g.net", "*Vertices 2\n*Edges\n1 2\n" * 2, "2 graphs"),
        ("g.mtx", "1 2\n", "banner"),
        ("g.col", f"p edge {10**12} 1\ne 1 2\n", "limit"),
        ("g.col", "p edge 3 3\ne 1 2\ne 2 4\n", "line 3"),
        ("g.col", "p edge 3 3\ne 1 2\n", "cut short"),
        ("g.net", f"*Vertices {10**12}\n*Edges\n1 2\n", "limit"),
        ("g.gml", "graph [ node [ id 1 ]\n edge [", "line 2"),
        ("g.graphml", GRAPHML[:-30], "cut short"),
        ("g.g6", "Bw\nC~\n", "2 graphs.*--index"),
        ("g.g6", "X}rM\n", "cut short"),
        ("g.s6", ":~~~~~~~~\n", "limit"),
        ("g.json", '{"nodes": [{"id": 1}], "links": [{"source": 1, "target": 5}]}', "not listed"),
        ("g.json", '{"nodes": [', "line 1"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_bad_files_are_named_with_the_cause(name, content, cause):
    with pytest.raises(ValueError, match=f"cannot read {name}: .*{cause}"):
        read(name, content)


def test_without_a_header_the_weight_is_chosen_by_number():
    assert read("g.txt", "a b 2 7\nb c 3 9\n", weight="4").weights[[0, -1]].tolist() == [7, 9]
    for weight, cause in ("km", "column's number"), ("2", "no weight"), ("5", "no weight"):
        with pytest.raises(InputError, match=cause):
            load_graph("g.txt", weight=weight)
    with pytest.raises(InputError, match="not a square"):
        load_graph("g.txt", format="matrix")


def test_an_arrow_is_an_arc():
    assert labelled_edges(read("g.txt", "a -> b\nb -> a\nb -- c\n")) == {("a", "b"), ("b", "c")}
    with pytest.raises(InputError, match="1 one-way arcs such as b -> c"):
        read("g.txt", "a -- b\nb -> c\n")


def test_format_and_index_settle_a_doubt():
    assert read("g.csv", "Person,Friend\na,b\nb,c\nc,a\n", format="edgelist").edges == 4
    assert read("graphs", "Bw\nC~\n", format="graph6", index=1).edges == 6
    assert read("g.csv", ",0,1\n0,1,2\n1,2,3\n2,3,1\n", format="edgelist").edges == 3
    with pytest.raises(ValueError, match="decimals or thousands"):
        read("g.csv", "a;b;1,234\nb;c;2\n", weight="w")


@pytest.mark.parametrize("name", GOOD)
def test_a_damaged_file_gives_a_graph_or_a_clear_error(name):
    rng, good, refused = random.Random(name), GOOD[name][0].encode(), 0
    for _ in range(40):
        at, length = rng.randrange(len(good)), rng.choice([0, 1, 1, 3, 10**6])
        filling = rng.choice(
            [
                b"",
                b" ",
                b"\n",
                b"-",
                b"0",
                b'"',
                b",",
                b"%",
                b"\xff",
                b"1e999",
                b"9" * 20,
                b"nan",
                "²".encode(),
            ]
        )
        try:
            graph = read(
                name,
                good[:at] + filling + good[at + length :],
                weight=rng.choice([None, None, "w"]),
            )
            assert graph.degrees.sum() == 2 * graph.edges and len(set(graph.labels)) == graph.nodes
        except InputError as error:
            assert name in str(error)
            refused += 1
    assert refused


@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(
    st.lists(
        st.text("abzÉ7019 ._-'", min_size=1, max_size=5).map(str.strip).filter(bool),
        min_size=3,
        max_size=6,
        unique=True,
    ),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["source,target", "FROM,TO", "Node 1,Node 2"]),
)
def test_any_labels_survive_any_separator(labels, delimiter, newline, header):
    assume(not any(re.fullmatch(r"-?\d+\.0+|[-_.]{3,}", x) for x in labels))  # these raise doubts
    edges = list(zip(labels, [*labels[1:], labels[0]], strict=True))
    text = newline.join(delimiter.join(row) for row in [header.split(","), *edges])
    found = labelled_edges(read("ring.csv", text))
    assert {frozenset(map(str, edge)) for edge in found} == set(map(frozenset, edges))


@pytest.mark.parametrize("length", [3, 4, 15, 16, 1000])
def test_rows_far_below_the_first_are_held_to_the_same_reading(length):
    top = "from,to,w\n" + "".join(f"a{k},a{k + 1},2\n" for k in range(300))
    long = "é" * length
    graph = read(
        "g.csv",
        f"{top}from,to,w\n{long}1 , a0,0.{'0' * (length % 50)}5\n{long}2,a0,1\n",
        weight="w",
    )
    assert graph.labels[-2:].tolist() == [f"{long}1", f"{long}2"] and graph.weights.min() == float(
        f"5e-{length % 50 + 1}"
    )
    for row, cause in [
        ("c,d,x", "the weight 'x'"),
        ("c,d", "weight is missing"),
        ("c,,1", "blank"),
        ("c,d,1,2", "fields"),
        ("c,d,1,2,3,4", "fields"),
        ('c,"d,1', "quote"),
    ]:
        with pytest.raises(InputError, match=f"line 304.*{cause}"):
            read("g.csv", f'{top}"two\nlines",a0,1\n{row}\na,b,1\n', weight="w")


@pytest.mark.parametrize("odd", ["007", "+7", "-0", "7" * 19, "7" * 30])
def test_one_odd_number_keeps_every_label_as_text(odd):
    text = "".join(f"{k} {k + 1}\n" for k in range(300))
    assert read("g.txt", f"{text}7 {odd}\n").labels.tolist() == [*map(str, range(301)), odd]


@pytest.mark.parametrize("scale", [1, 10**15])
@pytest.mark.parametrize("delimiter", " \t,;")
def test_plain_integers_give_the_graph_that_any_other_table_would(delimiter, scale):
    rng = random.Random(2)
    rows = [delimiter.join(str(rng.randrange(99) * scale) for _ in "uvw") for _ in range(300)]
    plain, spaced = (read("g.txt", gap.join(rows)) for gap in ("\n", "\n\n"))
    assert plain.digest == spaced.digest and plain.labels.tolist() == spaced.labels.tolist()


def test_many_names_are_numbered_in_order_of_appearance():
    rng = random.Random(1)
    names = ["".join(rng.choices("abé", k=rng.randint(1, 20))) for _ in range(20_000)]
    edges = list(zip(names[::2], names[1::2], strict=True))
    graph = read("g.csv", "from,to\n" + "".join(f"{u},{v}\n" for u, v in edges))
    assert list(graph.labels) == list(dict.fromkeys(names))
    assert graph.digest == load_graph(nx.Graph(edges)).digest
