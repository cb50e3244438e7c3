"""The parameters that tasks of every model share."""

from typing import Annotated

from raysim.core.parameters import count

Draws = Annotated[int, count("Number of independent draws.", most=10**13, may_differ=True)]
MaxSteps = Annotated[int, count("Give up on a pair that has not met after this many steps.")]
Lag = Annotated[
    int | None,
    count("Couple with a copy from the same start, this many steps behind, not an exact draw."),
]
