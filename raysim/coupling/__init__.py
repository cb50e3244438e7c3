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

from raysim.coupling.chains import distance_curve, mixing_time, stationary_law, transition_matrix
from raysim.coupling.couplings import Contraction, compose, path_coupling_bound, worst_contraction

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
