"""What every model's `couple` task shares: times that may be cut off, and their summary."""

import math
from dataclasses import dataclass

import numpy as np
import xarray as xr

from raysim.engine.draws import Sampler, draw_job
from raysim.engine.job import Column, Job, State
from raysim.results.summary_facts import Fact, Moments, Summary, blocks
from raysim_kernels import Array

EXACT_TIMES = "exact: independent draws from the law of the time; their mean is an estimate"


@dataclass(frozen=True)
class _Censored(Sampler):
    """Records whether each pair met. `timer` gives a time above `max_steps` to one that did not."""

    timer: Sampler
    max_steps: int

    def new_state(self) -> State:
        return self.timer.new_state()

    def draw(self, first: int, count: int, state: State, rows: dict[str, Array]) -> int:
        done = self.timer.draw(first, count, state, rows)
        times = rows["coupling_time"][:done]
        rows["met"][:done] = times <= self.max_steps
        np.minimum(times, self.max_steps, out=times)
        return done


def meeting_job(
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
        "coupling_time": Column(("draw",), (draws,), np.int64, long_name, streamed=streamed),
        "met": Column(("draw",), (draws,), bool, "whether the copies met", streamed=streamed),
    }
    return draw_job(_Censored(timer, max_steps), columns | more, draws, cost)


def count_unmet(ds: xr.Dataset) -> int:
    return sum(int((~block).sum()) for block in blocks(ds.met))


def summarise_meetings(ds: xr.Dataset, what: str = "coupling time") -> Summary:
    """The mean, or only a lower bound on it if some pairs did not meet, and the theory's bounds."""
    times, unmet = Moments.of(ds.coupling_time), count_unmet(ds)
    remarks = [str(ds.attrs["remark"])] if "remark" in ds.attrs else []
    if unmet:
        facts = [times.mean_fact("mean_coupling_time_at_least", f"lower bound on the mean {what}")]
        remarks.append(
            "Some runs had not met at max_steps. They count as meeting just then, so the true mean "
            "is larger, and may be infinite."
        )
    else:
        facts = [times.mean_fact("mean_coupling_time", f"mean {what}")]
    for name, values in ds.data_vars.items():
        if not values.dims and math.isfinite(values) and not str(name).endswith("_se"):
            error = float(ds[f"{name}_se"]) if f"{name}_se" in ds else None
            facts.append(Fact(str(name), values.long_name, float(values), error))
    return Summary([*facts, Fact("unmet", "runs that did not meet", unmet)], remarks)
