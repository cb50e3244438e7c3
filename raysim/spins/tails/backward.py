"""The replica behind the deepest tails. The method is in `raysim_kernels.spins.tails_backward`."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csgraph

from raysim.core.seeds import Stream, stream_key
from raysim.engine.job import Outputs, Slice, State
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
ROUND_WORK = 4  # forward rounds that take as long as a backward one


@dataclass(frozen=True)
class BackwardSystems:
    topology: Topology
    guide: Guide
    key: Array

    @classmethod
    def on(cls, graph: Graph, seed: int, particles: int) -> Self:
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

    def _present(self) -> State:
        """Every particle is the present moment, with no move made. In the order of `Histories`."""
        n, shape = len(self.guide.coupling), (self.room, self.guide.remoteness.shape[1])
        kinds = {"mass": np.int16, "walkers": np.min_scalar_type(n - 1), "remoteness": np.uint8}
        state = {name: aligned(shape, kind) for name, kind in kinds.items()}
        state["mass"][:, :n], state["walkers"][:, :n], state["remoteness"][:] = 1, np.arange(n), 255
        state["counts"] = np.tile(np.array([n, 0, 1], np.int32), (self.room, 1))
        state["log_weight"] = np.full(self.room, -math.log(self.room))
        return {"size": np.array([self.room])} | state | {"penalty": np.zeros(self.room)}

    def advance(self, track: int, stage: int, state: State) -> Iterator[Slice]:
        """Track c is system c. Its output is the logs of unbiased estimates of P(W = level)."""
        most, levels, spare = TRIES * self.room, len(self.guide.pull), self._present()
        if "ended" not in state:
            state.update(
                self._present(), ended=np.full(levels, -np.inf), round=np.zeros(1, np.int64)
            )
        both = Histories._make(state[name] for name in spare), Histories._make(spare.values())
        offers = Offers._make(
            [*np.zeros((2, most, 3), np.int32), *np.zeros((3, most)), np.zeros((3, levels))]
        )
        while state["size"][0]:
            made, ended = int(state["round"][0]), state["ended"]
            is_guided, number = made < self.guided_rounds, track * ROUND_NUMBERS + made
            tries, patience = (TRIES, 0) if is_guided else (1, len(self.guide.coupling))
            go_back(
                self.topology, self.guide, both, offers, tries, patience, self.key, number, ended
            )
            state["round"] += 1
            logs = ended - math.log(2)  # level w ends as W = w or as W = n − w
            outputs: Outputs = {} if state["size"][0] else {("backward", track): logs}
            yield Slice(ROUND_WORK * is_guided, outputs=outputs)
