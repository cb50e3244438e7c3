"""`sample`: exact stationary draws."""

import math

import numpy as np
import xarray as xr

from raysim.core.tasks import Plan, Task
from raysim.engine.draws import draw_job
from raysim.engine.job import Column
from raysim.graphs.graph import Graph
from raysim.methods.coupling_times import time_figures
from raysim.results.selections import Variables
from raysim.results.statistics import Moments, blocks
from raysim.results.summary_facts import Fact, Summary, mean_fact
from raysim.results.variables import node_coordinate
from raysim.spins.estimation.unseen import Unseen, beyond_a_valley, shortage
from raysim.spins.figures import draw_sample
from raysim.spins.linear.backward_walks import BackwardWalks, draw_columns, upgrade_walks
from raysim.spins.parameters import Sample
from raysim.spins.rule import REFERENCE, rule_of

EXACTNESS = "exact: independent draws from the stationary law, by coupling from the past"


def plan(graph: Graph, seed: int, asked: Sample) -> Plan:
    walks = BackwardWalks.on(graph, rule_of(vars(asked)).on(graph), seed)
    columns, shape = draw_columns(asked.draws), (asked.draws, graph.nodes)
    if asked.states:
        columns["state"] = Column(("draw", "node"), shape, np.int8, "colour, 0 or 1", binary=True)
    attributes = {"exactness": EXACTNESS, "references": REFERENCE}
    dataset = xr.Dataset(coords=node_coordinate(graph) if asked.states else {}, attrs=attributes)
    return Plan(dataset, draw_job(walks, columns, asked.draws, walks.cost))


def summarise(ds: xr.Dataset) -> Summary:
    times = mean_fact(ds.coupling_time, "mean_coupling_time", "mean coupling time")
    return Summary([*_moments_of_w(ds), times])


def _moments_of_w(ds: xr.Dataset) -> list[Fact]:
    """A rare peak may have been drawn seldom or never, and the errors allow for both.

    The variance is taken about the known mean, which keeps its error true with two equal peaks.
    """
    rule, n = rule_of(ds.attrs), int(ds.nodes)
    counts = sum(np.bincount(block, minlength=n + 1) for block in blocks(ds.W))
    levels, centre = np.flatnonzero(counts), n * rule.density
    ones, squares = (
        Moments.of_counts(x, np.take(counts, levels)) for x in (levels, (levels - centre) ** 2)
    )
    widening = shortage(rule, n, ones.mean)
    far = beyond_a_valley(rule, n, levels, ones.mean, widening * ones.mean_error, ones.count)
    between = Unseen(min(3 / ones.count, 1), centre, centre)  # at worst, where it adds no variance
    unseen = sum(part.variance_error(centre, squares.mean) for part in (far, between))
    mean_error = math.hypot(widening * ones.mean_error, far.mean_error(ones.mean))
    variance_error = math.hypot(widening * squares.mean_error, unseen)
    mean = Fact("mean", "mean of W", ones.mean, mean_error)
    return [mean, Fact("variance", "variance of W", squares.mean, variance_error)]


TASK = Task(
    plan,
    Variables("W(draw) coupling_time(draw)", "state(draw,node)"),
    summarise,
    figures=lambda ds: {"law": draw_sample} | time_figures(ds),
    state_upgrades=[upgrade_walks],
)
