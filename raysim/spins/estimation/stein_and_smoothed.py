"""Laws of W from the frequency f of each level and its mean chances to go up and down.

Those chances make a birth-and-death generator Q, and the true law has πQ = 0. So

    p = f (I − τQ)⁻¹,

which is f after that chain has run for an exponential time of mean τ, is consistent for every τ.
It is the frequency estimate at τ = 0, and tends to the empirical Stein estimate as τ grows.

Levels run along the last axis. Where one of two neighbouring levels cannot reach the other, no mass
passes either way, so the pieces on either side keep their shares of f.
"""

import numpy as np
from scipy.linalg import solve_banded

from raysim_kernels import Array


def are_joined(up: Array, down: Array) -> Array:
    """For each level but the last, whether a ratio ties it to the next."""
    is_joined: Array = (up[..., :-1] > 0) & (down[..., 1:] > 0)
    return is_joined


def stein_law(frequency: Array, up: Array, down: Array) -> Array:
    """Chains the ratios π(w + 1) / π(w) = up(w) / down(w + 1)."""
    is_joined = are_joined(up, down)
    ratios = np.divide(up[..., :-1], down[..., 1:], out=np.ones(is_joined.shape), where=is_joined)
    first_level = [(0, 0)] * (frequency.ndim - 1) + [(1, 0)]
    log_mass = np.pad(np.log(ratios), first_level).cumsum(-1).ravel()
    opens = ~np.pad(is_joined, first_level).ravel()
    starts, piece = np.flatnonzero(opens), opens.cumsum() - 1
    mass = np.exp(log_mass - np.maximum.reduceat(log_mass, starts)[piece])
    mass *= (np.add.reduceat(frequency.ravel(), starts) / np.add.reduceat(mass, starts))[piece]
    law: Array = mass.reshape(frequency.shape)
    return law


def smoothed_law(frequency: Array, up: Array, down: Array, time: float) -> Array:
    """One tridiagonal solve, for all the rows together."""
    scale = time * are_joined(up, down)
    bands = np.zeros((3, *frequency.shape))
    bands[0, ..., 1:], bands[2, ..., :-1] = -scale * down[..., 1:], -scale * up[..., :-1]
    bands[1] = 1 - bands[0] - bands[2]
    solved = solve_banded((1, 1), bands.reshape(3, -1), frequency.ravel(), check_finite=False)
    law: Array = solved.reshape(frequency.shape)
    law /= law.sum(-1, keepdims=True)
    return law
