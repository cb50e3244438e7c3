"""`colorings couple`: the identity coupling and Jerrum's (Vigoda's Theorems 4.8 and 4.9)."""

import math
from typing import Any

import numpy as np
import xarray as xr

from raysim.colorings.starts import REFERENCE, start_colouring
from raysim.core.seeds import Stream, stream_key
from raysim.graphs.graph import Graph
from raysim.methods.coupled_pairs import Pairs
from raysim.methods.coupling_times import EXACT_TIMES, meeting_job, summarise_meetings
from raysim.plans import Plan, draws_plan
from raysim.results.summary_facts import Summary
from raysim.results.variables import scalar
from raysim_kernels import Array

THEOREMS = {"identity": ("4.8", 3), "jerrum": ("4.9", 2)}  # and the multiple of Δ that k must pass


def natural_time(graph: Graph, colors: int) -> float:
    """If the distance shrinks by 1 − 1/kn in a step, the mean coupling time is at most this."""
    return graph.nodes * colors * (1 + math.log(graph.nodes))


def colouring_pairs(
    graph: Graph,
    seed: int,
    colors: int,
    coupling: str,
    starts: list[Array],
    lag: int,
    max_steps: int,
) -> Pairs:
    glauber = colors, graph.max_degree, coupling == "jerrum"
    key = stream_key(seed, Stream.DRAWS)
    return Pairs(graph.topology(), np.stack(starts), lag, max_steps, key, glauber=glauber)


def default_max_steps(graph: Graph, colors: int) -> int:
    return math.ceil(100 * natural_time(graph, colors))


def plan(
    graph: Graph,
    seed: int,
    colors: int,
    draws: int,
    coupling: str,
    start: Any,
    other_start: Any,
    max_steps: int | None,
) -> Plan:
    x = start_colouring(graph, colors, "start", start, proper=False)
    y = (x + 1) % colors
    if other_start is not None:
        y = start_colouring(graph, colors, "other_start", other_start, proper=False)
    max_steps = max_steps or default_max_steps(graph, colors)
    pairs = colouring_pairs(graph, seed, colors, coupling, [x, y], 0, max_steps)

    theorem, multiple = THEOREMS[coupling]
    margin = colors - multiple * graph.max_degree
    bound = natural_time(graph, colors) if margin > 0 else np.nan
    ds = xr.Dataset(
        attrs={"exactness": EXACT_TIMES, "references": REFERENCE, "max_degree": graph.max_degree}
    )
    ds["bound"] = scalar(bound, f"Theorem {theorem}'s bound: nk(1 + ln n)")
    ds["sharper_bound"] = scalar(
        bound / max(margin, 1), f"its proof's bound: that over k − {multiple}Δ"
    )
    if margin <= 0:
        ds.attrs["remark"] = f"Theorem {theorem} needs k > {multiple}Δ, so no bound is claimed."
    job = meeting_job(
        pairs, draws, max_steps, natural_time(graph, colors), "updates until the copies agreed"
    )
    return draws_plan(job, ds, max_steps=max_steps)


def summarise(ds: xr.Dataset) -> Summary:
    found = summarise_meetings(ds)
    if "other_start" not in ds.attrs:
        found.remarks.append("The second copy starts with every colour of the first plus one.")
    return found
