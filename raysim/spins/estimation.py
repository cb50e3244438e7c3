"""`estimate`: the law of W from chains in stationarity, by Stein's method and by frequency."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from raysim.engine.job import Array, Job, Totals
from raysim.errors import InputError
from raysim.graphs.graph import Graph
from raysim.plans import Plan
from raysim.results.facts import Fact, Summary, number_text, with_error
from raysim.results.variables import scalar, variable
from raysim.spins.chains import Chains
from raysim.spins.estimators import Tallies
from raysim.spins.laws import LAW_LIMITS, is_law_cheap, law_method, log_law
from raysim.spins.rule import REFERENCE, Rule, level_coordinate
from raysim.spins.sampling import draw_columns
from raysim.spins.stein import total_variation
from raysim_kernels.simd import WORDS

DEFAULT_STEPS = 10**8
DEFAULT_CAP = 10**12  # on the steps, when there is a tolerance
STAGE_GROWTH = 1.3
FEWEST_CHAINS_TO_STOP = 8
EXACTNESS = (
    "estimate: from chains started at exact draws, with standard errors from independent chains"
)
UNPOOLED = ("stopped_by",)


def default_chains(nodes: int, steps: int) -> int:
    """Enough for steady error bars, more to occupy a cluster, fewer where each costs a lot."""
    usual = 64 if nodes <= 20_000 else 32 if nodes <= 200_000 else 16
    return max(usual, min(steps // 2**32, 4096, 2**24 // nodes))


def default_lanes(nodes: int, chain_steps: float) -> int:
    """As many as leave each path long enough to update every node several times."""
    return max(lanes for lanes in WORDS if lanes == 1 or chain_steps >= 4 * nodes * lanes)


def default_starts(nodes: int, chain_steps: float, lanes: int) -> int:
    """Each lane gets an exact draw of its own if that adds only a few percent to the work."""
    return max(1, min(lanes, int(chain_steps / (5000 + 150 * nodes * math.log(nodes)))))


def _goals(steps: int, paths: int) -> tuple[int, ...]:
    """The run lengths at which a tolerance is checked: fixed, so that timing plays no part."""
    goals, ticks = [], 1
    while ticks * paths < steps:
        goals.append(ticks * paths)
        ticks = math.ceil(ticks * STAGE_GROWTH)
    return (*goals, steps)


def plan(
    graph: Graph,
    seed: int,
    steps: int | None,
    chains: int | None,
    lanes: int | None,
    starts: int | None,
    tolerance: float | None,
    exact: bool | None,
    mutation: tuple[float, float] | None = None,
) -> Plan:
    rule, n = Rule.on(graph, mutation), graph.nodes
    steps = steps or (DEFAULT_CAP if tolerance else DEFAULT_STEPS)
    # With a tolerance, shape the run for the length that a favourable graph would need.
    likely = (
        min(steps, int(n * n / (200 * graph.edges * max(tolerance, 1e-9) ** 2)))
        if tolerance
        else steps
    )
    chains = chains or max(min(default_chains(n, likely), steps // (lanes or 1)), 1)
    lanes = lanes or default_lanes(n, likely / chains)
    starts = starts or default_starts(n, likely / chains, lanes)
    if chains * lanes > steps:
        raise InputError(f"{steps:,} steps are too few for {chains:,} chains of {lanes} lanes")
    if starts > lanes:
        raise InputError(f"starts must be at most the {lanes} lanes of a chain, not {starts}")
    if tolerance and chains < FEWEST_CHAINS_TO_STOP:
        raise InputError(f"a tolerance needs at least {FEWEST_CHAINS_TO_STOP} chains, not {chains}")

    if exact and not law_method(graph, rule):
        raise InputError(f"{graph.name} is too large to have its exact law added. {LAW_LIMITS}")
    exact = is_law_cheap(graph, rule, likely) if exact is None else exact

    goals = _goals(steps, chains * lanes) if tolerance else (steps,)
    shape = {"chains": chains, "lanes": lanes, "starts": starts}
    replica = Chains.on(graph, rule, seed, goals=goals, **shape)

    def tallies_of(totals: Totals) -> Tallies:
        return Tallies(rule, n, graph.edges, *replica.stepper.tallies(totals, replica.chains))

    def enough(totals: Totals) -> bool:
        return tolerance is not None and tallies_of(totals).stein_error_bound() < tolerance

    def finish(totals: Totals, columns: dict[str, Array]) -> xr.Dataset:
        logs = log_law(graph, rule) if exact else None
        ds = _dataset(tallies_of(totals), None if logs is None else np.exp(logs))
        if tolerance:
            ds.attrs["stopped_by"] = "tolerance" if ds.stein_tv_bound < tolerance else "steps"
        return ds

    job = Job(replica, chains, steps, "steps", draw_columns(chains * starts), len(goals), enough)
    memory = 60 * chains * (n + 1) + 2000 * chains + 200 * n
    return Plan(finish, job, {"steps": steps} | shape, memory)


def _dataset(tallies: Tallies, exact: Array | None) -> xr.Dataset:
    by_chain = "chain", "w"
    chains = variable("chain", np.arange(len(tallies.visits)), "independent chain")
    found = tallies.estimates()
    found["visits"] = variable(
        by_chain, tallies.padded(tallies.visits), "steps that ended with W = w"
    )
    for name, sums, colour in ("a", tallies.a_sum, 1), ("b", tallies.b_sum, 0):
        label = f"sum over those steps of {name}(X), the weight of the {colour}-{colour} edges"
        found[f"{name}_sum"] = variable(by_chain, tallies.padded(sums), label)
    variance, error = tallies.stein_variance()
    found["variance"] = scalar(variance, "Stein estimate of the variance of W")
    found["variance_se"] = scalar(error, "standard error of that variance")
    label = "95% upper bound on the Stein estimate's total-variation error"
    found["stein_tv_bound"] = scalar(tallies.stein_error_bound(), label)
    if exact is not None:
        found["exact"] = variable("w", exact, "exact P(W = w)")
        for name in "stein", "frequency":
            distance = total_variation(found[name].values, exact)
            label = f"total-variation error of the {name.replace('stein', 'Stein')} estimate"
            found[f"{name}_tv_error"] = scalar(distance, label)
    attributes = {"exactness": EXACTNESS, "references": REFERENCE, "stein_pieces": tallies.pieces}
    return xr.Dataset(found, level_coordinate(tallies.nodes) | {"chain": chains}, attributes)


def pool(runs: Sequence[xr.Dataset]) -> xr.Dataset:
    sums: Any = xr.concat([run[["visits", "a_sum", "b_sum"]] for run in runs], "chain")
    exact = next((run["exact"].values for run in runs if "exact" in run), None)
    ds = _dataset(Tallies.of(sums.assign_attrs(runs[0].attrs)), exact)
    return ds.assign_attrs(steps=int(ds.visits.sum()), chains=ds.sizes["chain"], tolerance=None)


def summarise(ds: xr.Dataset) -> Summary:
    tallies = Tallies.of(ds)
    w, law = tallies.levels, tallies.laws["stein"]
    mean, mean_error = tallies.stein_mean(w)
    facts = [Fact("variance", "variance of W (Stein)", *tallies.stein_variance())]
    for name in "stein_tv_error", "frequency_tv_error", "stein_tv_bound":
        if name in ds and np.isfinite(ds[name]):
            facts.append(Fact(name, ds[name].long_name, float(ds[name])))
    if float(ds.stein_se.sum()) > 1e-12:
        gain = float(ds.frequency_se.sum() / ds.stein_se.sum())
        facts.append(Fact("stein_gain", "frequency's standard errors over Stein's", gain))
    facts.append(Fact("mean", "mean of W (Stein)", mean, mean_error))
    facts.append(Fact("steps_made", "steps made", int(tallies.visits.sum())))
    return Summary(facts, _remarks(ds), _table(ds, w, law))


def _table(ds: xr.Dataset, w: Array, law: Array) -> list[list[str]]:
    """A few levels from across the bulk."""
    low, high = w[np.searchsorted(law.cumsum(), [0.001, 0.999]).clip(0, len(w) - 1)]
    rows = [["w", "Stein", "frequency", *["exact"] * ("exact" in ds)]]
    for level in np.unique(np.linspace(low, high, 9).round().astype(int)):
        cells = [
            with_error(float(ds[name][level]), float(ds[f"{name}_se"][level]))
            for name in ("stein", "frequency")
        ]
        exact = [number_text(float(ds.exact[level]))] if "exact" in ds else []
        rows.append([str(level), *cells, *exact])
    return rows


def _remarks(ds: xr.Dataset) -> list[str]:
    remarks, chains = [], ds.sizes["chain"]
    if chains == 1:
        remarks.append("One chain gives no error bar; run several for standard errors.")
    elif chains < 16:
        remarks.append(f"With {chains} chains, make intervals with Student's t, not with 1.96.")
    if ds.stein_pieces > 1:
        remarks.append(
            "The visited levels fall into pieces that no ratio joins. The Stein estimate gives "
            "each piece its share of the visits; a longer run would join them."
        )
    if "stopped_by" in ds.attrs:
        remarks.append(
            f"The tolerance {ds.tolerance:g} was reached."
            if ds.stopped_by == "tolerance"
            else f"The cap on steps was reached, and the tolerance {ds.tolerance:g} was not."
        )
    return remarks
