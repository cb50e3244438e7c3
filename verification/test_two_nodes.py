"""Further runs on the tests' cluster of two nodes."""

from pathlib import Path

import pytest

import raysim
from clusters import ADDRESS, HEAD, OTHER
from engine.backends import test_cluster as nodes
from engine.backends.test_cluster import is_working
from launching import HASTY, same_data, wait_for

pytestmark = pytest.mark.xdist_group("two nodes")
cluster = nodes.cluster


def draws_reference():
    return raysim.antivoter.sample("torus:33,33", draws=80_000, rng=2, workers=0)


@pytest.mark.parametrize(
    ("words", "reference"),
    [
        ("antivoter sample torus:33,33 --draws 80000 --seed 2", draws_reference),
        (nodes.LONG, nodes.long_reference),
    ],
    ids=["sample", "estimate"],
)
def test_both_nodes_work_and_the_data_are_those_of_one_process(cluster, words, reference):
    cluster.start_other()
    run = cluster.launch(f"{words} -o x.nc", RAY_ADDRESS=ADDRESS)
    wait_for(lambda: is_working(cluster, HEAD) and is_working(cluster, OTHER))
    run.finish()
    assert same_data("x.nc", reference())


def test_submit_reports_other_libraries_before_any_work(cluster):
    Path("job.toml").write_text('task = "trees.sample"\ngraph = "petersen"')
    other = "import raysim.engine.backends.versions as v; v.versions()['numba'] = '0.1.0'"
    run = cluster.launch(
        "submit job.toml --address http://127.0.0.1:8265", code=f"{other}; {HASTY}"
    )
    assert "where the launcher has 0.1.0" in run.finish(2)[1]
