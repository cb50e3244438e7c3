"""Random numbers: SFC64, bit for bit as NumPy's, and exact draws from it.

A generator is a tuple of four words, which the compiler keeps in registers. Every function
returns its draw and the generator that follows.
"""

import math
from collections.abc import Callable
from typing import Any, TypeAlias, cast

import numpy as np
from numpy import uint32, uint64
from numpy.typing import NDArray

from raysim_kernels.compiler import inline, kernel
from raysim_kernels.simd import load, store, unpack

Array: TypeAlias = NDArray[Any]
Word: TypeAlias = Any  # a uint64
Generator: TypeAlias = tuple[Word, Word, Word, Word]

STREAMS = 8  # the generators that `fill` runs side by side
int64: Callable[[Any], int] = cast(Any, np.int64)  # numba's `int` is this type
ONE, HALF = uint64(1), uint64(32)


@inline
def next_word(rng: Generator) -> tuple[Word, Generator]:
    """64 random bits. The four words may also be vectors."""
    a, b, c, counter = rng
    word = a + b + counter
    rotated = (c << uint64(24)) | (c >> uint64(40))
    return word, (b ^ (b >> uint64(11)), c + (c << uint64(3)), rotated + word, counter + ONE)


@inline
def _scramble(word: Word) -> Word:
    """The SplitMix64 finaliser, a bijection that sends nearby words far apart."""
    word = (word ^ (word >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> uint64(27))) * uint64(0x94D049BB133111EB)
    return word ^ (word >> uint64(31))


@inline
def seeded(key: Array, number: int) -> Generator:
    """The generator of one draw or chain: a function of a 192-bit key and the number alone."""
    offset = uint64(number) * uint64(0x9E3779B97F4A7C15)
    rng = _scramble(key[0] + offset), _scramble(key[1] + offset), _scramble(key[2] + offset), ONE
    for _ in range(12):
        _, rng = next_word(rng)
    return rng


@inline
def restore(words: Array) -> Generator:
    return words[0], words[1], words[2], words[3]


@inline
def save(words: Array, rng: Generator) -> None:
    words[0], words[1], words[2], words[3] = rng


@kernel
def seed_chain(key: Array, chain: int, words: Array, streams: Array) -> None:
    """Seed a chain's scalar generator, and from it the (4, STREAMS) state of `fill`."""
    rng = seeded(key, chain)
    for stream in range(STREAMS):
        for row in range(3):
            streams[row, stream], rng = next_word(rng)
        streams[3, stream] = ONE
    save(words, rng)


@inline
def fill(buffer: Array, streams: Array) -> None:
    """Fill a buffer, whose size is a multiple of 64 bytes, with random bits."""
    like = unpack(np.uint8(0))
    rng = (
        load(streams, 0, like),
        load(streams, STREAMS, like),
        load(streams, 2 * STREAMS, like),
        load(streams, 3 * STREAMS, like),
    )
    for position in range(0, buffer.size, 8 * STREAMS // buffer.itemsize):
        words, rng = next_word(rng)
        store(buffer, position, words)
    store(streams, 0, rng[0])
    store(streams, STREAMS, rng[1])
    store(streams, 2 * STREAMS, rng[2])
    store(streams, 3 * STREAMS, rng[3])


@inline
def scale(bits: Word, bound: Word, rng: Generator) -> tuple[Word, Generator]:
    """Turn 32 random bits into an exactly uniform integer below `bound` (Lemire's method).

    The generator is used only after a rejection, whose chance is below bound / 2³².
    """
    product = uint64(uint32(bits)) * uint64(bound)
    if uint32(product) < uint32(bound):
        surplus = (ONE << HALF) % uint64(bound)
        while uint32(product) < surplus:
            word, rng = next_word(rng)
            product = (word >> HALF) * uint64(bound)
    return product >> HALF, rng


@inline
def below(bound: Word, rng: Generator) -> tuple[Word, Generator]:
    """An exactly uniform integer below `bound`, which is less than 2³²."""
    word, rng = next_word(rng)
    return scale(word, bound, rng)


@inline
def uniform(rng: Generator) -> tuple[float, Generator]:
    """A uniform number strictly between 0 and 1."""
    word, rng = next_word(rng)
    return (float(int64(word >> uint64(12))) + 0.5) * 2.0**-52, rng


@inline
def _normal(rng: Generator) -> tuple[float, Generator]:
    """A standard normal number, by the ratio of uniforms with Leva's quadratic squeezes."""
    while True:
        u, rng = uniform(rng)
        v, rng = uniform(rng)
        v = 1.7156 * (v - 0.5)
        x, y = u - 0.449871, abs(v) + 0.386595
        squeeze = x * x + y * (0.196 * y - 0.25472 * x)
        if squeeze < 0.27597 or (squeeze <= 0.27846 and v * v <= -4 * u * u * math.log(u)):
            return v / u, rng


@inline
def gamma(shape: float, rng: Generator) -> tuple[float, Generator]:
    """A gamma number with shape at least 1 and unit scale (Marsaglia and Tsang)."""
    d = shape - 1 / 3
    c = 1 / math.sqrt(9 * d)
    while True:
        x, rng = _normal(rng)
        u, rng = uniform(rng)
        t = c * x
        excess = t * (3 + t * (3 + t))  # (1 + t)³ − 1, without the cancellation
        if t > -1 and (
            u < 1 - 0.0331 * x**4 or math.log(u) < x * x / 2 + d * (3 * math.log1p(t) - excess)
        ):
            return d + d * excess, rng


@inline
def poisson(mean: float, rng: Generator) -> tuple[int, Generator]:
    """The number of arrivals of a unit Poisson process in a time `mean`.

    Jump to the m-th arrival, a gamma time away, with m so far below the time left that this
    seldom overshoots. A handful of jumps leave a time short enough for inversion.
    """
    count = 0
    while mean > 24:
        jump = int(mean - 3 * math.sqrt(mean))
        elapsed, rng = gamma(float(jump), rng)
        while elapsed >= mean:
            # The m − 1 earlier arrivals are uniform before the m-th, so the last of them is
            # at a share U^(1 / (m − 1)) of its time. Walk back until one lies within reach.
            jump -= 1
            u, rng = uniform(rng)
            elapsed = elapsed * u ** (1 / jump) if jump else 0.0
            if elapsed < mean:
                return count + jump, rng
        count, mean = count + jump, mean - elapsed
    u, rng = uniform(rng)
    term, arrivals = math.exp(-mean), 0
    while u > term > 0:
        u -= term
        arrivals += 1
        term *= mean / arrivals
    return count + arrivals, rng
