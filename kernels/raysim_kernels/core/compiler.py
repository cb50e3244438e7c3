"""How kernels are compiled. Every compiler option is set here."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from raysim_kernels.core.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they do without reference counting (`_nrt`), whose atomic
# operations would otherwise land in inner loops. NumPy's error model spares the zero checks.
OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False}


def inline(function: Function) -> Function:
    """Compile a helper into the kernels that call it."""
    options: dict[str, Any] = OPTIONS | {"forceinline": True, "no_cpython_wrapper": True}
    return cast(Function, numba.njit(**options)(function))


def view(function: Function) -> Function:
    """A helper that returns part of an array, which numba allows only if it is pasted in whole."""
    return cast(Function, numba.njit(inline="always", **OPTIONS)(function))


def kernel(function: Function) -> Function:
    """Compile an entry point on first use, and keep the machine code on disk."""
    dispatcher: Any = numba.njit(**OPTIONS)(function)
    dispatcher._cache = KernelCache(f"{function.__module__}.{function.__name__}")
    return cast(Function, dispatcher)
