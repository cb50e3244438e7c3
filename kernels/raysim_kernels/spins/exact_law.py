"""The stationary law of a chain whose every move goes one level up or down.

`law` is the law of the state given its level, so that nothing underflows however rare the level.
The states of level w are starts[w] to starts[w + 1].
"""

from typing import NamedTuple

from numpy import uint64

from raysim_kernels import Array
from raysim_kernels.core.compiler import inline, kernel


class Moves(NamedTuple):
    """The moves in one direction. Entries offsets[w] to offsets[w + 1] end on level w."""

    offsets: Array
    source: Array
    target: Array
    chance: Array
    total: Array  # by state: the chance of leaving it in this direction


@inline
def _receive(moves: Moves, level: int, law: Array, scale: float) -> None:
    for entry in range(uint64(moves.offsets[level]), uint64(moves.offsets[level + 1])):
        law[moves.target[entry]] += scale * moves.chance[entry] * law[moves.source[entry]]


@inline
def _normalise(law: Array, up: Array, down: Array) -> tuple[float, float]:
    """Scale one level's law to mass 1, and return its mean chances to go up and down."""
    mass = rise = fall = 0.0
    for state in range(law.size):
        mass += law[state]
        rise += law[state] * up[state]
        fall += law[state] * down[state]
    for state in range(law.size):
        law[state] *= 1 / mass
    return rise / mass, fall / mass


@kernel
def improve_law(
    starts: Array, up: Moves, down: Moves, law: Array, rise: Array, fall: Array
) -> None:
    """Improve `law` by one pass up the levels and one down.

    In balance a state's outflow equals its inflow, and as much flows into a level from each
    neighbour as flows out to it. `rise` and `fall` get each level's mean chances to move.
    """
    levels = len(starts) - 1
    for level in range(levels):
        own = slice(starts[level], starts[level + 1])
        rise[level], fall[level] = _normalise(law[own], up.total[own], down.total[own])
    for turn in range(2 * levels - 1):
        level = min(turn, 2 * levels - 2 - turn)
        own = slice(starts[level], starts[level + 1])
        own_law, own_up, own_down = law[own], up.total[own], down.total[own]
        for state in range(own_law.size):
            own_law[state] = 0.0
        if level > 0:
            _receive(up, level, law, fall[level] / rise[level - 1])
        if level < levels - 1:
            _receive(down, level, law, rise[level] / fall[level + 1])
        for state in range(own_law.size):
            own_law[state] /= own_up[state] + own_down[state]
        rise[level], fall[level] = _normalise(own_law, own_up, own_down)
