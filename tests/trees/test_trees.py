import math
import os
import random
import subprocess
import sys
from collections import Counter

import networkx as nx
import numpy as np
import pytest

import raysim
from oracles import (
    FIT,
    KITE,
    MISFIT,
    PAW,
    SQUARE_WITH_DIAGONAL,
    after_steps,
    edge_set,
    errors_from,
    mean_absorption_times,
    p_value,
    row_counts,
    tree_law,
)
from raysim import trees

METHODS = "wilson", "aldous-broder", "cftp"


def weighted(graph, *weights):
    graph = graph.copy()
    nx.set_edge_attributes(graph, dict(zip(graph.edges, weights, strict=True)), "w")
    return graph


GRAPHS = {
    "regular": nx.circular_ladder_graph(3),
    "complete": nx.complete_graph(5),
    "bipartite, padded": nx.grid_2d_graph(2, 4),
    "irregular": KITE,
    "classes": SQUARE_WITH_DIAGONAL,
    "weighted": weighted(nx.wheel_graph(5), 1, 2, 3, 0.5, 4, 1, 0.25, 2),
}


def tree_counts(ds):
    counts = Counter()
    for parents, number in row_counts(ds.parent).items():
        counts[edge_set(parents)] += number
    return counts


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", GRAPHS)
def test_all_trees_have_their_law(name, method):
    graph, weight = GRAPHS[name], "w" if name == "weighted" else None
    ds = trees.sample(
        graph, method=method, weight=weight, root=list(graph)[-1], draws=100_000, rng=1
    )
    assert p_value(tree_counts(ds), tree_law(graph, weight)) > FIT
    assert (ds.parent[:, -1] == -1).all() and ((ds.parent == -1).sum("node") == 1).all()


def test_the_test_rejects_last_exits_and_minimum_trees():
    rng, graph = random.Random(1), SQUARE_WITH_DIAGONAL

    def last_exits():
        """The tree when the forward coupling ends. (At the cover time itself it is uniform.)"""
        parents, node = {}, 0
        while len(parents) < 4 or node != 0:
            parents[node] = rng.choice(list(graph[node]))
            node = parents[node]
        return edge_set([-1 if v == node else parents[v] for v in range(4)])

    def minimum_tree():
        tree = nx.minimum_spanning_tree(weighted(graph, *(rng.random() for _ in range(5))), "w")
        return frozenset(tuple(sorted(edge)) for edge in tree.edges)

    for wrong in last_exits, minimum_tree:
        assert p_value([wrong() for _ in range(30_000)], tree_law(graph)) < MISFIT


def arborescence_moves(graph, tree):
    root, law = tree.index(-1), Counter({tree: 0.5})
    for other in graph[root]:
        moved = [other if v == root else -1 if v == other else p for v, p in enumerate(tree)]
        law[tuple(moved)] += 0.5 / graph.degree[root]
    return law


def test_mc_has_its_law_at_every_step_and_in_the_limit():
    start = (-1, 0, 0, 2)
    ds = trees.walk(PAW, steps=5, start=start, draws=100_000, rng=2)
    assert (
        p_value(row_counts(ds.parent), after_steps(lambda x: arborescence_moves(PAW, x), start, 5))
        > FIT
    )
    ds = trees.walk(KITE, steps=500, draws=60_000, rng=2)
    found = [(int(np.argmin(parents)), edge_set(parents)) for parents in ds.parent.values.tolist()]
    law = {
        (root, tree): p * degree / 16
        for tree, p in tree_law(KITE).items()
        for root, degree in KITE.degree
    }
    assert p_value(found, law) > FIT


def test_mc_r_reaches_the_uniform_law_as_its_true_curve_says():
    ds = trees.walk(KITE, steps=100, rooted=True, root=1, draws=40_000, rng=3)
    assert (ds.parent[:, 1] == -1).all() and p_value(tree_counts(ds), tree_law(KITE)) > FIT
    early = tree_counts(trees.walk(KITE, steps=2, rooted=True, root=1, draws=200_000, rng=3))
    distance = sum(abs(early[tree] / 200_000 - p) for tree, p in tree_law(KITE).items()) / 2
    assert distance == pytest.approx(
        float(trees.mixing(KITE, root=1, rng=3).tv_exact.sel(t=2)), abs=4 * 0.0012
    )


@pytest.mark.parametrize(
    ("graph", "count"),
    [
        ("petersen", 2000),
        (nx.karate_club_graph(), 5090996323019136),
        ("grid:4,4", 100352),
        ("grid:7,7", 19872369301840986112),
        ("complete:200", 200**198),
        ("path:1", 1),
    ],
    ids=lambda x: str(x)[:20],
)
def test_known_counts(graph, count):
    ds = trees.exact(graph, output="count.nc")
    assert int(ds.attrs["count"]) == count
    assert float(ds.log_count) == pytest.approx(math.log(count))


@pytest.mark.parametrize("side", [40, 100])
def test_the_count_of_a_large_grid(side):
    line = 2 - 2 * np.cos(np.pi * np.arange(side) / side)
    truth = np.log(np.add.outer(line, line).ravel()[1:]).sum() - 2 * np.log(side)
    assert float(trees.exact(f"grid:{side},{side}").log_count) == pytest.approx(truth, rel=1e-12)


def test_edge_probabilities():
    ds, law = trees.exact(GRAPHS["weighted"], weight="w"), tree_law(GRAPHS["weighted"], "w")
    edges = zip(ds.edge_u.values, ds.edge_v.values, strict=True)
    np.testing.assert_allclose(
        ds.edge_probability, [sum(p for tree, p in law.items() if edge in tree) for edge in edges]
    )


@pytest.mark.parametrize("weight", [None, "weight"])
def test_edge_frequencies_on_a_real_network(weight):
    graph = nx.les_miserables_graph()
    found, truth = (
        trees.estimate(graph, draws=100_000, weight=weight, rng=4),
        trees.exact(graph, weight=weight),
    )
    assert (
        abs(found.edge_frequency - truth.edge_probability) < 4.5 * found.edge_frequency_se
    ).all()
    assert "parent" not in found


def test_the_share_of_leaves_in_the_lattice():
    found = raysim.summary(trees.sample("torus:100,100", draws=400, rng=5))
    assert abs(found["leaf_share"] - 0.294545) < 4 * found["leaf_share_se"]


def cover_moves(graph, state):
    node, seen = state
    return {(other, seen | {other}): 1 / graph.degree[node] for other in graph[node]}


@pytest.mark.parametrize(
    ("graph", "mean"), [("complete:20", 19 * sum(1 / k for k in range(1, 20))), ("cycle:20", 190)]
)
def test_known_cover_times(graph, mean):
    ds = trees.cover(graph, draws=100_000, rng=6)
    assert errors_from(ds.cover_time, mean) < 4
    assert float(ds.exact_mean) == pytest.approx(mean) and mean < ds.upper_bound


@pytest.mark.parametrize("graph", [KITE, nx.ladder_graph(4)], ids=["irregular", "padded"])
def test_cover_and_coupling_times_on_small_graphs(graph):
    graph, start, n = nx.Graph(sorted(graph.edges)), (0, frozenset({0})), len(graph)
    cover = mean_absorption_times(lambda x: cover_moves(graph, x), start, lambda x: len(x[1]) == n)[
        start
    ]
    tour = mean_absorption_times(
        lambda x: cover_moves(graph, x), start, lambda x: len(x[1]) == n and x[0] == 0
    )[start]
    ds = trees.couple(graph, draws=200_000, rng=7)
    assert errors_from(ds.cover_time, cover) < 4 and errors_from(ds.coupling_time, 2 * tour) < 4
    assert float(trees.cover(graph, draws=1).exact_mean) == pytest.approx(cover)


def test_lemma_4_4_is_claimed_for_the_worst_start_only():
    ds = trees.couple("lollipop:8,6", root=13, draws=20_000, rng=8)
    assert 4 * ds.cover_time.mean() < ds.coupling_time.mean() < ds.bound
    assert np.isnan(trees.couple("lollipop:10,10", rng=8).bound)
    torus = trees.couple("torus:5,5", rng=8)
    assert (
        torus.coupling_time.mean()
        < torus.bound
        == pytest.approx(4 * float(torus.cover_time.mean()))
    )


def test_max_steps():
    whole, cut = (trees.couple("cycle:9", max_steps=limit, rng=9) for limit in (10**9, 60))
    assert cut.met.equals(whole.coupling_time <= 60)
    assert cut.cover_time.equals(whole.cover_time.clip(max=60))


@pytest.mark.parametrize("method", METHODS)
def test_inputs_that_break_other_libraries(method):
    def fits(graph, reference, **options):
        return (
            p_value(
                tree_counts(trees.sample(graph, method=method, draws=20_000, rng=1, **options)),
                tree_law(reference, "w"),
            )
            > FIT
        )

    triangle = nx.cycle_graph(3)
    assert trees.sample(nx.empty_graph(1), method=method, draws=2).parent.values.tolist() == [
        [-1],
        [-1],
    ]
    assert fits(nx.Graph([*triangle.edges, (1, 1)]), triangle)
    assert fits(nx.MultiGraph([*triangle.edges, (0, 1)]), triangle)
    repeated = nx.MultiGraph([(u, v, {"w": 1}) for u, v in [*triangle.edges, (0, 1)]])
    assert fits(repeated, weighted(triangle, 2, 1, 1), weight="w")
    for size in 1e-15, 1e300, 1.5e308:
        assert fits(weighted(KITE, *[size] * 8), KITE, weight="w")
    assert fits(weighted(SQUARE_WITH_DIAGONAL, 1, 1, 0, 1, 1), nx.cycle_graph(4), weight="w")


@pytest.mark.parametrize("size", [1e-15, 1e300])
def test_exact_with_extreme_weights(size):
    plain, scaled = trees.exact(KITE), trees.exact(weighted(KITE, *[size] * 8), weight="w")
    assert float(scaled.log_count - plain.log_count) == pytest.approx(6 * math.log(size))
    np.testing.assert_allclose(scaled.edge_probability, plain.edge_probability)


def test_weights_too_uneven_for_floating_point_are_refused():
    with pytest.raises(ValueError, match="orders of magnitude"):
        trees.exact(weighted(nx.path_graph(4), 1, 1e-15, 1), weight="w")


@pytest.mark.parametrize(
    ("graph", "cause"),
    [
        (weighted(PAW, 1, -1, 1, 1), "not negative"),
        (weighted(PAW, 1, np.nan, 1, 1), "finite"),
        (weighted(PAW, 1, 1, 1, 0), "disconnected"),
        (PAW, "no weight 'w'"),
        (weighted(nx.path_graph(4), 1e20, 1, 1e20), "would never take"),
    ],
)
def test_bad_weights(graph, cause):
    with pytest.raises(ValueError, match=cause):
        trees.sample(graph, weight="w")


@pytest.mark.parametrize("start", [[-1, 0, 0, 0], [-1, 2, 1, 2], [1, 0, 0, 2]])
def test_a_start_must_be_a_spanning_tree(start):
    with pytest.raises(ValueError, match="start"):
        trees.walk(PAW, start=start)


@pytest.mark.parametrize("graph", [nx.grid_2d_graph(3, 3), nx.florentine_families_graph()], ids=str)
def test_a_draw_converts_under_the_users_labels(graph):
    ds = trees.sample(graph, draws=3, rng=1, output="trees.nc")
    tree = trees.to_networkx(ds, draw=2)
    assert nx.is_tree(tree) and set(tree) == set(graph)
    assert all(graph.has_edge(*edge) for edge in trees.edge_list(ds, draw=2))


def test_the_hash_seed_plays_no_part():
    code = """
import networkx as nx, raysim
for graph in nx.grid_2d_graph(3, 3), nx.florentine_families_graph():
    print(raysim.trees.edge_list(raysim.trees.sample(graph, draws=1, rng=1)))
"""
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    }
    assert len(outputs) == 1
