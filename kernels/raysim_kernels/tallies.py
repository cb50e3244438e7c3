"""Exact sums by level, gathered at one addition per value.

A *cell* holds the sum of one 32-bit limb of the values in its low 48 bits and their number in its
high 16. Each level has COPIES cells, so that lanes on one level do not wait for each other.
"""

from numpy import uint64

from raysim_kernels.compiler import inline
from raysim_kernels.random import ONE, Array, int64
from raysim_kernels.simd import lane_count, limbs, load, store

COPIES = 4
CAPACITY = 2**16 - 1  # values that a cell can take between harvests
COUNT_SHIFT = uint64(48)


@inline
def deposit(cells: Array, slots: Array, values: Array, begin: int, end: int) -> None:
    """Add values[begin:end] to the (level · COPIES + copy, limb) cells named by `slots`."""
    for k in range(uint64(begin), uint64(end)):
        value = limbs(values[k])
        position = int64(slots[k]) * lane_count(value)
        store(cells, position, load(cells, position, value) + (value + (ONE << COUNT_SHIFT)))


@inline
def harvest(cells: Array, sums: Array, lowest: int, highest: int) -> None:
    """Empty the cells of these levels into sums[level], which is (count, low limb, high limb)."""
    for level in range(lowest, highest + 1):
        for slot in range(level * COPIES, (level + 1) * COPIES):
            sums[level, 0] += int64(cells[slot, 0] >> COUNT_SHIFT)
            for limb in range(cells.shape[1]):
                sums[level, 1 + limb] += int64(cells[slot, limb] % (ONE << COUNT_SHIFT))
                cells[slot, limb] = 0
