import os
import signal
import threading
import time
from pathlib import Path

import pytest

import raysim
from every_task import OTHER_METHODS, SIMULATIONS, call
from launching import HASTY, Launcher, marked, same_data, wait_for
from raysim.engine.backends import choice, in_process


@pytest.fixture
def workers(monkeypatch):
    """Four cores, on which even the briefest chunk is worth a thread. Gives the threads used."""
    used, run_chunk = set(), in_process.run_chunk

    def watched(*arguments):
        used.add(threading.current_thread())
        time.sleep(0.001)
        return run_chunk(*arguments)

    monkeypatch.setattr(in_process, "run_chunk", watched)
    monkeypatch.setattr(in_process, "BRIEF_SECONDS", 0)
    monkeypatch.setattr(choice, "cores", lambda: 4)
    return used


@pytest.mark.parametrize(("name", "parameters"), [*SIMULATIONS.items(), *OTHER_METHODS[:3]])
def test_threads_give_the_data_of_one_thread(name, parameters, workers):
    reference = call(name, **parameters, rng=1, workers=0)
    assert workers == {threading.current_thread()}
    assert call(name, **parameters, rng=1).equals(reference)
    assert len(workers) > 1 and not any(thread.name == "raysim" for thread in threading.enumerate())


def test_threads_are_no_more_than_the_cores_or_than_fit_in_memory(workers, monkeypatch):
    for free, expected in (10**9, 4), (2 * 6 * 24 * 900 + 1000, 2), (1, 0):
        workers.clear()
        monkeypatch.setattr(choice, "free_memory", lambda free=free: free)
        raysim.trees.estimate("grid:30,30", draws=1600)
        assert len(workers - {threading.current_thread()}) == expected


def test_a_jobs_server_in_the_environment_leaves_a_run_local(monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", "http://127.0.0.1:8265")
    assert raysim.trees.sample("petersen", rng=1).equals(
        raysim.trees.sample("petersen", rng=1, workers=0)
    )


def test_an_unverified_ray_is_not_started(workers, monkeypatch, capsys):
    monkeypatch.setattr("raysim.engine.backends.versions.VERIFIED_RAYS", ())
    raysim.trees.sample("petersen", workers=3)
    assert (
        len(workers - {threading.current_thread()}) == 3 and "on threads" in capsys.readouterr().err
    )


@pytest.mark.parametrize("is_compiling", [False, True])
def test_ctrl_c_stops_threads_within_two_seconds_and_the_run_resumes(is_compiling):
    reference = raysim.antivoter.estimate("wheel:40", steps=10**9, rng=1, workers=0)
    cache = {"NUMBA_CACHE_DIR": str(Path("empty").absolute())} if is_compiling else {}
    code = f"import raysim.engine.backends.choice as c; c.cores = lambda: 2; {HASTY}"
    run = Launcher("antivoter estimate wheel:40 --steps 1e9 --seed 1 -o x.nc", code=code, **cache)
    if is_compiling:
        wait_for(lambda: list(Path("empty").glob("*/*/*draw_states*")))
    else:
        wait_for(Path("x.nc.checkpoint/rows-0").exists)
    process = marked(run.mark)[0]
    spent = sum(process.cpu_times()[:2])  # a clock would also count other tests' turns
    os.killpg(run.process.pid, signal.SIGINT)
    wait_for(lambda: "To go on" in run.stderr.read_text())
    assert sum(process.cpu_times()[:2]) - spent < 2
    run.finish(130)
    raysim.resume("x.nc")
    assert same_data("x.nc", reference)
