"""`colorings sample`: exactly uniform draws, by `raysim_kernels.colorings.samplers`."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from raysim.colorings.starts import colour_column, colouring_dataset, require_colourable
from raysim.core.errors import InputError, RunError
from raysim.core.messages import note
from raysim.core.parameters import MAX_COUNT
from raysim.core.seeds import Stream, stream_key
from raysim.engine.draws import SLICE_MOVES, Sampler, draw_job
from raysim.engine.job import Column, State, parts_of
from raysim.graphs.graph import Graph
from raysim.plans import Plan, draws_plan
from raysim.results.summary_facts import Moments, Summary
from raysim_kernels import Array
from raysim_kernels.colorings.bounding_chain import Lists, new_palette
from raysim_kernels.colorings.samplers import Progress, draw_by_lists, draw_by_rejection
from raysim_kernels.graphs.topology import Topology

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
    sure_colors: int
    key: Array
    slice_updates: int
    work_limit: int

    def new_state(self) -> State:
        words = np.zeros(4, np.uint64), np.zeros(3, np.uint64)
        return Progress(np.array([-1, 0, 0, 0]), *words)._asdict()

    def draw(self, first: int, count: int, state: State, rows: dict[str, Array]) -> int:
        progress = parts_of(state, Progress)
        if progress.counters[0] >= self.work_limit:
            raise RunError(
                f"draw {first} was not finished within the work limit of {self.work_limit:,} "
                f"updates. Start afresh with more colours ({self.sure_colors} are sure to finish), "
                f"or resume with a higher limit, such as --work-limit {10 * self.work_limit} "
                "(work_limit=). Trying seeds until one works would favour some colourings"
            )
        run = self.key, first, progress, self.slice_updates, self.work_limit
        return self.run(state, *run, rows["color"], rows["coupling_time"])

    @abstractmethod
    def run(self, state: State, *arguments: Any) -> int:
        """Call the method's kernel, with these as its last arguments."""


@dataclass(frozen=True)
class _ByLists(_Colourings):
    start: Array  # of each node's list, and the end of the last
    max_degree: int
    is_bounding: bool
    sweeps: int

    def new_state(self) -> State:
        size, true = np.zeros((2, self.nodes), np.uint32)
        return super().new_state() | {
            "size": size,
            "lists": np.zeros(self.start[-1], np.uint32),
            "true": true,
        }

    def run(self, state: State, *arguments: Any) -> int:
        lists = Lists(self.start, state["size"], state["lists"], state["true"])
        palette = new_palette(self.colors, int(self.start[-1]) + self.max_degree)
        max_degree = None if self.is_bounding else self.max_degree
        return draw_by_lists(self.topology, max_degree, lists, palette, self.sweeps, *arguments)


@dataclass(frozen=True)
class _ByRejection(_Colourings):
    order: Array
    parent: Array

    def new_state(self) -> State:
        return super().new_state() | {"colouring": np.full(self.nodes, -1, np.int32)}

    def run(self, state: State, *arguments: Any) -> int:
        forest = self.order, self.parent
        return draw_by_rejection(
            self.topology, *forest, state["colouring"], self.colors, *arguments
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
    return (
        "rejection"
        if _log_trials(graph, colors) < (5 if colors > 3 * typical else 16)
        else "bounding"
    )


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
    n, max_degree = graph.nodes, graph.max_degree
    limits = int(SLICE_MOVES / _update_cost(graph, method)) + 1, work_limit or MAX_COUNT
    common = graph.topology(), n, colors, 3 * max_degree + 1, key, *limits
    if method == "rejection":
        forest = graph.breadth_first(np.argsort(-graph.degrees, kind="stable"))
        return _ByRejection(*common, forest.order, forest.parent)
    assert sweeps is not None
    room = np.full(n, 2) if method == "lists" else np.minimum(graph.degrees + 1, colors)
    start = np.r_[0, room.cumsum()].astype(np.uint32)
    return _ByLists(*common, start, max_degree, method == "bounding", sweeps)


def sure_sampler(graph: Graph, key: Array, colors: int) -> Sampler | None:
    """One that is sure to finish: for k > 3Δ, or on a forest, where nothing is ever rejected."""
    if graph.edges == graph.nodes - graph.components:
        return _sampler(graph, key, colors, "rejection", None, None)
    if colors > 3 * graph.max_degree:
        return _sampler(graph, key, colors, "lists", _first_sweeps(graph, colors, "lists"), None)
    return None


def plan(
    graph: Graph,
    seed: int,
    colors: int,
    draws: int,
    method: str | None,
    sweeps: int | None,
    work_limit: int | None,
) -> Plan:
    require_colourable(graph, colors)
    n, max_degree, sure = graph.nodes, graph.max_degree, 3 * graph.max_degree + 1
    method = method or _likely_fastest(graph, colors)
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
    columns["coupling_time"] = Column(("draw",), (draws,), np.int64, what)
    dataset = colouring_dataset(
        graph, "exact: independent, uniform proper colourings", REFERENCES[method]
    )
    job = draw_job(sampler, columns, draws, updates * _update_cost(graph, method))
    return draws_plan(job, dataset, method=method, sweeps=sweeps, work_limit=work_limit)


def summarise(ds: xr.Dataset) -> Summary:
    return Summary(
        [Moments.of(ds.coupling_time).mean_fact("mean_coupling_time", "mean updates in a draw")]
    )
