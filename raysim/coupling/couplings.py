"""Composing couplings, and the path coupling lemma."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from raysim.core.errors import InputError
from raysim.coupling.laws import TOLERANCE, Law, require_law


def _marginal(joint: Law, side: int) -> dict[Any, Any]:
    law: dict[Any, Any] = defaultdict(int)
    for pair, probability in joint.items():
        law[pair[side]] += probability
    return law


def _require_equal(law: Law, other: Law, fault: str) -> None:
    for state in {*law, *other}:
        if abs(law.get(state, 0) - other.get(state, 0)) > TOLERANCE:
            raise InputError(
                f"{fault}: {state!r} has {law.get(state, 0)} and {other.get(state, 0)}"
            )


def compose(first: Any, second: Any) -> Any:
    """From couplings of (X, Y) and of (Y, Z), the one of (X, Z) that draws Z given Y (4.3.1).

    γ(x, z) = Σ_y first(x, y) · second(y, z) / P(Y = y). Both are matrices of joint probabilities,
    or both are mappings from pairs.

    Examples
    --------
    >>> compose([[0.5, 0], [0, 0.5]], [[0, 0.5], [0.5, 0]]).tolist()
    [[0.0, 0.5], [0.5, 0.0]]
    """
    if not isinstance(first, Mapping):
        left, right = np.asarray(first), np.asarray(second)
        if left.ndim != 2 or right.ndim != 2 or left.shape[1] != len(right):
            raise InputError(f"couplings of shapes {left.shape} and {right.shape} share no middle")
        result = np.zeros((len(left), right.shape[1]), np.result_type(left, right, float))
        for pair, value in compose(dict(np.ndenumerate(left)), dict(np.ndenumerate(right))).items():
            result[pair] = value
        return result
    require_law(first.values(), "the first coupling")
    require_law(second.values(), "the second coupling")
    middle = _marginal(first, 1)
    _require_equal(middle, _marginal(second, 0), "the couplings give Y different laws")
    onwards = defaultdict(list)
    for (y, z), probability in second.items():
        if probability and middle[y]:
            onwards[y].append((z, probability / middle[y]))
    joint: dict[Any, Any] = defaultdict(int)
    for (x, y), probability in first.items():
        for z, chance in onwards[y]:
            joint[x, z] += probability * chance
    return dict(joint)


def path_coupling_bound(
    beta: float, diameter: float, epsilon: float = 0.25, alpha: float | None = None
) -> float:
    """The path coupling lemma's bound on the mixing time (Bubley and Dyer; Lemma 4.6).

    `beta` bounds the expected distance, after one coupled step, of adjacent states. Below 1 the
    bound is ⌈ln(diameter / ε) / (1 − β)⌉. At 1 it is ⌈e · diameter² / α⌉ ⌈ln(1/ε)⌉, where `alpha`
    is the least chance that the distance changes, over all pairs of different states.

    Examples
    --------
    >>> path_coupling_bound(0.9, diameter=10)
    37
    """
    if not (0 < epsilon < 1 and diameter >= 1):
        raise InputError(f"need 0 < epsilon < 1 and diameter ≥ 1, not {epsilon} and {diameter}")
    if not 0 <= beta <= 1:
        raise InputError(f"the lemma needs beta from 0 to 1, and gives no bound for {beta}")
    if beta < 1:
        return math.ceil(math.log(diameter / epsilon) / (1 - beta))
    if alpha is None or not 0 < alpha <= 1:
        raise InputError(f"with beta = 1 the lemma needs alpha above 0 and at most 1, not {alpha}")
    return math.ceil(math.e * diameter**2 / alpha) * math.ceil(math.log(1 / epsilon))


class Contraction(NamedTuple):
    beta: Any  # the largest expected distance after a step, over the distance before
    pair: tuple[Any, Any]  # where that is reached
    alpha: Any  # the least chance, over the same pairs, that the distance changes


def hamming(x: Any, y: Any) -> int:
    return sum(a != b for a, b in zip(x, y, strict=True))


def worst_contraction(
    coupled_step: Callable[[Any, Any], Law],
    pairs: Iterable[tuple[Any, Any]],
    distance: Callable[[Any, Any], Any] = hamming,
    step: Callable[[Any], Law] | None = None,
) -> Contraction:
    """The worst one-step contraction of a coupling over the given pairs, usually the adjacent ones.

    `coupled_step(x, y)` gives the joint law of the next pair. If the chain's own `step` is given,
    each copy is checked to follow it.

    Examples
    --------
    >>> def same_refresh(x, y):  # both copies set one of two bits to one value
    ...     law = defaultdict(float)
    ...     for i, b in (0, 0), (0, 1), (1, 0), (1, 1):
    ...         law[(*x[:i], b, *x[i + 1 :]), (*y[:i], b, *y[i + 1 :])] += 1 / 4
    ...     return law
    >>> worst_contraction(same_refresh, [((0, 0), (0, 1))]).beta
    0.5
    """
    worst, alpha = None, 1
    for x, y in pairs:
        joint, before = coupled_step(x, y), distance(x, y)
        require_law(joint.values(), f"the coupled step from {x!r}, {y!r}")
        if not before > 0:
            raise InputError(f"the pair {x!r}, {y!r} is at distance {before}; it must be positive")
        for side, state in enumerate((x, y)) if step else ():
            fault = f"from {x!r}, {y!r}, copy {side + 1} does not follow the chain"
            _require_equal(_marginal(joint, side), step(state) if step else {}, fault)
        after = [(distance(*pair), probability) for pair, probability in joint.items()]
        beta = sum(apart * probability for apart, probability in after) / before
        alpha = min(alpha, sum(probability for apart, probability in after if apart != before))
        if worst is None or beta > worst[0]:
            worst = beta, (x, y)
    if worst is None:
        raise InputError("there are no pairs to contract")
    return Contraction(*worst, alpha)
