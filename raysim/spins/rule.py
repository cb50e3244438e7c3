"""The update rule: a uniform node looks at a uniform neighbour.

In the antivoter model it takes the opposite colour. In the voter model it becomes 1 with chance α1,
0 with chance α2, and otherwise takes the same colour.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from raysim.core.errors import InputError
from raysim.graphs.graph import Graph
from raysim.results.variables import Variable, variable
from raysim_kernels import Array

REFERENCE = (
    "Huber and Reinert (2004), The stationary distribution in the antivoter model: "
    "exact sampling and approximations"
)


@dataclass(frozen=True)
class Rule:
    mutation: tuple[float, float] | None = None  # (α1, α2), or None for the antivoter model

    @classmethod
    def on(cls, graph: Graph, mutation: tuple[float, float] | None) -> "Rule":
        """The rule, once the graph is known to give it one stationary law."""
        if graph.nodes == 1:
            raise InputError(f"{graph.name} has only one node, with no neighbour to look at")
        if mutation is None:
            graph.require_connected()
            if graph.bipartite:
                raise InputError(
                    f"{graph.name} is bipartite, so the antivoter chain freezes in one of its two "
                    "proper colourings; use a graph with an odd cycle"
                )
        elif graph.min_degree == 0:
            raise InputError(
                f"node {graph.labels[graph.degrees.argmin()]} of {graph.name} is isolated, with no "
                "neighbour to copy; remove such nodes, or use --largest-component"
            )
        return cls(mutation)

    @classmethod
    def of(cls, ds: xr.Dataset) -> "Rule":
        rates = ds.attrs.get("mutation")
        return cls(None if rates is None else (float(rates[0]), float(rates[1])))

    @property
    def flip(self) -> int:
        return int(self.mutation is None)

    @property
    def thresholds(self) -> tuple[Any, Any] | None:
        """2⁶⁴ · (α1, α1 + α2), to compare with random words."""
        if self.mutation is None:
            return None
        one, either = (min(int(x * 2**64), 2**64 - 1) for x in np.cumsum(self.mutation))
        return np.uint64(one), np.uint64(either)

    @property
    def density(self) -> float:
        """The stationary chance that a given node is 1."""
        return 0.5 if self.mutation is None else self.mutation[0] / sum(self.mutation)

    @property
    def looking(self) -> float:
        """The chance that an updated node looks at a neighbour, and does not mutate."""
        return max(1 - sum(self.mutation or ()), 0.0)

    def chances(self, ones: Array, degree: Any) -> tuple[Array, Array]:
        """That an updated node becomes 1, and 0, when `ones` of its neighbours are 1."""
        to_one, to_zero = ones / degree, (degree - ones) / degree
        if self.mutation is None:
            return to_zero, to_one
        return self.mutation[0] + self.looking * to_one, self.mutation[1] + self.looking * to_zero

    def moves(self, n: int, w: Array, a: Array, b: Array) -> tuple[Array, Array]:
        """The chances that W goes up and down, with a(X) and b(X) given as shares of the edges."""
        if self.mutation is None:
            return b, a
        zeros, ones = 1 - w / n, w / n
        is_mixed = (w > 0) & (w < n)  # at consensus, rounding must not stand in for a rare mutation
        return (
            self.mutation[0] * zeros + self.looking * is_mixed * (zeros - b).clip(0),
            self.mutation[1] * ones + self.looking * is_mixed * (ones - a).clip(0),
        )

    def support(self, graph: Graph) -> range:
        """The values of W that have positive stationary probability."""
        n = graph.nodes
        if self.mutation is None:  # on a cycle, one edge with equal ends wanders for ever
            return range(n // 2, n // 2 + 2) if graph.max_degree == 2 else range(1, n)
        return range(0 if self.mutation[1] else n, n + 1 if self.mutation[0] else 1)


def level_coordinate(n: int) -> dict[str, Variable]:
    return {"w": variable("w", np.arange(n + 1), "number of nodes coloured 1")}


def start_colours(graph: Graph, name: str, start: Any) -> Array:
    if start in ("zeros", "ones"):
        return np.full(graph.nodes, start == "ones", np.int8)
    return graph.node_values(name, start, 2).astype(np.int8)
