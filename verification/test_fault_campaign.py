"""The fault tests, with many more seeds: 200 runs, on actors, threads, one thread and two nodes."""

import signal

import pytest

from engine import test_faults as faults
from engine.backends import test_cluster as nodes

cluster = nodes.cluster


@pytest.mark.parametrize("seed", range(20))
def test_actors_are_killed(seed):
    faults.test_actors_are_killed(seed)


@pytest.mark.parametrize("seed", range(81))
def test_the_launcher_is_killed_and_resumed(seed):
    faults.test_the_launcher_is_killed_and_resumed(seed)


@pytest.mark.parametrize("seed", range(45))
def test_the_disk_fills(seed):
    faults.test_the_disk_fills(seed)


@pytest.mark.parametrize("seed", range(45))
def test_a_signal(seed):
    number = signal.SIGTERM if seed % 2 else signal.SIGINT
    faults.test_a_signal_stops_the_run_and_prints_how_to_go_on(number, seed)


@pytest.mark.xdist_group("cluster")
@pytest.mark.parametrize("seed", range(9))
def test_a_node_dies(cluster, seed):
    nodes.test_a_dead_node_changes_nothing(cluster, seed)
