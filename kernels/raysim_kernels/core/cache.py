"""Machine code kept on disk. It needs no lock, and if anything fails the kernel is compiled anew.

numba's own cache has an index, which two processes can spoil, and misses a change to a callee in
another file. Here each signature has a file of its own, in a folder for this exact source.
"""

import contextlib
import hashlib
import os
import pickle
import secrets
import sys
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, compiler, serialize

_Compiled: Any = compiler.CompileResult
_dumps: Any = serialize.dumps


@cache
def cache_folder() -> Path:
    digest = hashlib.sha256(f"{sys.implementation.cache_tag} {numba.__version__}".encode())
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(path.read_bytes())
    root = os.environ.get("NUMBA_CACHE_DIR") or os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    return Path(os.path.expanduser(root), "raysim", f"kernels-{digest.hexdigest()[:16]}")


class KernelCache(caching.NullCache):
    """A file is the SHA-256 of what follows, and then the signature and the code."""

    def __init__(self, name: str) -> None:
        self._name = name

    def _path(self, signature: Any, generator: Any) -> Path:
        key = f"{signature} {generator.magic_tuple()}"  # which names the processor
        return cache_folder() / f"{self._name}-{hashlib.sha256(key.encode()).hexdigest()[:24]}"

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        try:
            data = self._path(sig, target_context.codegen()).read_bytes()
        except OSError:
            return None
        if hashlib.sha256(data[32:]).digest() != data[:32]:
            return None
        signature, code = pickle.loads(data[32:])
        return _Compiled._rebuild(target_context, *code) if signature == sig else None

    def save_overload(self, sig: Any, cres: Any) -> None:
        assert not cres.library.has_dynamic_globals, "it holds addresses of this process"
        data, path = _dumps((sig, cres._reduce())), self._path(sig, cres.codegen)
        draft = path.with_name(f"draft-{secrets.token_hex(8)}")
        with contextlib.suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                draft.write_bytes(hashlib.sha256(data).digest() + data)
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)
