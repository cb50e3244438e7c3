import numba
import numpy as np
import pytest
from scipy import stats

from oracles import FIT, MISFIT, p_value
from raysim_kernels.core import distributions, random

KEY = np.array([1, 2, 3], np.uint64)


def numpy_words(state, count):
    generator = np.random.SFC64()
    generator.state = generator.state | {"state": {"state": np.array(state, np.uint64)}}
    return generator.random_raw(count)


@numba.njit
def repeat(draw, argument, count):
    values, rng = np.empty(count), random.seeded(KEY, 0)
    for k in range(count):
        values[k], rng = draw(argument, rng)
    return values


def test_scalar_and_vector_generators_are_numpys_sfc64():
    @numba.njit
    def words(state, streams):
        scalars, vectors, rng = (
            np.empty(50, np.uint64),
            np.empty((50, 8), np.uint64),
            random.restore(state),
        )
        for k in range(50):
            scalars[k], rng = random.next_word(rng)
        random.fill(vectors, streams)
        return scalars, vectors

    state, streams = np.zeros(4, np.uint64), np.zeros((4, 8), np.uint64)
    random.seed_chain(KEY, 5, state, streams)
    scalars, vectors = words(state, streams.copy())
    assert (scalars == numpy_words(state, 50)).all()
    assert all((vectors[:, k] == numpy_words(streams[:, k], 50)).all() for k in range(8))


def test_bounded_integers_are_uniform_where_multiply_shift_is_not():
    bound, thirds = 3 * 2**30, np.full(3, 1 / 3)
    assert p_value(repeat(random.below, bound, 30_000).astype(int) % 3, thirds) > FIT
    bits = np.random.default_rng(1).integers(2**32, size=30_000, dtype=np.uint64)
    assert p_value((bits * bound >> 32) % 3, thirds) < MISFIT


@pytest.mark.parametrize("shape", [1.0, 2.0, 17.0, 1e6, 1e14])
def test_gamma(shape):
    law = stats.gamma(shape) if shape < 1e9 else stats.norm(shape, shape**0.5)
    assert stats.kstest(repeat(distributions.gamma, shape, 400_000), law.cdf).pvalue > FIT


@pytest.mark.parametrize("mean", [0.3, 23.0, 25.0, 60.0, 5000.0])
def test_poisson(mean):
    draws = repeat(distributions.poisson, mean, 2_000_000).astype(int)
    counts = {k: n for k, n in enumerate(np.bincount(draws)) if n}
    assert p_value(counts, stats.poisson.pmf(np.arange(2 * mean + 30), mean)) > FIT


def test_streams_of_neighbouring_draws_are_unrelated():
    @numba.njit
    def first_words(count):
        return np.array([random.next_word(random.seeded(KEY, k))[0] for k in range(count)])

    words = first_words(200_000)
    for digits in words >> 60, words & 15:
        assert p_value((digits[::2] * 16 + digits[1::2]).tolist(), np.full(256, 1 / 256)) > FIT
