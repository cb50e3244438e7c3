"""Jobs made of independent draws, where draw i depends on the seed and i alone."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from raysim.engine.chunks import CHUNK_BYTES
from raysim.engine.job import Column, Job, Rows, Slice, State, Totals
from raysim_kernels import Array

SLICE_MOVES = 2**22  # a sampler's budget for one slice, in moves of some nanoseconds each


class Sampler(Protocol):
    def new_state(self) -> State:
        """Room for a draw in progress."""

    def draw(self, first: int, count: int, state: State, rows: dict[str, Array]) -> int:
        """Work for one slice on `count` draws from number `first`, and say how many are done.

        Finished draws go into `rows`; an unfinished one stays in `state`.
        """

    def take_sums(self, state: State) -> Totals:
        """Hand over, and forget, any sums gathered in `state`."""
        return {}


@dataclass(frozen=True)
class DrawReplica:
    sampler: Sampler
    columns: dict[str, Column]
    draws: int
    batch: int

    def advance(self, track: int, stage: int, state: State) -> Iterator[Slice]:
        if not state:
            state.update(self.sampler.new_state(), next_draw=np.array([track * self.batch]))
        first, stop = int(state["next_draw"][0]), min((track + 1) * self.batch, self.draws)
        room = {
            name: np.zeros((stop - first, *column.shape[1:]), column.dtype)
            for name, column in self.columns.items()
        }
        while first < stop:
            done = self.sampler.draw(first, stop - first, state, room)
            state["next_draw"][0] += done
            finished = {name: array[:done] for name, array in room.items()}
            yield Slice(
                done, Rows(first, finished) if room else None, self.sampler.take_sums(state)
            )
            first, room = first + done, {name: array[done:] for name, array in room.items()}


def draw_job(
    sampler: Sampler, columns: dict[str, Column], draws: int, cost: float, multiple: int = 1
) -> Job:
    """Split draws of roughly `cost` moves each into batches. The split cannot alter the draws.

    Batches are many enough to keep a cluster busy, long enough to repay a message, and small enough
    to fit in a chunk. Their length is a multiple of `multiple`.
    """
    worth_sending = min(int(16 * SLICE_MOVES / cost), draws // 16)
    row_bytes = sum(column.row_bytes for column in columns.values())
    batch = min(max(draws // 4096, worth_sending), CHUNK_BYTES // row_bytes if row_bytes else draws)
    batch = max(batch // multiple, 1) * multiple
    return in_batches(
        Job(DrawReplica(sampler, columns, draws, 0), 0, draws, "draws", columns), batch
    )


def batch_of(job: Job) -> int | None:
    """The draws in each track, if the job is made of draws."""
    return job.replica.batch if isinstance(job.replica, DrawReplica) else None


def in_batches(job: Job, batch: int | None) -> Job:
    """The same draws, with this many in each track. A resumed run keeps the split that it had."""
    if batch is None or not isinstance(job.replica, DrawReplica):
        return job
    return replace(job, replica=replace(job.replica, batch=batch), tracks=-(-job.work // batch))


def has_these_batches(job: Job, opened: int, running: dict[int, State], done: int) -> bool:
    """Whether tracks that have come so far have made `done` draws, when split as this job is."""
    if (batch := batch_of(job)) is None:
        return True
    left = 0
    for track, state in running.items():
        first, stop = track * batch, min((track + 1) * batch, job.work)
        reached = int(state["next_draw"][0]) if state else first
        if not first <= reached <= stop:
            return False
        left += stop - reached
    return done + left == min(opened * batch, job.work)
