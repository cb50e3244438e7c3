"""A real two-node Ray cluster, in network namespaces that have no route to anything else."""

import contextlib
import os
import secrets
import shutil
import subprocess
import sys
import uuid
from pathlib import Path

import pytest

import raysim
import raysim_kernels
from launching import MARK, Launcher, marked, wait_for

HEAD, OTHER = "10.77.0.1", "10.77.0.2"
ADDRESS = f"{HEAD}:6379"
# Ray finds a node's address by way of a public one. These nodes are told theirs instead.
RAY = """
import sys
from ray._private import ray_constants, services
from ray.scripts.scripts import main
ray_constants.ENABLE_RAY_CLUSTER = True
own_address = sys.argv.pop(1)
services.node_ip_address_from_perspective = lambda *_: own_address
main()
"""


def require_namespaces():
    tools = all(shutil.which(tool) for tool in ("unshare", "nsenter", "ip", "mount"))
    trial = "unshare --net --mount ip link add name one type veth peer name two"
    if not tools or subprocess.run(trial.split(), capture_output=True).returncode:
        pytest.skip("this user or system cannot make network and mount namespaces")


class Host:
    """Namespaces of its own, which last as long as an idle process in them."""

    def __init__(self):
        line = ["unshare", "--net", "--mount", "sh", "-c", "echo; exec cat"]
        self.holder = subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.holder.stdout.readline()
        self.run("ip link set lo up")

    @property
    def prefix(self):
        return ["nsenter", "-t", str(self.holder.pid), "--net", "--mount", f"--wd={Path.cwd()}"]

    def run(self, words):
        subprocess.run([*self.prefix, *words.split()], check=True)

    def inside(self, path):
        """A path as this host sees it."""
        return Path(f"/proc/{self.holder.pid}/root{path}")

    def close(self):
        self.holder.communicate()


class Cluster:
    """The second node has no raysim, and the nodes share neither Ray's folder nor a home."""

    def __init__(self, folder):
        self.folder, self.head, self.other = folder, Host(), Host()
        self.marks, self.daemons = {}, []
        self.environment = {
            "HOME": "/mnt",
            "RAY_TMPDIR": "/mnt",
            "XDG_CACHE_HOME": str(Path("~/.cache").expanduser()),
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "",
            "SPT_NOENV": "1",
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        }
        self.head.run(f"ip link add wire type veth peer name wire netns {self.other.holder.pid}")
        for host, address in (self.head, HEAD), (self.other, OTHER):
            host.run(f"ip addr add {address}/24 dev wire")
            host.run("ip link set wire up")
            host.run("mount -t tmpfs none /mnt")
            host.inside("/mnt/ray_bootstrap_config.yaml").write_text("{}")  # no metadata queries
        for package in raysim, raysim_kernels:
            self.other.run(f"mount -t tmpfs none {package.__path__[0]}")

    def _start(self, host, address, options):
        self.marks[address] = mark = uuid.uuid4().hex
        log = self.folder / f"{mark}.log"
        words = f"{address} start --node-ip-address={address} --num-cpus=1 --object-store-memory=200000000 --block {options}"
        with log.open("w") as file:
            environment = os.environ | self.environment | {MARK: mark}
            line = [*host.prefix, sys.executable, "-u", "-c", RAY, *words.split()]
            self.daemons.append(
                daemon := subprocess.Popen(line, env=environment, stdout=file, stderr=file)
            )
        wait_for(lambda: "Ray runtime started" in log.read_text() or daemon.poll() is not None)
        assert daemon.poll() is None, log.read_text()

    def start_head(self):
        self._start(self.head, HEAD, "--head --port=6379 --dashboard-host=127.0.0.1")

    def start_other(self):
        if not self.processes(OTHER):
            self._start(self.other, OTHER, f"--address={ADDRESS}")

    def processes(self, address):
        return marked(self.marks[address]) if address in self.marks else []

    def kill(self, address):
        while processes := self.processes(address):
            for process in processes:
                with contextlib.suppress(Exception):
                    process.kill()

    def launch(self, words, **options):
        return Launcher(words, self.head.prefix, **self.environment | options)

    def ray(self, words):
        """What a command of Ray's own prints on the head."""
        line = [*self.head.prefix, sys.executable, "-m", "ray.scripts.scripts", *words.split()]
        environment = os.environ | self.environment
        return subprocess.run(
            line, env=environment, capture_output=True, text=True, timeout=200
        ).stdout

    def close(self):
        for address in self.marks:
            self.kill(address)
        for daemon in self.daemons:
            daemon.wait()
        self.head.close()
        self.other.close()


@contextlib.contextmanager
def two_nodes(folder):
    require_namespaces()
    with contextlib.closing(Cluster(folder)) as cluster:
        cluster.start_head()
        yield cluster
