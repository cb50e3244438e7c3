"""The one loop that makes draws in turn, and can pause within a draw and go on later.

A sampler is written for a single draw, under `@resumable`. It takes a `Draw`, works until that is
finished or the budget is spent, and returns its counters, the budget left and the generator. Its
first counter is BETWEEN as a draw begins, and it sets it to BETWEEN again to say that it has ended.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from types import FunctionType
from typing import Any, Concatenate, ParamSpec, TypeAlias

import numpy as np

from raysim_kernels import Array
from raysim_kernels.core.compiler import inline, kernel
from raysim_kernels.core.random import Generator, restore, save, seeded

SLICE_MOVES = 2**22  # of some nanoseconds each
BETWEEN = -1
ENDED = BETWEEN, 0, 0, 0

Counters: TypeAlias = tuple[Any, Any, Any, Any]  # four int64
Draw: TypeAlias = tuple[int, Counters, int, Generator]  # its row, counters, budget and generator
Progress: TypeAlias = tuple[Counters, int, Generator]
Arguments = ParamSpec("Arguments")
_one_draw: Any = None  # each copy of `_make_draws` gets its own


@dataclass(frozen=True)
class Quota:
    """One slice's work: these draws, from number `first`, as far as the moves allow."""

    first: int
    draws: int
    state: dict[str, Array]  # holds the draw that is under way
    moves: int = field(default_factory=lambda: SLICE_MOVES)

    def at_cost(self, cost: float) -> "Quota":
        """For a sampler whose every move takes as long as `cost` usual ones."""
        return replace(self, moves=int(self.moves / cost) + 1)


def between_draws() -> dict[str, Array]:
    """The part of a sampler's state that the loop keeps."""
    return {"counters": np.array(ENDED, np.int64), "rng": np.zeros(4, np.uint64)}


def _make_draws(
    key: Array, first: int, draws: int, budget: int, saved: tuple[Array, Array], *arguments: Any
) -> int:
    counters, rng, done = restore(saved[0]), restore(saved[1]), 0
    while done < draws and budget > 0:
        if counters[0] == BETWEEN:
            rng = seeded(key, first + done)
        counters, budget, rng = _one_draw((done, counters, budget, rng), *arguments)
        if counters[0] != BETWEEN:
            break
        done, budget = done + 1, budget - 1
    save(saved[0], counters)
    save(saved[1], rng)
    return done


def resumable(
    one_draw: Callable[Concatenate[Draw, Arguments], Progress],
) -> Callable[Concatenate[Array, Quota, Arguments], int]:
    """A kernel that takes a key and a quota in place of the `Draw`, and counts finished draws."""
    # A copy of the loop with its own globals, under a name of its own for the cache.
    loop = FunctionType(_make_draws.__code__, globals() | {"_one_draw": inline(one_draw)})
    loop.__name__ = loop.__qualname__ = f"{one_draw.__module__}.{one_draw.__name__}"
    compiled, names = kernel(loop), list(inspect.signature(one_draw).parameters)[1:]

    def make_draws(key: Array, quota: Quota, /, *given: Any, **named: Any) -> int:
        arguments = *given, *(named[name] for name in names[len(given) :])
        saved = quota.state["counters"], quota.state["rng"]
        return int(compiled(key, quota.first, quota.draws, quota.moves, saved, *arguments))

    return make_draws
