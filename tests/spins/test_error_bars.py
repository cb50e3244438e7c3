"""The 95% claims of `estimate` hold on the inputs that are most likely to break them."""

import numpy as np
import pytest

import raysim
from awkward import GRAPHS, Case, judge, steps, truth
from oracles import KITE, law_of_w, law_of_w_by_twins
from raysim import antivoter, voter
from raysim.spins.estimation.error_bars import ErrorBars
from raysim.spins.estimation.estimators import Tallies


def measure(case, seeds):
    """The coverage of each kind of claim, and the median error over the better of the other two."""
    law, variance = truth(case.graph, case.mutation)
    held, errors = zip(*(judge(case.estimate(k), law, variance) for k in range(seeds)), strict=True)
    median = {name: max(np.median([x[name] for x in errors]), 1e-9) for name in errors[0]}
    coverage = {name: np.mean([x[name] for x in held]) for name in held[0]}
    return coverage, median["probability"] / min(median["stein"], median["frequency"])


@pytest.mark.parametrize("mutation", [None, (0.01, 0.2)])
def test_the_two_oracles_agree(mutation):
    for graph in KITE, GRAPHS["star 40 + edge"].subgraph(range(8)):
        np.testing.assert_allclose(
            law_of_w_by_twins(graph, mutation), law_of_w(graph, mutation), atol=1e-12
        )


TWO_PEAKS = Case("star 40 + edge", None, steps(1e5, chains=24))


@pytest.mark.parametrize(
    "case",
    [
        TWO_PEAKS,
        Case("two K12", (1e-4, 1e-4), steps(1e6, chains=24)),
        Case("star 30", (1e-5, 1e-2), steps(1e6, chains=24, lanes=64, starts=16)),
        Case("Petersen", None, steps(1e4, chains=24) + steps(1e6, chains=1)),
    ],
    ids=str,
)
def test_awkward_cases(case):
    coverage, error_ratio = measure(case, 50)
    assert min(coverage.values()) >= 0.86 and error_ratio <= 1.25


def test_the_test_rejects_the_stein_estimate_with_its_plain_jackknife(monkeypatch):
    monkeypatch.setattr(Tallies, "probability", Tallies.stein)
    monkeypatch.setattr(ErrorBars, "_surprise", 1)
    monkeypatch.setattr(ErrorBars, "unseen_mass", 0)
    coverage, error_ratio = measure(TWO_PEAKS, 30)
    assert coverage["probability"] < 0.7 and error_ratio > 3


def is_near(facts, name, value):
    return abs(facts[name] - value) < 3 * facts[f"{name}_se"]


def test_a_star_has_two_peaks():
    ds = voter.estimate("star:200", mutation=(1e-4, 1e-4), rng=10)
    for name in "probability", "stein", "frequency":
        assert abs(ds[name][0] - 0.4896) < 3 * ds[f"{name}_se"][0]
    assert ds.probability_se[0] < 0.005 and is_near(raysim.summary(ds), "variance", 9992.1)


@pytest.mark.parametrize(
    ("case", "largest_error"),
    [
        (Case("star 200 + edge", None, [{"tolerance": 0.01}]), 20),
        (Case("K50", (1e-6, 1e-3), [{"tolerance": 0.01}]), 3),
        (Case("star 80", (1e-4, 1e-4), [{"tolerance": 0.05}]), 20),
    ],
    ids=str,
)
def test_a_tolerance_stops_on_the_right_answer(case, largest_error):
    ds, (law, variance) = case.estimate(1), truth(case.graph, case.mutation)
    assert ds.stopped_by == "tolerance" and abs(ds.probability - law).sum() / 2 < ds.tolerance
    facts = raysim.summary(ds)
    assert is_near(facts, "variance", variance) and facts["variance_se"] < largest_error
    assert is_near(facts, "mean", law @ ds.w.values)


def test_a_slow_network_gets_many_exact_draws():
    """`sample` gives 442,000 ± 6,700."""
    ds = voter.estimate("barabasi-albert:2500,4", mutation=(1e-3, 1e-3), rng=1, workers=0)
    assert ds.exact_draws > 4000 and ds.variance_se < 10_000
    assert abs(ds.variance - 442_000) < 3 * np.hypot(ds.variance_se, 6700)


def test_a_wide_law_that_is_crossed_quickly_needs_no_more_draws():
    """A wheel's hub swings W widely, and flips within a few sweeps."""
    assert antivoter.estimate("wheel:3000", steps=10**6, rng=1).exact_draws == 64


def test_stein_keeps_its_whole_gain_where_it_is_good():
    ds = antivoter.estimate("multipartite:3,100", steps=10**7, rng=1)
    assert "path_steps" not in ds.attrs
    assert ds.probability_se.sum() <= 1.01 * ds.stein_se.sum() < ds.frequency_se.sum() / 100


def test_paths_that_start_afresh_use_the_next_draws_of_sample():
    """After one step from each start, W is within 1 of that draw's."""
    model = {"graph": "star:60", "mutation": (1e-3, 1e-3), "rng": 4}
    ds = voter.estimate(**model, steps=3 * 16 * 50, chains=3, lanes=16, path_steps=1)
    drawn = voter.sample(**model, draws=ds.exact_draws).W.values.reshape(50, 3, 16)
    for chain in range(3):
        stepped = np.repeat(ds.w.values, ds.visits.values[chain])
        assert np.abs(stepped - np.sort(drawn[:, chain].ravel())).max() <= 1
    assert (ds.W.values == drawn[0].ravel()).all()


def test_the_papers_single_path_is_never_started_afresh():
    ds = voter.estimate("star:60", mutation=(1e-5, 1e-5), steps=10**6, chains=1, lanes=1, rng=1)
    assert ds.exact_draws == 1
