"""Ray actors, which follow the cluster as nodes join and die.

Ray's own retries are off, since they would restart an actor silently. A lost chunk goes back to
the reducer, which still holds the state that it started from.
"""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import ray
from ray.exceptions import RayError

from raysim.core.errors import RunError
from raysim.core.limits import require_memory
from raysim.core.messages import note
from raysim.engine.backends.ray_code_shipping import own_code, worker_class
from raysim.engine.chunks import Chunk, Failure, Outcome
from raysim.engine.job import Replica
from raysim.engine.reducer import ATTEMPTS

DEPTH = 2  # chunks in flight per actor: one running, one ready
KEPT_REPLICAS = 8  # by each actor, in a sweep
ACTOR_BYTES = 200 * 10**6
LONGEST_CHUNK_SECONDS = 3.0
SURVEY_SECONDS = 2.0
PATIENCE_SECONDS = 10.0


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
    def __init__(self, replicas: Sequence[Replica], workers: int | None, is_local: bool) -> None:
        if is_local and workers:
            require_memory(workers * ACTOR_BYTES, f"{workers} workers", "ask for fewer")
        self._replicas, self._workers, self._is_local = replicas, workers, is_local
        # An object in Ray's store crosses the network once per node, however many actors read it.
        self._stored: dict[int, Any] = {}
        self._code = [ray.put(part) for part in own_code()]
        remote: Any = ray.remote
        # The private local Ray has nobody to share with, so it may be asked for any number.
        self._class = remote(num_cpus=0 if is_local else 1, max_restarts=0)(worker_class())
        self._actors: set[_Actor] = set()
        self._calls: dict[Any, _Actor] = {}
        self._room: list[deque[_Actor]] = [deque() for _ in range(DEPTH)]  # idle actors first
        self._failed_starts = 0
        self._surveyed_at = -SURVEY_SECONDS
        self._complained_at = -6 * PATIENCE_SECONDS
        self._idle_noted = False
        self._first_sent_at: float | None = None
        self._heard_back = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for actor in self._actors:
            ray.kill(actor.handle)

    @property
    def size(self) -> int:
        return max(len(self._actors), 1)

    def has_room(self) -> bool:
        return any(self._room)

    def submit(self, chunk: Chunk) -> None:
        actor = next(queue for queue in self._room if queue).popleft()
        replica = None
        if chunk.case not in actor.cases:
            if chunk.case not in self._stored:
                self._stored[chunk.case] = ray.put(self._replicas[chunk.case])
            replica = self._stored[chunk.case]
            actor.cases.append(chunk.case)
        seconds = min(0.5 + self.size / 300, LONGEST_CHUNK_SECONDS)  # longer spares the reducer
        call = actor.handle.advance.remote(chunk, seconds, replica, list(actor.cases))
        actor.chunks[call], self._calls[call] = chunk, actor
        self._offer(actor)
        self._first_sent_at = self._first_sent_at or time.monotonic()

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
            except RayError as error:
                yield from self._lose(actor, error)
                continue
            del self._calls[call]
            self._withdraw(actor)
            if actor.loading is not None:
                if result is not None:
                    raise RunError(f"{result}; install raysim's dependencies on every node")
                actor.loading, self._failed_starts = None, 0
                self._offer(actor)
                continue
            chunk = actor.chunks.pop(call)
            self._offer(actor)
            self._heard_back = True
            if isinstance(result, Outcome):  # a view would pin the whole message in Ray's store
                result.state = {name: array.copy() for name, array in result.state.items()}
            yield chunk, result

    def _lose(self, actor: _Actor, error: RayError) -> Iterator[tuple[Chunk, Failure | None]]:
        self._withdraw(actor)
        self._actors.remove(actor)
        ray.kill(actor.handle)
        self._surveyed_at = -SURVEY_SECONDS
        if actor.loading is not None:
            del self._calls[actor.loading]
            self._failed_starts += 1
            has_workers = any(other.loading is None for other in self._actors)
            if self._failed_starts > ATTEMPTS * self.size and not has_workers:
                raise RunError(f"workers keep dying as they start: {_last_line(error)}")
        note("a worker was lost; its chunks will be run again")
        for place, (call, chunk) in enumerate(actor.chunks.items()):
            del self._calls[call]
            yield chunk, None if place else Failure(_last_line(error))

    def _survey(self, tracks_left: int) -> None:
        """Ask for the actors that are missing, and speak up about those that do not come."""
        now = self._surveyed_at = time.monotonic()
        resources: Any = ray.cluster_resources
        cpus = int(resources().get("CPU", 0))
        wanted = self._workers or max(cpus, 1)
        if wanted > tracks_left and not self._heard_back and not self._idle_noted:
            self._idle_noted = True
            note(
                f"{wanted - tracks_left} of {wanted} workers stay idle, since the job has only "
                f"{tracks_left} independent parts; more chains or draws would use them"
            )
        for _ in range(min(wanted, tracks_left) - len(self._actors)):
            handle = self._class.remote()
            actor = _Actor(handle, handle.load.remote(*self._code))
            self._actors.add(actor)
            self._calls[actor.loading] = actor

        late = sum(
            actor.loading is not None and now - actor.asked_at > PATIENCE_SECONDS
            for actor in self._actors
        )
        if late and now - self._complained_at > 6 * PATIENCE_SECONDS:
            self._complained_at = now
            why = "" if self._is_local else f", for want of a free CPU among the cluster's {cpus}"
            text = f"{late} of {len(self._actors)} workers have not started yet{why}"
            note(text, even_if_quiet=late == len(self._actors))
        if not self._heard_back and self._first_sent_at and now - self._first_sent_at > 2:
            self._first_sent_at = float("inf")
            note("workers are compiling kernels, which takes some seconds, once")
