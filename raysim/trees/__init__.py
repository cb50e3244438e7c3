"""Spanning trees: exact samples, exact counts, and Vigoda's chains.

A tree is given as parent(draw, node): a position in `node`, with −1 at the root.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from raysim.core.tasks import Task
from raysim.running.python_calls import task
from raysim.trees.parameters import Couple, Cover, Estimate, Exact, Mixing, Sample, Walk

if TYPE_CHECKING:
    from raysim.trees.conversion import edge_list, to_networkx

__all__ = ["edge_list", "to_networkx"]  # and each task


def __getattr__(name: str) -> Any:
    if name in __all__:
        return getattr(import_module("raysim.trees.conversion"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


@task(Sample)
def sample() -> Task[Sample]:
    """Exactly uniform spanning trees, or weighted ones.

    Examples
    --------
    >>> ds = raysim.trees.sample("grid:4,4", draws=10, rng=1)
    >>> len(raysim.trees.edge_list(ds, draw=0))
    15
    """
    from raysim.trees.tasks.sample import TASK

    return TASK


@task(Estimate)
def estimate() -> Task[Estimate]:
    """How often each edge is in the tree, without storing the trees.

    Examples
    --------
    >>> ds = raysim.trees.estimate("petersen", rng=1)
    >>> bool((abs(ds.edge_frequency - 0.6) < 4 * ds.edge_frequency_se).all())
    True
    """
    from raysim.trees.tasks.estimate import TASK

    return TASK


@task(Exact)
def exact() -> Task[Exact]:
    """The number of spanning trees, and each edge's probability.

    Gives log_count; the whole number, on up to 500 nodes, as the attribute `count`; and
    edge_probability(edge) on up to 5,000 nodes.

    Examples
    --------
    >>> raysim.trees.exact("petersen").attrs["count"]
    2000
    """
    from raysim.trees.tasks.exact import TASK

    return TASK


@task(Walk)
def walk() -> Task[Walk]:
    """Trees after some steps of the lazy chain MC, or of MC_r.

    Examples
    --------
    >>> ds = raysim.trees.walk("wheel:6", steps=50, rooted=True, root=3, rng=1)
    >>> bool((ds.parent.sel(node=3) == -1).all())
    True
    """
    from raysim.trees.tasks.walk import TASK

    return TASK


@task(Couple)
def couple() -> Task[Couple]:
    """Coupling times of shared excursions, beside Lemma 4.4.

    The coupling time is in lazy steps, and the same walk's cover time in plain steps.

    Examples
    --------
    >>> ds = raysim.trees.couple("cycle:7", rng=1)
    >>> float(ds.bound)
    84.0
    """
    from raysim.trees.tasks.couple import TASK

    return TASK


@task(Cover)
def cover() -> Task[Cover]:
    """Cover times of the simple random walk, beside the known bounds.

    Examples
    --------
    >>> round(float(raysim.trees.cover("cycle:7", draws=10**5, rng=1).cover_time.mean()))
    21
    """
    from raysim.trees.tasks.cover import TASK

    return TASK


@task(Mixing)
def mixing() -> Task[Mixing]:
    """An upper bound on MC_r's distance to uniform after t steps.

    Gives tv_upper(t) by coupling with exact draws, the true tv_exact(t) on small graphs, and
    tv_bound(t) where Lemma 4.4 applies.

    Examples
    --------
    >>> ds = raysim.trees.mixing("wheel:5", rng=1)
    >>> bool(ds.tv_exact[-1] < 0.05)
    True
    """
    from raysim.trees.tasks.mixing import TASK

    return TASK
