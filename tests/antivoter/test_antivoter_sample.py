import random
from collections import Counter

import networkx as nx
import numpy as np
import pytest

from oracles import FIT, KITE, MISFIT, PAW, errors_from, p_value, spin_law, state_numbers
from raysim import antivoter

GRAPHS = {
    "K5": nx.complete_graph(5),
    "Petersen": nx.petersen_graph(),
    "odd cycle": nx.cycle_graph(7),
    "kite": KITE,
    "wheel": nx.wheel_graph(8),
    "uneven classes, shuffled": nx.Graph(
        [(3, 0), (0, 1), (4, 0), (2, 0), (1, 3), (2, 3), (4, 1), (4, 2)]
    ),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_whole_states_have_the_stationary_law(name):
    ds = antivoter.sample(GRAPHS[name], draws=300_000, rng=1)
    assert p_value(state_numbers(ds), spin_law(GRAPHS[name])) > FIT
    assert (ds.state.sum("node") == ds.W).all()


def forward_coalescence(graph, rng):
    """Runs every start forwards until they agree. Returns that state, which is biased, and when."""
    origin, steps = [2 * node for node in graph], 0  # twice the ancestor, plus the parity
    while len({x >> 1 for x in origin}) > 1:
        node = rng.randrange(len(graph))
        origin[node], steps = origin[rng.choice(list(graph[node]))] ^ 1, steps + 1
    coin = rng.getrandbits(1)
    return sum(((x ^ coin) & 1) << node for node, x in enumerate(origin)), steps


def fresh_randomness(graph, rng):
    """Coupling from the past that forgets the steps it has seen whenever it goes further back."""
    for depth in range(64):
        origin = [2 * node for node in graph]
        for _ in range(2**depth):
            node = rng.randrange(len(graph))
            origin[node] = origin[rng.choice(list(graph[node]))] ^ 1
        if len({x >> 1 for x in origin}) == 1:
            coin = rng.getrandbits(1)
            return sum(((x ^ coin) & 1) << node for node, x in enumerate(origin))
    raise AssertionError


def test_the_test_rejects_wrong_samplers():
    rng, k5 = random.Random(1), GRAPHS["K5"]
    assert p_value([forward_coalescence(k5, rng)[0] for _ in range(20_000)], spin_law(k5)) < MISFIT
    assert p_value([fresh_randomness(PAW, rng) for _ in range(30_000)], spin_law(PAW)) < MISFIT
    ds = antivoter.sample(k5, draws=300_000, rng=1)
    quickest = ds.isel(draw=(ds.coupling_time < ds.coupling_time.median()).values)
    assert p_value(state_numbers(quickest), spin_law(k5)) < MISFIT


@pytest.mark.parametrize(
    ("graph", "variance", "draws"),
    [("torus:33,33", 47.562312719, 30_000), (nx.karate_club_graph(), 11.140358844, 400_000)],
)
def test_variance_of_w(graph, variance, draws):
    ds = antivoter.sample(graph, draws=draws, states=False, rng=2, workers=0)
    assert "state" not in ds
    assert errors_from((ds.W - ds.nodes / 2) ** 2, variance) < 4


@pytest.mark.parametrize(
    ("graph", "mean"),
    [
        ("complete:3", 4),
        ("complete:12", 11**2),
        ("complete:400", 399**2),
        ("cycle:7", 56),
        ("cycle:41", 11480),
    ],
)
def test_mean_coupling_time(graph, mean):
    assert (
        errors_from(
            antivoter.sample(graph, draws=100_000, states=False, rng=3, workers=0).coupling_time,
            mean,
        )
        < 4
    )


def test_coupling_times_have_the_law_of_the_forward_coupling():
    rng, graph = random.Random(2), nx.lollipop_graph(8, 4)  # large enough for phases of two merges
    ours = antivoter.sample(graph, draws=10**6, states=False, rng=4).coupling_time.values
    edges = np.unique(np.quantile(ours, np.linspace(0, 1, 21)[1:-1]))
    forward = np.digitize([forward_coalescence(graph, rng)[1] for _ in range(2000)], edges)
    assert (
        p_value(Counter(forward.tolist()), np.bincount(np.digitize(ours, edges)) / len(ours)) > FIT
    )


def test_a_longer_run_extends_a_shorter_one():
    short, long = (antivoter.sample("wheel:30", draws=draws, rng=5) for draws in (37, 5000))
    assert short.equals(long.isel(draw=slice(37)))
    assert not short.equals(antivoter.sample("wheel:30", draws=37, rng=6))


def test_a_graph_gives_the_same_draws_however_it_is_given():
    given = "multipartite:3,4", nx.complete_multipartite_graph(4, 4, 4)
    first, second = (antivoter.sample(graph, rng=7) for graph in given)
    assert first.equals(second)
    assert first.graph_hash == second.graph_hash
