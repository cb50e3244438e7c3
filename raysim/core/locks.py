"""Turns for threads at the libraries that keep global state: NetCDF, igraph, matplotlib and Ray."""

import os
import threading
from typing import Any

from numba.core.compiler_lock import global_compiler_lock


class _LibraryLock:
    """One lock for them all, which leaves no order of locking to get wrong."""

    def __init__(self) -> None:
        lock = threading.RLock()
        self.acquire, self.release = lock.acquire, lock.release

    def __enter__(self) -> None:
        self.acquire()

    def __exit__(self, *_: object) -> None:
        self.release()

    def __reduce__(self) -> str:
        """A result that is still on disk refers to it, and may be copied or pickled."""
        return "library_lock"


library_lock = _LibraryLock()

# A fork waits for other threads to let these go, since in the child nobody would. It takes them in
# the reverse of this order, as a thread does that starts Ray.
_compiler: Any = global_compiler_lock
for _lock in (_compiler._lock, library_lock) if hasattr(os, "register_at_fork") else ():
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )
