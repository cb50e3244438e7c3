"""`trees cover`: cover times of the simple random walk (Vigoda's section 4.2.4)."""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import xarray as xr

from raysim.core.parameters import MAX_COUNT
from raysim.engine.draws import SLICE_MOVES, draw_job
from raysim.engine.job import Column, State
from raysim.graphs.graph import Graph
from raysim.methods.coupling_times import EXACT_TIMES
from raysim.plans import Plan, draws_plan
from raysim.results.summary_facts import Fact, Moments, Summary
from raysim.results.variables import scalar
from raysim.trees.random_walks import (
    REFERENCE,
    TreeSampler,
    root_attribute,
    root_position,
    root_remark,
)
from raysim_kernels import Array
from raysim_kernels.trees.samplers import cover

MAX_SOLVED_NODES = 14


@dataclass(frozen=True)
class Covers(TreeSampler):
    """Gives cover times, and coupling times if there is a column for them."""

    max_steps: int = MAX_COUNT

    def draw(self, first: int, count: int, state: State, rows: dict[str, Array]) -> int:
        run = self.key, first, self.walker(state), SLICE_MOVES, count
        times = rows["cover_time"], rows.get("coupling_time")
        return cover(self.topology, None, self.root, self.max_steps, *run, None, *times)


def mean_cover_times(graph: Graph) -> Array | None:
    """The exact mean from each start, on complete graphs, cycles and small graphs."""
    n = graph.nodes
    if graph.is_complete:
        return np.full(n, (n - 1) * (1 / np.arange(1, n)).sum())
    if graph.is_regular and graph.max_degree == 2:
        return np.full(n, n * (n - 1) / 2)
    if n > MAX_SOLVED_NODES:
        return None
    # left[S, v] is the time still needed at v with the set S seen. Larger sets are solved first.
    walk, bits = (graph.matrix().toarray() != 0) / graph.degrees[:, None], 1 << np.arange(n)
    left = np.zeros((2**n, n))
    for size in range(n - 1, 0, -1):
        seen = np.array(list(combinations(range(n), size)))
        sets = bits[seen].sum(1)[:, None]
        after_leaving = left[sets | bits, np.arange(n)]  # still zero for the nodes of S
        known = 1 + np.einsum("svu,su->sv", walk[seen], after_leaving)
        staying = np.eye(size) - walk[seen[:, :, None], seen[:, None, :]]
        left[sets, seen] = np.linalg.solve(staying, known[..., None])[..., 0]
    means: Array = left[bits, np.arange(n)]
    return means


def cover_column(draws: int, streamed: bool = True) -> Column:
    label = "plain steps until every node had been visited"
    return Column(("draw",), (draws,), np.int64, label, streamed=streamed)


def cover_cost(graph: Graph) -> float:
    return 10 + 4 * graph.nodes * math.log(graph.nodes) ** 2


def plan(graph: Graph, seed: int, draws: int, root: str | None) -> Plan:
    n, position = graph.nodes, root_position(graph, root)
    covers = Covers(*Covers.parts(graph, seed, position))
    ds = xr.Dataset(attrs={"exactness": EXACT_TIMES, "references": REFERENCE})
    if (means := mean_cover_times(graph)) is not None:
        ds["exact_mean"] = scalar(float(means[position]), "exact mean cover time")
    ds["upper_bound"] = scalar(2.0 * graph.edges * (n - 1), "upper bound: 2m(n − 1)")
    ds["asymptotic_lower_bound"] = scalar(n * math.log(n), "lower bound for large n only: n ln n")
    job = draw_job(covers, {"cover_time": cover_column(draws)}, draws, cover_cost(graph))
    return draws_plan(job, ds.assign_attrs(root_attribute(graph, position)))


def summarise(ds: xr.Dataset) -> Summary:
    scalars = [Fact(str(name), x.long_name, float(x)) for name, x in ds.items() if not x.dims]
    mean = Moments.of(ds.cover_time).mean_fact("mean_cover_time", "mean cover time")
    return Summary([mean, *scalars], [root_remark(ds)])
