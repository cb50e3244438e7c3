"""The parameters of the voter model's tasks."""

from typing import Annotated, Any

from raysim.core.errors import InputError
from raysim.core.options import TaskParameters
from raysim.core.parameters import MAX_COUNT, Kind, assignment, parse_probability
from raysim.methods.parameters import Draws, MaxSteps
from raysim.spins import parameters as shared

SMALLEST_RATE = 1e-9  # a rarer mutation would let coupling times overflow on the largest graphs


def parse_mutation(name: str, value: Any) -> tuple[float, float]:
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
    Kind("Chances that an updated node becomes 1, and 0.", "α1,α2", parse_mutation, is_list=True),
]
Opinions = Annotated[
    Any, assignment("Each node's opinion at the start, a whole number.", "distinct")
]


class Mutating(TaskParameters):
    mutation: Mutation


class Sample(shared.Sample, Mutating): ...


class Estimate(shared.Estimate, Mutating): ...


class Exact(shared.Exact, Mutating): ...


class Tails(shared.Tails, Mutating): ...


class Mixing(shared.Mixing, Mutating):
    max_steps: MaxSteps = MAX_COUNT


class Couple(TaskParameters):
    draws: Draws = 1000
    start: Opinions = "distinct"
    max_steps: MaxSteps = MAX_COUNT
