"""`colorings couple`: the identity coupling and Jerrum's (Vigoda's Theorems 4.8 and 4.9)."""

import math
from dataclasses import dataclass, replace

import numpy as np
import xarray as xr

from raysim.colorings.figures import draw_times_by_colours
from raysim.colorings.first_colouring import REFERENCE, start_colouring
from raysim.colorings.parameters import Couple
from raysim.core.seeds import Stream, stream_key
from raysim.core.tasks import Plan
from raysim.graphs.graph import Graph
from raysim.methods.coupled_pairs import CoupledPairs
from raysim.methods.coupling_times import EXACT_TIMES, coupling_job, coupling_task, summarise_times
from raysim.plotting.panels import Panels
from raysim.results.summary_facts import Summary
from raysim.results.variables import scalar
from raysim_kernels import Array
from raysim_kernels.colorings.coupled_step import new_glauber, time_colouring_pairs
from raysim_kernels.core.resumable import Quota

THEOREMS = {"identity": ("4.8", 3), "jerrum": ("4.9", 2)}  # and the multiple of Δ that k must pass


def natural_time(graph: Graph, colors: int) -> float:
    """If the distance shrinks by 1 − 1/kn in a step, the mean coupling time is at most this."""
    return graph.nodes * colors * (1 + math.log(graph.nodes))


@dataclass(frozen=True)
class ColouringPairs(CoupledPairs):
    colors: int
    max_degree: int
    coupling: str = "jerrum"

    def draw(self, quota: Quota, rows: dict[str, Array]) -> int:
        glauber = new_glauber(self.colors, self.max_degree, matches=self.coupling == "jerrum")
        quota = quota.at_cost(1 + self.max_degree // 8)
        return self.time(time_colouring_pairs, glauber, quota, rows["coupling_time"])


def default_max_steps(graph: Graph, colors: int) -> int:
    return math.ceil(100 * natural_time(graph, colors))


def plan(graph: Graph, seed: int, asked: Couple) -> Plan:
    colors, key = asked.colors, stream_key(seed, Stream.DRAWS)
    x = start_colouring(graph, colors, "start", asked.start, proper=False)
    starts = np.stack([x, (x + 1) % colors])
    if asked.other_start is not None:
        starts[1] = start_colouring(graph, colors, "other_start", asked.other_start, proper=False)
    max_steps = asked.max_steps or default_max_steps(graph, colors)
    pairs = ColouringPairs(
        graph.topology(), starts, 0, max_steps, key, colors, graph.max_degree, asked.coupling
    )

    theorem, multiple = THEOREMS[asked.coupling]
    margin = colors - multiple * graph.max_degree
    bound = natural_time(graph, colors) if margin > 0 else np.nan
    ds = xr.Dataset(attrs={"exactness": EXACT_TIMES, "references": REFERENCE})
    ds.attrs["max_degree"] = graph.max_degree
    ds["bound"] = scalar(bound, f"Theorem {theorem}'s bound: nk(1 + ln n)")
    ds["sharper_bound"] = scalar(
        bound / max(margin, 1), f"its proof's bound: that over k − {multiple}Δ"
    )
    if margin <= 0:
        ds.attrs["remark"] = f"Theorem {theorem} needs k > {multiple}Δ, so no bound is claimed."
    cost, what = natural_time(graph, colors), "updates until the copies agreed"
    job = coupling_job(pairs, asked.draws, max_steps, cost, what)
    return Plan(ds, job, {"max_steps": max_steps})


def summarise(ds: xr.Dataset) -> Summary:
    found = summarise_times(ds)
    if "other_start" not in ds.attrs:
        found.remarks.append("The second copy starts with every colour of the first plus one.")
    return found


PRESET: dict[str, Panels] = {"coloring-coupling": {"times": draw_times_by_colours}}
TASK = replace(coupling_task(plan, summarise, "bound sharper_bound"), preset_figures=PRESET)
