"""The replica behind the deepest tails. The method is in `raysim_kernels.spins.tails_backward`."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csgraph

from raysim.core.seeds import Stream, stream_key
from raysim.engine.job import Slice, State, float_span, parts_of
from raysim.graphs.graph import Graph
from raysim.spins.tails.forward import ROUND_NUMBERS
from raysim_kernels import Array
from raysim_kernels.core.simd import aligned
from raysim_kernels.graphs.topology import Topology
from raysim_kernels.spins.tails_backward import STRIDE, Guide, Histories, Offers, go_back

MAX_BACKWARD_NODES = 400  # so that a total remoteness fits 16 bits; the noise grows with n, too
# These were tuned on tori and sparse random graphs. They bear only on the noise.
TRIES = 4
COUPLING = 0.8  # over the degree
PULL = 0.35  # on log distance, at level 0; it fades to nothing at a tenth of the nodes
GUIDED_ROUNDS = 1.5  # for each node
REMOTENESS_UNIT = 1 / 24


@dataclass(frozen=True)
class Ancestries:
    topology: Topology
    guide: Guide
    key: Array

    @classmethod
    def on(cls, graph: Graph, seed: int, particles: int) -> "Ancestries":
        """The levels below n / 2 share the particles. The deeper ones need more."""
        n, levels = graph.nodes, np.arange((graph.nodes + 1) // 2)
        steps = csgraph.shortest_path(graph.matrix(), unweighted=True)
        remoteness = np.zeros((n, -(-n // STRIDE) * STRIDE), np.uint8)
        remoteness[:, :n] = np.log(steps.clip(1)) / REMOTENESS_UNIT
        pull = PULL * REMOTENESS_UNIT * (1 - 10 * levels / n).clip(0)
        shares = (levels + 3.0) ** -0.75
        counts = np.ceil(particles * shares / shares.sum()).astype(np.int64)
        guide = Guide(COUPLING / graph.degrees, remoteness, pull, counts)
        return cls(graph.topology(), guide, stream_key(seed, Stream.ANCESTRIES))

    @property
    def room(self) -> int:
        """Rounding may give a level one particle more than its share."""
        return int((self.guide.particles + 1).sum())

    @property
    def bytes(self) -> int:
        """Of one system's state."""
        return self.room * (5 * int(self.guide.remoteness.shape[1]) + 28)

    @property
    def guided_rounds(self) -> int:
        return math.ceil(GUIDED_ROUNDS * len(self.guide.coupling))

    def _new_histories(self) -> Histories:
        shape = self.room, self.guide.remoteness.shape[1]
        node_type = np.min_scalar_type(len(self.guide.coupling) - 1)
        by_node = (aligned(shape, kind) for kind in (np.int16, node_type, np.uint8))
        counts, logs = np.zeros((self.room, 3), np.int32), np.zeros((2, self.room))
        return Histories._make([np.zeros(1, np.int64), *by_node, counts, *logs])

    def _present(self) -> Histories:
        """Every particle is the present moment, with no move made."""
        n, histories = len(self.guide.coupling), self._new_histories()
        histories.size[0], histories.log_weight[:] = self.room, -math.log(self.room)
        histories.mass[:, :n], histories.walkers[:, :n] = 1, np.arange(n)
        histories.remoteness[:], histories.counts[:] = 255, (n, 0, 1)
        return histories

    def advance(self, track: int, stage: int, state: State) -> Iterator[Slice]:
        """Track c is system c. Its sums are logs of unbiased estimates of P(W = level)."""
        if "ended" not in state:
            ended = np.full(len(self.guide.pull), -np.inf)
            state.update(self._present()._asdict(), ended=ended, round=np.zeros(1, np.int64))
        both = parts_of(state, Histories), self._new_histories()
        most, levels = TRIES * self.room, len(self.guide.pull)
        offers = Offers._make(
            [*np.zeros((2, most, 3), np.int32), *np.zeros((3, most)), np.zeros((3, levels))]
        )
        while state["size"][0]:
            made = int(state["round"][0])
            is_guided = made < self.guided_rounds
            pace = (TRIES, 0) if is_guided else (1, len(self.guide.coupling))
            run = *pace, self.key, track * ROUND_NUMBERS + made, state["ended"]
            go_back(self.topology, self.guide, both, offers, *run)
            state["round"] += 1
            logs = state["ended"] - math.log(2)  # level w ends as W = w or as W = n − w
            yield Slice(int(is_guided), sums={} if state["size"][0] else {track: float_span(logs)})
