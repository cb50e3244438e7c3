"""`trees couple`: copies of MC_r that share their excursions (Vigoda's Lemma 4.4).

Copies agree on a node's parent once an excursion has visited it. So all starts have met by the
first return to the root after the walk has covered the graph.
"""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from raysim.engine.job import Totals
from raysim.graphs.families import is_known_transitive
from raysim.graphs.graph import Graph
from raysim.methods.coupling_times import EXACT_TIMES, count_unmet, meeting_job, summarise_meetings
from raysim.plans import Plan
from raysim.results.summary_facts import Moments, Summary
from raysim.results.variables import Variable, column_variables, scalar
from raysim.trees.random_walks import REFERENCE, root_attribute, root_position, root_remark
from raysim.trees.tasks.cover import Covers, cover_column, cover_cost, mean_cover_times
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
    mean = Moments.of(cover_times).mean_fact("", "")
    value, error = (mean.value, 4 * (mean.se or 0.0)) if met.all() else (np.nan, np.nan)
    return _bounds(value) | {
        "bound_se": scalar(error, "standard error of Lemma 4.4's bound"),
        "mixing_time_limit_se": scalar(4 * error, "standard error of the bound on the mixing time"),
    }


def plan(graph: Graph, seed: int, draws: int, root: str | None, max_steps: int) -> Plan:
    covers = Covers(*Covers.parts(graph, seed, root_position(graph, root)), max_steps)
    means = mean_cover_times(graph)
    is_estimated = means is None and is_known_transitive(graph)
    what = "lazy steps to the root after covering, by which all starts had met"
    streamed = not is_estimated
    column = cover_column(draws, streamed)
    job = meeting_job(
        covers, draws, max_steps, cover_cost(graph), what, streamed, cover_time=column
    )

    def finish(totals: Totals, columns: dict[str, Array]) -> xr.Dataset:
        ds = xr.Dataset(
            column_variables(job.columns, columns),
            attrs={"exactness": EXACT_TIMES, "references": REFERENCE}
            | root_attribute(graph, covers.root),
        )
        if is_estimated:
            bounds = _estimated_bounds(columns["cover_time"], columns["met"])
            return ds.assign(bounds).assign_attrs(remark=ESTIMATED_BOUND)
        if means is None:
            return ds.assign(_bounds(np.nan)).assign_attrs(remark=NO_BOUND)
        return ds.assign(_bounds(float(means.max())))

    return Plan(finish, job)


def pool(runs: Sequence[xr.Dataset]) -> xr.Dataset:
    if "bound_se" not in runs[0]:
        return xr.Dataset(_bounds(float(runs[0].bound) / 4))
    cover_times, met = (
        np.concatenate([run[name] for run in runs]) for name in ("cover_time", "met")
    )
    return xr.Dataset(_estimated_bounds(cover_times, met))


def summarise(ds: xr.Dataset) -> Summary:
    found, covers = summarise_meetings(ds), Moments.of(ds.cover_time)
    name, label = "mean_cover_time", "mean cover time, in plain steps"
    if count_unmet(ds):
        name, label = "mean_cover_time_at_least", "lower bound on the mean cover time"
    found.facts.insert(1, covers.mean_fact(name, label))
    found.remarks.append(root_remark(ds))
    return found
