"""Handing an experiment to a cluster through the Ray Jobs API."""

import json
import os
import secrets
import shlex
import shutil
import tempfile
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any
from unittest import mock
from urllib.parse import urlsplit

from raysim.core.errors import InputError, RunError
from raysim.core.limits import size_text
from raysim.core.messages import note
from raysim.core.seeds import seed_from
from raysim.engine.backends.ray_code_shipping import own_code
from raysim.engine.backends.ray_connection import require_listener
from raysim.engine.backends.versions import AGREED, versions
from raysim.running.experiment_files import read_experiment
from raysim.running.sweeps import Experiment

MAX_UPLOAD_BYTES = 100 * 2**20  # what the Jobs server accepts
CHECK_SECONDS = 60
RESULTS_FOLDER = "~/raysim-results"


@dataclass(frozen=True)
class Submitted:
    job_id: str
    address: str
    output: str  # on the node that runs the job's driver: the head, by default

    def instructions(self) -> str:
        where = f"--address {shlex.quote(self.address)} {self.job_id}"
        return (
            f"submitted {self.job_id}\n"
            f"  follow it:  ray job logs --follow {where}\n"
            f"  its state:  ray job status {where}\n"
            f"  stop it:    ray job stop {where}\n"
            f"result: {self.output} (on the cluster's head node)"
        )


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml(str(k))} = {_toml(x)}" for k, x in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)  # JSON's numbers, flags and strings are TOML's too


def _stage(experiment: Experiment, keys: dict[str, Any], folder: Path) -> None:
    """Put the code, the graphs and the experiment in the folder that the job will run in."""
    for name, source in own_code().sources.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(source)
    sent = {
        text: f"graphs/{k}/{path.name}"
        for k, (text, path) in enumerate(experiment.graph_files.items())
    }
    size = sum(path.stat().st_size for path in experiment.graph_files.values())
    if size > MAX_UPLOAD_BYTES:
        raise InputError(
            f"the graph files come to {size_text(size)}, and Ray Jobs takes only "
            f"{size_text(MAX_UPLOAD_BYTES)}; gzip them, or copy them to the cluster and run there"
        )
    for text, path in experiment.graph_files.items():
        (folder / sent[text]).parent.mkdir(parents=True)
        shutil.copyfile(path, folder / sent[text])
    graphs = keys["graph"]
    keys["graph"] = (
        [sent.get(x, x) for x in graphs] if isinstance(graphs, list) else sent.get(graphs, graphs)
    )
    # A start may name a file here, so spell it out.
    for name, kind in experiment.declared.kinds.items():
        if kind.is_list and name in keys:
            values = [kind.parse(name, value) for value in experiment.values(name)]
            keys[name] = values if experiment.is_swept(name) else values[0]
    lines = [f"{key} = {_toml(value)}\n" for key, value in keys.items()]
    (folder / "experiment.toml").write_text("".join(lines), "utf-8")


def _remote_path(name: str, value: object) -> str:
    if not (str(value).startswith("~/") or PurePosixPath(str(value)).is_absolute()):
        raise InputError(
            f"{name} must be an absolute path on the cluster, or begin with ~/, unlike {value}: "
            "a job runs in a temporary folder that Ray deletes"
        )
    return str(value)


def _wait_for_check(client: Any, job_id: str) -> str | None:
    """A job begins by comparing versions. Returns what it said, if it stopped there."""
    deadline = time.monotonic() + CHECK_SECONDS
    while time.monotonic() < deadline:
        has_ended = client.get_job_status(job_id).is_terminal()
        if AGREED in (log := client.get_job_logs(job_id)):
            return None
        if has_ended:
            return str((log.strip() or client.get_job_info(job_id).message).splitlines()[-1])
        time.sleep(0.3)
    note("the job has not started yet; its log will say if the cluster's versions do not match")
    return None


def submit_experiment(source: str, address: str, overrides: Mapping[str, Any]) -> Submitted:
    experiment = read_experiment(source, overrides)
    job_id = f"raysim-{secrets.token_hex(6)}"
    keys = {"task": experiment.declared.name, "seed": seed_from(None)} | experiment.keys
    output = keys.get("output", f"{RESULTS_FOLDER}/{experiment.name}-{job_id[7:]}.nc")
    keys |= {"address": "auto", "output": _remote_path("output", output)}
    if not isinstance(keys.get("plot", False), bool):
        _remote_path("plot", keys["plot"])
    if keys.get("workers") in (0, "0"):
        del keys["address"]
    experiment.check()

    try:
        url = urlsplit(address if "://" in address else f"http://{address}")
        host, port = url.hostname, url.port or {"http": 80, "https": 443}[url.scheme]
    except (KeyError, ValueError):
        host = None
    if not host:
        raise InputError(
            f"address must be the Jobs server's URL, such as http://127.0.0.1:8265, not {address!r}"
        )
    require_listener(host, port, "Ray Jobs server")

    from ray.job_submission import JobSubmissionClient

    command = "python -m raysim run experiment.toml"
    if "output" not in experiment.keys:
        command = f"mkdir -p {RESULTS_FOLDER} && {command}"
    check = ["python", "-P", "raysim/engine/backends/versions.py", json.dumps(versions())]
    command = f"{shlex.join(check)} && {command}"
    with tempfile.TemporaryDirectory() as folder:
        _stage(experiment, keys, Path(folder))
        try:
            # Ray would let these variables overrule the address that it is given.
            with mock.patch.dict(
                os.environ, RAY_API_SERVER_ADDRESS=url.geturl(), RAY_ADDRESS=url.geturl()
            ):
                client = JobSubmissionClient(url.geturl())
            client.submit_job(
                entrypoint=command, submission_id=job_id, runtime_env={"working_dir": folder}
            )
            fault = _wait_for_check(client, job_id)
        except Exception as error:
            cause = " ".join(str(error).split())[:400]
            raise RunError(
                f"{url.geturl()} did not take the job: {cause} (submitting needs raysim's "
                "`cluster` extra, and the token in RAY_AUTH_TOKEN or ~/.ray/auth_token)"
            ) from error
    if fault:
        raise InputError(f"the cluster cannot run this raysim: {fault}; install the same on both")
    return Submitted(job_id, url.geturl(), str(output))
