"""`trees estimate`: how often each edge is in Wilson's trees, which are counted and dropped."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import xarray as xr

from raysim.core.tasks import Plan, Task
from raysim.engine.checkpoint import Record
from raysim.engine.draws import Sampler, draw_job
from raysim.engine.job import Outputs, Span, State, named
from raysim.graphs.graph import Graph
from raysim.results.selections import Variables
from raysim.results.statistics import Z_95, share_error
from raysim.results.summary_facts import Fact, Summary
from raysim.results.variables import Variable, edge_coordinates, variable
from raysim.trees.figures import edge_figures
from raysim.trees.parameters import Estimate
from raysim.trees.random_walks import REFERENCE
from raysim.trees.tasks.sample import Wilson
from raysim_kernels import Array
from raysim_kernels.core.resumable import Quota
from raysim_kernels.trees.edge_counts import count_edges

EXACTNESS = "estimate: frequencies in independent exact draws"
FALSE_ALARMS = 0.001  # the share of runs in which noise alone may make some edge stand out
ROUNDING = 1e-7  # of an exact probability


@dataclass(frozen=True)
class EdgeCounter(Sampler):
    wilson: Wilson
    offsets: Array  # of each node's edges to later nodes
    later: Array

    def new_state(self) -> State:
        return self.wilson.new_state()

    def draw(self, quota: Quota, rows: dict[str, Array]) -> int:
        n, state = self.wilson.nodes, quota.state
        trees = np.empty((min(quota.draws, quota.at_cost(4 * n).moves), n), np.int32)
        if done := self.wilson.draw(replace(quota, draws=len(trees)), {"parent": trees}):
            state["counts"] = np.zeros(len(self.later), np.int64)
            count_edges(self.offsets, self.later, trees[:done], state["counts"])
        return done

    def take_outputs(self, state: State) -> Outputs:
        return {("counts", 0): Span(0, state.pop("counts"))} if "counts" in state else {}


def _frequencies(counts: Array, draws: int) -> dict[str, Variable]:
    error = share_error(counts, draws)
    return {
        "edge_frequency": variable("edge", counts / draws, "share of trees that have the edge"),
        "edge_frequency_se": variable("edge", error, "standard error of that share"),
        "edge_count": variable("edge", counts, "number of trees that have the edge"),
    }


def plan(graph: Graph, seed: int, asked: Estimate) -> Plan:
    wilson, (u, v) = Wilson.rooted_at(graph, seed, None), graph.edge_ends()
    counter = EdgeCounter(wilson, np.searchsorted(u, np.arange(graph.nodes + 1)), v)

    def result(outputs: Outputs, columns: dict[str, Array]) -> xr.Dataset:
        attributes = {"exactness": EXACTNESS, "references": REFERENCE}
        found = _frequencies(named(outputs, "counts")[0].values, asked.draws)
        return xr.Dataset(found, edge_coordinates(graph), attributes)

    job = draw_job(counter, {}, asked.draws, 10 * graph.nodes)
    return Plan(result, job, memory=100 * graph.edges)


def merge(runs: Sequence[xr.Dataset]) -> xr.Dataset:
    counts = np.sum([run.edge_count.values for run in runs], axis=0)
    draws = sum(int(run.draws) for run in runs)
    return xr.Dataset(_frequencies(counts, draws), runs[0].coords).drop_encoding()


def edge_facts(values: xr.DataArray, errors: Array) -> list[Fact]:
    """The smallest and the largest probability. An edge is named only if no other may have it."""
    facts, shares = [], values.values
    for name, size, sign in (("least", "smallest", -1), ("most", "largest", 1)) * (shares.size > 0):
        edge = int((sign * shares).argmax())
        rivals = ~(np.abs(shares - shares[edge]) > Z_95 * (errors + errors[edge]) + ROUNDING)
        label = f"{size} edge probability"
        if rivals.sum() == 1:
            label += f", of {values.edge_u.values[edge]} - {values.edge_v.values[edge]}"
        error = float(errors[edge]) if errors.any() else None
        facts.append(Fact(f"{name}_likely_edge", label, float(shares[edge]), error))
    return facts


def summarise(ds: xr.Dataset) -> Summary:
    from scipy.special import ndtri

    # The extremes of many estimates lie far out by chance, so these errors hold for all at once.
    counts, draws = ds.edge_count.values, int(ds.draws)
    errors = share_error(counts, draws) * -ndtri(FALSE_ALARMS / 2 / max(len(counts), 1)) / Z_95
    always = Fact("edges_always_used", "edges in every tree drawn", int((counts == draws).sum()))
    found = Summary([*edge_facts(ds.edge_frequency, errors), always])
    mean = (ds.nodes - 1) / max(len(counts), 1)
    if (np.abs(counts / draws - mean) <= Z_95 * errors).all():
        found.remarks.append(f"No edge differs from their mean, {mean:.6g}, by more than noise.")
    return found


def upgrade_state(record: Record, graph: Graph, asked: Estimate) -> None:
    """No rows show how long the batches of version 1 were, so this is how it chose them."""
    worth_sending = min(int(2**26 / (10 * graph.nodes)), asked.draws // 16)
    record["batch"] = max(asked.draws // 4096, worth_sending, 1)
    record["outputs"] = [["counts", *rest] for _, *rest in record["outputs"]]


VARIABLES = Variables("edge_frequency±(edge) edge_count(edge)", counts="edge_count")
TASK = Task(plan, VARIABLES, summarise, edge_figures, merge=merge, state_upgrades=[upgrade_state])
