"""`colorings sample`: exactly uniform draws, by `raysim_kernels.colorings.samplers`."""

import math
from abc import abstractmethod
from dataclasses import dataclass

import numpy as np
import xarray as xr

from raysim.colorings.figures import colouring_figures
from raysim.colorings.first_colouring import colour_column, colouring_dataset, require_colourable
from raysim.colorings.parameters import Sample
from raysim.core.errors import InputError, RunError
from raysim.core.messages import note
from raysim.core.parameters import MAX_COUNT
from raysim.core.seeds import Stream, stream_key
from raysim.core.tasks import Plan, Task
from raysim.engine.draws import Sampler, draw_column, draw_job
from raysim.engine.job import State
from raysim.graphs.graph import Graph
from raysim.results.selections import Variables
from raysim.results.summary_facts import Summary, mean_fact
from raysim_kernels import Array
from raysim_kernels.colorings.bounding_chain import Lists, new_palette
from raysim_kernels.colorings.samplers import draw_by_lists, draw_by_rejection
from raysim_kernels.core.resumable import Quota, between_draws
from raysim_kernels.graphs.topology import Topology

EXACTNESS = "exact: independent, uniform proper colourings"
REFERENCES = {
    "lists": "Bhandari and Chakraborty (2020), arXiv:1909.10323",
    "bounding": "Huber (1998), Exact sampling and approximate counting techniques",
    "rejection": "rejection sampling",
}


@dataclass(frozen=True)
class _Colourings(Sampler):
    topology: Topology
    nodes: int
    colors: int
    max_degree: int
    key: Array
    update_cost: float
    work_limit: int

    def draw(self, quota: Quota, rows: dict[str, Array]) -> int:
        if quota.state["counters"][0] >= self.work_limit:
            raise RunError(
                f"draw {quota.first} was not finished within the work limit of {self.work_limit:,} "
                f"updates. Start afresh with more colours ({3 * self.max_degree + 1} are sure to "
                "finish), or resume with a higher limit, such as "
                f"--work-limit {10 * self.work_limit} (work_limit=). Trying seeds until one works "
                "would favour some colourings"
            )
        return self.run(quota.at_cost(self.update_cost), rows["color"], rows["coupling_time"])

    @abstractmethod
    def run(self, quota: Quota, colourings: Array, times: Array) -> int: ...


@dataclass(frozen=True)
class _ByLists(_Colourings):
    start: Array  # of each node's list, and the end of the last
    is_bounding: bool
    sweeps: int

    def new_state(self) -> State:
        size, true = np.zeros((2, self.nodes), np.uint32)
        lists, key = np.zeros(self.start[-1], np.uint32), np.zeros(3, np.uint64)
        return between_draws() | {"size": size, "lists": lists, "true": true, "block_key": key}

    def run(self, quota: Quota, colourings: Array, times: Array) -> int:
        return draw_by_lists(
            self.key,
            quota,
            self.topology,
            None if self.is_bounding else self.max_degree,
            Lists(self.start, quota.state["size"], quota.state["lists"], quota.state["true"]),
            new_palette(self.colors, int(self.start[-1]) + self.max_degree),
            quota.state["block_key"],
            self.sweeps,
            self.work_limit,
            colourings,
            times,
        )


@dataclass(frozen=True)
class _ByRejection(_Colourings):
    order: Array
    parent: Array

    def new_state(self) -> State:
        return between_draws() | {"colouring": np.full(self.nodes, -1, np.int32)}

    def run(self, quota: Quota, colourings: Array, times: Array) -> int:
        graph, colouring, limit = self.topology, quota.state["colouring"], self.work_limit
        order, parent, colors = self.order, self.parent, self.colors
        return draw_by_rejection(
            self.key, quota, graph, order, parent, colouring, colors, limit, colourings, times
        )


def _log_trials(graph: Graph, colors: int) -> float:
    """Roughly how often rejection begins again: each edge off the forest objects 1 time in k."""
    spare = np.bincount(graph.component_of, graph.degrees / 2 - 1).max() + 1
    return float(spare * -math.log1p(-1 / max(colors, 2)))


def _likely_fastest(graph: Graph, colors: int) -> str:
    if colors > 3 * graph.max_degree:
        return "lists"
    # The bounding chain seldom settles unless k is several times the degree of a typical neighbour.
    typical = float((graph.degrees**2.0).sum() / graph.degrees.sum())
    bearable = 5 if colors > 3 * typical else 16
    return "rejection" if _log_trials(graph, colors) < bearable else "bounding"


def _first_sweeps(graph: Graph, colors: int, method: str) -> int:
    """A sweep of `lists` multiplies the chance of doubt by 2Δ / (k − Δ), and usually by less."""
    if method == "bounding":
        return 2 + math.ceil(2 * math.log(graph.nodes))
    shrinking = math.log((colors - graph.max_degree) / max(2 * graph.max_degree, 0.5)) + 0.55
    return 2 + math.ceil(math.log(4 * graph.nodes) / shrinking)


def _update_cost(graph: Graph, method: str) -> float:
    typical_degree = float((graph.degrees**2.0).mean()) ** 0.5
    return float(8 + 4 * typical_degree + graph.max_degree * (method == "lists") / 4)


def _sampler(
    graph: Graph, key: Array, colors: int, method: str, sweeps: int | None, work_limit: int | None
) -> Sampler:
    n, cost = graph.nodes, _update_cost(graph, method)
    common = graph.topology(), n, colors, graph.max_degree, key, cost, work_limit or MAX_COUNT
    if method == "rejection":
        forest = graph.breadth_first(np.argsort(-graph.degrees, kind="stable"))
        return _ByRejection(*common, forest.order, forest.parent)
    assert sweeps is not None
    room = np.full(n, 2) if method == "lists" else np.minimum(graph.degrees + 1, colors)
    start = np.r_[0, room.cumsum()].astype(np.uint32)
    return _ByLists(*common, start, method == "bounding", sweeps)


def sure_sampler(graph: Graph, key: Array, colors: int) -> Sampler | None:
    """One that is sure to finish: for k > 3Δ, or on a forest, where nothing is ever rejected."""
    if graph.edges == graph.nodes - graph.components:
        return _sampler(graph, key, colors, "rejection", None, None)
    if colors > 3 * graph.max_degree:
        return _sampler(graph, key, colors, "lists", _first_sweeps(graph, colors, "lists"), None)
    return None


def plan(graph: Graph, seed: int, asked: Sample) -> Plan:
    colors, draws, sweeps, work_limit = asked.colors, asked.draws, asked.sweeps, asked.work_limit
    require_colourable(graph, colors)
    n, max_degree, sure = graph.nodes, graph.max_degree, 3 * graph.max_degree + 1
    method = asked.method or _likely_fastest(graph, colors)
    if method == "lists" and colors <= 3 * max_degree:
        raise InputError(
            f"the method lists needs more than 3Δ = {3 * max_degree} colours, not {colors}"
        )
    if method != "lists":
        work_limit = work_limit or max(10**8, 2000 * n)
    if method == "bounding" and colors < sure:
        note(f"with fewer than {sure} colours a draw may be slow, or stop at the work limit")
    if method == "rejection":
        updates, what = n * math.exp(min(_log_trials(graph, colors), 30)), "colours tried"
    else:
        sweeps = sweeps or _first_sweeps(graph, colors, method)
        updates, what = n * sweeps, "updates into the past at which the draw had coupled"

    sampler = _sampler(graph, stream_key(seed, Stream.DRAWS), colors, method, sweeps, work_limit)
    columns = colour_column(graph, colors, draws)
    columns["coupling_time"] = draw_column(draws, what)
    dataset = colouring_dataset(graph, EXACTNESS, REFERENCES[method])
    job = draw_job(sampler, columns, draws, updates * _update_cost(graph, method))
    return Plan(dataset, job, {"method": method, "sweeps": sweeps, "work_limit": work_limit})


def summarise(ds: xr.Dataset) -> Summary:
    return Summary([mean_fact(ds.coupling_time, "mean_coupling_time", "mean updates in a draw")])


VARIABLES = Variables("coupling_time(draw)", "color(draw,node)")
TASK = Task(plan, VARIABLES, summarise, colouring_figures)
