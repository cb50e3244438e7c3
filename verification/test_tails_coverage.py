import numpy as np
import pytest

from raysim import antivoter, voter
from raysim.spins.tails.estimators import backward_law
from spins.test_tails import FLORENTINE, backward_logs, backward_systems, errors


@pytest.mark.parametrize("graph", ["star:12", "star:30"])
def test_stars_with_rare_mutation_over_many_seeds(graph):
    scores = []
    for seed in range(40):
        ds = voter.tails(graph, mutation=(1e-4, 1e-4), rng=seed, workers=0)
        score = abs(ds.log_probability - ds.log_exact) / ds.log_probability_se
        scores.extend(score[~ds.is_exact].values)
    print(graph, np.mean(np.array(scores) < 1.96), max(scores))
    assert np.mean(np.array(scores) < 1.96) > 0.9 and max(scores) < 4.5


@pytest.mark.parametrize("graph", ["torus:3,5", "barbell:5,6", "lollipop:3,9", "regular:3,18"])
@pytest.mark.parametrize("particles", [150, 1500])
def test_backward_intervals_cover_over_100_seeds(graph, particles):
    logs = backward_logs(graph, 1, particles, systems=1600).reshape(100, 16, -1)
    error, se = np.array([backward_law(run) for run in logs])[..., 1:].transpose(1, 0, 2)
    missed = (np.abs(error) > 1.96 * se).mean(0)
    print(graph, particles, missed, np.isnan(se).mean(0), np.median(se, 0).round(2))
    assert missed.max() <= 0.15 and missed.mean() <= 0.1


@pytest.mark.parametrize("graph", ["torus:9,9", "regular:3,80", "small-world:80,4,0.05"])
def test_wide_backward_intervals_cover_what_fifty_times_the_particles_give(graph):
    """With few particles the logs spread as they do on the 15 by 15 torus."""
    truth = backward_law(backward_systems(graph, 2, 60_000, 10))[0][1:28]
    runs = backward_systems(graph, 1, 1200, 400).reshape(25, 16, -1)
    logs, se = np.array([backward_law(run) for run in runs])[..., 1:28].transpose(1, 0, 2)
    missed = np.abs(logs - truth) > 1.96 * se
    print(graph, missed.mean(), missed.mean(0).max(), np.nanmedian(se))
    assert missed.mean() <= 0.05 and missed.mean(0).max() <= 0.12


@pytest.mark.parametrize("graph", ["multipartite:3,10", FLORENTINE], ids=str)
def test_intervals_cover_every_level_over_100_seeds(graph):
    found = np.array([errors(antivoter.tails(graph, rng=seed, workers=0)) for seed in range(100)])
    covered = (np.abs(found[:, 0]) < 1.96 * found[:, 1]).mean(0)
    print(graph, covered, np.abs(found[:, 0]).max())
    assert covered.min() >= 0.9


def test_all_299_levels_of_the_papers_graph(local_ray):
    error, _ = errors(antivoter.tails("multipartite:3,100", rng=1))
    assert len(error) == 299 and np.abs(error).max() < 0.02
