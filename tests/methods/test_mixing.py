import networkx as nx
import numpy as np
import pytest

import raysim
from oracles import FIT, KITE, MISFIT, PAW, p_value, spin_law, spin_matrix
from raysim import antivoter, colorings, trees, voter

CASES = [
    (antivoter.mixing, KITE, {"start": [0, 1, 0, 0, 1, 1, 0]}),
    (antivoter.mixing, "cycle:5", {}),
    (voter.mixing, "path:5", {"mutation": (0.05, 0.1)}),
    (trees.mixing, KITE, {"root": 6}),
    (trees.mixing, "complete:4", {"lag": 1}),
    (colorings.mixing, PAW, {"colors": 7}),
    (colorings.mixing, "cycle:4", {"colors": 4, "lag": 10}),
    (colorings.mixing, PAW, {"colors": 10}),
    (colorings.mixing, "star:5", {"colors": 3, "max_steps": 10**6}),
    (antivoter.mixing, KITE, {"lag": 300}),
]


@pytest.mark.parametrize(("task", "graph", "options"), CASES)
def test_the_bounds_lie_above_the_true_curve(task, graph, options):
    ds = task(graph, draws=20_000, **options, rng=1)
    assert (ds.tv_upper + 4 * ds.tv_upper_se >= ds.tv_exact).all()
    assert ds.tv_exact[0] > 0.5 and ds.tv_upper[-1] < 0.05
    if "tv_bound" in ds:
        assert (ds.tv_bound >= ds.tv_exact).all()


@pytest.mark.parametrize("lag", [None, 200])
def test_the_bound_is_tight_where_the_coupling_is_optimal(lag):
    """With mutation alone, the copies' nodes are refreshed together, and a slip would show."""
    ds = voter.mixing("path:2", mutation=(1, 0), lag=lag, draws=10**5, rng=2)
    assert (abs(ds.tv_upper - ds.tv_exact) <= 4 * ds.tv_upper_se + 1e-12).all()


def test_the_true_curve_agrees_with_the_oracle():
    ds, matrix, law = (
        antivoter.mixing(PAW, start=[1, 0, 0, 1], rng=1),
        spin_matrix(PAW).toarray(),
        spin_law(PAW),
    )
    truth = [np.abs(np.linalg.matrix_power(matrix, t)[0b1001] - law).sum() / 2 for t in ds.t.values]
    np.testing.assert_allclose(ds.tv_exact, truth, atol=1e-9)


@pytest.mark.parametrize(
    ("task", "graph", "options", "states"),
    [
        (antivoter.mixing, PAW, {"start": [1, 0, 0, 1]}, 1 / spin_law(PAW)[0b1001]),
        (voter.mixing, PAW, {"mutation": (0.1, 0.2)}, 1 / spin_law(PAW, (0.1, 0.2))[0]),
        (trees.mixing, KITE, {"root": 6}, 8),
        (colorings.mixing, "path:3", {"colors": 3}, 12),
        (colorings.mixing, "cycle:3", {"colors": 7}, 210),
    ],
)
def test_each_pair_has_a_stationary_partner_of_its_own(task, graph, options, states):
    """It is the start itself, and the time is 0, just as often as the stationary law says."""
    ds = task(graph, draws=20_000, **options, rng=1)
    met_at_once = (ds.coupling_time.values == 0).astype(int).tolist()
    assert "lag" not in ds.attrs and p_value(met_at_once, [1 - 1 / states, 1 / states]) > FIT
    assert p_value(met_at_once, [1 - 2 / states, 2 / states]) < MISFIT


def test_a_metastable_start_is_not_taken_for_a_mixed_one():
    """Both two-colourings of the bipartite part are as likely, and each outlasts this run."""
    graph = nx.complete_bipartite_graph(30, 30)
    nx.add_path(graph, [0, *range(60, 90), 87])
    start = [0] * 30 + [1] * 30 + [1, 0] * 15
    ds = antivoter.mixing(graph, start=start, draws=400, max_steps=30_000, rng=3)
    assert ds.t[-1] == 29_999 and (ds.tv_upper + 3 * ds.tv_upper_se > 0.48).all()
    assert "mixing_time_upper" not in raysim.summary(ds)


@pytest.mark.parametrize(("task", "graph", "options"), [CASES[0], CASES[3], CASES[7]])
def test_an_unmet_pair_spoils_no_earlier_time(task, graph, options):
    cut, whole = (task(graph, max_steps=most, **options, rng=1) for most in (5, 10**6))
    assert not cut.met.all() and cut.t[-1] == 4
    assert (cut.tv_upper == (whole.coupling_time > cut.t).mean("draw")).all()


@pytest.mark.parametrize(("task", "graph", "options"), [CASES[0], CASES[3], CASES[5]])
def test_unmet_lagged_pairs_are_never_dropped(task, graph, options):
    ds = task(graph, max_steps=3, lag=100, **options, rng=1)
    assert ds.sizes["draw"] == 1000 and not ds.met.all() and (ds.tv_upper == 1).all()
    assert any("max_steps" in remark for remark in raysim.summary(ds)["remarks"])


def test_a_lag_too_short_to_part_the_copies_claims_nothing():
    ds = voter.mixing("cycle:6", mutation=(1e-6, 1e-6), lag=100, rng=1)
    assert (ds.tv_upper == 1).all() and "longer lag" in raysim.summary(ds)["remarks"][0]
