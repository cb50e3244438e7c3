"""From independent particle systems to a log law, as far out as the systems agree."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from raysim.results.statistics import freedom_of_shares, student_factor
from raysim.spins.estimation.estimators import jackknife_error
from raysim_kernels import Array

MAX_RATIO_ERROR = 0.08  # in the log ratio of neighbouring levels
MAX_ERROR = 0.3  # in a level's log probability
MAX_EDGE_MASS = 1e-3  # on the last resolved levels
MAX_WEIGHT = 2.0  # of one forward system, over the median one
MAX_SPREAD = 4.0  # the standard deviation of the backward systems' logs
NEARBY = 9  # levels over which that is pooled
BIAS_ALLOWANCE = 0.35  # a 95% interval then spans 1.4 times the bias σ²/2


def _log_ratios(sums: Array) -> Array:
    """log π(w + 1) / π(w) from the chains' (log scale, time, up, down) by level."""
    units = np.exp(sums[..., 0] - np.nan_to_num(sums[..., 0].max(0)))
    time, up, down = (units[..., None] * sums[..., 1:]).sum(0).T
    ratios: Array = np.log(up / time)[:-1] - np.log(down / time)[1:]
    return ratios


def _normalised(ratios: Array) -> Array:
    logs = np.pad(ratios, [(0, 0)] * (ratios.ndim - 1) + [(1, 0)]).cumsum(-1)
    logs -= logs.max(-1, keepdims=True)
    law: Array = logs - np.log(np.exp(logs).sum(-1, keepdims=True))
    return law


def _evened(sums: Array) -> tuple[Array, Array]:
    """The sums with no system far heavier than the others, and each one's share of the weight.

    A system weighs as much as its starts are quick to move. Where W mostly stands still, one that
    started in motion would drown the rest, and leave nothing to estimate its error from.
    """
    weights = (np.exp(sums[..., 0]) * sums[..., 2:].sum(-1)).sum(1)
    capped = np.minimum(weights, MAX_WEIGHT * np.median(weights))
    evened = sums.copy()
    evened[..., 0] += np.log(capped / weights)[:, None]
    return evened, capped / capped.sum()


def resolved_law(sums: Array, is_symmetric: bool) -> tuple[Array, Array]:
    """The log law and its jackknife error, on the levels around the mode that are resolved.

    Where rare states carry a level, most systems miss them and a few overshoot. The estimate is
    then too low by more than its error bar shows, and the large error bar is the sign of it.
    """

    def ratios_of(kept: Array) -> Array:
        if is_symmetric:  # swapping the colours, level n − w tells of level w too
            kept = np.concatenate([kept, kept[:, ::-1][..., [0, 1, 3, 2]]])
        return _log_ratios(kept)

    (chains, levels), (sums, shares) = sums.shape[:2], _evened(sums)
    scale = np.sqrt(1 - 1 / chains)
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = ratios_of(sums)
        without = np.array([ratios_of(np.delete(sums, chain, 0)) for chain in range(chains)])
        is_sound = jackknife_error(scale * (without - ratios)) < MAX_RATIO_ERROR
    mode = int(np.nanargmax(np.logaddexp.reduce(sums[..., 0])))
    piece = np.r_[0, (~is_sound).cumsum()]
    first, last = np.flatnonzero(piece == piece[mode])[[0, -1]]
    logs, errors = np.full((2, levels), np.nan)
    law = _normalised(ratios[first:last])
    error = jackknife_error(scale * (_normalised(without[:, first:last]) - law))
    is_cut = np.array([first > 0, last < levels - 1])
    if np.exp(law[[0, -1]][is_cut]).sum() < MAX_EDGE_MASS:  # or else the total would be unknown
        piece = (error >= MAX_ERROR).cumsum()
        is_resolved = (error < MAX_ERROR) & (piece == piece[mode - first])
        logs[first : last + 1] = np.where(is_resolved, law, np.nan)
        errors[first : last + 1] = np.where(is_resolved, error, np.nan)
    return logs, errors * student_factor(freedom_of_shares(shares))


def backward_law(logs: Array) -> tuple[Array, Array]:
    """From the logs of unbiased estimates by (system, level): their mean's log, and its error.

    The logs are near normal. With variance σ² they lie σ²/2 below the truth, and the log of their
    mean lies somewhere between, so the error has a term in σ² as well. A level whose systems all
    missed its best histories also looks steady, so σ is at least that of the levels around it.
    """
    with np.errstate(invalid="ignore"):
        spread = logs.std(0, ddof=1)
        mean = np.logaddexp.reduce(logs) - np.log(len(logs))
    variance = np.fmin(spread, MAX_SPREAD) ** 2
    variance[1:] = np.maximum(variance[1:], uniform_filter1d(variance[1:], NEARBY, mode="nearest"))
    error = np.hypot(np.sqrt(variance / len(logs)), BIAS_ALLOWANCE * variance)
    is_resolved = spread < MAX_SPREAD
    return np.where(is_resolved, mean, np.nan), np.where(is_resolved, error, np.nan)
