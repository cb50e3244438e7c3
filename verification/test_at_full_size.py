"""Tests that the default run makes only in small."""

import pytest

from engine.backends import test_ray as on_ray
from graphs.readers import test_writers as writers
from raysim.running.experiment_files import presets
from running import test_sweeps as sweeps


@pytest.mark.parametrize("name", presets())
def test_every_preset(name, local_ray):
    sweeps.test_presets_give_data_and_figures(name, local_ray)


@pytest.mark.parametrize("name", writers.WRITERS)
def test_300_graphs_from_every_writer(name):
    writers.test_a_written_graph_comes_back_or_is_refused(name, 300)


def test_draws_from_every_interface_and_worker_count(local_ray):
    on_ray.test_one_seed_gives_one_result_from_every_interface_and_worker_count(
        "sample", "draws", 5000
    )


def test_5_gb_of_draws_stream_in_bounded_memory():
    on_ray.test_draws_stream_in_bounded_memory(5, "pass")
