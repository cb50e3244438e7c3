"""Running jobs to their end, in the place that suits them."""

import os
import sys
import time
from collections.abc import Callable, Sequence

from raysim.core.errors import RunError
from raysim.core.limits import require_memory
from raysim.core.messages import note
from raysim.core.resources import cores, free_memory
from raysim.engine.backends.in_process import InProcess
from raysim.engine.backends.versions import UNVERIFIED, is_verified_local
from raysim.engine.ledger import Ledger
from raysim.engine.progress_bar import progress_bar
from raysim.engine.reducer import Reducer
from raysim.engine.signals import Signals

TRIAL_SECONDS = 60.0  # on threads. Only then is a job's pace trusted
WORTH_MOVING_SECONDS = 120.0  # of work left, of which Ray's start is a twentieth
ACTOR_BYTES = 250 * 10**6  # before it has any work


def run_jobs(
    ledgers: Sequence[Ledger],
    workers: int | None,
    address: str | None,
    signals: Signals,
    save: Callable[[], None],
    on_finish: Callable[[int], None] = lambda job: None,
) -> None:
    """With no word on workers or cluster, run on threads, and move to Ray if the job is long."""
    jobs, owner = [ledger.job for ledger in ledgers], _ray_owner()
    address = address or _cluster_in_environment()
    is_local = address is None and owner != "caller"
    total, done = sum(job.work for job in jobs), sum(ledger.work for ledger in ledgers)
    began = time.monotonic()

    def room_for(overhead: int) -> int:
        return free_memory() // (overhead + max(job.worker_bytes for job in jobs) + 1)

    def most_threads() -> int:
        tracks = sum(job.tracks for job in jobs)  # a later stage may have them all going again
        return 1 if workers == 0 else min(workers or cores(), tracks, room_for(0))

    def ray_pays() -> bool:
        nonlocal began, done
        if (seconds := time.monotonic() - began) < TRIAL_SECONDS:
            return False
        left = seconds * (total - reducer.work) / max(reducer.work - done, 1)
        is_wide = 1 < min(cores(), reducer.tracks_left) <= room_for(ACTOR_BYTES)
        if left > WORTH_MOVING_SECONDS and is_wide and owner != "parent" and is_verified_local():
            return True
        began, done = time.monotonic(), reducer.work
        return False

    def on_threads(until: Callable[[], bool] = lambda: False) -> None:
        with InProcess(jobs, most_threads) as threads:
            reducer.drive(threads, until)

    with progress_bar(done, total, jobs[0].unit) as show:
        reducer = Reducer(ledgers, signals, save, show, on_finish)
        if workers and is_local and not is_verified_local():
            note(f"running on threads: {UNVERIFIED}")
            on_threads()
        elif workers == 0:
            on_threads()
        elif workers is None and is_local:
            on_threads(until=ray_pays)
        if not reducer.tracks_left:
            return
        from raysim.engine.backends.ray_connection import connect

        if workers and is_local:
            each = ACTOR_BYTES + max(job.worker_bytes for job in jobs)
            require_memory(workers * each, f"{workers} workers", "ask for fewer")
        try:
            connect(address)
        except RunError as error:
            if workers or not is_local:
                raise
            note(f"staying on threads: {error}")
            on_threads()
            return
        from raysim.engine.backends.ray_actors import RayActors

        with RayActors(jobs, workers, is_local) as actors:
            reducer.drive(actors)


def _cluster_in_environment() -> str | None:
    """Ray's own tools also take RAY_ADDRESS for a Jobs server, which is not a cluster to join."""
    address = os.environ.get("RAY_ADDRESS", "")
    return None if address.startswith(("http://", "https://")) else address or None


def _ray_owner() -> str | None:
    """Who started the Ray that this process is connected to, if any. Does not import Ray."""
    if "ray" not in sys.modules:
        return None
    from raysim.engine.backends.ray_connection import owner

    return owner()
