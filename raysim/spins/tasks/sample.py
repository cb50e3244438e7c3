"""`sample`: exact stationary draws. The method is in `raysim_kernels.spins.backward_walks`."""

import math
from dataclasses import dataclass

import numpy as np
import xarray as xr

from raysim.core.parameters import MAX_COUNT
from raysim.core.seeds import Stream, stream_key
from raysim.engine.draws import SLICE_MOVES, Sampler, draw_job
from raysim.engine.job import Column, State, parts_of
from raysim.graphs.graph import Graph
from raysim.plans import Plan, draws_plan
from raysim.results.summary_facts import Fact, Moments, Summary, blocks
from raysim.results.variables import node_coordinate
from raysim.spins.estimation.unseen_levels import Unseen, beyond_a_valley, shortage
from raysim.spins.rule import REFERENCE, Rule
from raysim_kernels import Array
from raysim_kernels.graphs.topology import Topology
from raysim_kernels.spins.backward_walks import Walkers, draw_states, new_walkers

EXACTNESS = "exact: independent draws from the stationary law, by coupling from the past"


@dataclass(frozen=True)
class BackwardWalks(Sampler):
    topology: Topology
    nodes: int
    rule: Rule
    key: Array
    max_steps: int = 4 * MAX_COUNT

    @classmethod
    def on(cls, graph: Graph, rule: Rule, seed: int) -> "BackwardWalks":
        return cls(graph.topology(), graph.nodes, rule, stream_key(seed, Stream.DRAWS))

    @property
    def cost(self) -> float:
        """Roughly the moves of one draw, on a graph without bottlenecks."""
        return 20 + 2 * self.nodes * math.log(self.nodes)

    def new_state(self) -> State:
        return new_walkers(self.nodes)._asdict()

    @staticmethod
    def moves_made(state: State) -> int:
        """In the draw that is under way or has just ended."""
        return int(parts_of(state, Walkers).counters[2:].sum())

    def draw(self, first: int, count: int, state: State, rows: dict[str, Array]) -> int:
        return draw_states(
            self.topology,
            self.rule.thresholds,
            self.key,
            first,
            parts_of(state, Walkers),
            SLICE_MOVES,
            self.max_steps,
            rows["state"] if "state" in rows else np.empty((1, self.nodes), np.int8),
            rows["W"] if "W" in rows else np.empty(count, np.int64),
            rows["coupling_time"],
        )


def draw_columns(draws: int) -> dict[str, Column]:
    return {
        "W": Column(("draw",), (draws,), np.int64, "number of nodes coloured 1 in an exact draw"),
        "coupling_time": Column(
            ("draw",), (draws,), np.int64, "steps into the past at which the draw had coupled"
        ),
    }


def plan(
    graph: Graph, seed: int, draws: int, states: bool, mutation: tuple[float, float] | None = None
) -> Plan:
    sampler = BackwardWalks.on(graph, Rule.on(graph, mutation), seed)
    columns = draw_columns(draws)
    if states:
        shape = draws, graph.nodes
        columns["state"] = Column(("draw", "node"), shape, np.int8, "colour, 0 or 1", binary=True)
    attributes = {"exactness": EXACTNESS, "references": REFERENCE}
    dataset = xr.Dataset(coords=node_coordinate(graph) if states else {}, attrs=attributes)
    return draws_plan(draw_job(sampler, columns, draws, sampler.cost), dataset)


def summarise(ds: xr.Dataset) -> Summary:
    times = Moments.of(ds.coupling_time).mean_fact("mean_coupling_time", "mean coupling time")
    return Summary([*_moments_of_w(ds), times])


def _moments_of_w(ds: xr.Dataset) -> list[Fact]:
    """A rare peak may have been drawn seldom or never, and the errors allow for both.

    The variance is taken about the known mean, which keeps its error true with two equal peaks.
    """
    rule, n = Rule.of(ds), int(ds.nodes)
    counts = sum(np.bincount(block, minlength=n + 1) for block in blocks(ds.W))
    levels, centre = np.flatnonzero(counts), n * rule.density
    ones, squares = (
        Moments.of_counts(x, np.take(counts, levels)) for x in (levels, (levels - centre) ** 2)
    )
    widening = shortage(rule, n, ones.mean)
    far = beyond_a_valley(rule, n, levels, ones.mean, widening * ones.mean_error, ones.count)
    between = Unseen(min(3 / ones.count, 1), centre, centre)  # at worst, where it adds no variance
    unseen = sum(part.variance_error(centre, squares.mean) for part in (far, between))
    return [
        Fact(
            "mean",
            "mean of W",
            ones.mean,
            math.hypot(widening * ones.mean_error, far.mean_error(ones.mean)),
        ),
        Fact(
            "variance",
            "variance of W",
            squares.mean,
            math.hypot(widening * squares.mean_error, unseen),
        ),
    ]
