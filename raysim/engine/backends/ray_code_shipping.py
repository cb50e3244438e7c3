"""Getting the launcher's own code to every worker, so that no result mixes two versions."""

from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

PACKAGES = ("raysim", "raysim_kernels")


class Code(NamedTuple):
    folders: dict[str, str]  # where the launcher has each package
    sources: dict[str, bytes]  # by path, starting with the package's name


@cache
def own_code() -> Code:
    folders = {name: Path(str(files(name))) for name in PACKAGES}
    sources = {
        path.relative_to(folder.parent).as_posix(): path.read_bytes()
        for folder in folders.values()
        for path in sorted(folder.rglob("*.py"))
    }
    return Code({name: str(folder) for name, folder in folders.items()}, sources)


def worker_class() -> type:
    """The actor. Being local to a function, it is pickled whole, and needs no raysim to start."""

    class ReplicaActor:
        def __init__(self) -> None:
            self.replicas: dict[int, Any] = {}

        def load(self, folders: dict[str, str], sources: dict[str, bytes], versions: Any) -> Any:
            """Import the launcher's code. Returns the reason, if this machine cannot run it."""
            import hashlib
            import importlib.util
            import os
            import socket
            import sys
            import tempfile
            from pathlib import Path

            def holds_code(folders: dict[str, str]) -> bool:
                for name, source in sources.items():
                    path = Path(folders[name.partition("/")[0]]).parent / name
                    if not (os.access(path, os.R_OK) and path.read_bytes() == source):
                        return False
                return True

            try:
                if not holds_code(folders):
                    # A lasting folder lets numba reuse what it compiled for earlier runs.
                    digest = hashlib.sha256(repr(sources).encode()).hexdigest()[:16]
                    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
                    if not os.access(cache if cache.exists() else cache.parent, os.W_OK):
                        cache = Path(tempfile.mkdtemp())
                    root = cache / "raysim" / f"code-{digest}"
                    folders = {name: str(root / name) for name in folders}
                    for name, source in sources.items():
                        path = root / name
                        if not (path.exists() and path.read_bytes() == source):
                            path.parent.mkdir(parents=True, exist_ok=True)
                            draft = path.with_suffix(f".{os.urandom(8).hex()}")
                            draft.write_bytes(source)
                            draft.replace(path)
                for name in [name for name in sys.modules if name.partition(".")[0] in folders]:
                    del sys.modules[name]
                for name, folder in folders.items():
                    spec = importlib.util.spec_from_file_location(name, f"{folder}/__init__.py")
                    assert spec is not None and spec.loader is not None
                    sys.modules[name] = importlib.util.module_from_spec(spec)
                    spec.loader.exec_module(sys.modules[name])
                from raysim.engine.backends.versions import mismatch

                if fault := mismatch(versions):
                    return fault
                importlib.import_module("raysim_kernels.graphs.topology")
            except Exception as error:
                return f"{socket.gethostname()} cannot run raysim ({type(error).__name__}: {error})"
            return None

        def advance(self, chunk: Any, seconds: float, kept: list[int], *parts: Any) -> Any:
            """Run a chunk. The parts of its replica come only if this actor does not have it."""
            import pickle

            from raysim.engine.chunks import run_chunk

            if parts:  # arrays arrive read-only, which numba would compile again for
                buffers = [array.copy() for array in parts[1:]]
                self.replicas[chunk.case] = pickle.loads(parts[0], buffers=buffers)
            self.replicas = {case: self.replicas[case] for case in kept}
            return run_chunk(self.replicas[chunk.case], chunk, seconds)

    return ReplicaActor
