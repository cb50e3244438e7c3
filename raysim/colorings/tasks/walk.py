"""`colorings walk`: Glauber dynamics."""

import math
from dataclasses import dataclass, replace

import numpy as np
import xarray as xr

from raysim.colorings.ergodicity import is_known_ergodic
from raysim.colorings.figures import colouring_figures
from raysim.colorings.first_colouring import colour_column, colouring_dataset, start_colouring
from raysim.colorings.parameters import Walk
from raysim.core.errors import InputError
from raysim.core.seeds import Stream, stream_key
from raysim.core.tasks import Plan, Task
from raysim.engine.draws import Sampler, draw_column, draw_job
from raysim.engine.job import State
from raysim.graphs.graph import Graph
from raysim.results.selections import Variables
from raysim.results.summary_facts import Fact, Summary
from raysim_kernels import Array
from raysim_kernels.colorings.glauber import run_glauber
from raysim_kernels.core.random import STREAMS, seed_chain
from raysim_kernels.core.resumable import Quota
from raysim_kernels.core.simd import WORDS, aligned, width_for
from raysim_kernels.graphs.node_blocks import BLOCK
from raysim_kernels.graphs.topology import Topology

DEFAULT_EPSILON = 0.01


@dataclass(frozen=True)
class GlauberLanes(Sampler):
    """Draw i is lane i % lanes of chain i // lanes."""

    topology: Topology
    start: Array
    colors: int
    steps: int
    lanes: int
    key: Array
    tick_cost: int

    def new_state(self) -> State:
        colours = np.zeros(
            (len(self.start), width_for(self.lanes)), np.min_scalar_type(self.colors - 1)
        )
        generators = {"rng": np.zeros(4, np.uint64), "streams": np.zeros((4, STREAMS), np.uint64)}
        return generators | {"colours": colours, "made": np.array([-1])}

    def draw(self, quota: Quota, rows: dict[str, Array]) -> int:
        state, slice_ticks = quota.state, max(quota.moves // self.tick_cost // BLOCK, 1) * BLOCK
        colours, made = state["colours"], state["made"]
        if colours.ctypes.data % 64:  # a node's lanes should lie on one cache line
            state["colours"] = aligned(colours.shape, colours.dtype)
            state["colours"][:], colours = colours, state["colours"]
        width = colours.shape[1]
        bits, wide = (np.uint16, np.uint32) if self.colors <= 256 else (np.uint32, np.uint64)
        room = np.zeros(BLOCK, np.uint32), aligned((BLOCK * width,), bits), np.zeros(0, wide)
        k, like = np.uint64(self.colors), WORDS[width](0)
        rng, streams = state["rng"], state["streams"]
        done, budget = 0, slice_ticks
        while done < quota.draws and budget > 0:
            chain = (quota.first + done) // self.lanes
            if made[0] < 0:
                seed_chain(self.key, chain, rng, streams)
                colours[:], made[0] = self.start[:, None], 0
            ticks = min(self.steps - int(made[0]), slice_ticks)
            run_glauber(self.topology, k, colours, like, room, rng, streams, ticks)
            made += ticks
            budget -= ticks + len(colours) + 1000
            if made[0] == self.steps:
                kept = min(self.lanes, quota.draws - done)
                rows["color"][done : done + kept] = colours[:, :kept].T
                rows["chain"][done : done + kept] = chain
                done, made[0] = done + kept, -1
        return done


def theorem_steps(n: int, colors: int, epsilon: float) -> int:
    """Theorem 4.9: for k > 2Δ, this many updates bring any start within ε of uniform."""
    return math.ceil(n * colors * (math.log(n) - math.log(epsilon)))


def _exactness(graph: Graph, colors: int, steps: int, is_ergodic: bool) -> str:
    if not is_ergodic:
        return (
            "estimate: NOT known to be a uniform sample. With fewer colours than the degeneracy "
            "plus 2, the chain may be frozen, or confined near its start, however long it runs"
        )
    if colors < graph.max_degree + 2:
        return (
            "estimate: the chain tends to uniform, but with k < Δ + 2 it may be very slow to, "
            "since a hub's neighbours can block every other colour; `colorings sample` is exact"
        )
    if colors <= 2 * graph.max_degree:
        return (
            "estimate: the chain tends to uniform, but with k ≤ 2Δ no theorem here says how fast; "
            "`colorings mixing` measures it"
        )
    distance = max(graph.nodes * math.exp(-steps / (graph.nodes * colors)), 1e-300)
    if distance >= 1:
        return "estimate: the run is too short for Theorem 4.9 to say that it is near uniform"
    return (
        f"estimate: each draw is within {distance:.3g} of uniform in total variation (Theorem 4.9)"
    )


def plan(graph: Graph, seed: int, asked: Walk) -> Plan:
    colors, draws, epsilon, lanes = asked.colors, asked.draws, asked.epsilon, asked.lanes
    if epsilon and colors <= 2 * graph.max_degree:
        raise InputError(
            f"epsilon rests on Theorem 4.9, which needs more than 2Δ = {2 * graph.max_degree} "
            f"colours, not {colors}; give steps instead, or use `colorings sample`"
        )
    guaranteed = theorem_steps(graph.nodes, colors, epsilon or DEFAULT_EPSILON)
    if epsilon and asked.steps not in (None, guaranteed):
        raise InputError("give steps or epsilon, not both")
    steps = guaranteed if asked.steps is None else asked.steps
    colouring = start_colouring(graph, colors, "start", asked.start, proper=True)
    tick_cost, key = 4 + graph.edges // graph.nodes, stream_key(seed, Stream.CHAINS)
    sampler = GlauberLanes(graph.topology(), colouring, colors, steps, lanes, key, tick_cost)

    columns = colour_column(graph, colors, draws)
    label = "draws with the same number shared an update order, and are not independent"
    columns["chain"] = draw_column(draws, label)
    is_ergodic = is_known_ergodic(graph, colors)
    dataset = colouring_dataset(graph, _exactness(graph, colors, steps, is_ergodic))
    dataset.attrs["ergodic"] = int(is_ergodic)
    job = draw_job(sampler, columns, draws, (steps * tick_cost + 1000) / lanes + graph.nodes, lanes)
    lane_bytes = graph.nodes * width_for(lanes) * columns["color"].dtype.itemsize
    return Plan(dataset, replace(job, track_bytes=lane_bytes), {"steps": steps})


def summarise(ds: xr.Dataset) -> Summary:
    facts = [
        Fact("updates", "updates in each draw", int(ds.steps)),
        Fact("independent_chains", "independent update orders", len(np.unique(ds.chain))),
    ]
    shared = "Draws with the same `chain` are not independent; use --lanes 1 if they must be."
    return Summary(facts, [shared] if ds.lanes > 1 else [])


VARIABLES = Variables("color(draw,node) chain(draw)")
TASK = Task(plan, VARIABLES, summarise, colouring_figures, renumbered=("chain",))
