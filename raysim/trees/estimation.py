"""`trees estimate`: how often each edge is in Wilson's trees, which are counted and dropped."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import xarray as xr

from raysim.engine.draws import SLICE_MOVES, Sampler, draw_job
from raysim.engine.job import Array, Span, State, Totals
from raysim.graphs.graph import Graph
from raysim.plans import Plan
from raysim.results.facts import Fact, Summary
from raysim.results.variables import edge_coordinates, variable
from raysim.trees.sampling import Wilson
from raysim.trees.walks import REFERENCE, weight_chosen
from raysim_kernels.edge_counts import count_edges

EXACTNESS = "estimate: frequencies in independent exact draws"


@dataclass(frozen=True)
class EdgeCounter(Sampler):
    wilson: Wilson
    offsets: Array  # of each node's edges to later nodes
    later: Array

    def new_state(self) -> State:
        return self.wilson.new_state()

    def draw(self, first: int, count: int, state: State, rows: dict[str, Array]) -> int:
        n = self.wilson.nodes
        trees = np.empty((min(count, SLICE_MOVES // (4 * n) + 1), n), np.int32)
        done = self.wilson.draw(first, len(trees), state, {"parent": trees})
        if done:
            state["counts"] = np.zeros(len(self.later), np.int64)
            count_edges(self.offsets, self.later, trees[:done], state["counts"])
        return done

    def take_sums(self, state: State) -> Totals:
        return {0: Span(0, state.pop("counts"))} if "counts" in state else {}


def _frequencies(counts: Array, draws: int) -> dict[str, xr.Variable]:
    # An edge in every tree or in none gets the error that one exception would give, not zero.
    share = counts.clip(1, max(draws - 1, 1)) / draws
    error = np.sqrt(share * (1 - share) / (draws - 1)) if draws > 1 else share * np.nan
    return {
        "edge_frequency": variable("edge", counts / draws, "share of trees that have the edge"),
        "edge_frequency_se": variable("edge", error, "standard error of that share"),
        "edge_count": variable("edge", counts, "number of trees that have the edge"),
    }


def plan(graph: Graph, seed: int, draws: int, weight: str | None) -> Plan:
    wilson, (u, v) = Wilson.on(graph, seed, 0), graph.edge_ends()
    counter = EdgeCounter(wilson, np.searchsorted(u, np.arange(graph.nodes + 1)), v)

    def finish(totals: Totals, columns: dict[str, Array]) -> xr.Dataset:
        attributes = {"exactness": EXACTNESS, "references": REFERENCE}
        return xr.Dataset(
            _frequencies(totals[0].values, draws), edge_coordinates(graph), attributes
        )

    job = draw_job(counter, {}, draws, 10 * graph.nodes)
    return Plan(finish, job, weight_chosen(graph), memory=100 * graph.edges)


def pool(runs: Sequence[xr.Dataset]) -> xr.Dataset:
    counts = np.sum([run.edge_count.values for run in runs], axis=0)
    draws = sum(int(run.draws) for run in runs)
    return xr.Dataset(_frequencies(counts, draws), runs[0].coords).drop_encoding()


def edge_facts(values: xr.DataArray, errors: xr.DataArray | None = None) -> list[Fact]:
    """The least and the most likely edge."""
    facts = []
    for name, pick in (("least", np.argmin), ("most", np.argmax)) if values.size else ():
        edge = int(pick(values.values))
        label = f"{name} likely edge, {values.edge_u.values[edge]} - {values.edge_v.values[edge]}"
        error = None if errors is None else float(errors[edge])
        facts.append(Fact(f"{name}_likely_edge", label, float(values[edge]), error))
    return facts


def summarise(ds: xr.Dataset) -> Summary:
    always = Fact(
        "edges_always_used", "edges in every tree", int((ds.edge_count == ds.draws).sum())
    )
    return Summary([*edge_facts(ds.edge_frequency, ds.edge_frequency_se), always])
