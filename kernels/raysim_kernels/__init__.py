"""The numba kernels of raysim: arrays in, arrays out, and nothing imported from raysim."""

from collections.abc import Callable
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Word: TypeAlias = Any  # a uint64
int64: Callable[[Any], int] = cast(Any, np.int64)  # numba's `int` is this type
ONE, HALF = np.uint64(1), np.uint64(32)
