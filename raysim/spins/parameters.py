"""The parameters that the antivoter and voter tasks share."""

from typing import Annotated, Any

from raysim.core.parameters import assignment, count, flag, fraction

States = Annotated[bool, flag("Keep every node's colour, and not only W and the coupling time.")]
Steps = Annotated[
    int | None,
    count(
        "Steps of all paths together: 1e8 by default, or a cap of 1e12 with a tolerance.",
        most=10**15,
        may_differ=True,
    ),
]
Chains = Annotated[
    int | None,
    count("Independent chains, which give the error bars.", most=10**6, may_differ=True),
]
Lanes = Annotated[
    int | None,
    count("Paths of one chain, which share their update order.", most=64, may_differ=True),
]
Starts = Annotated[
    int | None,
    count("Exact draws from which the lanes of one chain start.", most=64, may_differ=True),
]
PathSteps = Annotated[
    int | None,
    count(
        "Steps after which a path starts afresh from an exact draw; by default only slow ones do.",
        most=10**15,
        may_differ=True,
    ),
]
Tolerance = Annotated[
    float | None,
    fraction(
        "Stop once a 95% bound on the total-variation error of `probability` is below this.",
        may_differ=True,
    ),
]
Exact = Annotated[
    bool | None,
    flag("Add the exact law and the estimates' errors; by default, if cheap.", may_differ=True),
]
Systems = Annotated[
    int,
    count("Independent particle systems, which give the error bars.", 4, 10**4, may_differ=True),
]
Particles = Annotated[
    int | None, count("Particles on each level of each chain.", 64, 10**6, may_differ=True)
]
Rounds = Annotated[
    int | None, count("Rounds that are measured, after the burn-in.", most=10**9, may_differ=True)
]
BurnIn = Annotated[int | None, count("Rounds before measuring begins.", 0, 10**9, may_differ=True)]
Start = Annotated[Any, assignment("The colour of each node at the start.", "zeros", "ones")]
