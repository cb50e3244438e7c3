"""How kernels are compiled and cached. Every compiler option is set here."""

import hashlib
import os
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite.binding
import numba
from filelock import FileLock
from numba.core.compiler_lock import global_compiler_lock

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they do without reference counting (`_nrt`), whose atomic
# operations would otherwise land in inner loops. NumPy's error model spares the zero checks.
OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False}
_compiling: Any = global_compiler_lock


def inline(function: Function) -> Function:
    """Compile a helper into the kernels that call it."""
    options: dict[str, Any] = OPTIONS | {"forceinline": True, "no_cpython_wrapper": True}
    return cast(Function, numba.njit(**options)(function))


def view(function: Function) -> Function:
    """A helper that returns part of an array, which numba allows only if it is pasted in whole."""
    return cast(Function, numba.njit(inline="always", **OPTIONS)(function))


def kernel(function: Function) -> Function:
    """Compile an entry point on first use, and keep the machine code on disk."""
    folder = cache_folder()
    config: Any = numba.config
    with _compiling:
        users_folder, config.CACHE_DIR = config.CACHE_DIR, str(folder)
        try:
            dispatcher: Any = numba.njit(cache=True, **OPTIONS)(function)
        finally:
            config.CACHE_DIR = users_folder

    # numba saves without a lock: two processes could file different signatures under one name.
    compile_unlocked = dispatcher.compile

    def compile_locked(signature: Any) -> Any:
        with _compiling, FileLock(folder / f"{function.__name__}.lock"):
            return compile_unlocked(signature)

    dispatcher.compile = compile_locked
    return cast(Function, dispatcher)


@cache
def cache_folder() -> Path:
    """A folder for this exact kernel source on this processor.

    numba does not notice when a callee in another file changes, so the folder is named by a hash
    of every kernel file.
    """
    digest = hashlib.sha256(llvmlite.binding.get_host_cpu_name().encode())
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(path.read_bytes())
    root = os.environ.get("NUMBA_CACHE_DIR") or os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    try:
        folder = Path(root, "raysim", f"kernels-{digest.hexdigest()[:16]}").expanduser()
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except (OSError, RuntimeError):  # a read-only home, or none: compile afresh in each process
        return Path(tempfile.mkdtemp(prefix="raysim-kernels-"))
    return folder
