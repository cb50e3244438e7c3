"""Estimates of the law of W, as pure functions of the tallies.

W moves by at most one, so in stationarity π(w) · E[up | w] = π(w + 1) · E[down | w + 1]. The
empirical Stein estimate chains these ratios; the frequency estimate only counts visits.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import xarray as xr

from raysim.engine.job import Array
from raysim.results.facts import Z_95
from raysim.results.variables import variable
from raysim.spins.rule import Rule, level_coordinate

BOOTSTRAP_DRAWS = 400


def stein_law(visits: Array, up: Array, down: Array) -> Array:
    """Along the last axis, from the visits to each level and its mean chances to move.

    Where no ratio joins two levels, the pieces on either side keep their shares of the visits.
    """
    is_joined = (up[..., :-1] > 0) & (down[..., 1:] > 0)
    ratios = np.divide(up[..., :-1], down[..., 1:], out=np.ones(is_joined.shape), where=is_joined)
    first_level = [(0, 0)] * (visits.ndim - 1) + [(1, 0)]
    log_mass = np.pad(np.log(ratios), first_level).cumsum(-1).ravel()
    opens = ~np.pad(is_joined, first_level).ravel()
    starts, piece = np.flatnonzero(opens), opens.cumsum() - 1
    mass = np.exp(log_mass - np.maximum.reduceat(log_mass, starts)[piece])
    mass *= (np.add.reduceat(visits.ravel(), starts) / np.add.reduceat(mass, starts))[piece]
    law: Array = mass.reshape(visits.shape) / visits.sum(-1, keepdims=True)
    return law


def jackknife_error(deviations: Array) -> Array:
    """NaN with a single chain, which leaves nothing to compare."""
    if len(deviations) == 0:
        return np.full(deviations.shape[1:], np.nan)
    error: Array = np.sqrt((deviations**2).sum(0))
    return error


@dataclass(frozen=True)
class Tallies:
    """By chain, on the levels from `first` that some chain reached."""

    rule: Rule
    nodes: int
    edges: int
    first: int
    visits: Array
    a_sum: Array
    b_sum: Array

    @classmethod
    def of(cls, ds: xr.Dataset) -> "Tallies":
        reached = np.flatnonzero(ds.visits.values.any(0))
        window = ds.isel(w=slice(reached[0], reached[-1] + 1))
        arrays = window.visits.values, window.a_sum.values, window.b_sum.values
        return cls(Rule.of(ds), int(ds.nodes), int(ds.edges), int(window.w[0]), *arrays)

    @cached_property
    def levels(self) -> Array:
        return self.first + np.arange(self.visits.shape[1])

    def _moves(self, visits: Array, a_sum: Array, b_sum: Array) -> tuple[Array, Array]:
        whole = np.maximum(visits, 1) * float(self.edges)
        up, down = self.rule.moves(self.nodes, self.levels, a_sum / whole, b_sum / whole)
        return up * (visits > 0), down * (visits > 0)

    @cached_property
    def moves(self) -> tuple[Array, Array]:
        """The mean chances that W goes up and down from each level, over all chains."""
        return self._moves(self.visits.sum(0), self.a_sum.sum(0), self.b_sum.sum(0))

    @property
    def pieces(self) -> int:
        """The runs of visited levels that ratios join."""
        up, down = self.moves
        return int(self.visits.any(0).sum() - ((up[:-1] > 0) & (down[1:] > 0)).sum())

    def _laws(self, visits: Array, a_sum: Array, b_sum: Array) -> dict[str, Array]:
        return {
            "stein": stein_law(visits, *self._moves(visits, a_sum, b_sum)),
            "frequency": visits / visits.sum(-1, keepdims=True),
        }

    @cached_property
    def laws(self) -> dict[str, Array]:
        return self._laws(self.visits.sum(0), self.a_sum.sum(0), self.b_sum.sum(0))

    @cached_property
    def deviations(self) -> dict[str, Array]:
        """How each law moves when a chain is left out, scaled so that squares sum to its variance.

        Chains are the only independent units: the steps of a path are not, nor are lanes.
        """
        if len(self.visits) == 1:
            return {name: np.empty((0, len(self.levels))) for name in self.laws}
        without = self._laws(*(x.sum(0) - x for x in (self.visits, self.a_sum, self.b_sum)))
        scale = np.sqrt(1 - self.visits.sum(1, keepdims=True) / self.visits.sum())
        return {name: scale * (without[name] - law) for name, law in self.laws.items()}

    @cached_property
    def unseen_mass(self) -> float:
        """The probability of the levels not visited, by geometric extrapolation from the edges.

        The Stein estimate spreads it over the other levels, an error that no chain can reveal.
        It enters the standard errors so that a 95% interval just covers it.
        """
        law, (up, down) = self.laws["stein"], self.moves
        is_unseen, mass = np.pad(law == 0, 1, constant_values=True), 0.0
        for out, back, is_edge in (up, down, is_unseen[2:]), (down, up, is_unseen[:-2]):
            # The next level holds out/back of this one's mass, the one after as much again...
            beyond = out / np.maximum(back - out, out / self.nodes + np.finfo(float).tiny)
            mass += float((law * beyond)[is_edge].sum())
        # A second peak may lie beyond a valley. The mean of W is known, and would give it away.
        mean = float((law * self.levels).sum())
        shortfall = self.nodes * self.rule.density - mean
        edge, end = (self.levels[-1], self.nodes) if shortfall > 0 else (self.first, 0)
        if abs(end - edge) > self.rule.flip and (up[-1] if shortfall > 0 else down[0]) > 0:
            mass = max(mass, abs(shortfall / ((edge + end) / 2 - mean)))
        return min(mass, 1.0)

    def stein_error_bound(self) -> float:
        """A 95% upper confidence bound on the total-variation error of the Stein estimate.

        The error is close to a normal mix of the chains' deviations, whose size is widened as in
        Student's t. To that comes the unseen mass.
        """
        deviations = self.deviations["stein"]
        if not len(deviations):
            return np.nan
        rng, freedom = np.random.default_rng(0), len(deviations) - 1
        normals = rng.standard_normal((BOOTSTRAP_DRAWS, len(deviations)))
        mixes = np.einsum("bc,cw", normals, deviations)  # BLAS would round by its thread count
        widening = np.sqrt(freedom / rng.chisquare(freedom, BOOTSTRAP_DRAWS))
        bound = np.quantile(np.abs(mixes).sum(1) / 2 * widening, 0.95)
        return min(float(bound) + self.unseen_mass, 1.0)

    def stein_mean(self, values: Array) -> tuple[float, float]:
        """The Stein estimate of the mean of a function of W, and its standard error."""
        mean = float(self.laws["stein"] @ values)
        unseen = self.unseen_mass * np.abs(values - mean).max() / Z_95
        return mean, float(np.hypot(jackknife_error(self.deviations["stein"] @ values), unseen))

    def stein_variance(self) -> tuple[float, float]:
        return self.stein_mean((self.levels - self.laws["stein"] @ self.levels) ** 2)

    def padded(self, values: Array, fill: float = 0) -> Array:
        """On all levels from 0 to n."""
        shape = (*values.shape[:-1], self.nodes + 1)
        whole = np.full(shape, fill) if fill else np.zeros(shape, values.dtype)
        whole[..., self.first : self.first + len(self.levels)] = values
        return whole

    def estimates(self) -> dict[str, xr.Variable]:
        """A level that was never visited has estimate 0 and no standard error."""
        found = {}
        for name, title in ("stein", "empirical Stein"), ("frequency", "frequency"):
            error = np.where(self.visits.any(0), jackknife_error(self.deviations[name]), np.nan)
            if name == "stein":
                error = np.hypot(error, self.unseen_mass * self.laws[name] / Z_95)
            label = f"{title} estimate of P(W = w)"
            found[name] = variable("w", self.padded(self.laws[name]), label)
            found[f"{name}_se"] = variable(
                "w", self.padded(error, np.nan), f"standard error of the {label}"
            )
        return found


def estimate_from_sums(ds: xr.Dataset) -> xr.Dataset:
    """Both estimates and their errors, from the `visits`, `a_sum` and `b_sum` of any chains.

    Examples
    --------
    >>> ds = raysim.antivoter.estimate("petersen", steps=10**5, rng=1)
    >>> half = raysim.antivoter.estimate_from_sums(ds.isel(chain=slice(32)))
    >>> bool(half.stein_se.sel(w=5) > ds.stein_se.sel(w=5))
    True
    """
    chains = ds if "chain" in ds.dims else ds.expand_dims("chain")
    attributes = {"exactness": "estimate: from the tallies of the given chains"}
    return xr.Dataset(Tallies.of(chains).estimates(), level_coordinate(int(ds.nodes)), attributes)
