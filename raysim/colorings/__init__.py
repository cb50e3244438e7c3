"""Proper colourings: exact samples, Glauber dynamics and its couplings.

Colours are 0..k−1, and Δ is the largest degree.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from raysim.colorings.parameters import Couple, Mixing, Sample, Walk, WithColors
from raysim.core.tasks import Task
from raysim.running.python_calls import task

if TYPE_CHECKING:
    from raysim.colorings.one_step_laws import contraction, coupled_step, glauber_step

__all__ = ["contraction", "coupled_step", "glauber_step"]  # and each task


def __getattr__(name: str) -> Any:
    if name in __all__:
        return getattr(import_module("raysim.colorings.one_step_laws"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


@task(Sample)
def sample() -> Task[Sample]:
    """Exactly uniform proper colourings.

    Success is guaranteed for k > 3Δ. With fewer colours the draws are still exact, but the run
    stops if one of them passes the work limit.

    Examples
    --------
    >>> raysim.colorings.sample("petersen", colors=10, draws=5, rng=1).color.shape
    (5, 10)
    """
    from raysim.colorings.tasks.sample import TASK

    return TASK


@task(Walk)
def walk() -> Task[Walk]:
    """Colourings after a run of Glauber dynamics.

    With neither steps nor epsilon, the run has Theorem 4.9's length for ε = 0.01, and the result
    says whether the theorem applies.

    Examples
    --------
    >>> raysim.colorings.walk("cycle:5", colors=5, epsilon=0.01, rng=1).attrs["steps"]
    156
    """
    from raysim.colorings.tasks.walk import TASK

    return TASK


@task(Couple)
def couple() -> Task[Couple]:
    """Coupling times of Glauber dynamics, beside Theorems 4.8 and 4.9.

    Examples
    --------
    >>> ds = raysim.colorings.couple("petersen", colors=7, rng=1)
    >>> bool(ds.met.all() and ds.coupling_time.mean() < ds.bound)
    True
    """
    from raysim.colorings.tasks.couple import TASK

    return TASK


@task(WithColors)
def exact() -> Task[WithColors]:
    """The number of proper colourings of a small or narrow graph.

    Gives log_count and the attribute `count`; and, if they are few, every colouring.

    Examples
    --------
    >>> raysim.colorings.exact("petersen", colors=3).attrs["count"]
    120
    """
    from raysim.colorings.tasks.exact import TASK

    return TASK


@task(Mixing)
def mixing() -> Task[Mixing]:
    """An upper bound on the distance to uniform after t updates.

    Gives tv_upper(t) by coupling with exact draws where those are sure to finish, and otherwise
    with a lag; the true tv_exact(t) on small graphs; and tv_bound(t) for k > 2Δ.

    Examples
    --------
    >>> ds = raysim.colorings.mixing("cycle:5", colors=5, rng=1)
    >>> bool(ds.tv_exact[-1] < ds.tv_upper[-1] < ds.tv_bound[-1])
    True
    """
    from raysim.colorings.tasks.mixing import TASK

    return TASK
