"""Running raysim as a program, and watching its processes."""

import contextlib
import os
import subprocess
import sys
import time
import uuid
from pathlib import Path

import psutil
import pytest
import xarray as xr
from click.testing import CliRunner

import raysim
from raysim.cli import main
from raysim.core.errors import Interrupted
from raysim.engine.backends import in_process
from raysim.engine.checkpoint import Checkpoint

# The real program, with checkpoints so frequent that a short run has many.
HASTY = "import raysim.engine.reducer as r; r.SAVE_SECONDS = 0.2; import raysim.__main__"
MARK = "RAYSIM_TEST_RUN"


def run(words, status=0):
    result = CliRunner().invoke(main, words, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return found


def marked(mark):
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if process.environ().get(MARK) == mark:
                found.append(process)
    return found


def actors(processes):
    found = []
    for process in processes:
        with contextlib.suppress(psutil.Error):
            if "ReplicaActor" in " ".join(process.cmdline()):
                found.append(process)
    return found


class Launcher:
    """A raysim command, whose descendants can all be found by a mark in their environment."""

    def __init__(self, words, prefix=(), code=HASTY, **environment):
        self.mark = uuid.uuid4().hex
        self.stderr = Path(f"{self.mark}.err").absolute()
        wanted = os.environ | environment | {MARK: self.mark}
        with self.stderr.open("w") as errors:
            self.process = subprocess.Popen(
                [*prefix, sys.executable, "-c", code, *words.split()],
                env={key: text for key, text in wanted.items() if text is not None},
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
                start_new_session=True,
            )

    def finish(self, status=0):
        """Wait for the end, check that nothing is left running, and return stdout and stderr."""
        try:
            stdout = self.process.communicate(timeout=240)[0]
            assert self.process.returncode == status, self.stderr.read_text()
            wait_for(lambda: not marked(self.mark), 10)
        finally:
            for process in marked(self.mark):
                process.kill()
        assert "Traceback" not in self.stderr.read_text()
        return stdout, self.stderr.read_text()

    def wait_for_work(self, output):
        def has_worked():
            assert self.process.poll() is None, self.stderr.read_text()
            return saved_work(output)

        return wait_for(has_worked)


def saved_work(output):
    with contextlib.suppress(raysim.InputError, OSError):
        return sum(x["work"] for x in Checkpoint(Path(f"{output}.checkpoint"))._read("progress")[2])
    return 0


def same_data(path, reference):
    """Bit for bit, in every variable."""
    with xr.open_dataset(path) as found:
        return found.equals(reference) and all(
            found[k].dtype == reference[k].dtype for k in found.data_vars
        )


def interrupted(output, monkeypatch, task, *arguments, after=3, **options):
    """Leave the checkpoint of a run that was stopped after some chunks."""
    chunks, real = iter(range(after)), in_process.run_chunk

    def run_chunk(replica, chunk, seconds):
        if next(chunks, None) is None:
            raise Interrupted(2)
        return real(replica, chunk, 0)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(in_process, "run_chunk", run_chunk)
        task(*arguments, **options, workers=0, output=output)
    return Path(f"{output}.checkpoint")
