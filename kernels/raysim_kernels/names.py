"""A hash table of byte strings, which fetches its memory ahead of need."""

from numpy import uint64

from raysim_kernels.compiler import kernel
from raysim_kernels.hints import prefetch
from raysim_kernels.random import Array, int64

END = ord("\n")


@kernel
def number_names(text: Array, table: Array, pool: Array, used: Array, numbers: Array) -> None:
    """Give each line of `text` the number of its first appearance.

    `pool` holds the distinct lines, and `used` their count and their bytes. A row of `table`, whose
    length is a power of two, is a line's number plus one and its place in the pool.
    """
    last, line, mixed = len(table) - 1, 0, uint64(0)
    for byte in text:  # first find every line's slot, so that it can be fetched ahead of its turn
        mixed = (mixed + uint64(byte) + uint64(1)) * uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> uint64(32)
        if byte == END:
            numbers[line], line, mixed = int64(mixed & uint64(last)), line + 1, uint64(0)

    begin = 0
    for line in range(numbers.size):
        if line + 16 < numbers.size:
            prefetch(table, 2 * numbers[line + 16])
            prefetch(pool, table[numbers[line + 8], 1])
        slot, end = numbers[line], begin
        while text[end] != END:
            end += 1
        while table[slot, 0]:
            same = 0
            while begin + same <= end and pool[table[slot, 1] + same] == text[begin + same]:
                same += 1
            if begin + same > end:
                break
            slot = (slot + 1) & last
        else:
            table[slot, 0], table[slot, 1] = used[0] + 1, used[1]
            for place in range(begin, end + 1):
                pool[used[1] + place - begin] = text[place]
            used[0], used[1] = used[0] + 1, used[1] + end + 1 - begin
        numbers[line], begin = table[slot, 0] - 1, end + 1
