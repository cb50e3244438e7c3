"""Finding a Ray to run on: the caller's, a cluster at an address, or a private local one."""

import atexit
import logging
import os
import secrets
import site
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from unittest import mock

import ray
from ray._private import ray_constants
from ray._private import worker as ray_worker

from raysim.core.errors import InputError, RunError
from raysim.core.locks import library_lock
from raysim.core.messages import note
from raysim.core.resources import cores, free_memory
from raysim.engine.backends import ray_cleanup
from raysim.engine.signals import handlers_kept

QUIET: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
NO_REPORTS = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_USAGE_STATS_REPORT_URL": ""}


@dataclass
class _Connection:
    """One that raysim made. It lasts until `shutdown`, so that later calls start at once."""

    address: str | None  # None for the private local Ray
    cleanup: ExitStack
    session: str = ""
    process: int = field(default_factory=os.getpid)


_ours: _Connection | None = None


def _session() -> str:
    context = ray.get_runtime_context()
    return f"{context.get_node_id()} {context.get_job_id()}"


def owner() -> str | None:
    """'raysim', 'caller', 'parent' in a fork of a connected process, or None if unconnected."""
    with library_lock:  # another thread may be connecting
        if not ray.is_initialized():
            return None
        # Ray's threads do not survive a fork, and without them any call to it waits for ever.
        listener = getattr(ray_worker.global_worker, "listener_thread", None)
        if listener is not None and not listener.is_alive():
            return "parent"
        return "raysim" if _ours and _ours.session == _session() else "caller"


def shutdown() -> None:
    """End the connection that raysim made, if any, and every process that it started."""
    global _ours
    with library_lock:
        if _ours is not None and _ours.process == os.getpid():
            if owner() == "raysim" or not _ours.session:
                ray.shutdown()
            _ours.cleanup.close()
            _ours = None


atexit.register(shutdown)


def connect(address: str | None) -> bool:
    """Make sure of a connection, and say whether it is to the private local Ray."""
    with library_lock:
        return _connect(address)


def _connect(address: str | None) -> bool:
    global _ours
    if owner() == "parent":
        raise InputError(
            "this process is a fork of one that has started Ray, and Ray cannot be used in it. "
            "Leave workers and address unset, or start it with multiprocessing's 'spawn'"
        )
    if owner() == "caller":
        connected_to = ray.get_runtime_context().gcs_address
        if address not in (None, "auto", connected_to):
            note(
                f"using the Ray at {connected_to} that this process is connected to, not {address}"
            )
        return False
    if not (_ours and owner() and _ours.address == address):
        shutdown()
        _ours = _Connection(address, ExitStack())
        try:
            # Under `uv run`, Ray would upload the working folder and build a second environment.
            no_upload = mock.patch.object(ray_constants, "RAY_ENABLE_UV_RUN_RUNTIME_ENV", False)
            with handlers_kept(), no_upload:
                if address is None:
                    _start_local(_ours.cleanup)
                else:
                    _join(address)
            _ours.session = _session()
        except BaseException:
            shutdown()
            raise
    return address is None


def _forget_token() -> None:
    """Ray reads its token once per process, but each connection has its own."""
    internals: Any = ray._raylet
    internals.AuthenticationTokenLoader.instance().reset_cache()


def _start_local(cleanup: ExitStack) -> None:
    """Start a Ray that listens on loopback only and contacts nothing."""
    # Ray's sockets go in here, and the path of a socket may have only about 100 bytes.
    roomy = len(tempfile.gettempdir()) < 20 or os.name == "nt"
    folder = tempfile.mkdtemp(prefix="raysim-", dir=None if roomy else "/tmp")
    watcher = subprocess.Popen(
        [sys.executable, "-P", ray_cleanup.__file__, folder],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        start_new_session=True,
    )
    cleanup.callback(watcher.communicate)
    if watcher.stdin and hasattr(os, "register_at_fork"):  # a fork must not keep the guard waiting
        os.register_at_fork(after_in_child=watcher.stdin.close)

    # Ray asks the cloud metadata addresses where it is, even with usage reports off, unless it
    # finds this file in its home.
    Path(folder, "ray_bootstrap_config.yaml").write_text("{}")
    environment = NO_REPORTS | {
        "HOME": folder,
        "USERPROFILE": folder,
        "PYTHONUSERBASE": site.getuserbase(),
        "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"),
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # loopback, on Linux too
        "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
        "SPT_NOENV": "1",  # workers keep their environment readable, for the guard
        ray_cleanup.MARK: folder,
    }
    cleanup.enter_context(mock.patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False))
    cleanup.callback(_forget_token)
    _forget_token()
    store = max(min((128 + 64 * cores()) * 2**20, free_memory() // 8), 100 * 2**20)
    if threading.current_thread() is not threading.main_thread():
        # Linux would end Ray's processes with the thread that starts them; leave that to the guard.
        cleanup.enter_context(mock.patch("ray._private.utils.set_kill_on_parent_death_linux"))
    with mock.patch.dict(os.environ, environment):
        try:
            ray.init(
                address="local",
                num_cpus=cores(),
                num_gpus=0,
                include_dashboard=False,
                object_store_memory=store,
                _temp_dir=folder,
                **QUIET,
            )
        except Exception as error:
            raise RunError(f"Ray did not start ({error}); workers=0 runs without it") from error


def require_listener(host: str, port: int, what: str) -> None:
    """Fail in seconds, where Ray would retry for minutes."""
    try:
        socket.create_connection((host, port), timeout=5).close()
    except (OSError, UnicodeError) as error:
        raise InputError(f"no {what} answers at {host}:{port} ({error})") from None


def _join(address: str) -> None:
    if address != "auto":
        host, _, port = address.rpartition(":")
        if "/" in host or not host or not port.isdecimal() or int(port) > 65535:
            raise InputError(
                f"address must be HOST:PORT of a Ray head node, or auto, not {address!r}; "
                "`raysim submit` takes the http:// address"
            )
        require_listener(host.strip("[]"), int(port), "Ray cluster")
    _forget_token()
    try:
        with mock.patch.dict(os.environ, NO_REPORTS):
            ray.init(address=address, **QUIET)
    except Exception as error:
        raise InputError(
            f"could not join the Ray cluster at {address}: {str(error).strip()} Run on one of its "
            "nodes, with its token in RAY_AUTH_TOKEN or ~/.ray/auth_token, or use `raysim submit`"
        ) from error
