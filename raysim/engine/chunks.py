"""A chunk: as many slices of one track as fit in a moment. It is the unit of sending and retry."""

import time
from dataclasses import dataclass, field

import numpy as np

from raysim.core.errors import RunError
from raysim.engine.job import CHUNK_BYTES, Outputs, Replica, Rows, State, gather


@dataclass(frozen=True)
class Chunk:
    case: int
    track: int
    stage: int
    state: State


@dataclass
class Outcome:
    state: State
    ended: bool = False  # the track has reached the end of its stage
    work: int = 0
    rows: Rows | None = None
    outputs: Outputs = field(default_factory=dict)


@dataclass(frozen=True)
class Failure:
    cause: str
    final: bool = False  # trying again cannot help


def run_chunk(replica: Replica, chunk: Chunk, seconds: float) -> Outcome | Failure:
    """Advance a copy of the chunk's state, so that a failure or an interrupt spoils nothing."""
    outcome = Outcome({name: array.copy() for name, array in chunk.state.items()})
    deadline = time.monotonic() + seconds
    parts: list[Rows] = []
    size = 0
    try:
        for piece in replica.advance(chunk.track, chunk.stage, outcome.state):
            outcome.work += piece.work
            gather(outcome.outputs, piece.outputs)
            if piece.rows:
                parts.append(piece.rows)
                size += sum(array.nbytes for array in piece.rows.arrays.values())
            if size > CHUNK_BYTES or time.monotonic() > deadline:
                break
        else:
            outcome.ended = True
    except RunError as error:
        return Failure(str(error), final=True)
    except Exception as error:
        return Failure(f"{type(error).__name__}: {error}")
    if len(parts) > 1:
        joined = {name: np.concatenate([p.arrays[name] for p in parts]) for name in parts[0].arrays}
        parts = [Rows(parts[0].first, joined)]
    outcome.rows = parts[0] if parts else None
    return outcome
