"""The antivoter model: a node takes the opposite of a neighbour's colour.

On any connected graph with an odd cycle the chain has one stationary law. W is the number of nodes
coloured 1.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Annotated, Any, Unpack

from raysim.core.parameters import assignment, choice, count
from raysim.core.tasks import Draws, GraphLike, Lag, MaxSteps, Options, task
from raysim.running.python_calls import call_task
from raysim.spins.parameters import (
    BurnIn,
    Chains,
    Exact,
    Lanes,
    Particles,
    PathSteps,
    Rounds,
    Start,
    Starts,
    States,
    Steps,
    Systems,
    Tolerance,
)

if TYPE_CHECKING:
    import xarray as xr

    from raysim.antivoter import stein
    from raysim.spins.estimation.error_bars import estimate_from_sums

__all__ = [
    "couple",
    "estimate",
    "estimate_from_sums",
    "exact",
    "mixing",
    "sample",
    "stein",
    "tails",
]

Coupling = Annotated[
    str, choice("Every start at once (Theorem 5.1), or two copies (5.2).", "complete", "pair")
]
FirstStart = Annotated[
    Any, assignment("Start of the first copy; by default the slowest found.", "zeros", "ones")
]
OtherStart = Annotated[
    Any, assignment("Start of the second copy; by default the opposite.", "zeros", "ones")
]
Patience = Annotated[
    int | None,
    count(
        "Give up on a pair after this many steps. On an irregular graph with no lag, the default "
        "is 20 n² ln n, and at least 3e7."
    ),
]


def __getattr__(name: str) -> Any:
    if name == "stein":
        return import_module("raysim.antivoter.stein")
    if name == "estimate_from_sums":
        return import_module("raysim.spins.estimation.error_bars").estimate_from_sums
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


@task("raysim.spins.tasks.sample")
def sample(
    graph: GraphLike, *, draws: Draws = 1000, states: States = True, **options: Unpack[Options]
) -> "xr.Dataset":
    """Exact stationary draws, by coupling from the past.

    Gives state(draw, node), W(draw) and coupling_time(draw).

    Examples
    --------
    >>> ds = raysim.antivoter.sample("petersen", draws=100, rng=1)
    >>> ds.state.shape
    (100, 10)
    """
    return call_task(sample, graph, options, draws=draws, states=states)


@task("raysim.spins.tasks.estimate")
def estimate(
    graph: GraphLike,
    *,
    steps: Steps = None,
    chains: Chains = None,
    lanes: Lanes = None,
    starts: Starts = None,
    path_steps: PathSteps = None,
    tolerance: Tolerance = None,
    exact: Exact = None,
    **options: Unpack[Options],
) -> "xr.Dataset":
    """The law of W, with error bars.

    Gives probability(w), the best estimate; stein(w) and frequency(w), the two that it is made
    from; the tallies behind them; and the exact law where that is cheap. One chain of one lane is
    the single path of Huber and Reinert.

    Examples
    --------
    >>> ds = raysim.antivoter.estimate("multipartite:3,10", steps=10**6, rng=1)
    >>> bool(ds.probability_tv_error < ds.frequency_tv_error < 0.01)
    True
    """
    shape = {"chains": chains, "lanes": lanes, "starts": starts, "path_steps": path_steps}
    return call_task(
        estimate, graph, options, steps=steps, **shape, tolerance=tolerance, exact=exact
    )


@task("raysim.spins.tasks.exact")
def exact(graph: GraphLike, **options: Unpack[Options]) -> "xr.Dataset":
    """The exact law of W, its variance, and the pair correlations.

    The law is found on complete and complete multipartite graphs, and on any graph of up to 20
    nodes; the variance and the correlations on up to 2,000 nodes.

    Examples
    --------
    >>> round(13 * float(raysim.antivoter.exact("petersen").variance), 9)
    10.0
    """
    return call_task(exact, graph, options)


@task("raysim.antivoter.tasks.couple")
def couple(
    graph: GraphLike,
    *,
    draws: Draws = 1000,
    coupling: Coupling = "complete",
    start: FirstStart = None,
    other_start: OtherStart = None,
    max_steps: MaxSteps = 10**18,
    **options: Unpack[Options],
) -> "xr.Dataset":
    """Coupling times, beside the bounds of Theorems 5.1 and 5.2.

    Only the pair coupling bounds the mixing time: the complete one leaves a colour flip open.

    Examples
    --------
    >>> ds = raysim.antivoter.couple("petersen", coupling="pair", rng=1)
    >>> bool(ds.coupling_time.mean() < ds.bound)
    True
    """
    starts = {"start": start, "other_start": other_start}
    return call_task(
        couple, graph, options, draws=draws, coupling=coupling, **starts, max_steps=max_steps
    )


@task("raysim.spins.tasks.tails")
def tails(
    graph: GraphLike,
    *,
    particles: Particles = None,
    rounds: Rounds = None,
    burn_in: BurnIn = None,
    chains: Systems = 32,
    **options: Unpack[Options],
) -> "xr.Dataset":
    """The probability of every value of W, however small.

    Gives log_probability(w), a natural logarithm, and its standard error. Where the particles fall
    short, up to 20 nodes are enumerated, and on up to 400 more particles run backwards in time. A
    level that is still out of reach is NaN.

    Examples
    --------
    >>> ds = raysim.antivoter.tails("multipartite:3,10", rng=1)
    >>> round(float(ds.log_probability.sel(w=1)))
    -35
    """
    shape = {"particles": particles, "rounds": rounds, "burn_in": burn_in, "chains": chains}
    return call_task(tails, graph, options, **shape)


@task("raysim.spins.tasks.mixing")
def mixing(
    graph: GraphLike,
    *,
    draws: Draws = 1000,
    lag: Lag = None,
    start: Start = "zeros",
    max_steps: Patience = None,
    **options: Unpack[Options],
) -> "xr.Dataset":
    """An upper bound on the distance to stationarity after t steps.

    Gives tv_upper(t) by coupling with exact draws, the true tv_exact(t) on small graphs, and
    tv_bound(t) where a theorem applies.

    Examples
    --------
    >>> ds = raysim.antivoter.mixing("petersen", rng=1)
    >>> bool(ds.tv_exact[-1] < ds.tv_upper[-1] < 0.05)
    True
    """
    return call_task(mixing, graph, options, draws=draws, lag=lag, start=start, max_steps=max_steps)
