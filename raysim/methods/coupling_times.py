"""What every model's `couple` task shares: times that may be cut off, and their summary."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import xarray as xr

from raysim.core.tasks import Asked, Plan, Task
from raysim.engine.draws import Sampler, draw_column, draw_job
from raysim.engine.job import Column, Job, State
from raysim.graphs.graph import Graph
from raysim.plotting.panels import Panels, times_panel
from raysim.results.selections import Variables
from raysim.results.statistics import blocks
from raysim.results.summary_facts import Fact, Summary, mean_fact, scalar_facts
from raysim_kernels import Array
from raysim_kernels.core.resumable import Quota

TIMES = "coupling_time(draw) met(draw)"
EXACT_TIMES = "exact: independent draws from the law of the time; their mean is an estimate"


@dataclass(frozen=True)
class _Censored(Sampler):
    """Records whether each pair met. `timer` gives a time above `max_steps` to one that did not."""

    timer: Sampler
    max_steps: int

    def new_state(self) -> State:
        return self.timer.new_state()

    def draw(self, quota: Quota, rows: dict[str, Array]) -> int:
        done = self.timer.draw(quota, rows)
        times = rows["coupling_time"][:done]
        rows["met"][:done] = times <= self.max_steps
        np.minimum(times, self.max_steps, out=times)
        return done


def coupling_job(
    timer: Sampler,
    draws: int,
    max_steps: int,
    cost: float,
    what: str,
    streamed: bool = True,
    **more: Column,
) -> Job:
    long_name = f"{what}, or max_steps where that came first"
    columns = {
        "coupling_time": draw_column(draws, long_name, streamed=streamed),
        "met": draw_column(draws, "whether the copies met", bool, streamed),
    }
    return draw_job(_Censored(timer, max_steps), columns | more, draws, cost)


def count_unmet(ds: xr.Dataset) -> int:
    return sum(int((~block).sum()) for block in blocks(ds.met))


def summarise_times(ds: xr.Dataset, what: str = "coupling time") -> Summary:
    """The mean, or only a lower bound on it if some pairs did not meet, and the theory's bounds."""
    name, label = "mean_coupling_time", f"mean {what}"
    remarks = [str(ds.attrs["remark"])] if "remark" in ds.attrs else []
    if unmet := count_unmet(ds):
        name, label = f"{name}_at_least", f"lower bound on the {label}"
        remarks.append(
            "Some runs had not met at max_steps. They count as meeting just then, so the true mean "
            "is larger, and may be infinite."
        )
    facts = [mean_fact(ds.coupling_time, name, label), *scalar_facts(ds, ds.data_vars)]
    return Summary([*facts, Fact("unmet", "runs that did not meet", unmet)], remarks)


def coupling_task(
    plan: Callable[[Graph, int, Asked], Plan], summarise: Callable[..., Summary], bounds: str = ""
) -> Task[Asked]:
    return Task(plan, Variables(TIMES, bounds), summarise, time_figures)


def time_figures(ds: xr.Dataset) -> Panels:
    return {"coupling-time": times_panel("coupling_time")}
