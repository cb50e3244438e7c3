"""`voter couple`: the time until all nodes hold one opinion."""

from dataclasses import dataclass, replace

import numpy as np
import xarray as xr

from raysim.core.seeds import Stream, stream_key
from raysim.core.tasks import Plan
from raysim.engine.draws import Sampler
from raysim.engine.job import State
from raysim.graphs.graph import Graph
from raysim.methods.coupling_times import EXACT_TIMES, coupling_job, coupling_task, summarise_times
from raysim.results.summary_facts import Summary
from raysim.spins.linear.backward_walks import BackwardWalks, upgrade_walks
from raysim.spins.rule import Voter
from raysim.voter.parameters import Couple
from raysim_kernels import Array
from raysim_kernels.core.resumable import Quota, between_draws
from raysim_kernels.graphs.topology import Topology
from raysim_kernels.spins.consensus import reach_consensus


@dataclass(frozen=True)
class Consensus(Sampler):
    topology: Topology
    opinions: Array
    max_steps: int
    key: Array

    def new_state(self) -> State:
        x, y = np.zeros((2, len(self.opinions)), np.int32)
        return between_draws() | {"x": x, "y": y}

    def draw(self, quota: Quota, rows: dict[str, Array]) -> int:
        opinion, holders, times = quota.state["x"], quota.state["y"], rows["coupling_time"]
        return reach_consensus(
            self.key, quota, self.topology, self.opinions, opinion, holders, self.max_steps, times
        )


def plan(graph: Graph, seed: int, asked: Couple) -> Plan:
    graph.require_connected()
    rule = Voter().on(graph)
    timer: Sampler
    if asked.start == "distinct":  # all agree once their lines of ancestors have merged
        walks = BackwardWalks.on(graph, rule, seed)
        timer, cost = replace(walks, max_steps=asked.max_steps), walks.cost
    else:
        opinions = np.unique(graph.node_values("start", asked.start, 2**32), return_inverse=True)[1]
        key, cost = stream_key(seed, Stream.DRAWS), graph.nodes**2
        timer = Consensus(graph.topology(), opinions.astype(np.int32), asked.max_steps, key)
    job = coupling_job(timer, asked.draws, asked.max_steps, cost, "steps until consensus")
    return Plan(xr.Dataset(attrs={"exactness": EXACT_TIMES}), job)


def summarise(ds: xr.Dataset) -> Summary:
    return summarise_times(ds, "time to consensus")


TASK = replace(coupling_task(plan, summarise), state_upgrades=[upgrade_walks])
