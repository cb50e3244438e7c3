import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from raysim import InputError, antivoter, colorings, load_graph, trees

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=60)
edge_lists = st.lists(st.tuples(st.integers(0, 8), st.integers(0, 8)), min_size=1, max_size=25)


def as_networkx(graph):
    return nx.from_scipy_sparse_array(graph.matrix())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("complete:5", nx.complete_graph(5)),
        ("multipartite:3,2", nx.complete_multipartite_graph(2, 2, 2)),
        ("cycle:7", nx.cycle_graph(7)),
        ("path:5", nx.path_graph(5)),
        ("star:5", nx.star_graph(4)),
        ("wheel:8", nx.wheel_graph(8)),
        ("prism:5", nx.circular_ladder_graph(5)),
        ("grid:3,4", nx.grid_2d_graph(3, 4)),
        ("Torus: 3, 4", nx.grid_2d_graph(3, 4, periodic=True)),
        ("hypercube:4", nx.hypercube_graph(4)),
        ("petersen", nx.petersen_graph()),
        ("lollipop:4,3", nx.lollipop_graph(4, 3)),
        ("barbell:4,0", nx.barbell_graph(4, 0)),
    ],
    ids=str,
)
def test_families(text, expected):
    graph = load_graph(text)
    assert nx.is_isomorphic(as_networkx(graph), expected)
    assert graph.duplicates_merged == graph.loops_dropped == 0


@pytest.mark.parametrize(
    "text",
    ["regular:3,20", "regular:17,20", "gnp:30,0.2", "barabasi-albert:30,2", "small-world:30,4,0.2"],
)
def test_random_families_follow_their_seed(text):
    assert (
        load_graph(text).digest
        == load_graph(f"{text},seed=0").digest
        != load_graph(f"{text},seed=1").digest
    )
    assert load_graph(text).is_regular == text.startswith("regular")


def test_every_kind_of_object_gives_the_same_graph():
    karate = nx.karate_club_graph()
    matrix = nx.to_numpy_array(karate)
    given = (
        karate,
        karate.to_directed(),
        igraph.Graph.from_networkx(karate),
        matrix,
        sparse.csr_matrix(matrix),
    )
    for weight in None, "weight":
        assert len({load_graph(source, weight=weight).digest for source in given}) == 1
    assert not any(load_graph(source).duplicates_merged for source in given)


def test_one_way_arcs_are_refused_unless_undirected():
    for source in nx.DiGraph([("a", "b"), ("b", "a"), ("b", "c")]), np.triu(np.ones((3, 3))):
        with pytest.raises(ValueError, match=r"one-way arcs.*--undirected"):
            load_graph(source)
        assert load_graph(source, undirected=True).components == 1


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (nx.Graph(), "no nodes"),
        (np.ones((2, 3)), "square"),
        ([[0, 1, 1], [1, 0, 0], [1, 0, 0]], "edges or a matrix"),
        (np.ones((4, 4)).tolist(), r"numpy\.array"),
        (["ab", "bc"], "not an edge"),
        ([(1, [2])], "a node must be"),
        ([(1, None)], "None"),
        ([], "no nodes"),
        (5, "cannot make a graph from int"),
        ({1: [2]}, r"from dict; give networkx\.Graph"),
        ({(1, 2)}, "sorted"),
        (zip("ab", "bc", strict=True), r"from zip.*list\(edges\)"),
        (nx.cycle_graph(4).nodes, r"networkx\.classes\.reportviews\.NodeView"),
        (igraph.Graph.Ring(4).get_adjacency(), r"igraph\.datatypes\.Matrix.*matrix\.data"),
        (pd.Series([1, 2]), r"pandas.*Series.*reset_index"),
        (pd.DataFrame(np.ones((4, 3))), "name two columns source and target"),
        (pd.DataFrame([(0, 1), (2, 1)]), "edges or a matrix"),
        (pd.DataFrame({"from": ["a", "b"], "to": ["b", None]}), "row 1 has a missing node"),
        (pd.DataFrame([(0, 1), (1, 2)]), "edges or a matrix"),
        (pd.DataFrame([(0, 1, 1), (1, 2, 1), (2, 3, 1)]), "edges or a matrix"),
        (pd.crosstab(["a", "b", "c"], ["x", "y", "x"]), "not plainly a graph"),
        (pd.DataFrame({"target": [2, 3], "weight": [5, 6]}), "not plainly a graph"),
        (pd.DataFrame({"from": ["a", "b"], "to": ["b", ""]}), "row 1 has a missing node"),
        ([(1, pd.NA)], "<NA> for a node"),
        ([np.array(1)], "not an edge"),
        (pd.DataFrame({"from": [1, 2], "to": ["2", "3"]}), "astype"),
        (pd.DataFrame([[0, None], [1, 0]], ["a", "b"], ["a", "b"]), "NaN"),
        (nx.Graph([(1.0, 2.0), (2.0, float("nan")), (1.0, float("nan"))]), "NaN"),
    ],
)
def test_bad_objects(source, cause):
    with pytest.raises(InputError, match=cause):
        load_graph(source)


def test_tables_lists_and_views_give_the_graph_that_they_came_from():
    graph = nx.MultiGraph()
    graph.add_weighted_edges_from([("c", "a", 2), ("c", "b", 3), ("a", "b", 1), ("a", "b", 4)])
    table, matrix = nx.to_pandas_edgelist(graph), nx.to_pandas_adjacency(graph)
    expected = load_graph(graph, weight="weight")
    for source in (
        table,
        table.iloc[:, ::-1].rename(columns=str.upper),
        matrix,
        matrix.iloc[:, ::-1],
        graph.edges,
        graph.edges(data=True),
        graph.edges(keys=True, data="weight"),
        graph.to_directed().edges,
        list(graph.edges(data="weight")),
        list(graph.edges(data=True)),
    ):
        found = load_graph(source, weight="weight")
        assert (found.digest, found.labels.tolist()) == (expected.digest, ["c", "a", "b"])
    assert load_graph(list(graph.edges())).digest == load_graph(graph).digest
    with pytest.raises(InputError, match="no weight"):  # a parallel edge's key is not one
        load_graph(graph.edges("a", keys=True), weight="weight")


def test_frames_without_names():
    edges = load_graph(pd.DataFrame([(1, 2), (2, 3), (3, 4)]).iloc[[0, 2]])
    matrix = load_graph(nx.to_pandas_adjacency(nx.path_graph(3)))
    assert (edges.nodes, edges.edges, matrix.nodes, matrix.edges) == (4, 2, 3, 2)


def test_views_and_tables_keep_their_directions():
    table = pd.DataFrame({"Source": [1, 2], "Target": [2, 3], "Type": ["Undirected", "Directed"]})
    for source in nx.DiGraph([(1, 2), (2, 1), (2, 3)]).edges(data=True), table:
        with pytest.raises(InputError, match="1 one-way arcs such as 2 -> 3"):
            load_graph(source)


def test_an_archive_of_arrays_is_refused_with_the_way_to_read_it():
    sparse.save_npz("g.npz", sparse.csr_array(np.ones((3, 3))))
    with np.load("g.npz") as archive, pytest.raises(ValueError, match=r"scipy\.sparse\.load_npz"):
        load_graph(archive)


def test_labels_survive_the_way_from_networkx_through_igraph():
    path = igraph.Graph.from_networkx(nx.Graph([(2, 0), (0, 1), (1, 3)]))
    assert load_graph(path).labels.tolist() == [2, 0, 1, 3]
    path.vs["name"] = ["an attribute", "that", "networkx", "had"]
    assert load_graph(path).labels.tolist() == [2, 0, 1, 3]


def test_labels_are_kept_in_results_and_files():
    graph = nx.florentine_families_graph()
    graph.add_edge("island", "other island")
    ds = antivoter.sample(graph, largest_component=True, draws=3, output="x.nc")
    assert list(ds.node.values) == list(graph)[:15] and ds.nodes_dropped == 2


@seeded
@given(edge_lists)
def test_structure_agrees_with_networkx(edges):
    multigraph = nx.MultiGraph(edges)
    graph, simple = load_graph(multigraph), nx.convert_node_labels_to_integers(nx.Graph(multigraph))
    simple.remove_edges_from(list(nx.selfloop_edges(simple)))
    assert nx.utils.edges_equal(as_networkx(graph).edges, simple.edges)
    assert graph.edges + graph.loops_dropped + graph.duplicates_merged == len(edges)
    assert (graph.components, graph.bipartite) == (
        nx.number_connected_components(simple),
        nx.is_bipartite(simple),
    )
    groups = [
        nx.complement(simple).subgraph(x) for x in nx.connected_components(nx.complement(simple))
    ]
    is_multipartite = len(groups) > 1 and all(len(x) == 1 or nx.density(x) == 1 for x in groups)
    assert (graph.classes is not None) == is_multipartite


@seeded
@given(edge_lists, st.integers(0, 2**64))
def test_draws_are_valid_on_any_graph(edges, seed):
    graph = load_graph(
        nx.Graph(
            [*edges, (0, 1), (1, 2), (2, 0), (2, 3), (3, 4), (4, 5), (5, 6), (6, 7), (7, 8), (8, 9)]
        )
    )
    u, v = graph.edge_ends()
    colours = colorings.sample(
        graph, colors=3 * graph.max_degree + 1, draws=20, rng=seed
    ).color.values
    assert (colours[:, u] != colours[:, v]).all()
    ds = trees.sample(graph, draws=2, rng=seed)
    tree, known = (
        trees.to_networkx(ds, 1),
        nx.Graph(zip(graph.labels[u], graph.labels[v], strict=True)),
    )
    assert nx.is_tree(tree) and all(known.has_edge(*edge) for edge in tree.edges)
    ds = antivoter.estimate(graph, steps=1 + seed % 5000, rng=seed)
    assert ds.visits.sum() == 1 + seed % 5000 and float(ds.stein.sum()) == pytest.approx(1)
    assert ds.W.min() > 0 and ds.W.max() < graph.nodes
