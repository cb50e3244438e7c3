"""Determinants modulo a prime, from which whole ones are pieced together."""

from raysim_kernels.compiler import inline, kernel
from raysim_kernels.random import Array

MAX_PRIME = 2**26  # products stay below 2⁵², so a row can take 2,047 of them before it is reduced


@inline
def _inverse(value: int, prime: int) -> int:
    """value^(prime − 2), by Fermat's little theorem."""
    inverse, exponent = 1, prime - 2
    while exponent:
        if exponent & 1:
            inverse = inverse * value % prime
        value, exponent = value * value % prime, exponent >> 1
    return inverse


@kernel
def determinant_modulo(matrix: Array, prime: int) -> int:
    """By Gaussian elimination, which overwrites the matrix."""
    n, determinant = len(matrix), 1
    for k in range(n):
        pivot = k
        while pivot < n - 1 and matrix[pivot, k] % prime == 0:
            pivot += 1
        top, swapped = matrix[k, k:], matrix[pivot, k:]
        for column in range(top.size):
            swapped[column], top[column] = top[column], swapped[column] % prime
        determinant = determinant * (top[0] if pivot == k else prime - top[0]) % prime
        inverse = _inverse(top[0], prime)
        for row in range(k + 1, n):
            own = matrix[row, k:]
            factor = own[0] % prime * inverse % prime
            for column in range(own.size if factor else 0):
                own[column] -= factor * top[column]
    return determinant
