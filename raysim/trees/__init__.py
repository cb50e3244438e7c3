"""Spanning trees: exact samples, exact counts, and Vigoda's chains.

A tree is given as parent(draw, node): a position in `node`, with −1 at the root.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Annotated, Any, Unpack

from raysim.core.parameters import assignment, choice, count, flag, text
from raysim.core.tasks import Draws, GraphLike, Lag, MaxSteps, Options, task
from raysim.running.python_calls import call_task

if TYPE_CHECKING:
    import xarray as xr

    from raysim.trees.conversion import edge_list, to_networkx

__all__ = [
    "couple",
    "cover",
    "edge_list",
    "estimate",
    "exact",
    "mixing",
    "sample",
    "to_networkx",
    "walk",
]

Method = Annotated[
    str, choice("All are exact; Wilson's is the fastest.", "wilson", "aldous-broder", "cftp")
]
Root = Annotated[Any, text("Label of the root; by default the first node.", "NODE")]
Weight = Annotated[
    str | None, text("Edge weights: a tree's chance is proportional to their product.", "NAME")
]
Steps = Annotated[int, count("Steps of the chain in each draw.", least=0)]
Rooted = Annotated[bool, flag("Step from root to root (MC_r), and not one move at a time (MC).")]
Start = Annotated[
    Any, assignment("The first tree: breadth-first, or each node's parent.", "bfs", least=-1)
]


def __getattr__(name: str) -> Any:
    if name in ("edge_list", "to_networkx"):
        return getattr(import_module("raysim.trees.conversion"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


@task("raysim.trees.tasks.sample")
def sample(
    graph: GraphLike,
    *,
    draws: Draws = 100,
    method: Method = "wilson",
    root: Root = None,
    weight: Weight = None,
    **options: Unpack[Options],
) -> "xr.Dataset":
    """Exactly uniform spanning trees, or weighted ones.

    Examples
    --------
    >>> ds = raysim.trees.sample("grid:4,4", draws=10, rng=1)
    >>> len(raysim.trees.edge_list(ds, draw=0))
    15
    """
    return call_task(sample, graph, options, draws=draws, method=method, root=root, weight=weight)


@task("raysim.trees.tasks.estimate")
def estimate(
    graph: GraphLike, *, draws: Draws = 10_000, weight: Weight = None, **options: Unpack[Options]
) -> "xr.Dataset":
    """How often each edge is in the tree, without storing the trees.

    Examples
    --------
    >>> ds = raysim.trees.estimate("petersen", rng=1)
    >>> bool((abs(ds.edge_frequency - 0.6) < 4 * ds.edge_frequency_se).all())
    True
    """
    return call_task(estimate, graph, options, draws=draws, weight=weight)


@task("raysim.trees.tasks.exact")
def exact(graph: GraphLike, *, weight: Weight = None, **options: Unpack[Options]) -> "xr.Dataset":
    """The number of spanning trees, and each edge's probability.

    Gives log_count; the whole number, on up to 500 nodes, as the attribute `count`; and
    edge_probability(edge) on up to 5,000 nodes.

    Examples
    --------
    >>> raysim.trees.exact("petersen").attrs["count"]
    2000
    """
    return call_task(exact, graph, options, weight=weight)


@task("raysim.trees.tasks.walk")
def walk(
    graph: GraphLike,
    *,
    steps: Steps = 10_000,
    draws: Draws = 100,
    rooted: Rooted = False,
    root: Root = None,
    start: Start = "bfs",
    **options: Unpack[Options],
) -> "xr.Dataset":
    """Trees after some steps of the lazy chain MC, or of MC_r.

    Examples
    --------
    >>> ds = raysim.trees.walk("wheel:6", steps=50, rooted=True, root=3, rng=1)
    >>> bool((ds.parent.sel(node=3) == -1).all())
    True
    """
    run = {"steps": steps, "draws": draws, "rooted": rooted, "root": root, "start": start}
    return call_task(walk, graph, options, **run)


@task("raysim.trees.tasks.couple")
def couple(
    graph: GraphLike,
    *,
    draws: Draws = 1000,
    root: Root = None,
    max_steps: MaxSteps = 10**18,
    **options: Unpack[Options],
) -> "xr.Dataset":
    """Coupling times of shared excursions, beside Lemma 4.4.

    The coupling time is in lazy steps, and the same walk's cover time in plain steps.

    Examples
    --------
    >>> ds = raysim.trees.couple("cycle:7", rng=1)
    >>> float(ds.bound)
    84.0
    """
    return call_task(couple, graph, options, draws=draws, root=root, max_steps=max_steps)


@task("raysim.trees.tasks.cover")
def cover(
    graph: GraphLike, *, draws: Draws = 1000, root: Root = None, **options: Unpack[Options]
) -> "xr.Dataset":
    """Cover times of the simple random walk, beside the known bounds.

    Examples
    --------
    >>> round(float(raysim.trees.cover("cycle:7", draws=10**5, rng=1).cover_time.mean()))
    21
    """
    return call_task(cover, graph, options, draws=draws, root=root)


@task("raysim.trees.tasks.mixing")
def mixing(
    graph: GraphLike,
    *,
    draws: Draws = 1000,
    lag: Lag = None,
    start: Start = "bfs",
    root: Root = None,
    max_steps: MaxSteps = 10**18,
    **options: Unpack[Options],
) -> "xr.Dataset":
    """An upper bound on MC_r's distance to uniform after t steps.

    Gives tv_upper(t) by coupling with exact draws, the true tv_exact(t) on small graphs, and
    tv_bound(t) where Lemma 4.4 applies.

    Examples
    --------
    >>> ds = raysim.trees.mixing("wheel:5", rng=1)
    >>> bool(ds.tv_exact[-1] < 0.05)
    True
    """
    run = {"draws": draws, "lag": lag, "start": start, "root": root, "max_steps": max_steps}
    return call_task(mixing, graph, options, **run)
