"""Running chunks in the launcher: on the calling thread, or on a thread for each core.

Kernels release the GIL, and replicas keep nothing between slices, so threads can share them.
"""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from queue import Empty, SimpleQueue
from typing import Any, Self

from numba.core import event

from raysim.core.messages import is_quiet, note
from raysim.engine.chunks import Chunk, Failure, Outcome, run_chunk
from raysim.engine.job import Job

CHUNK_SECONDS = 0.2
BRIEF_SECONDS = 0.001  # a shorter chunk is mostly Python, and threads would only queue for the GIL
BRIEF_IN_A_ROW = 8  # chunks, after which the calling thread goes on alone
STOP_SECONDS = 1.0  # after which a thread that is still busy is left behind
events: Any = event


class _CompileWatch(events.Listener):  # type: ignore[misc]
    """Says once per process why a run is slow to start, and stops a thread that is compiling."""

    announced = False

    def __init__(self) -> None:
        self.is_quiet, self.stopped = is_quiet(), set[threading.Thread]()

    def on_start(self, happening: Any) -> None:
        if threading.current_thread() in self.stopped:
            raise KeyboardInterrupt
        if not _CompileWatch.announced and not self.is_quiet:
            _CompileWatch.announced = True
            note("compiling kernels for this kind of graph and run, which takes some seconds, once")

    def on_end(self, happening: Any) -> None:
        pass


class InProcess:
    def __init__(self, jobs: Sequence[Job], most_threads: Callable[[], int]) -> None:
        self._jobs, self._most_threads, self._watch = jobs, most_threads, _CompileWatch()
        self._waiting: SimpleQueue[Chunk | None] = SimpleQueue()
        self._done: SimpleQueue[tuple[Chunk, Outcome | Failure, float] | BaseException] = (
            SimpleQueue()
        )
        self._threads: list[threading.Thread] = []
        self._own: list[Chunk] = []  # for the calling thread
        self._in_flight, self._brief = 0, BRIEF_IN_A_ROW * jobs[0].is_sliced
        self._is_counted, self.size = False, 1

    def __enter__(self) -> Self:
        events.register("numba:compile", self._watch)
        return self

    def __exit__(self, *_: object) -> None:
        self._watch.stopped.update(self._threads)
        deadline = time.monotonic() + STOP_SECONDS
        try:
            for _thread in self._threads:
                self._waiting.put(None)
            for thread in self._threads:
                thread.join(max(deadline - time.monotonic(), 0))
        finally:
            events.unregister("numba:compile", self._watch)

    @property
    def _is_threaded(self) -> bool:
        return self._brief < BRIEF_IN_A_ROW and bool(self._threads)

    def has_room(self) -> bool:
        """Each thread has a chunk waiting for it, to go on with while the reducer is busy."""
        if self._brief < BRIEF_IN_A_ROW and not self._is_counted:
            self._start_threads()
        return self._in_flight < (2 * self.size if self._is_threaded else 1)

    def submit(self, chunk: Chunk) -> None:
        (self._waiting.put if self._is_threaded else self._own.append)(chunk)
        self._in_flight += 1

    def forget(self, case: int) -> None:
        pass

    def collect(self, tracks_left: int) -> Iterator[tuple[Chunk, Outcome | Failure]]:
        is_alone = self._is_counted and not self._threads
        try:
            if self._own:
                done = self._run(self._own.pop(), CHUNK_SECONDS if is_alone else BRIEF_SECONDS)
            elif isinstance(found := self._done.get(timeout=CHUNK_SECONDS), BaseException):
                raise found
            else:
                done = found
        except Empty:
            return
        chunk, result, seconds = done
        self._in_flight -= 1
        is_brief = seconds < BRIEF_SECONDS and self._jobs[chunk.case].is_sliced
        self._brief = self._brief + 1 if is_brief else 0
        yield chunk, result

    def _run(self, chunk: Chunk, seconds: float) -> tuple[Chunk, Outcome | Failure, float]:
        began = time.thread_time()
        result = run_chunk(self._jobs[chunk.case].replica, chunk, seconds)
        return chunk, result, time.thread_time() - began

    def _start_threads(self) -> None:
        self._is_counted, wanted = True, self._most_threads()
        with contextlib.suppress(RuntimeError):  # the system allows no more
            while wanted > max(len(self._threads), 1):
                thread = threading.Thread(target=self._work, name="raysim", daemon=True)
                thread.start()
                self._threads.append(thread)
        self.size = max(len(self._threads), 1)

    def _work(self) -> None:
        own = threading.current_thread()
        while (chunk := self._waiting.get()) and own not in self._watch.stopped:
            try:
                self._done.put(self._run(chunk, CHUNK_SECONDS))
            except BaseException as error:
                self._done.put(error)
