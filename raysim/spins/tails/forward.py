"""The replica behind `tails`: independent particle systems, each started from exact draws."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from raysim.core.seeds import Stream, stream_key
from raysim.engine.job import Slice, State, float_span, parts_of
from raysim.graphs.graph import Graph
from raysim.spins.estimation.edge_weights import node_shares
from raysim.spins.rule import Rule
from raysim.spins.tasks.sample import BackwardWalks
from raysim_kernels import Array
from raysim_kernels.spins.tails_forward import STRATA, Model, Swarm, place, run_rounds

STRATUM_FINENESS = 2.0
START_DRAWS = 32
ROUND_NUMBERS = 2**32  # set aside for each chain
SLICE_PARTICLES = 2**19


def is_well_mixed(graph: Graph) -> bool:
    """Whether the states of a level are so alike that none needs keeping alive for its rarity."""
    return graph.classes is not None and graph.is_regular


def state_words(graph: Graph) -> int:
    return -(-graph.nodes // 64) if graph.classes is None else int(graph.classes.max()) + 1


@dataclass(frozen=True)
class Swarms:
    """Track c is system c. Its last slice gives its sums by level, as `_measure` keeps them."""

    walks: BackwardWalks
    model: Model
    classes: Array | None
    words: int
    key: Array
    particles: int
    burn_in: int
    rounds: int

    @classmethod
    def on(cls, graph: Graph, rule: Rule, seed: int, *shape: int) -> "Swarms":
        n, shares, (to_one, to_zero) = graph.nodes, node_shares(graph), rule.mutation or (0.0, 0.0)
        unit = float(shares @ graph.degrees) / n
        if graph.classes is not None:
            shares = shares[np.unique(graph.classes, return_index=True)[1]]
        strata = STRATUM_FINENESS, 0.0 if is_well_mixed(graph) else 0.9
        model = Model(
            n, n * rule.density, rule.flip, to_one, to_zero, shares, rule.looking / unit, *strata
        )
        walks, key = BackwardWalks.on(graph, rule, seed), stream_key(seed, Stream.CHAINS)
        return cls(walks, model, graph.classes, state_words(graph), key, *shape)

    def _new_swarm(self) -> Swarm:
        shape = self.model.nodes // 2 + 1, self.particles
        return Swarm(
            size=np.zeros(shape[0], np.int64),
            log_total=np.full(shape[0], -np.inf),
            stay=np.zeros(shape),
            stratum=np.zeros(shape, np.uint8),
            state=np.zeros((*shape, self.words), np.uint64),
            pull=np.zeros((*shape, 2 if self.classes is None else 0), np.int64),
            moves=np.zeros((*shape, 2)),
        )

    def advance(self, track: int, stage: int, state: State) -> Iterator[Slice]:
        n, topology = self.model.nodes, self.walks.topology
        if not state:
            sums = np.tile([-np.inf, 0, 0, 0], (n + 1, 1))
            state.update(self.walks.new_state() | self._new_swarm()._asdict(), sums=sums)
            state["clock"] = np.zeros(3, np.int64)  # draws made, their parity, rounds made
        swarm, clock = parts_of(state, Swarm), state["clock"]
        sizes = None if self.classes is None else np.bincount(self.classes)

        while left := START_DRAWS - int(clock[0]):
            rows: dict[str, Array] = {
                "state": np.zeros((left, n), np.int8),
                "coupling_time": np.zeros(left, np.int64),
            }
            done = self.walks.draw(track * START_DRAWS + int(clock[0]), left, state, rows)
            for colours in rows["state"][:done]:
                # The jump chain alternates between odd and even W, so one parity is a whole system.
                clock[1] = clock[1] if clock[0] else colours.sum() % 2
                if colours.sum() % 2 == clock[1]:
                    place(topology, self.model, sizes, self.classes, swarm, colours)
                clock[0] += 1
            yield Slice()

        room = (
            np.zeros((2, self.particles)),
            np.zeros(self.particles + 1, np.uint64),
            np.zeros((4, STRATA)),
        )
        system = topology, self.model, sizes, (swarm, self._new_swarm()), int(clock[1]), room
        end = self.burn_in + self.rounds
        while (made := int(clock[2])) < end:
            measuring = made >= self.burn_in
            left = (end if measuring else self.burn_in) - made
            rounds = min(left, max(SLICE_PARTICLES // (n * self.particles), 1))
            run_rounds(
                *system, self.key, track * ROUND_NUMBERS + made, rounds, measuring, state["sums"]
            )
            clock[2] += rounds
            yield Slice(rounds, sums={track: float_span(state["sums"])} if clock[2] == end else {})
