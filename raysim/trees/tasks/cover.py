"""`trees cover`: cover times of the simple random walk (Vigoda's section 4.2.4)."""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import xarray as xr

from raysim.core.parameters import MAX_COUNT
from raysim.core.tasks import Plan, Task
from raysim.engine.draws import draw_column, draw_job
from raysim.engine.job import Column
from raysim.graphs.graph import Graph
from raysim.methods.coupling_times import EXACT_TIMES
from raysim.plotting.panels import times_panel
from raysim.results.selections import Variables
from raysim.results.summary_facts import Summary, mean_fact, scalar_facts
from raysim.results.variables import scalar
from raysim.trees.parameters import Cover
from raysim.trees.random_walks import (
    REFERENCE,
    TreeSampler,
    root_attribute,
    root_position,
    root_remark,
    walker_in,
)
from raysim_kernels import Array
from raysim_kernels.core.resumable import Quota
from raysim_kernels.trees.samplers import cover

MAX_SOLVED_NODES = 14


@dataclass(frozen=True)
class CoveringWalks(TreeSampler):
    """Fills the columns that it is given: Aldous and Broder's trees, cover and coupling times."""

    max_steps: int = MAX_COUNT

    def draw(self, quota: Quota, rows: dict[str, Array]) -> int:
        return cover(
            self.key,
            quota,
            self.topology,
            self.cumulative,
            walker_in(quota),
            self.root,
            self.max_steps,
            trees=rows.get("parent"),
            cover_times=rows.get("cover_time"),
            coupling_times=rows.get("coupling_time"),
        )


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
    return draw_column(draws, "plain steps until every node had been visited", streamed=streamed)


def cover_cost(graph: Graph) -> float:
    return 10 + 4 * graph.nodes * math.log(graph.nodes) ** 2


def plan(graph: Graph, seed: int, asked: Cover) -> Plan:
    n, position, draws = graph.nodes, root_position(graph, asked.root), asked.draws
    covers = CoveringWalks.on(graph, seed, position)
    ds = xr.Dataset(attrs={"exactness": EXACT_TIMES, "references": REFERENCE})
    if (means := mean_cover_times(graph)) is not None:
        ds["exact_mean"] = scalar(float(means[position]), "exact mean cover time")
    ds["upper_bound"] = scalar(2.0 * graph.edges * (n - 1), "upper bound: 2m(n − 1)")
    ds["asymptotic_lower_bound"] = scalar(n * math.log(n), "lower bound for large n only: n ln n")
    job = draw_job(covers, {"cover_time": cover_column(draws)}, draws, cover_cost(graph))
    return Plan(ds.assign_attrs(root_attribute(graph, position)), job)


def summarise(ds: xr.Dataset) -> Summary:
    mean = mean_fact(ds.cover_time, "mean_cover_time", "mean cover time")
    return Summary([mean, *scalar_facts(ds, ds.data_vars)], [root_remark(ds)])


VARIABLES = Variables("cover_time(draw)", "exact_mean upper_bound asymptotic_lower_bound")
TASK = Task(plan, VARIABLES, summarise, lambda ds: {"cover-time": times_panel("cover_time")})
