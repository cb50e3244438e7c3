"""Summaries claim what is known, and no more."""

import networkx as nx
import numpy as np
import pytest

import raysim
from oracles import glauber_moves, proper_colourings
from raysim import colorings, coupling, trees, voter
from raysim.results.summary import summary_text


@pytest.mark.parametrize(
    ("graph", "colors", "is_known"),
    [
        ("star:5", 3, 1),
        ("path:4", 2, 0),
        ("wheel:9", 5, 1),
        ("grid:3,3", 3, 0),
        ("complete:4", 4, 0),
    ],
)
def test_ergodicity_follows_the_degeneracy(graph, colors, is_known):
    ds = colorings.walk(graph, colors=colors, steps=100, rng=1)
    assert ds.ergodic == is_known == ("NOT known" not in ds.exactness)


@pytest.mark.parametrize("seed", range(8))
def test_a_chain_that_is_called_ergodic_reaches_every_colouring(seed):
    graph = nx.gnm_random_graph(5, 3 + seed % 4, seed)
    colors = max(nx.core_number(graph).values()) + 2
    assert colorings.walk(graph, colors=colors, steps=1, rng=1).ergodic
    assert not colorings.walk(graph, colors=colors - 1, steps=1, rng=1).ergodic
    states = proper_colourings(graph, colors)
    reached = coupling.transition_matrix(lambda x: glauber_moves(graph, colors, x), states[:1])[0]
    assert len(reached) == len(states)


def test_noise_is_not_reported_as_a_likely_edge():
    ds = trees.estimate("torus:30,30", draws=2000, rng=1)
    facts = raysim.summary(ds)
    for name in "least_likely_edge", "most_likely_edge":
        assert abs(facts[name] - 899 / 1800) < 1.96 * facts[f"{name}_se"]
    assert "No edge differs" in facts["remarks"][0] and " - " not in summary_text(ds)
    assert " - " not in summary_text(trees.exact("torus:5,5"))


def test_an_edge_that_stands_out_is_named():
    for ds in trees.estimate("lollipop:4,1", rng=1), trees.exact("lollipop:4,1"):
        assert "largest edge probability, of 3 - 4" in summary_text(ds)
        assert not raysim.summary(ds)["remarks"]


@pytest.mark.parametrize("task", [trees.cover, trees.couple, trees.mixing])
def test_the_start_of_a_walk_is_named(task):
    graph = nx.path_graph(["Elm", "Ash", "Fir"])
    assert "starts at the node Elm" in summary_text(task(graph, draws=20, rng=1))
    assert "starts at the node Fir" in summary_text(task(graph, draws=20, root="Fir", rng=1))


@pytest.mark.parametrize(
    ("graph", "mutation"),
    [("complete:50", (1e-6, 1e-3)), ("star:60", (1e-4, 0.2)), ("star:60", (1e-6, 1e-6))],
)
def test_the_moments_of_draws_allow_for_a_rare_peak_and_for_two_equal_ones(graph, mutation):
    graph, covered = raysim.load_graph(graph), []
    variance = float(voter.exact(graph, mutation=mutation).variance)
    truths = ("mean", graph.nodes * mutation[0] / sum(mutation)), ("variance", variance)
    for seed in range(100):
        facts = raysim.summary(voter.sample(graph, mutation=mutation, states=False, rng=seed))
        covered.append([abs(facts[x] - truth) < 1.96 * facts[f"{x}_se"] for x, truth in truths])
    assert np.mean(covered, 0).min() >= 0.9


def test_the_errors_of_edge_frequencies_allow_for_rare_edges():
    graph = nx.complete_graph(60)
    ds = trees.estimate(graph, draws=75, rng=1)  # each edge is expected 2.5 times
    assert (abs(ds.edge_frequency - 2 / 60) < 1.96 * ds.edge_frequency_se).mean() > 0.95
