"""Gamma and Poisson numbers, which count the steps that a sampler skips."""

import math

from raysim_kernels.core.compiler import inline
from raysim_kernels.core.random import Generator, uniform


@inline
def _normal(rng: Generator) -> tuple[float, Generator]:
    """A standard normal number, by the ratio of uniforms with Leva's quadratic squeezes."""
    while True:
        u, rng = uniform(rng)
        v, rng = uniform(rng)
        v = 1.7156 * (v - 0.5)
        x, y = u - 0.449871, abs(v) + 0.386595
        squeeze = x * x + y * (0.196 * y - 0.25472 * x)
        if squeeze < 0.27597 or (squeeze <= 0.27846 and v * v <= -4 * u * u * math.log(u)):
            return v / u, rng


@inline
def gamma(shape: float, rng: Generator) -> tuple[float, Generator]:
    """A gamma number with shape at least 1 and unit scale (Marsaglia and Tsang)."""
    d = shape - 1 / 3
    c = 1 / math.sqrt(9 * d)
    while True:
        x, rng = _normal(rng)
        u, rng = uniform(rng)
        t = c * x
        excess = t * (3 + t * (3 + t))  # (1 + t)³ − 1, without the cancellation
        if t > -1 and (
            u < 1 - 0.0331 * x**4 or math.log(u) < x * x / 2 + d * (3 * math.log1p(t) - excess)
        ):
            return d + d * excess, rng


@inline
def poisson(mean: float, rng: Generator) -> tuple[int, Generator]:
    """The number of arrivals of a unit Poisson process in a time `mean`.

    Jump to the m-th arrival, a gamma time away, with m so far below the time left that this
    seldom overshoots. A handful of jumps leave a time short enough for inversion.
    """
    count = 0
    while mean > 24:
        jump = int(mean - 3 * math.sqrt(mean))
        elapsed, rng = gamma(float(jump), rng)
        while elapsed >= mean:
            # The m − 1 earlier arrivals are uniform before the m-th, so the last of them is
            # at a share U^(1 / (m − 1)) of its time. Walk back until one lies within reach.
            jump -= 1
            u, rng = uniform(rng)
            elapsed = elapsed * u ** (1 / jump) if jump else 0.0
            if elapsed < mean:
                return count + jump, rng
        count, mean = count + jump, mean - elapsed
    u, rng = uniform(rng)
    term, arrivals = math.exp(-mean), 0
    while u > term > 0:
        u -= term
        arrivals += 1
        term *= mean / arrivals
    return count + arrivals, rng
