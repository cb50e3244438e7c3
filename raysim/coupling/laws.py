"""What counts as a law."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from raysim.core.errors import InputError

Law: TypeAlias = Mapping[Any, Any]
TOLERANCE = 1e-9  # on sums of floating-point probabilities


def require_law(probabilities: Iterable[Any], what: str) -> None:
    values = list(probabilities)
    if not (abs(sum(values) - 1) <= TOLERANCE and min(values) >= 0):
        raise InputError(
            f"{what} is not a law: it must be non-negative and sum to 1, not {sum(values)}"
        )
