"""Pairs whose second copy starts from an exact stationary draw, fresh for each pair."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from raysim.engine.draws import Sampler
from raysim.engine.job import State
from raysim_kernels import Array
from raysim_kernels.core.resumable import Quota

BLOCK_VALUES = 2**18  # of the partners that are drawn ahead, enough to fill a slice
MOST_AHEAD = 2000  # partners
OWN = "partner "  # marks the exact sampler's part of the state


@dataclass(frozen=True)
class ExactPartners(Sampler):
    """Draws a block of partners, times their pairs, and so on by turns."""

    timer: Any  # a sampler with `starts`: the first copy's, and then one partner for each draw
    exact: Sampler  # with random numbers of its own
    column: str  # in which it gives its states

    def new_state(self) -> State:
        start = self.timer.starts[0]
        starts = np.tile(start, (2 + min(BLOCK_VALUES // len(start), MOST_AHEAD), 1))
        own = {OWN + name: array for name, array in self.exact.new_state().items()}
        state: State = self.timer.new_state()
        return state | own | {"starts": starts, "waiting": np.zeros(1, np.int64)}

    def draw(self, quota: Quota, rows: dict[str, Array]) -> int:
        state = quota.state
        starts, waiting = state["starts"], int(state["waiting"][0])
        if not waiting:
            own = {name.removeprefix(OWN): x for name, x in state.items() if name.startswith(OWN)}
            room = starts[1 : 1 + quota.draws]
            into = {self.column: room, "coupling_time": np.zeros(len(room), np.int64)}
            state["waiting"][0] = self.exact.draw(Quota(quota.first, len(room), own), into)
            return 0
        timer = replace(self.timer, starts=starts[: 1 + waiting])
        done: int = timer.draw(replace(quota, draws=waiting), rows)
        starts[1 : 1 + waiting - done] = starts[1 + done : 1 + waiting]
        state["waiting"] -= done
        return done
