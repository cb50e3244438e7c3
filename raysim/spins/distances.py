"""Distances between laws of W, which are arrays over w = 0..n."""

from typing import Any

import numpy as np


def total_variation(law: Any, other: Any) -> float:
    """Half the sum of the absolute differences."""
    return float(np.abs(np.asarray(law) - np.asarray(other)).sum() / 2)


def kolmogorov_distance(law: Any) -> float:
    """The distance of Theorem 5.4, between W standardised and the normal law.

    The theorem's constant is unspecified, so this is the distance itself and not a bound.
    """
    from scipy.special import ndtr

    mass = np.asarray(law, float)
    w = np.arange(len(mass))
    centred = w - mass @ w
    normal, after = ndtr(centred / np.sqrt(mass @ centred**2)), mass.cumsum()
    return float(max(np.abs(after - normal).max(), np.abs(after - mass - normal).max()))
