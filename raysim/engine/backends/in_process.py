"""Running chunks in the launcher itself, and judging whether Ray would be quicker."""

import time
from collections.abc import Iterator, Sequence
from typing import Any

from numba.core import event

from raysim.core.messages import note
from raysim.engine.chunks import Chunk, Failure, Outcome, run_chunk
from raysim.engine.job import Replica

CHUNK_SECONDS = 0.2
events: Any = event


class _CompileWatch(events.TimingListener):  # type: ignore[misc]
    """Times numba's compiler, and says once per process why the run is slow to start."""

    announced = False

    def on_start(self, happening: Any) -> None:
        super().on_start(happening)
        if not _CompileWatch.announced:
            _CompileWatch.announced = True
            note("compiling kernels for this kind of graph and run, which takes some seconds, once")


class InProcess:
    size = 1

    def __init__(self, replicas: Sequence[Replica]) -> None:
        self._replicas = replicas
        self._chunk: Chunk | None = None
        self.seconds = 0.0  # spent running chunks, apart from compiling

    def has_room(self) -> bool:
        return self._chunk is None

    def submit(self, chunk: Chunk) -> None:
        self._chunk = chunk

    def collect(self, tracks_left: int) -> Iterator[tuple[Chunk, Outcome | Failure]]:
        chunk, self._chunk = self._chunk, None
        assert chunk is not None
        began = time.monotonic()
        with events.install_listener("numba:compile", _CompileWatch()) as compiling:
            result = run_chunk(self._replicas[chunk.case], chunk, CHUNK_SECONDS)
        self.seconds += time.monotonic() - began - (compiling.duration if compiling.done else 0)
        yield chunk, result
