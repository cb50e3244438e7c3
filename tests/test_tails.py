import networkx as nx
import numpy as np
import pytest

import raysim
from raysim import antivoter, voter

FLORENTINE = nx.florentine_families_graph()


def errors(ds):
    """Of the particles, which must have resolved every level by themselves."""
    is_possible = np.isfinite(ds.log_exact.values)
    assert (ds.log_probability.values[~is_possible] == -np.inf).all()
    assert not ds.is_exact.values[is_possible].any()
    found, truth = ds.log_probability.values[is_possible], ds.log_exact.values[is_possible]
    return found - truth, ds.log_probability_se.values[is_possible]


@pytest.mark.parametrize(
    "graph",
    [
        FLORENTINE,
        "barabasi-albert:12,2",
        "multipartite:3,10",
        nx.complete_multipartite_graph(1, 3, 8),
    ],
    ids=str,
)
def test_every_level_is_within_5_percent_and_its_error_bar(graph):
    error, se = errors(antivoter.tails(graph, rng=1, workers=0))
    assert np.abs(error).max() < 0.05
    assert (np.abs(error) < 4.5 * se).all()


def test_few_particles_do_not_bias_the_rarest_level():
    """Refilling each level in fixed proportions would put it 40% too low, or more."""
    error, se = errors(antivoter.tails(FLORENTINE, particles=64, rounds=4000, rng=2, workers=0))
    assert abs(error[0]) < 4 * se[0] < 0.1


@pytest.mark.parametrize("graph", ["grid:3,3", "multipartite:2,5"])
def test_voter(graph):
    error, se = errors(voter.tails(graph, mutation=(0.002, 0.3), rounds=150, rng=3, workers=0))
    assert (np.abs(error) < 4.5 * se).all() and se.max() < 0.02


def test_an_odd_cycle_has_two_levels():
    ds = antivoter.tails("cycle:9", rounds=10, chains=4, rng=1)
    np.testing.assert_allclose(np.exp(ds.log_probability), [0, 0, 0, 0, 0.5, 0.5, 0, 0, 0, 0])


def test_levels_out_of_reach_are_enumerated_on_a_small_graph():
    ds = antivoter.tails("lollipop:3,10", rounds=200, rng=4, workers=0).sel(w=slice(1, 12))
    error, se = (ds.log_probability - ds.log_exact).values, ds.log_probability_se.values
    is_exact = ds.is_exact.values
    assert is_exact[0] and (~is_exact).sum() >= 4
    assert not error[is_exact].any() and not se[is_exact].any()
    assert (np.abs(error) < np.minimum(4.5 * se, 0.05))[~is_exact].all()
    assert "is_exact" in raysim.summary(ds)["remarks"][0]


def test_levels_out_of_reach_are_nan_and_not_wrong(monkeypatch):
    truth = antivoter.exact("lollipop:3,10").log_exact.values[1:-1]
    monkeypatch.setattr("raysim.spins.laws.MAX_ENUMERATED_NODES", 0)
    monkeypatch.setattr("raysim.spins.tails.MAX_ENUMERATED_NODES", 0)
    ds = antivoter.tails("lollipop:3,10", rounds=200, rng=4, workers=0)
    error, se = ds.log_probability.values[1:-1] - truth, ds.log_probability_se.values[1:-1]
    is_resolved = np.isfinite(error)
    assert 4 <= is_resolved.sum() < len(error)
    assert (np.abs(error) < 4.5 * se)[is_resolved].all()
    assert "NaN" in raysim.summary(ds)["remarks"][0]


@pytest.mark.campaign
@pytest.mark.parametrize("graph", ["multipartite:3,10", FLORENTINE], ids=str)
def test_intervals_cover_every_level_over_100_seeds(graph):
    found = np.array([errors(antivoter.tails(graph, rng=seed, workers=0)) for seed in range(100)])
    covered = (np.abs(found[:, 0]) < 1.96 * found[:, 1]).mean(0)
    print(graph, covered, np.abs(found[:, 0]).max())
    assert covered.min() >= 0.9


@pytest.mark.campaign
def test_all_299_levels_of_the_papers_graph(local_ray):
    error, _ = errors(antivoter.tails("multipartite:3,100", rng=1))
    assert len(error) == 299 and np.abs(error).max() < 0.02
