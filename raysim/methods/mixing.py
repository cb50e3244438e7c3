"""How far a chain is from stationarity after t steps: every model's `mixing` task.

Couple X, from the start, with a copy Y that is stationary. If they meet after T steps, then
TV(X_t, π) ≤ P(T > t).

Without an exact draw for Y, run X alone for L steps, and then couple it with a copy from the same
start: TV(X_t, π) ≤ E max(0, ⌈(T − t) / L⌉) (Biswas, Jacob and Vanetti 2019). From a metastable
start that mean hangs on rare pairs, which a sample can miss altogether.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TypeAlias

import numpy as np
import xarray as xr

from raysim.core.errors import InputError
from raysim.core.tasks import Asked, Plan, Task
from raysim.engine.draws import Sampler
from raysim.engine.job import Outputs
from raysim.graphs.graph import Graph
from raysim.methods.coupling_times import TIMES, count_unmet, coupling_job
from raysim.plotting.panels import draw_mixing
from raysim.results.selections import Variables, sorted_by
from raysim.results.statistics import Z_95, share_error
from raysim.results.summary_facts import Fact, Summary
from raysim.results.variables import Variable, column_variables, variable
from raysim_kernels import Array

Remark: TypeAlias = Callable[[xr.Dataset], str]
POINTS = 200
FEW = 10  # the curve ends where this many pairs are left, since beyond that it has no error bar
EXACTNESS = "estimate: tv_upper estimates an upper bound on the distance; tv_exact is exact"
REFERENCE = (
    "Biswas, Jacob and Vanetti (2019), Estimating convergence of Markov chains with L-lag couplings"
)


@dataclass(frozen=True)
class Coupling:
    """What a model supplies."""

    timer: Sampler  # fills `coupling_time` with the coupled steps until the copies meet
    lag: int | None  # None if the second copy is stationary
    cost: float
    exact: Callable[[Array], Array | None]  # the true distance at these times, if it can be had
    bound: tuple[str, Callable[[Array], Array]] | None = None  # a theorem's name and its curve
    remark: str = ""
    unit: str = "steps"
    attributes: dict[str, str] = field(default_factory=dict)


def is_affordable(transitions: float, t: Array) -> bool:
    """Whether stepping the law of a chain with this many transitions takes only seconds."""
    return bool((transitions + 10_000) * t[-1] <= 5e9)


def _hardly_parted(times: Array) -> bool:
    return bool(np.count_nonzero(times) < min(FEW, len(times)))


def _partner_bound(times: Array, t: Array) -> tuple[Array, Array]:
    """The curve ends before max_steps, so a pair that has not met counts rightly throughout."""
    apart = len(times) - np.searchsorted(np.sort(times), t, "right")
    return apart / len(times), share_error(apart, len(times))


def _lagged_bound(times: Array, met: Array, lag: int, t: Array) -> tuple[Array, Array]:
    upper, error = np.ones(len(t)), np.full(len(t), np.nan)
    # A pair that has not met might add any amount; so might the rare ones that a short lag hides.
    if met.all() and not _hardly_parted(times):
        ordered = np.sort(times)
        for place, now in enumerate(t):
            terms = (ordered[np.searchsorted(ordered, now, "right") :] - now - 1) // lag + 1.0
            mean = terms.sum() / len(times)
            upper[place] = min(mean, 1)
            if len(times) > 1:
                error[place] = np.sqrt(
                    max((terms**2).sum() / len(times) - mean**2, 0) / (len(times) - 1)
                )
    return upper, error


def upper_bound(times: Array, met: Array, lag: int | None, t: Array) -> dict[str, Variable]:
    upper, error = _lagged_bound(times, met, lag, t) if lag else _partner_bound(times, t)
    name = "upper bound on the total-variation distance to stationarity"
    return {
        "tv_upper": variable("t", upper, f"estimated {name}"),
        "tv_upper_se": variable("t", error, f"standard error of the {name}"),
    }


def plan_mixing(coupling: Coupling, draws: int, max_steps: int) -> Plan:
    other = "lagged" if coupling.lag else "stationary"
    what = f"coupled {coupling.unit} until the chain met its {other} copy"
    job = coupling_job(coupling.timer, draws, max_steps, coupling.cost, what, streamed=False)

    def result(outputs: Outputs, columns: dict[str, Array]) -> xr.Dataset:
        times = columns["coupling_time"]
        is_lagged = coupling.lag and columns["met"].any()
        last = np.sort(times[columns["met"]] if is_lagged else times)[-FEW:][0]
        t = np.unique(np.linspace(0, max(last - 1, 0), POINTS + 1).round().astype(np.int64))
        ds = xr.Dataset(
            upper_bound(times, columns["met"], coupling.lag, t),
            {"t": variable("t", t, f"{coupling.unit} from the start")},
            {"exactness": EXACTNESS} | ({"references": REFERENCE} if coupling.lag else {}),
        )
        ds.update(column_variables(job.columns, columns))
        if (exact := coupling.exact(t)) is not None:
            ds["tv_exact"] = variable("t", exact, "total-variation distance to stationarity")
        if coupling.bound:
            ds["tv_bound"] = variable("t", np.minimum(coupling.bound[1](t), 1), coupling.bound[0])
        ds.attrs |= coupling.attributes
        return ds.assign_attrs({"remark": coupling.remark} if coupling.remark else {})

    return Plan(result, job, {"lag": coupling.lag, "max_steps": max_steps})


def _merge(runs: Sequence[xr.Dataset]) -> xr.Dataset:
    longest = max(runs, key=lambda run: int(run.t[-1]))
    times, met = (np.concatenate([run[name] for run in runs]) for name in ("coupling_time", "met"))
    curves = longest.drop_dims("draw").drop_attrs(deep=False).drop_encoding()
    return curves.assign(upper_bound(times, met, longest.attrs.get("lag"), longest.t.values))


def _summarise(own_remarks: Sequence[Remark], ds: xr.Dataset) -> Summary:
    facts, unmet = [], count_unmet(ds)
    curves = {"upper": ("the bound's 95% band", ds.tv_upper.values + Z_95 * ds.tv_upper_se.values)}
    curves |= {"exact": ("true distance", ds.tv_exact.values)} if "tv_exact" in ds else {}
    for name, (label, curve) in curves.items():
        if (below := ds.t.values[curve <= 0.25]).size:
            label = f"first listed t with {label} ≤ 1/4"
            facts.append(Fact(f"mixing_time_{name}", label, int(below[0])))
    remarks = [str(ds.attrs["remark"])] if "remark" in ds.attrs else []
    if "lag" in ds.attrs:
        remarks.append(_lag_remark(ds, unmet))
    elif unmet:
        remarks.append(
            f"The curve ends at t = {int(ds.t[-1]):,}, and some pairs had not met at max_steps. "
            "Raise max_steps to follow them further."
        )
    remarks.append("These are distances from one start; another --start may be slower.")
    remarks += [remark(ds) for remark in own_remarks]
    return Summary([*facts, Fact("unmet", "pairs that did not meet", unmet)], remarks)


def _lag_remark(ds: xr.Dataset, unmet: int) -> str:
    if unmet:
        return (
            "Some pairs had not met at max_steps, so nothing better than tv_upper = 1 can be "
            "claimed. Raise max_steps."
        )
    if _hardly_parted(ds.coupling_time.values):
        return (
            "Hardly any copy was away from its start after the lag, so nothing better than "
            "tv_upper = 1 can be claimed. Use a longer lag, or more draws."
        )
    if float(ds.coupling_time.mean()) > ds.lag:
        return "Pairs took longer to meet than the lag; a longer lag would tighten the bound."
    return (
        "Both copies had the same start, so the bound misses a trap that holds the chain for "
        "far longer than draws × lag."
    )


def _from_time_zero(ds: xr.Dataset) -> xr.Dataset:
    if (ds := sorted_by(ds, "t")).t[0] > 0:
        raise InputError("this needs the curve from t = 0; pass it without selecting any t")
    return ds


def mixing_task(
    plan: Callable[[Graph, int, Asked], Plan], remarks: Sequence[Remark] = ()
) -> Task[Asked]:
    variables = Variables(f"tv_upper±(t) {TIMES}", "tv_exact(t) tv_bound(t)", "", _from_time_zero)
    summarise = partial(_summarise, remarks)
    return Task(plan, variables, summarise, lambda ds: {"mixing": draw_mixing}, merge=_merge)
