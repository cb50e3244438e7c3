"""The reducer: hands out chunks, folds in what comes back, retries, and saves checkpoints.

It asks for a chunk only when a worker has room, so a slow disk slows the workers.
"""

import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Sequence
from typing import Protocol

from raysim.core.errors import RunError
from raysim.engine.chunks import Chunk, Failure, Outcome
from raysim.engine.ledger import Ledger
from raysim.engine.signals import Signals

SAVE_SECONDS = 10.0
ATTEMPTS = 5  # in a row, for one chunk


class Backend(Protocol):
    """Somewhere to run chunks."""

    @property
    def size(self) -> int: ...

    def has_room(self) -> bool: ...

    def submit(self, chunk: Chunk) -> None: ...

    def forget(self, case: int) -> None:
        """No more of its chunks will come."""

    def collect(self, tracks_left: int) -> Iterable[tuple[Chunk, Outcome | Failure | None]]:
        """Wait briefly for results. None means that the chunk was lost before it began."""


class Reducer:
    def __init__(
        self,
        ledgers: Sequence[Ledger],
        signals: Signals,
        save: Callable[[], None],
        show: Callable[[int], None],
        on_finish: Callable[[int], None],
    ) -> None:
        self.ledgers, self._signals, self._save, self._show = ledgers, signals, save, show
        self._ready = deque(
            (case, track) for case, ledger in enumerate(ledgers) for track in ledger.running
        )
        self._in_flight, self._on_finish = 0, on_finish
        self._unopened = sum(ledger.unopened for ledger in ledgers)
        self._next_case = 0
        self._failures: Counter[tuple[int, int]] = Counter()
        self._saved_at = time.monotonic()
        self.work = sum(ledger.work for ledger in ledgers)

    @property
    def tracks_left(self) -> int:
        return len(self._ready) + self._in_flight + self._unopened

    def drive(self, backend: Backend, until: Callable[[], bool] = lambda: False) -> None:
        """Run to the end, or until told to stop with nothing in flight."""
        is_leaving = False
        while self.tracks_left and (self._in_flight or not is_leaving):
            with self._signals.held():
                self._open_tracks(4 * backend.size)
            while self._ready and backend.has_room() and not is_leaving:
                case, track = self._ready.popleft()
                ledger = self.ledgers[case]
                backend.submit(Chunk(case, track, ledger.stage, ledger.running[track]))
                self._in_flight += 1
            for chunk, result in backend.collect(self.tracks_left):
                with self._signals.held():
                    self._take(chunk, result)
                if self.ledgers[chunk.case].finished:
                    backend.forget(chunk.case)
                    self._on_finish(chunk.case)
            is_leaving = is_leaving or until()
            self._show(self.work)
            if time.monotonic() - self._saved_at > SAVE_SECONDS:
                with self._signals.held():
                    self._save()
                self._saved_at = time.monotonic()

    def _open_tracks(self, window: int) -> None:
        """Keep a window of tracks going in turn. The last few join it, so that all end together."""
        while self._unopened and (
            len(self._ready) + self._in_flight < window or self.tracks_left < 2 * window
        ):
            while not self.ledgers[self._next_case].unopened:
                self._next_case += 1
            self._ready.append((self._next_case, self.ledgers[self._next_case].open_track()))
            self._unopened -= 1

    def _take(self, chunk: Chunk, result: Outcome | Failure | None) -> None:
        self._in_flight -= 1
        place = chunk.case, chunk.track
        if isinstance(result, Outcome):
            tracks = self.ledgers[chunk.case].fold(chunk.track, result)
            self._ready.extend((chunk.case, track) for track in tracks)
            self.work += result.work
            self._failures.pop(place, None)
            return
        if result is not None:
            self._failures[place] += 1
            if result.final:
                raise RunError(result.cause)
            if self._failures[place] == ATTEMPTS:
                raise RunError(f"one chunk failed {ATTEMPTS} times in a row: {result.cause}")
        self._ready.appendleft(place)
