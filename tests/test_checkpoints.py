import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import raysim
from raysim.core.errors import Interrupted
from raysim.engine import checkpoint, draws, ledger
from raysim.engine.backends import in_process
from raysim.engine.checkpoint import Checkpoint
from raysim.engine.job import Column, Rows
from raysim.engine.row_stores import Journal
from raysim.spins.estimation.error_bars import ErrorBars

FORMAT_1 = Path(__file__).parent / "data" / "format-1"
CORRECTED = {
    "estimate": "variance|mean|stein_tv_bound|stein_gain",
    "tails": "log_probability|is_exact|is_backward",
}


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


@pytest.fixture
def folder(monkeypatch):
    return interrupted("x.nc", monkeypatch, raysim.antivoter.sample, "petersen", rng=1)


@pytest.mark.parametrize("name", ["request", "progress", "rows-0"])
@pytest.mark.parametrize("damage", ["flip", "cut"])
def test_a_damaged_file_is_refused_by_name_and_kept(folder, name, damage):
    good = (folder / name).read_bytes()
    bad = good[:-5] + (bytes([good[-5] ^ 1]) + good[-4:]) * (damage == "flip")
    (folder / name).write_bytes(bad)
    with pytest.raises(ValueError, match=f"checkpoint/{name} is damaged"):
        raysim.resume("x.nc")
    (folder / name).write_bytes(good)
    assert raysim.resume("x.nc").equals(raysim.antivoter.sample("petersen", rng=1))


def test_another_runs_progress_is_refused(folder, monkeypatch):
    other = interrupted("y.nc", monkeypatch, raysim.antivoter.sample, "petersen", rng=2)
    shutil.copy(other / "progress", folder)
    with pytest.raises(ValueError, match="progress belongs to another run"):
        raysim.resume("x.nc")


def test_only_restart_discards_a_checkpoint(folder):
    with pytest.raises(ValueError, match="raysim resume"):
        raysim.antivoter.sample("petersen", output="x.nc", force=True)
    with pytest.raises(ValueError, match="bipartite"):
        raysim.antivoter.sample("cycle:4", output="x.nc", restart=True)
    with pytest.raises(ValueError, match="another draws"):
        raysim.resume("x.nc", draws=5)
    assert (folder / "progress").exists()
    assert raysim.antivoter.sample("petersen", draws=5, output="x.nc", restart=True).draws == 5
    assert not folder.exists()


def test_a_run_stopped_just_after_publishing_is_tidied(folder, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Checkpoint, "discard", lambda self: None)
        finished = raysim.resume("x.nc")
    assert folder.exists() and raysim.resume("x.nc").identical(finished) and not folder.exists()


def test_a_chunk_that_was_half_folded_in_is_not_saved(monkeypatch):
    real = ledger.add_sums

    def add_and_fail(totals, sums):
        real(totals, sums)
        raise MemoryError

    with monkeypatch.context() as patch, pytest.raises(MemoryError):
        patch.setattr(ledger, "add_sums", add_and_fail)
        raysim.antivoter.estimate("petersen", steps=1000, rng=1, output="x.nc")
    with pytest.raises(ValueError, match="HOST:PORT"):
        raysim.resume("x.nc", address="mistyped")
    assert raysim.resume("x.nc").equals(raysim.antivoter.estimate("petersen", steps=1000, rng=1))


def test_a_sweep_resumes_without_its_graph_file(monkeypatch):
    Path("g.txt").write_text("a b\nb c\nc a\nc d\n")
    Path("sweep.toml").write_text('task = "trees.sample"\ngraph = ["g.txt", "petersen"]\nseed = 1')
    reference = raysim.run("sweep.toml")
    interrupted("x.nc", monkeypatch, raysim.run, "sweep.toml", after=20)
    Path("g.txt").unlink()
    assert raysim.resume("x.nc").equals(reference)


def groups(path):
    return {name: ds.load() for name, ds in xr.open_groups(path).items()}


@pytest.mark.parametrize("path", sorted(FORMAT_1.glob("*.nc")), ids=lambda path: path.name)
def test_format_1_results_open_and_their_checkpoints_finish_the_same(path, monkeypatch):
    """Error bars have been corrected since, and with them the rule that stops at a tolerance."""
    assert raysim.summary(path)["seed"] == "1"
    stored = groups(path)
    if "tolerance" in stored["/"].attrs:
        steps = stored["/"].visits.sum()
        stop = property(lambda bars: float(bars.tallies.visits.sum() < steps))
        monkeypatch.setattr(ErrorBars, "error_bound", stop)
    shutil.copytree(f"{path}.checkpoint", "x.nc.checkpoint")
    raysim.resume("x.nc", workers=0)
    found = groups("x.nc")
    for name, ds in stored.items():
        corrected = ".*_se|" + CORRECTED.get(ds.task.partition(".")[2], "")
        same = [key for key in ds.variables if not re.fullmatch(corrected, key)]
        xr.testing.assert_allclose(found[name][same], ds[same], rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("task", [raysim.trees.sample, raysim.trees.estimate])
def test_a_run_keeps_its_batches_when_a_cost_guess_changes(task, monkeypatch):
    reference = task("petersen", draws=1000, rng=1)
    interrupted("x.nc", monkeypatch, task, "petersen", draws=1000, rng=1)
    monkeypatch.setattr(draws, "SLICE_MOVES", 375)  # batches of 60 in place of 62
    assert raysim.resume("x.nc").equals(reference)


@pytest.mark.parametrize("task", [raysim.trees.sample, raysim.trees.estimate])
def test_a_checkpoint_with_other_batches_is_refused_and_kept(task, monkeypatch):
    """A checkpoint of 0.1.0 does not say how long its batches were."""
    with monkeypatch.context() as patch:
        patch.setattr(checkpoint, "batch_of", lambda job: None)
        interrupted("x.nc", monkeypatch, task, "petersen", draws=1000, rng=1)
    with monkeypatch.context() as patch, pytest.raises(ValueError, match="splits the draws"):
        patch.setattr(draws, "SLICE_MOVES", 375)
        raysim.resume("x.nc")
    assert raysim.resume("x.nc").equals(task("petersen", draws=1000, rng=1))


def test_a_result_with_blank_rows_is_never_published(folder, monkeypatch):
    append = Journal.append
    monkeypatch.setattr(
        Journal, "append", lambda self, rows: rows.first > 900 or append(self, rows)
    )
    with pytest.raises(ValueError, match="rows-0 has draws missing"):
        raysim.resume("x.nc")
    assert not Path("x.nc").exists()


@pytest.mark.parametrize(
    ("spans", "is_whole"),
    [([(4, 6), (0, 4)], True), ([(0, 4), (3, 6)], False), ([(0, 4), (5, 5)], False), ([], False)],
)
def test_a_journal_knows_whether_it_has_every_row_once(spans, is_whole):
    journal = Journal(Path("rows"), {"x": Column(("draw",), (10,), np.int8, "", binary=True)})
    for first, count in spans:
        journal.append(Rows(first, {"x": np.ones(count, np.int8)}))
    assert journal.has_every_row_once() == is_whole
