"""`trees couple`: copies of MC_r that share their excursions (Vigoda's Lemma 4.4).

Copies agree on a node's parent once an excursion has visited it. So all starts have met by the
first return to the root after the walk has covered the graph.
"""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from raysim.core.tasks import Plan, Task
from raysim.engine.job import Outputs
from raysim.graphs.families import is_known_transitive
from raysim.graphs.graph import Graph
from raysim.methods.coupling_times import TIMES, count_unmet, coupling_job, summarise_times
from raysim.results.selections import Variables
from raysim.results.statistics import Moments
from raysim.results.summary_facts import Summary, mean_fact
from raysim.results.variables import Variable, column_variables, scalar
from raysim.trees.figures import coupling_figures, draw_coupling_by_family
from raysim.trees.parameters import Couple
from raysim.trees.random_walks import CoveringWalks, root_remark
from raysim.trees.tasks.cover import about_times, cover_column, cover_cost, mean_cover_times
from raysim_kernels import Array

NO_BOUND = (
    "Lemma 4.4 needs the mean cover time from the worst start, which is not known for this graph, "
    "so no bound is claimed."
)
ESTIMATED_BOUND = (
    "Every start is alike on this graph, so the bounds use this run's mean cover time."
)


def _bounds(worst_cover_time: float) -> dict[str, Variable]:
    return {
        "bound": scalar(4 * worst_cover_time, "Lemma 4.4's bound: 4 worst-start cover times"),
        "mixing_time_limit": scalar(16 * worst_cover_time, "mixing time (to 1/4) is at most"),
    }


def _estimated_bounds(cover_times: Array, met: Array) -> dict[str, Variable]:
    """A walk that was given up has no cover time, so then there is no estimate."""
    times = Moments.of(cover_times)
    value, error = (times.mean, 4 * times.mean_error) if met.all() else (np.nan, np.nan)
    return _bounds(value) | {
        "bound_se": scalar(error, "standard error of Lemma 4.4's bound"),
        "mixing_time_limit_se": scalar(4 * error, "standard error of the bound on the mixing time"),
    }


def plan(graph: Graph, seed: int, asked: Couple) -> Plan:
    draws, max_steps = asked.draws, asked.max_steps
    covers = CoveringWalks.on(graph, seed, asked.root, max_steps=max_steps)
    means = mean_cover_times(graph)
    is_estimated = means is None and is_known_transitive(graph)
    what = "lazy steps to the root after covering, by which all starts had met"
    streamed = not is_estimated
    column = cover_column(draws, streamed)
    job = coupling_job(
        covers, draws, max_steps, cover_cost(graph), what, streamed, cover_time=column
    )

    def result(outputs: Outputs, columns: dict[str, Array]) -> xr.Dataset:
        ds = xr.Dataset(column_variables(job.columns, columns), attrs=about_times(graph, covers))
        if is_estimated:
            bounds = _estimated_bounds(columns["cover_time"], columns["met"])
            return ds.assign(bounds).assign_attrs(remark=ESTIMATED_BOUND)
        if means is None:
            return ds.assign(_bounds(np.nan)).assign_attrs(remark=NO_BOUND)
        return ds.assign(_bounds(float(means.max())))

    return Plan(result, job)


def merge(runs: Sequence[xr.Dataset]) -> xr.Dataset:
    if "bound_se" not in runs[0]:
        return xr.Dataset(_bounds(float(runs[0].bound) / 4))
    times, met = (np.concatenate([run[name] for run in runs]) for name in ("cover_time", "met"))
    return xr.Dataset(_estimated_bounds(times, met))


def summarise(ds: xr.Dataset) -> Summary:
    found = summarise_times(ds)
    name, label = "mean_cover_time", "mean cover time, in plain steps"
    if count_unmet(ds):
        name, label = "mean_cover_time_at_least", "lower bound on the mean cover time"
    found.facts.insert(1, mean_fact(ds.cover_time, name, label))
    found.remarks.append(root_remark(ds))
    return found


TASK = Task(
    plan,
    Variables(f"{TIMES} cover_time(draw) bound", "bound_se mixing_time_limit±"),
    summarise,
    figures=coupling_figures,
    preset_figures={"tree-coupling": {"times": draw_coupling_by_family}},
    merge=merge,
)
