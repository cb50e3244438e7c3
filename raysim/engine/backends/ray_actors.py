"""Ray actors, which follow the cluster as nodes join and die.

Ray's own retries are off, since they would restart an actor silently. A lost chunk goes back to
the reducer, which still holds the state that it started from.
"""

import time
import weakref
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pickle import PickleBuffer
from typing import Any, Self

import numpy as np
import ray
from ray import cloudpickle

from raysim.core.errors import RunError
from raysim.core.messages import note
from raysim.engine.backends.ray_code_shipping import own_code, worker_class
from raysim.engine.backends.ray_connection import is_listening, shutdown
from raysim.engine.backends.versions import versions
from raysim.engine.chunks import Chunk, Failure, Outcome
from raysim.engine.job import Job, Replica
from raysim.engine.reducer import ATTEMPTS

DEPTH = 2  # chunks in flight per actor: one running, one ready
KEPT_REPLICAS = 8  # by each actor, in a sweep
SHARED_BYTES = 2**16  # a larger array is stored once, whichever cases use it
MOST_SPARE = 64  # actors asked for beyond the CPUs, or as many again if that is more
LONGEST_CHUNK_SECONDS = 3.0
SURVEY_SECONDS = 2.0
PATIENCE_SECONDS = 10.0
HEAD_SECONDS = 20.0  # without an answer. After 60, Ray would end this process with no word of ours


@dataclass(eq=False)
class _Actor:
    handle: Any
    loading: Any  # the call that loads the code, until it has returned
    asked_at: float = field(default_factory=time.monotonic)
    chunks: dict[Any, Chunk] = field(default_factory=dict)  # by call, oldest first
    cases: deque[int] = field(default_factory=lambda: deque(maxlen=KEPT_REPLICAS))


def _last_line(error: Exception) -> str:
    return f"{type(error).__name__}: {str(error).strip().splitlines()[-1]}"


class RayActors:
    def __init__(self, jobs: Sequence[Job], workers: int | None, is_local: bool) -> None:
        self._jobs, self._workers, self._is_local = jobs, workers, is_local
        # An object in Ray's store crosses the network once per node, however many actors read it.
        self._parts: dict[int, list[Any]] = {}  # of each case's replica
        self._arrays: dict[int, Any] = {}  # by the id of the launcher's array, while that lives
        self._code = [ray.put(part) for part in (*own_code(), versions())]
        remote: Any = ray.remote
        # The private local Ray has nobody to share with, so it may be asked for any number.
        self._class = remote(num_cpus=0 if is_local else 1, max_restarts=0)(worker_class())
        self._actors: set[_Actor] = set()
        self._calls: dict[Any, _Actor] = {}
        self._room: list[deque[_Actor]] = [deque() for _ in range(DEPTH)]  # idle actors first
        self._ready = self._failed_starts = 0
        self._surveyed_at = -SURVEY_SECONDS
        self._complained_at = -6 * PATIENCE_SECONDS
        self._wanted, self._idle_noted = 1, False
        self._first_sent_at: float | None = None
        self._heard_back = False
        head = ray.get_runtime_context().gcs_address
        self._head = head if is_listening(head) else None  # which a Ray Client never reaches
        self._silent_since: float | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._arrays.clear()
        if self._silent_since or not self._has_head():
            shutdown()
            return
        for actor in self._actors:
            ray.kill(actor.handle)

    def _has_head(self) -> bool:
        """Without it, any call that goes by way of the head would wait."""
        if self._head is None or is_listening(self._head):
            self._silent_since = None
        elif self._silent_since is None:
            self._silent_since = time.monotonic()
        return self._silent_since is None

    @property
    def size(self) -> int:
        return max(self._ready, 1)

    def has_room(self) -> bool:
        return any(self._room)

    def submit(self, chunk: Chunk) -> None:
        actor = next(queue for queue in self._room if queue).popleft()
        parts = []
        if chunk.case not in actor.cases:
            if chunk.case not in self._parts:
                self._parts[chunk.case] = self._store(self._jobs[chunk.case].replica)
            parts = self._parts[chunk.case]
            actor.cases.append(chunk.case)
        seconds = min(0.5 + self.size / 300, LONGEST_CHUNK_SECONDS)  # longer spares the reducer
        call = actor.handle.advance.remote(chunk, seconds, list(actor.cases), *parts)
        actor.chunks[call], self._calls[call] = chunk, actor
        self._offer(actor)
        self._first_sent_at = self._first_sent_at or time.monotonic()

    def forget(self, case: int) -> None:
        self._parts.pop(case, None)

    def _store(self, replica: Replica) -> list[Any]:
        """The replica's pickle, and then its large arrays, such as the graph's."""
        arrays = []

        def is_kept_inside(buffer: PickleBuffer) -> bool:
            if (raw := buffer.raw()).nbytes < SHARED_BYTES:
                return True
            if (key := id(raw.obj)) not in self._arrays:
                self._arrays[key] = ray.put(np.frombuffer(raw, np.uint8))
                weakref.finalize(raw.obj, self._arrays.pop, key, None)
            arrays.append(self._arrays[key])
            return False

        dumps: Any = cloudpickle.dumps
        pickle = dumps(replica, protocol=5, buffer_callback=is_kept_inside)
        return [ray.put(pickle), *arrays]

    def _offer(self, actor: _Actor) -> None:
        if len(actor.chunks) < DEPTH:
            self._room[len(actor.chunks)].append(actor)

    def _withdraw(self, actor: _Actor) -> None:
        if actor.loading is None and len(actor.chunks) < DEPTH:
            self._room[len(actor.chunks)].remove(actor)

    def collect(self, tracks_left: int) -> Iterator[tuple[Chunk, Outcome | Failure | None]]:
        if time.monotonic() - self._surveyed_at > SURVEY_SECONDS:
            self._survey(tracks_left)
        calls = list(self._calls)
        if not calls:
            time.sleep(0.2)
            return
        ready = ray.wait(calls, timeout=0.2)[0]
        if ready and len(calls) > 8:  # a wait costs as much as its list is long: take all that came
            ready = ray.wait(calls, num_returns=len(calls), timeout=0)[0]
        for call in ready:
            if (actor := self._calls.get(call)) is None:
                continue  # it was lost with an earlier call
            try:
                result = ray.get(call)
            except ray.exceptions.RayError as error:
                yield from self._lose(actor, error)
                continue
            del self._calls[call]
            self._withdraw(actor)
            if actor.loading is not None:
                if result is not None:
                    raise RunError(f"{result}; install the launcher's libraries on every node")
                actor.loading, self._failed_starts, self._ready = None, 0, self._ready + 1
                self._offer(actor)
                continue
            chunk = actor.chunks.pop(call)
            self._offer(actor)
            self._heard_back = True
            if isinstance(result, Outcome):  # a view would pin the whole message in Ray's store
                result.state = {name: array.copy() for name, array in result.state.items()}
            yield chunk, result

    def _dismiss(self, actor: _Actor) -> None:
        self._withdraw(actor)
        self._actors.remove(actor)
        self._calls.pop(actor.loading, None)
        if self._silent_since is None and self._has_head():
            ray.kill(actor.handle)

    def _lose(self, actor: _Actor, error: Exception) -> Iterator[tuple[Chunk, Failure | None]]:
        self._dismiss(actor)
        self._surveyed_at = -SURVEY_SECONDS
        if actor.loading is not None:
            self._failed_starts += 1
            if self._failed_starts > ATTEMPTS * self._wanted and not self._ready:
                raise RunError(f"workers keep dying as they start: {_last_line(error)}")
        else:
            self._ready -= 1
        note("a worker was lost; its chunks will be run again")
        for place, (call, chunk) in enumerate(actor.chunks.items()):
            del self._calls[call]
            yield chunk, None if place else Failure(_last_line(error))

    def _survey(self, tracks_left: int) -> None:
        """Ask for the actors that are missing, and speak up about those that do not come."""
        now = self._surveyed_at = time.monotonic()
        if not self._has_head():
            if now - (self._silent_since or now) > HEAD_SECONDS:
                raise RunError(f"the cluster's head at {self._head} has stopped answering")
            return
        resources: Any = ray.cluster_resources
        cpus = int(resources().get("CPU", 0))
        wanted = self._wanted = self._workers or max(cpus, 1)
        if wanted > tracks_left and not self._heard_back and not self._idle_noted:
            self._idle_noted = True
            note(
                f"{wanted - tracks_left} of {wanted} workers stay idle, since the job has only "
                f"{tracks_left} independent parts; more chains or draws would use them"
            )
        # Actors that wait for a CPU are the demand that makes an autoscaler add nodes.
        spare = 0 if self._workers or self._is_local else max(cpus, MOST_SPARE)
        asked = min(wanted + spare, tracks_left)
        for actor in [x for x in self._actors if x.loading][: max(len(self._actors) - asked, 0)]:
            self._dismiss(actor)
        for _ in range(asked - len(self._actors)):
            handle = self._class.remote()
            actor = _Actor(handle, handle.load.remote(*self._code))
            self._actors.add(actor)
            self._calls[actor.loading] = actor

        expected = min(wanted, tracks_left)
        waited = max((now - x.asked_at for x in self._actors if x.loading), default=0)
        late = expected - self._ready if waited > PATIENCE_SECONDS else 0
        if late > 0 and now - self._complained_at > 6 * PATIENCE_SECONDS:
            self._complained_at = now
            why = "" if self._is_local else f", for want of a free CPU among the cluster's {cpus}"
            text = f"{late} of {expected} workers have not started yet{why}"
            note(text, even_if_quiet=not self._ready)
        if not self._heard_back and self._first_sent_at and now - self._first_sent_at > 2:
            self._first_sent_at = float("inf")
            note("workers are compiling kernels, which takes some seconds, once")
