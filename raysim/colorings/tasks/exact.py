"""`colorings exact`: the count, and the uniform law itself where it is small enough to list."""

import math

import xarray as xr

from raysim.colorings.enumeration import count_colourings, list_colourings
from raysim.colorings.figures import colouring_figures
from raysim.colorings.first_colouring import colour_type, colouring_dataset
from raysim.colorings.parameters import WithColors
from raysim.core.errors import InputError
from raysim.core.tasks import Plan, Task
from raysim.graphs.graph import Graph
from raysim.results.attributes import attribute
from raysim.results.selections import Variables
from raysim.results.summary_facts import Fact, Summary
from raysim.results.variables import scalar, variable

MAX_WORK = 5 * 10**6
MAX_LISTED_ENTRIES = 5 * 10**6


def _counted(graph: Graph, colors: int) -> xr.Dataset:
    count = count_colourings(graph, colors, MAX_WORK)
    if count is None:
        raise InputError(
            f"{graph.name} is too large to count its colourings: that works for about 20 nodes, or "
            "more if the graph is narrow, like a 9 by 9 grid. `colorings sample` has no such limit"
        )
    ds = colouring_dataset(graph, "exact: counted in whole numbers")
    ds.attrs["count"] = attribute(count)
    log_count = math.log(count) if count else -math.inf
    ds["log_count"] = scalar(log_count, "natural logarithm of the number of proper colourings")
    if count:
        ds["probability"] = scalar(1 / count, "probability of each proper colouring")
    if 0 < count * graph.nodes <= MAX_LISTED_ENTRIES:
        listed = list_colourings(graph, colors, MAX_LISTED_ENTRIES)
        if listed is not None:
            ds["color"] = variable(
                ("coloring", "node"), listed.astype(colour_type(colors)), "every proper colouring"
            )
    return ds


def plan(graph: Graph, seed: int, asked: WithColors) -> Plan:
    # The patterns of the count, or up to ten times the listed entries, as they are sorted.
    entries = (
        10 * MAX_LISTED_ENTRIES if graph.nodes > 20 else asked.colors**graph.nodes * graph.nodes
    )
    memory = 12 * min(entries, 10 * MAX_LISTED_ENTRIES)
    return Plan(lambda outputs, columns: _counted(graph, asked.colors), memory=memory)


def summarise(ds: xr.Dataset) -> Summary:
    count = Fact("count", "proper colourings", str(ds.attrs["count"]))
    return Summary([count, Fact("log_count", "its natural logarithm", float(ds.log_count))])


VARIABLES = Variables("log_count", "probability color(coloring,node)")
TASK = Task(plan, VARIABLES, summarise, colouring_figures, simulates=False)
