"""Proper colourings: exact samples, Glauber dynamics and its couplings.

Colours are 0..k−1, and Δ is the largest degree.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Annotated, Any, Unpack

from raysim.core.parameters import assignment, choice, count, fraction
from raysim.core.tasks import Draws, GraphLike, Lag, Options, task
from raysim.running.python_calls import call_task

if TYPE_CHECKING:
    import xarray as xr

    from raysim.colorings.one_step_laws import contraction, coupled_step, glauber_step

__all__ = [
    "contraction",
    "couple",
    "coupled_step",
    "exact",
    "glauber_step",
    "mixing",
    "sample",
    "walk",
]

MAX_COLORS = 10**8
Colors = Annotated[int, count("Number of colours, k.", most=MAX_COLORS)]
Method = Annotated[
    str | None,
    choice(
        "All are exact; by default the likely fastest.",
        "lists",
        "bounding",
        "rejection",
        may_differ=True,
    ),
]
Sweeps = Annotated[
    int | None,
    count("Sweeps in the first block of coupling from the past.", most=10**6, may_differ=True),
]
WorkLimit = Annotated[
    int | None,
    count("Stop the run, keeping its checkpoint, if one draw needs more updates.", adjustable=True),
]
Steps = Annotated[int | None, count("Updates in each draw.", least=0)]
Epsilon = Annotated[
    float | None,
    fraction("Run until Theorem 4.9 guarantees this distance to uniform; 0.01 by default."),
]
Lanes = Annotated[
    int, count("Draws that share one update order; 1 makes all independent.", most=64)
]
Start = Annotated[Any, assignment("The colouring at the start.", "greedy")]
OtherStart = Annotated[
    Any, assignment("Start of the second copy; by default every colour plus one.", "greedy")
]
Coupling = Annotated[str, choice("That of Theorem 4.8, or of 4.9.", "identity", "jerrum")]
MaxSteps = Annotated[
    int | None, count("Give up on a pair after this many steps; by default 100 nk(1 + ln n).")
]


def __getattr__(name: str) -> Any:
    if name in ("contraction", "coupled_step", "glauber_step"):
        return getattr(import_module("raysim.colorings.one_step_laws"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


@task("raysim.colorings.tasks.sample")
def sample(
    graph: GraphLike,
    *,
    colors: Colors,
    draws: Draws = 100,
    method: Method = None,
    sweeps: Sweeps = None,
    work_limit: WorkLimit = None,
    **options: Unpack[Options],
) -> "xr.Dataset":
    """Exactly uniform proper colourings.

    Success is guaranteed for k > 3Δ. With fewer colours the draws are still exact, but the run
    stops if one of them passes the work limit.

    Examples
    --------
    >>> raysim.colorings.sample("petersen", colors=10, draws=5, rng=1).color.shape
    (5, 10)
    """
    how = {"method": method, "sweeps": sweeps, "work_limit": work_limit}
    return call_task(sample, graph, options, colors=colors, draws=draws, **how)


@task("raysim.colorings.tasks.walk")
def walk(
    graph: GraphLike,
    *,
    colors: Colors,
    draws: Draws = 64,
    steps: Steps = None,
    epsilon: Epsilon = None,
    lanes: Lanes = 64,
    start: Start = "greedy",
    **options: Unpack[Options],
) -> "xr.Dataset":
    """Colourings after a run of Glauber dynamics.

    With neither steps nor epsilon, the run has Theorem 4.9's length for ε = 0.01, and the result
    says whether the theorem applies.

    Examples
    --------
    >>> raysim.colorings.walk("cycle:5", colors=5, epsilon=0.01, rng=1).attrs["steps"]
    156
    """
    run = {"steps": steps, "epsilon": epsilon, "lanes": lanes, "start": start}
    return call_task(walk, graph, options, colors=colors, draws=draws, **run)


@task("raysim.colorings.tasks.couple")
def couple(
    graph: GraphLike,
    *,
    colors: Colors,
    draws: Draws = 1000,
    coupling: Coupling = "jerrum",
    start: Start = "greedy",
    other_start: OtherStart = None,
    max_steps: MaxSteps = None,
    **options: Unpack[Options],
) -> "xr.Dataset":
    """Coupling times of Glauber dynamics, beside Theorems 4.8 and 4.9.

    Examples
    --------
    >>> ds = raysim.colorings.couple("petersen", colors=7, rng=1)
    >>> bool(ds.met.all() and ds.coupling_time.mean() < ds.bound)
    True
    """
    run = {"coupling": coupling, "start": start, "other_start": other_start, "max_steps": max_steps}
    return call_task(couple, graph, options, colors=colors, draws=draws, **run)


@task("raysim.colorings.tasks.exact")
def exact(graph: GraphLike, *, colors: Colors, **options: Unpack[Options]) -> "xr.Dataset":
    """The number of proper colourings of a small or narrow graph.

    Gives log_count and the attribute `count`; and, if they are few, every colouring.

    Examples
    --------
    >>> raysim.colorings.exact("petersen", colors=3).attrs["count"]
    120
    """
    return call_task(exact, graph, options, colors=colors)


@task("raysim.colorings.tasks.mixing")
def mixing(
    graph: GraphLike,
    *,
    colors: Colors,
    draws: Draws = 1000,
    lag: Lag = None,
    start: Start = "greedy",
    max_steps: MaxSteps = None,
    **options: Unpack[Options],
) -> "xr.Dataset":
    """An upper bound on the distance to uniform after t updates.

    Gives tv_upper(t) by coupling with exact draws where those are sure to finish, and otherwise
    with a lag; the true tv_exact(t) on small graphs; and tv_bound(t) for k > 2Δ.

    Examples
    --------
    >>> ds = raysim.colorings.mixing("cycle:5", colors=5, rng=1)
    >>> bool(ds.tv_exact[-1] < ds.tv_upper[-1] < ds.tv_bound[-1])
    True
    """
    run = {"draws": draws, "lag": lag, "start": start, "max_steps": max_steps}
    return call_task(mixing, graph, options, colors=colors, **run)
