import itertools
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest

import raysim
from oracles import (
    FIT,
    MISFIT,
    PAW,
    after_steps,
    errors_from,
    glauber_moves,
    mean_absorption_times,
    p_value,
    proper_colourings,
    row_counts,
)
from raysim import colorings, coupling

C4, PATH = nx.cycle_graph(4), nx.path_graph(3)
SCATTERED = nx.disjoint_union(PATH, nx.empty_graph(1))


def fit(graph, colors, draws):
    states = proper_colourings(graph, colors)
    return p_value(row_counts(draws), dict.fromkeys(states, 1 / len(states)))


@pytest.mark.parametrize(
    ("graph", "colors", "method"),
    [
        (C4, 7, "lists"),
        (PAW, 10, "lists"),
        (SCATTERED, 7, "lists"),
        (nx.complete_graph(3), 7, "lists"),
        (C4, 5, "bounding"),
        (PAW, 6, "bounding"),
        (nx.star_graph(4), 4, "bounding"),
        (nx.cycle_graph(5), 3, "rejection"),
        (nx.complete_graph(4), 4, "rejection"),
        (nx.disjoint_union(PAW, nx.cycle_graph(3)), 3, "rejection"),
    ],
    ids=str,
)
def test_all_colourings_are_equally_likely(graph, colors, method):
    ds = colorings.sample(graph, colors=colors, method=method, draws=300_000, rng=1, workers=0)
    assert fit(graph, colors, ds.color) > FIT


@pytest.mark.parametrize(
    ("graph", "colors", "method", "sweeps"),
    [(C4, 7, "lists", 2), (PAW, 10, "lists", 2), (C4, 5, "bounding", 5)],
    ids=str,
)
def test_draws_stay_exact_when_many_blocks_fail(graph, colors, method, sweeps):
    ds = colorings.sample(
        graph, colors=colors, method=method, sweeps=sweeps, draws=2 * 10**6, rng=2, workers=0
    )
    failed = (ds.coupling_time > 4 * sweeps).values
    assert 0.25 < failed.mean() < 0.75
    assert fit(graph, colors, ds.color) > FIT
    assert (
        fit(graph, colors, ds.color[~failed]) < MISFIT
    )  # what not replaying the failed would give


def test_the_guarantee_holds_for_ten_thousand_streams():
    """Each draw has its own random stream, as each seed would."""
    ds = colorings.sample(C4, colors=7, draws=10_000, rng=3)
    assert ds.method == "lists" and (ds.color.values != np.roll(ds.color, 1, axis=1)).all()


@pytest.mark.parametrize("colors", [65, 128, 129, 256, 257, 70_000])
def test_many_colours(colors):
    exact = colorings.sample(PAW, colors=colors, draws=20_000, rng=4)
    walked = colorings.walk(PAW, colors=colors, steps=100, draws=20_000, rng=4)
    for ds in exact, walked:
        assert all((ds.color[:, u] != ds.color[:, v]).all() for u, v in PAW.edges)
        assert errors_from(ds.color[:, 0], (colors - 1) / 2) < 4
        assert ds.color.min() >= 0 and colors * 0.99 - 1 <= ds.color.max() < colors


def test_a_real_network_with_hubs_and_few_colours():
    graph = nx.karate_club_graph()
    ds = colorings.sample(graph, colors=20, method="bounding", draws=20_000, rng=5)
    merged = nx.contracted_nodes(graph, 0, 33)
    counts = [int(colorings.exact(g, colors=20).attrs["count"]) for g in (merged, graph)]
    assert errors_from(ds.color[:, 0] == ds.color[:, 33], counts[0] / counts[1]) < 4


@pytest.mark.parametrize(("graph", "colors"), [("complete:4", 3), ("wheel:6", 3), ("petersen", 2)])
def test_too_few_colours(graph, colors):
    with pytest.raises(ValueError, match="no proper colouring"):
        colorings.sample(graph, colors=colors)


def test_the_work_limit_stops_the_run_and_resuming_loses_nothing(tmp_path):
    run = {"colors": 5, "method": "bounding", "sweeps": 1, "draws": 300, "rng": 6}
    with pytest.raises(raysim.RunError, match=r"7 are sure to finish.*--work-limit 1000"):
        colorings.sample(C4, **run, work_limit=100, output="x.nc")
    assert not (tmp_path / "x.nc").exists()
    assert raysim.resume("x.nc", work_limit=10**6).equals(colorings.sample(C4, **run))


@pytest.mark.parametrize(
    ("colors", "count"), [(2, 0), (3, 120), (4, 12960), (5, 332880), (10, 2055598560)]
)
def test_petersens_counts(colors, count):
    assert colorings.exact("petersen", colors=colors).attrs["count"] == count


def test_counts_and_lists_agree_with_brute_force():
    for graph in nx.graph_atlas_g()[1:209:5]:
        ds, truth = colorings.exact(graph, colors=3), proper_colourings(graph, 3)
        assert ds.attrs["count"] == len(truth)
        assert not truth or list(map(tuple, ds.color.values.tolist())) == truth


@pytest.mark.parametrize("lanes", [1, 7, 64])
def test_every_lane_is_a_true_glauber_chain(lanes):
    start = (0, 1, 2, 0)
    ds = colorings.walk(PAW, colors=5, steps=4, start=start, lanes=lanes, draws=6000 * lanes, rng=7)
    law = after_steps(lambda x: glauber_moves(PAW, 5, x), start, 4)
    assert p_value(row_counts(ds.color[lanes - 1 :: lanes]), law) > FIT
    assert (
        p_value(
            row_counts(ds.color[::lanes]), after_steps(lambda x: glauber_moves(PAW, 5, x), start, 5)
        )
        < MISFIT
    )
    assert (ds.chain == np.arange(6000 * lanes) // lanes).all()


@pytest.mark.parametrize("colors", [255, 3 * 2**14 + 1])
def test_colours_from_few_random_bits_are_unbiased(colors):
    ds = colorings.walk(nx.empty_graph(1000), colors=colors, steps=30_000, draws=64 * 300, rng=8)
    counts = np.bincount(ds.color.values.ravel(), minlength=colors)
    assert p_value(dict(enumerate(counts)), np.full(colors, 1 / colors)) > FIT
    if colors == 255:  # without rejection, colour 0 would own 258 of the 2¹⁶ values, and not 257
        ds = colorings.walk(
            nx.empty_graph(10**5), colors=colors, steps=2 * 10**6, draws=64 * 64, rng=8, workers=0
        )
        share = np.count_nonzero(ds.color.values == 0) / ds.color.size
        error = np.sqrt(1 / 255 / ds.color.size)
        assert abs(share - 1 / 255) < 3 * error and 4.5 * error < 258 / 2**16 - 1 / 255


def test_epsilon_sets_the_run_length_only_where_the_theorem_applies():
    ds = colorings.walk(C4, colors=5, epsilon=0.001, draws=20_000, lanes=1, rng=9)
    assert ds.steps == np.ceil(4 * 5 * np.log(4 / 0.001)) and fit(C4, 5, ds.color) > FIT
    with pytest.raises(ValueError, match=r"Theorem 4\.9"):
        colorings.walk(C4, colors=4, epsilon=0.01)


def test_a_chain_that_may_be_stuck_does_not_pass_for_uniform():
    ds = colorings.walk("complete:4", colors=4, steps=1000, rng=1)
    assert len(row_counts(ds.color)) == 1 and not ds.ergodic and "NOT known" in ds.exactness
    with pytest.raises(ValueError, match="a hub may keep its colour"):
        colorings.mixing("wheel:9", colors=5)
    with pytest.raises(ValueError, match="not known to reach"):
        colorings.mixing("complete:4", colors=4)
    with pytest.raises(ValueError, match="not a proper colouring"):
        colorings.walk(C4, colors=5, start=[0, 0, 1, 2])


@pytest.mark.parametrize("colors", [4, 5, 6, 7])
@pytest.mark.parametrize(("kind", "multiple"), [("identity", 3), ("jerrum", 2)])
def test_the_contraction_on_c5(colors, kind, multiple):
    found = colorings.contraction("cycle:5", colors, kind)
    assert found.beta == 1 - Fraction(colors - multiple * 2, colors * 5)
    assert (
        coupling.worst_contraction(
            colorings.coupled_step("cycle:5", colors, kind), [found.pair]
        ).beta
        == found.beta
    )


@pytest.mark.parametrize("kind", ["identity", "jerrum"])
def test_each_copy_is_a_true_chain_from_any_pair(kind):
    states, rng = list(itertools.product(range(7), repeat=4)), np.random.default_rng(1)
    pairs = [(states[a], states[b]) for a, b in rng.integers(len(states), size=(1500, 2)) if a != b]
    step = colorings.coupled_step(PAW, 7, kind)
    found = coupling.worst_contraction(step, pairs, step=lambda x: glauber_moves(PAW, 7, x))
    assert found.beta <= 1 - Fraction(7 - {"identity": 9, "jerrum": 6}[kind], 28)


@pytest.mark.parametrize("kind", ["identity", "jerrum"])
def test_coupling_times_are_the_product_chains(kind):
    step, start = colorings.coupled_step(PATH, 4, kind), ((0, 1, 0), (2, 2, 3))
    truth = mean_absorption_times(
        lambda pair: {k: float(p) for k, p in step(*pair).items()},
        start,
        lambda pair: pair[0] == pair[1],
    )
    ds = colorings.couple(
        PATH, colors=4, coupling=kind, start=start[0], other_start=start[1], draws=200_000, rng=2
    )
    assert ds.met.all() and errors_from(ds.coupling_time, truth[start]) < 4


@pytest.mark.parametrize(("kind", "least"), [("identity", 10), ("jerrum", 7)])
def test_theorems_4_8_and_4_9(kind, least):
    ds = colorings.couple("petersen", colors=least + 1, coupling=kind, rng=3)
    assert ds.coupling_time.mean() < ds.sharper_bound < ds.bound
    assert np.isfinite(colorings.couple("petersen", colors=least, coupling=kind, draws=1).bound)
    assert np.isnan(colorings.couple("petersen", colors=least - 1, coupling=kind, draws=1).bound)


def test_frozen_pairs_never_meet():
    ds = colorings.couple("complete:3", colors=3, max_steps=500, draws=5)
    assert not ds.met.any() and (ds.coupling_time == 500).all()


def test_a_start_with_labels_is_read_by_label():
    graph = nx.path_graph("abc")
    first = colorings.sample(graph, colors=9, draws=1, rng=1).color[0]
    for start in first[::-1], first.to_series()[::-1], first.to_series().to_dict():
        assert (colorings.walk(graph, colors=9, steps=0, start=start).color[0] == first).all()
