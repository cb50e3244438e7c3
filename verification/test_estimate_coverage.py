import networkx as nx
import pytest

from raysim import antivoter, voter
from spins.test_estimate import coverage, tolerance_runs


@pytest.mark.parametrize("graph", ["multipartite:3,100", "wheel:8", "lollipop:4,8", "torus:3,5"])
@pytest.mark.parametrize("steps", [10**5, 10**7])
def test_intervals_cover_the_truth_widely(graph, steps):
    shares = coverage(graph, steps)
    print(graph, steps, shares)
    assert all(0.92 <= share <= 0.98 for share in shares.values())


@pytest.mark.parametrize(
    ("task", "graph", "tolerance", "model"),
    [
        (antivoter.estimate, "multipartite:3,100", 3e-4, {}),
        (antivoter.estimate, "multipartite:3,10", 1e-3, {}),
        (antivoter.estimate, nx.florentine_families_graph(), 2e-3, {}),
        (voter.estimate, "grid:3,4", 5e-3, {"mutation": (0.01, 0.03)}),
    ],
)
def test_tolerance_over_100_seeds(task, graph, tolerance, model):
    successes, with_a_quarter = tolerance_runs(task, graph, tolerance, 100, **model)
    print(graph, successes, with_a_quarter)
    assert successes >= 90 > with_a_quarter
