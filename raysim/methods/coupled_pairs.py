"""Two copies of a chain on the nodes' colours, run forwards until they agree."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from raysim.engine.draws import SLICE_MOVES, Sampler
from raysim.engine.job import State, parts_of
from raysim_kernels import Array
from raysim_kernels.colorings.coupled_step import new_glauber
from raysim_kernels.core.coupled_pairs import Race, meet
from raysim_kernels.graphs.topology import Topology


def new_race(n: int, dtype: Any) -> State:
    x, y = np.zeros((2, n), dtype)
    return Race(x, y, np.array([-1, 0]), np.zeros(4, np.uint64))._asdict()


def race_in(state: State) -> Race:
    return parts_of(state, Race)


@dataclass(frozen=True)
class Pairs(Sampler):
    """The antivoter model, unless `mutation` makes it the voter model or `glauber` colourings."""

    topology: Topology
    starts: Array  # (2, n)
    lag: int
    max_steps: int
    key: Array
    mutation: tuple[Any, Any] | None = None
    glauber: tuple[int, int, bool] | None = None  # the arguments of `new_glauber`

    def new_state(self) -> State:
        return new_race(self.starts.shape[1], self.starts.dtype)

    def draw(self, first: int, count: int, state: State, rows: dict[str, Array]) -> int:
        glauber = self.glauber and new_glauber(*self.glauber)
        budget = SLICE_MOVES // (1 + self.glauber[1] // 8) if self.glauber else SLICE_MOVES
        pair = self.topology, self.mutation, glauber, self.starts, self.lag, self.max_steps
        return meet(*pair, self.key, first, race_in(state), budget + 1, rows["coupling_time"])
