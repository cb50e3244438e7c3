"""`voter couple`: the time until all nodes hold one opinion."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xarray as xr

from raysim.core.errors import InputError
from raysim.core.seeds import Stream, stream_key
from raysim.engine.draws import SLICE_MOVES, Sampler
from raysim.engine.job import State
from raysim.graphs.graph import Graph
from raysim.methods.coupled_pairs import new_race, race_in
from raysim.methods.coupling_times import EXACT_TIMES, meeting_job, summarise_meetings
from raysim.plans import Plan, draws_plan
from raysim.results.summary_facts import Summary
from raysim.spins.rule import Rule
from raysim.spins.tasks.sample import BackwardWalks
from raysim_kernels import Array
from raysim_kernels.core.coupled_pairs import reach_consensus
from raysim_kernels.graphs.topology import Topology


@dataclass(frozen=True)
class Consensus(Sampler):
    topology: Topology
    opinions: Array
    max_steps: int
    key: Array

    def new_state(self) -> State:
        return new_race(len(self.opinions), np.int32)

    def draw(self, first: int, count: int, state: State, rows: dict[str, Array]) -> int:
        run = self.key, first, race_in(state), SLICE_MOVES, rows["coupling_time"]
        return reach_consensus(self.topology, self.opinions, self.max_steps, *run)


def plan(graph: Graph, seed: int, draws: int, start: Any, max_steps: int) -> Plan:
    if graph.nodes == 1:
        raise InputError(f"{graph.name} has only one node, which has nobody to agree with")
    graph.require_connected()
    timer: Sampler
    if start == "distinct":
        # All agree once their lines of ancestors have merged, whatever the parities along them.
        walks = BackwardWalks.on(graph, Rule(), seed)
        timer, cost = replace(walks, max_steps=max_steps), walks.cost
    else:
        opinions = np.unique(graph.node_values("start", start, 2**32), return_inverse=True)[1]
        key, cost = stream_key(seed, Stream.DRAWS), graph.nodes**2
        timer = Consensus(graph.topology(), opinions.astype(np.int32), max_steps, key)
    job = meeting_job(timer, draws, max_steps, cost, "steps until consensus")
    return draws_plan(job, xr.Dataset(attrs={"exactness": EXACT_TIMES}))


def summarise(ds: xr.Dataset) -> Summary:
    return summarise_meetings(ds, "time to consensus")
