"""Exact sums by level, gathered at one scattered addition for every two steps of a path.

W moves by at most one, so two steps on levels w and w + δ are told by one *slot*, 4w + δ + 1. The
slot 4w + 3 is for a step that has no second. A slot has a *cell* for each step and each 32-bit limb
of the values, which holds the limbs' sum in its low 48 bits and their number in its high 16.
"""

from numpy import uint64

from raysim_kernels import ONE, Array, int64
from raysim_kernels.core.compiler import inline
from raysim_kernels.core.simd import Vector, lane_count, limbs, load, store, weave

SLOTS = 4  # on each level
LONE = 3
CAPACITY = 2**16 - 1  # pairs that a slot can take between harvests
COUNT_SHIFT = uint64(48)


@inline
def pair_levels(levels: Array, slots: Array, ticks: int, like: Vector) -> None:
    """From levels[tick, lane] to slots[pair of ticks, lane]."""
    width = lane_count(like)
    for position in range(0, ticks * width, 2 * width):
        first, second = load(levels, position, like), load(levels, position + width, like)
        store(slots, position >> 1, first * (SLOTS - 1) + second + 1)


@inline
def pair_values(values: Array, ticks: int, like: Vector) -> None:
    """Reorder values[tick, lane] as values[pair of ticks, lane, first or second]."""
    width = lane_count(like)
    for position in range(0, ticks * width, 2 * width):
        both = weave(load(values, position, like), load(values, position + width, like))
        store(values, position, both)


@inline
def deposit(cells: Array, slots: Array, values: Array, begin: int, end: int) -> None:
    """Add these pairs of values to the cells of their slots."""
    for k in range(uint64(begin), uint64(end)):
        pair = limbs(values, int64(k) * 2)
        position = int64(slots[k]) * lane_count(pair)
        store(cells, position, load(cells, position, pair) + (pair + (ONE << COUNT_SHIFT)))


@inline
def _add(sums: Array, cells: Array) -> None:
    sums[0] += int64(cells[0] >> COUNT_SHIFT)
    for limb in range(cells.size):
        sums[1 + limb] += int64(cells[limb] % (ONE << COUNT_SHIFT))


@inline
def harvest(cells: Array, sums: Array, lowest: int, highest: int) -> None:
    """Empty the cells of these levels into sums[level], which is (count, low limb, high limb)."""
    for slot in range(lowest * SLOTS, (highest + 1) * SLOTS):
        if cells[slot, 0, 0]:
            level, kind = divmod(slot, SLOTS)
            _add(sums[level], cells[slot, 0])
            if kind != LONE:
                _add(sums[level + kind - 1], cells[slot, 1])
            for limb in range(cells.shape[2]):
                cells[slot, 0, limb] = cells[slot, 1, limb] = 0
