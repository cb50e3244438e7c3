"""The update rule: a uniform node looks at a uniform neighbour.

In the antivoter model it takes the opposite colour. In the voter model it becomes 1 with chance α1,
0 with chance α2, and otherwise takes the same colour.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import xarray as xr

from raysim.core.errors import InputError
from raysim.graphs.graph import Graph
from raysim.results.selections import require_whole, sorted_by
from raysim.results.variables import Variable, variable
from raysim_kernels import Array
from raysim_kernels.spins.rule import KernelRule

REFERENCE = (
    "Huber and Reinert (2004), The stationary distribution in the antivoter model: "
    "exact sampling and approximations"
)


@dataclass(frozen=True)
class Rule(ABC):
    to_one: float = 0.0  # α1
    to_zero: float = 0.0  # α2
    flips: ClassVar[int]  # 1 if a node takes the opposite of the colour that it sees

    @property
    @abstractmethod
    def density(self) -> float:
        """The stationary chance that a given node is 1."""

    @abstractmethod
    def moves(self, n: int, w: Array, a: Array, b: Array) -> tuple[Array, Array]:
        """The chances that W goes up and down, with a(X) and b(X) given as shares of the edges."""

    @abstractmethod
    def support(self, graph: Graph) -> range:
        """The values of W that have positive stationary probability."""

    def on(self, graph: Graph) -> Self:
        """The rule, once the graph is known to give it one stationary law."""
        if graph.nodes == 1:
            raise InputError(f"{graph.name} has only one node, with no neighbour to look at")
        return self

    @property
    def mutation_rate(self) -> float:
        return self.to_one + self.to_zero

    @property
    def looking(self) -> float:
        """The chance that an updated node looks at a neighbour, and does not mutate."""
        return max(1 - self.mutation_rate, 0.0)

    def chances(self, ones: Array, degree: Any) -> tuple[Array, Array]:
        """That an updated node becomes 1, and 0, when `ones` of its neighbours are 1."""
        seen = ones / degree, (degree - ones) / degree
        one, zero = seen[::-1] if self.flips else seen
        return self.to_one + self.looking * one, self.to_zero + self.looking * zero

    @cached_property
    def for_kernels(self) -> KernelRule:
        rates = self.to_one, self.mutation_rate
        words = (np.uint64(min(int(rate * 2**64), 2**64 - 1)) for rate in rates)
        return KernelRule((0,) * self.flips, (0,) * (self.mutation_rate > 0), *words)


class Antivoter(Rule):
    flips, density = 1, 0.5

    def moves(self, n: int, w: Array, a: Array, b: Array) -> tuple[Array, Array]:
        return b, a

    def support(self, graph: Graph) -> range:
        n = graph.nodes  # on a cycle, one edge with equal ends wanders for ever
        return range(n // 2, n // 2 + 2) if graph.max_degree == 2 else range(1, n)

    def on(self, graph: Graph) -> Self:
        graph.require_connected()
        if graph.bipartite and graph.edges:
            raise InputError(
                f"{graph.name} is bipartite, so the antivoter chain freezes in one of its two "
                "proper colourings; use a graph with an odd cycle"
            )
        return super().on(graph)


class Voter(Rule):
    flips = 0

    @property
    def density(self) -> float:
        return self.to_one / self.mutation_rate

    def moves(self, n: int, w: Array, a: Array, b: Array) -> tuple[Array, Array]:
        zeros, ones = 1 - w / n, w / n
        is_mixed = (w > 0) & (w < n)  # at consensus, rounding must not stand in for a rare mutation
        return (
            self.to_one * zeros + self.looking * is_mixed * (zeros - b).clip(0),
            self.to_zero * ones + self.looking * is_mixed * (ones - a).clip(0),
        )

    def support(self, graph: Graph) -> range:
        return range(0 if self.to_zero else graph.nodes, graph.nodes + 1 if self.to_one else 1)

    def on(self, graph: Graph) -> Self:
        if graph.min_degree == 0 and graph.nodes > 1:
            raise InputError(
                f"node {graph.labels[graph.degrees.argmin()]} of {graph.name} is isolated, with no "
                "neighbour to copy; remove such nodes, or use --largest-component"
            )
        return super().on(graph)


def rule_of(parameters: Mapping[Any, Any]) -> Rule:
    """From the parameters of a call, or from the attributes of a result."""
    return Voter(*map(float, parameters["mutation"])) if "mutation" in parameters else Antivoter()


def level_coordinate(n: int) -> dict[str, Variable]:
    return {"w": variable("w", np.arange(n + 1), "number of nodes coloured 1")}


def with_every_level(ds: xr.Dataset) -> xr.Dataset:
    require_whole(ds, "w", ds.nodes + 1)
    return sorted_by(ds, "w") if "w" in ds.dims else ds


def start_colours(graph: Graph, name: str, start: Any) -> Array:
    if start in ("zeros", "ones"):
        return np.full(graph.nodes, start == "ones", np.int8)
    return graph.node_values(name, start, 2).astype(np.int8)
