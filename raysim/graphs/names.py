"""Numbering labels in order of appearance. With millions, a dict is several times slower."""

import numpy as np

from raysim.graphs.graph import Array
from raysim_kernels.names import number_names


class Names:
    def __init__(self) -> None:
        self._table, self._pool = np.zeros((1, 2), np.int64), np.zeros(0, np.uint8)
        self._used = np.zeros(2, np.int64)

    def number(self, labels: list[str]) -> Array:
        text = np.frombuffer(bytearray("\n".join([*labels, ""]), "utf-8"), np.uint8)
        count, size = self._used.tolist()
        if 2 * (count + len(labels)) > len(self._table) or size + len(text) > len(self._pool):
            known = self._pool[:size]
            self._table = np.zeros((2 << (count + len(labels)).bit_length(), 2), np.int64)
            self._pool, self._used = (
                np.zeros(2 * (size + len(text)), np.uint8),
                np.zeros(2, np.int64),
            )
            self._enter(known, count)
        return self._enter(text, len(labels))

    def _enter(self, text: Array, count: int) -> Array:
        numbers = np.empty(count, np.int64)
        number_names(text, self._table, self._pool, self._used, numbers)
        return numbers

    def labels(self) -> list[str]:
        return self._pool[: self._used[1]].tobytes().decode().split("\n")[:-1]
