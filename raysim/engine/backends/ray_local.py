"""A private Ray that listens on loopback only and contacts nothing.

This leans on Ray's internals, so it is used only with the versions that `versions.py` names.
"""

import os
import secrets
import site
import subprocess
import sys
import tempfile
import threading
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from unittest import mock

import ray
from ray._private import ray_constants

from raysim.core.errors import RunError
from raysim.core.resources import cores, free_memory
from raysim.engine.backends import ray_cleanup


def _forget_token() -> None:
    """Ray reads its token once per process, but each connection has its own."""
    internals: Any = ray._raylet
    internals.AuthenticationTokenLoader.instance().reset_cache()


def start_local(cleanup: ExitStack, **quiet: Any) -> None:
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
    environment = {
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "",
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
    cleanup.enter_context(mock.patch.object(ray_constants, "RAY_ENABLE_UV_RUN_RUNTIME_ENV", False))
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
                **quiet,
            )
        except Exception as error:
            raise RunError(f"Ray did not start ({error}); workers=0 runs without it") from error
