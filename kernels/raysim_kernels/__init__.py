"""The numba kernels of raysim: arrays in, arrays out, and nothing imported from raysim."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
