"""`trees cover`: cover times of the simple random walk (Vigoda's section 4.2.4)."""

import math
from itertools import combinations

import numpy as np
import xarray as xr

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
from raysim.trees.random_walks import REFERENCE, CoveringWalks, root_attribute, root_remark
from raysim_kernels import Array

MAX_SOLVED_NODES = 14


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


def about_times(graph: Graph, walks: CoveringWalks) -> dict[str, str]:
    return {"exactness": EXACT_TIMES, "references": REFERENCE} | root_attribute(graph, walks.root)


def cover_cost(graph: Graph) -> float:
    return 10 + 4 * graph.nodes * math.log(graph.nodes) ** 2


def plan(graph: Graph, seed: int, asked: Cover) -> Plan:
    n, draws, covers = graph.nodes, asked.draws, CoveringWalks.on(graph, seed, asked.root)
    ds = xr.Dataset(attrs=about_times(graph, covers))
    if (means := mean_cover_times(graph)) is not None:
        ds["exact_mean"] = scalar(float(means[covers.root]), "exact mean cover time")
    ds["upper_bound"] = scalar(2.0 * graph.edges * (n - 1), "upper bound: 2m(n − 1)")
    ds["asymptotic_lower_bound"] = scalar(n * math.log(n), "lower bound for large n only: n ln n")
    job = draw_job(covers, {"cover_time": cover_column(draws)}, draws, cover_cost(graph))
    return Plan(ds, job)


def summarise(ds: xr.Dataset) -> Summary:
    mean = mean_fact(ds.cover_time, "mean_cover_time", "mean cover time")
    return Summary([mean, *scalar_facts(ds, ds.data_vars)], [root_remark(ds)])


VARIABLES = Variables("cover_time(draw)", "exact_mean upper_bound asymptotic_lower_bound")
TASK = Task(plan, VARIABLES, summarise, lambda ds: {"cover-time": times_panel("cover_time")})
