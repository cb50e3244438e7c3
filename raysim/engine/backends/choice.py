"""Running jobs to their end, in the place that suits them."""

import os
import sys
from collections.abc import Callable, Sequence

from raysim.core.resources import cores
from raysim.engine.backends.in_process import InProcess
from raysim.engine.ledger import Ledger
from raysim.engine.progress_bar import progress_bar
from raysim.engine.reducer import Reducer
from raysim.engine.signals import Signals

RAY_START_SECONDS = 6.0
ACTOR_START_SECONDS = 1.5
TRIAL_SECONDS = 1.0


def run_jobs(
    ledgers: Sequence[Ledger],
    workers: int | None,
    address: str | None,
    signals: Signals,
    save: Callable[[], None],
) -> None:
    """With no word on workers or cluster, start here and move to Ray if the pace shows it pays."""
    replicas = [ledger.job.replica for ledger in ledgers]
    address = address or os.environ.get("RAY_ADDRESS") or None
    total, done = sum(x.job.work for x in ledgers), sum(x.work for x in ledgers)
    with progress_bar(done, total, ledgers[0].job.unit) as show:
        reducer = Reducer(ledgers, signals, save, show)
        here = InProcess(replicas)
        owner = _ray_owner()

        def ray_pays() -> bool:
            start = ACTOR_START_SECONDS if owner else RAY_START_SECONDS
            if here.seconds < TRIAL_SECONDS:
                return False
            # With no draw finished yet, guess that the first is about to be.
            left = here.seconds * (total - reducer.work) / max(reducer.work - done, 1)
            return left * (1 - 1 / min(cores(), reducer.tracks_left)) > start

        if workers == 0 or (owner == "parent" and workers is None and address is None):
            reducer.drive(here)
        elif workers is None and address is None and owner != "caller":
            reducer.drive(here, until=ray_pays)
        if reducer.tracks_left:
            from raysim.engine.backends.ray_actors import RayActors
            from raysim.engine.backends.ray_connection import connect

            with RayActors(replicas, workers, is_local=connect(address)) as actors:
                reducer.drive(actors)


def _ray_owner() -> str | None:
    """Who started the Ray that this process is connected to, if any. Does not import Ray."""
    if "ray" not in sys.modules:
        return None
    from raysim.engine.backends.ray_connection import owner

    return owner()
