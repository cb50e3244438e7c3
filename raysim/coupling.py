"""Couplings and mixing of any finite Markov chain, as in sections 4.3 and 4.4 of Vigoda's lecture.

A law is a vector, or a mapping from states to probabilities. A chain is a square matrix whose rows
are laws, or a function `step(x)` that gives the law of the next state as a mapping. Sums over
mappings keep the type of their probabilities, so `fractions.Fraction` gives exact answers.

>>> def step(x):  # the lazy walk on a 4-cycle
...     return {x: 1 / 2, (x + 1) % 4: 1 / 4, (x - 1) % 4: 1 / 4}
>>> states, matrix = transition_matrix(step, [0])
>>> mixing_time(matrix, epsilon=0.01)
6
"""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph

from raysim.errors import InputError
from raysim.limits import require_memory
from raysim_kernels.elimination import balance

__all__ = [
    "Contraction",
    "compose",
    "distance_curve",
    "mixing_time",
    "path_coupling_bound",
    "stationary_law",
    "transition_matrix",
    "worst_contraction",
]

Array: TypeAlias = NDArray[Any]
Law: TypeAlias = Mapping[Any, Any]
TOLERANCE = 1e-9  # on sums of floating-point probabilities
MAX_STATES = 2_000_000
MAX_SOLVED_STATES = 5000
MAX_STEPS = 10**7


def _require_law(probabilities: Iterable[Any], what: str) -> None:
    values = list(probabilities)
    if not (abs(sum(values) - 1) <= TOLERANCE and min(values) >= 0):
        raise InputError(
            f"{what} is not a law: it must be non-negative and sum to 1, not {sum(values)}"
        )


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
    _require_law(first.values(), "the first coupling")
    _require_law(second.values(), "the second coupling")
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
        _require_law(joint.values(), f"the coupled step from {x!r}, {y!r}")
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


def transition_matrix(
    step: Callable[[Any], Law], starts: Iterable[Hashable], max_states: int = MAX_STATES
) -> tuple[list[Any], Any]:
    """The states that the chain reaches from `starts`, which come first, and its sparse matrix."""
    states = list(dict.fromkeys(starts))
    place = {state: number for number, state in enumerate(states)}
    rows, columns, chances = [], [], []
    for number, state in enumerate(states):  # the list grows as it is read
        for following, chance in step(state).items():
            if chance:
                if following not in place:
                    place[following] = len(states)
                    states.append(following)
                rows.append(number)
                columns.append(place[following])
                chances.append(float(chance))
        if len(states) > max_states:
            raise InputError(f"the chain has more than {max_states:,} states")
    return states, _chain(sparse.csr_array((chances, (rows, columns)), shape=(len(states),) * 2))


def _chain(matrix: Any) -> Any:
    given = matrix if sparse.issparse(matrix) else np.asarray(matrix, float)
    if given.ndim != 2 or given.shape[0] != given.shape[1] or not given.shape[0]:
        raise InputError(f"a transition matrix must be square, not of shape {given.shape}")
    chain = sparse.csr_array(given, dtype=float, copy=True)
    chain.eliminate_zeros()
    for row in np.flatnonzero(~(np.abs(chain.sum(axis=1) - 1) <= TOLERANCE))[:1]:
        raise InputError(f"row {row} of the transition matrix sums to {chain[[row]].sum()}, not 1")
    if (chain.data < 0).any():
        raise InputError("the transition matrix has a negative entry")
    return chain


def _recurrent_states(chain: Any) -> Array:
    count, group = csgraph.connected_components(chain, connection="strong")
    source, target = (group[ends] for ends in chain.nonzero())
    closed = np.setdiff1d(np.arange(count), source[source != target])
    if len(closed) > 1:
        raise InputError(
            f"the chain has {len(closed)} closed classes, and so no single stationary law"
        )
    return np.flatnonzero(group == closed[0])


def stationary_law(matrix: Any) -> Array:
    """The stationary law of a chain that has only one."""
    chain = _chain(matrix)
    recurrent = _recurrent_states(chain)
    inside, law = chain[recurrent][:, recurrent], np.zeros(chain.shape[0])
    if np.abs(inside.sum(axis=0) - inside.sum(axis=1)).max() < 1e-15 and inside.data.min() > 1e-6:
        law[recurrent] = 1  # doubly stochastic
    elif len(recurrent) > MAX_SOLVED_STATES:
        raise InputError(f"the chain has over {MAX_SOLVED_STATES:,} recurrent states; pass law=")
    else:
        solved = np.zeros(len(recurrent))
        balance(inside.toarray(), solved)
        law[recurrent] = solved
    if not np.isfinite(law).all():
        raise InputError("the chain's probabilities span more than floating point holds; pass law=")
    return law / float(law.sum())


def _distances(matrix: Any, start: int | None, law: Any) -> Iterable[float]:
    """For t = 0, 1, 2, ..., for ever."""
    chain = _chain(matrix)
    size = chain.shape[0]
    target = (stationary_law(chain) if law is None else np.asarray(law, float))[:, None]
    _require_law(target.ravel(), "the given law")
    forwards = chain.T.tocsr()
    if target.shape != (size, 1) or not np.abs(forwards @ target - target).sum() <= 1e-8:
        raise InputError("the given law is not stationary for this chain")
    if start is None:
        require_memory(32 * size**2, f"following all {size:,} starts", "choose one with start=")
    elif not 0 <= start < size:
        raise InputError(f"start must be the number of a state, from 0 to {size - 1}, not {start}")
    laws = np.eye(size) if start is None else np.eye(size, 1, -int(start))
    while True:
        yield float(np.abs(laws - target).sum(0).max() / 2)
        laws = forwards @ laws


def distance_curve(matrix: Any, times: Any, start: int | None = None, law: Any = None) -> Array:
    """The exact total-variation distance to stationarity at these times, or at 0..times.

    It is from the state numbered `start`, or by default from the worst start at each time. The
    stationary `law` is solved for unless it is given.
    """
    wanted = np.arange(min(times, MAX_STEPS + 1) + 1) if np.ndim(times) == 0 else np.asarray(times)
    if (
        wanted.dtype.kind not in "iu"
        or not wanted.size
        or not 0 <= wanted.min() <= wanted.max() <= MAX_STEPS
    ):
        raise InputError(f"times must be whole numbers from 0 to {MAX_STEPS:,}")
    curve: Array = np.fromiter(_distances(matrix, start, law), float, wanted.max() + 1)[wanted]
    return curve


def mixing_time(
    matrix: Any, epsilon: float = 0.25, start: int | None = None, law: Any = None
) -> int:
    """The first time at which the exact distance to stationarity is at most `epsilon`."""
    if not 1e-12 <= epsilon < 1:
        raise InputError(f"epsilon must be from 1e-12 to below 1, not {epsilon}")
    chain = _chain(matrix)
    recurrent = _recurrent_states(chain)
    inside = chain[recurrent][:, recurrent]
    depth = csgraph.shortest_path(inside, unweighted=True, indices=0).astype(int)
    source, target = inside.nonzero()
    if (period := np.gcd.reduce(depth[source] + 1 - depth[target])) > 1:
        raise InputError(f"the chain has period {period}, so it never mixes; make it lazy")
    for t, distance in zip(range(MAX_STEPS), _distances(chain, start, law), strict=False):
        if distance <= epsilon:
            return t
    raise InputError(f"the chain has not mixed after {MAX_STEPS:,} steps")
