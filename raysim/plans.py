"""What a task makes of a request, before any work is done."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import xarray as xr

from raysim.engine.job import Job, Totals
from raysim_kernels import Array


@dataclass(frozen=True)
class Plan:
    # Builds the result, less its streamed columns, from the job's sums and its other columns.
    finish: Callable[[Totals, dict[str, Array]], xr.Dataset]
    job: Job | None = None  # None if there is nothing to simulate
    chosen: dict[str, Any] = field(default_factory=dict)  # values for parameters left unset
    memory: int = 0  # bytes needed, beyond the job's columns


def draws_plan(job: Job, dataset: xr.Dataset, **chosen: Any) -> Plan:
    """The plan of a task whose result is its draws, with whatever `dataset` holds."""
    return Plan(lambda totals, columns: dataset, job, chosen)
