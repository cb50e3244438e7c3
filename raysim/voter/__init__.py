"""The voter model with mutation: a node copies a neighbour, or mutates.

An updated node becomes 1 with chance α1, 0 with chance α2, and otherwise takes the colour of a
uniform neighbour. Any graph without isolated nodes will do. W is the number of nodes coloured 1.
"""

from typing import TYPE_CHECKING, Annotated, Any, Unpack

from raysim.core.errors import InputError
from raysim.core.parameters import Kind, assignment, parse_count, parse_probability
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

__all__ = ["couple", "estimate", "exact", "mixing", "moran_mutation", "sample", "tails"]

SMALLEST_RATE = 1e-9  # a rarer mutation would let coupling times overflow on the largest graphs


def _parse_mutation(name: str, value: Any) -> tuple[float, float]:
    rates = value.split(",") if isinstance(value, str) else value
    if not hasattr(rates, "__len__") or len(rates) != 2:
        raise InputError(
            f"{name} must be two rates, such as 0.01,0.02, not {value!r}; "
            "a sweep is a list of such pairs"
        )
    to_one, to_zero = (parse_probability(f"each rate of {name}", rate) for rate in rates)
    if to_one + to_zero > 1:
        raise InputError(f"the rates of {name} must sum to at most 1, not {to_one} + {to_zero}")
    if to_one + to_zero == 0:
        raise InputError(
            "with no mutation the voter model ends in consensus, and has no single stationary "
            "law; give a rate above 0, or time the consensus with `voter couple`"
        )
    if 0 < to_one < SMALLEST_RATE or 0 < to_zero < SMALLEST_RATE:
        raise InputError(f"each rate of {name} must be 0 or at least {SMALLEST_RATE}, not {value}")
    return to_one, to_zero


Mutation = Annotated[
    Any,
    Kind("Chances that an updated node becomes 1, and 0.", "α1,α2", _parse_mutation, is_list=True),
]
Opinions = Annotated[
    Any, assignment("Each node's opinion at the start, a whole number.", "distinct")
]


def moran_mutation(n: int, alpha1: float, alpha2: float) -> tuple[float, float]:
    """The rates at which the voter model on K_n has the Moran model's stationary law.

    In Huber and Reinert's Moran model the individual that dies may be its own parent. Such a step
    changes nothing, and leaving those steps out only rescales the rates.

    Examples
    --------
    >>> rates = raysim.voter.moran_mutation(20, 0.05, 0.05)
    >>> law = raysim.voter.exact("complete:20", mutation=rates).exact
    """
    to_one, to_zero = _parse_mutation("mutation", (alpha1, alpha2))
    changing = 1 - (1 - to_one - to_zero) / parse_count("n", n, least=2)
    return to_one / changing, to_zero / changing


@task("raysim.spins.tasks.sample")
def sample(
    graph: GraphLike,
    *,
    mutation: Mutation,
    draws: Draws = 1000,
    states: States = True,
    **options: Unpack[Options],
) -> "xr.Dataset":
    """Exact stationary draws, by coupling from the past.

    Gives state(draw, node), W(draw) and coupling_time(draw).

    Examples
    --------
    >>> raysim.voter.sample("grid:4,4", mutation=(0.1, 0.2), draws=100, rng=1).state.shape
    (100, 16)
    """
    return call_task(sample, graph, options, mutation=mutation, draws=draws, states=states)


@task("raysim.spins.tasks.estimate")
def estimate(
    graph: GraphLike,
    *,
    mutation: Mutation,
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
    from; the tallies behind them; and the exact law where that is cheap.

    Examples
    --------
    >>> ds = raysim.voter.estimate("wheel:8", mutation=(0.1, 0.2), tolerance=0.01, rng=1)
    >>> ds.stopped_by
    'tolerance'
    """
    shape = {"chains": chains, "lanes": lanes, "starts": starts, "path_steps": path_steps}
    return call_task(
        estimate,
        graph,
        options,
        mutation=mutation,
        steps=steps,
        **shape,
        tolerance=tolerance,
        exact=exact,
    )


@task("raysim.spins.tasks.exact")
def exact(graph: GraphLike, *, mutation: Mutation, **options: Unpack[Options]) -> "xr.Dataset":
    """The exact law of W, its variance, and the pair correlations.

    The law is found on complete and complete multipartite graphs, and on any graph of up to 20
    nodes; the variance and the correlations on up to 2,000 nodes.

    Examples
    --------
    >>> raysim.voter.exact("complete:3", mutation=(0.25, 0.25)).exact.values.round(6)
    array([0.25, 0.25, 0.25, 0.25])
    """
    return call_task(exact, graph, options, mutation=mutation)


@task("raysim.voter.tasks.couple")
def couple(
    graph: GraphLike,
    *,
    draws: Draws = 1000,
    start: Opinions = "distinct",
    max_steps: MaxSteps = 10**18,
    **options: Unpack[Options],
) -> "xr.Dataset":
    """Times to consensus, without mutation, on a connected graph.

    Examples
    --------
    >>> ds = raysim.voter.couple("complete:11", draws=10**5, rng=1)
    >>> round(float(ds.coupling_time.mean()))
    100
    """
    return call_task(couple, graph, options, draws=draws, start=start, max_steps=max_steps)


@task("raysim.spins.tasks.tails")
def tails(
    graph: GraphLike,
    *,
    mutation: Mutation,
    particles: Particles = None,
    rounds: Rounds = None,
    burn_in: BurnIn = None,
    chains: Systems = 32,
    **options: Unpack[Options],
) -> "xr.Dataset":
    """The probability of every value of W, however small.

    Gives log_probability(w), a natural logarithm, and its standard error. A level that the
    particles could not resolve is computed exactly on up to 20 nodes, and is otherwise NaN.

    Examples
    --------
    >>> ds = raysim.voter.tails("multipartite:2,5", mutation=(0.01, 0.5), rng=1)
    >>> bool(abs(ds.log_probability - ds.log_exact).max() < 0.05)
    True
    """
    shape = {"particles": particles, "rounds": rounds, "burn_in": burn_in, "chains": chains}
    return call_task(tails, graph, options, mutation=mutation, **shape)


@task("raysim.spins.tasks.mixing")
def mixing(
    graph: GraphLike,
    *,
    mutation: Mutation,
    draws: Draws = 1000,
    lag: Lag = None,
    start: Start = "zeros",
    max_steps: MaxSteps = 10**18,
    **options: Unpack[Options],
) -> "xr.Dataset":
    """An upper bound on the distance to stationarity after t steps.

    Gives tv_upper(t) by coupling with exact draws, tv_bound(t), and the true tv_exact(t) on small
    graphs.

    Examples
    --------
    >>> ds = raysim.voter.mixing("cycle:6", mutation=(0.1, 0.1), rng=1)
    >>> bool(ds.tv_exact[-1] < ds.tv_upper[-1] < 0.05)
    True
    """
    run = {"draws": draws, "lag": lag, "start": start, "max_steps": max_steps}
    return call_task(mixing, graph, options, mutation=mutation, **run)
