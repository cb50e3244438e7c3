from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from scipy import stats

from raysim import colorings, coupling


def test_composition_is_a_coupling_of_the_outer_laws():
    rng = np.random.default_rng(1)
    first = rng.dirichlet(np.ones(12)).reshape(3, 4)
    second = first.sum(0)[:, None] * rng.dirichlet(np.ones(5), 4)
    joint = coupling.compose(first, second)
    np.testing.assert_allclose(joint, first / first.sum(0) @ second)
    np.testing.assert_allclose(joint.sum(1), first.sum(1))
    np.testing.assert_allclose(joint.sum(0), second.sum(0))
    half = Fraction(1, 2)
    assert coupling.compose({("a", 0): half, ("b", 1): half}, {(0, "x"): half, (1, "x"): half}) == {
        ("a", "x"): half,
        ("b", "x"): half,
    }
    with pytest.raises(ValueError, match="different laws"):
        coupling.compose(first, np.full((4, 5), 1 / 20))


def lazy_path(x, top=6):
    law = {x: 0.5}
    for other in max(x - 1, 0), min(x + 1, top):
        law[other] = law.get(other, 0) + 0.25
    return law


def test_both_cases_of_the_path_coupling_lemma_bound_the_true_mixing_time():
    states, matrix = coupling.transition_matrix(colorings.glauber_step("path:3", 5), [(0, 1, 0)])
    beta = colorings.contraction("path:3", 5).beta
    assert len(states) == 80
    assert coupling.mixing_time(matrix, 0.1) <= coupling.path_coupling_bound(beta, 3, 0.1) == 52

    def one_moves(x, y):  # a fair coin picks the copy that takes a step
        law = {}
        for step in -1, 1:
            for pair in (min(max(x + step, 0), 6), y), (x, min(max(y + step, 0), 6)):
                law[pair] = law.get(pair, 0) + 0.25
        return law

    pairs = [(x, y) for x in range(7) for y in range(x)]
    found = coupling.worst_contraction(one_moves, pairs, lambda x, y: abs(x - y), lazy_path)
    assert (found.beta, found.alpha) == (1, 0.5)
    true_time = coupling.mixing_time(coupling.transition_matrix(lazy_path, [0])[1])
    assert true_time <= coupling.path_coupling_bound(1, 6, alpha=0.5) == 196 * 2


def test_a_start_may_be_named_among_the_states():
    states, matrix = coupling.transition_matrix(lazy_path, [3])
    assert states[0] == 3
    by_name = coupling.mixing_time(matrix, start=0, states=states)
    assert by_name == coupling.mixing_time(matrix) > coupling.mixing_time(matrix, start=0)
    curve = coupling.distance_curve(matrix, 9, start=6, states=states)
    assert (curve == coupling.distance_curve(matrix, 9, start=states.index(6))).all()
    with pytest.raises(ValueError, match="not among the states"):
        coupling.mixing_time(matrix, start=7, states=states)


def test_the_curve_of_a_two_state_chain():
    matrix = [[0.9, 0.1], [0.3, 0.7]]
    np.testing.assert_allclose(coupling.stationary_law(matrix), [0.75, 0.25])
    np.testing.assert_allclose(coupling.distance_curve(matrix, 5), 0.75 * 0.6 ** np.arange(6))
    np.testing.assert_allclose(coupling.distance_curve(matrix, [3], start=0), [0.25 * 0.6**3])
    assert coupling.mixing_time(matrix) == 3


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: coupling.mixing_time(nx.to_numpy_array(nx.cycle_graph(4)) / 2), "period 2"),
        (lambda: coupling.mixing_time(np.eye(2)), "closed classes"),
        (lambda: coupling.distance_curve([[0.5, 0.4], [0, 1]], 3), "row 0"),
        (lambda: coupling.path_coupling_bound(1.1, 5), "no bound"),
        (lambda: coupling.path_coupling_bound(1, 5), "alpha"),
        (
            lambda: coupling.worst_contraction(
                lambda x, y: {(x, x): 1}, [(0, 1)], lambda x, y: abs(x - y), lazy_path
            ),
            "does not follow",
        ),
    ],
)
def test_bad_chains(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def test_stationary_laws_with_rare_states_and_deep_valleys():
    n = 200
    states, urn = coupling.transition_matrix(
        lambda x: {x: 0.5, x + 1: (n - x) / 2 / n, x - 1: x / 2 / n}, [0]
    )
    np.testing.assert_allclose(
        coupling.stationary_law(urn), stats.binom.pmf(states, n, 0.5), rtol=1e-9
    )
    weights = np.exp(5 * (np.arange(41) - 20) ** 2 / 40)
    moves = 0.3 * np.minimum(weights / weights[:, None], 1) * (np.eye(41, k=1) + np.eye(41, k=-1))
    np.testing.assert_allclose(
        coupling.stationary_law(moves + np.diag(1 - moves.sum(1))), weights / weights.sum()
    )
