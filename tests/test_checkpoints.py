import shutil
from pathlib import Path

import pytest
import xarray as xr

import raysim
from raysim.engine import in_process, ledger
from raysim.engine.checkpoint import Checkpoint
from raysim.errors import Interrupted

FORMAT_1 = Path(__file__).parent / "data" / "format-1"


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


@pytest.mark.parametrize("path", sorted(FORMAT_1.glob("*.nc")), ids=lambda path: path.name)
def test_format_1_results_open_and_their_checkpoints_finish_the_same(path):
    assert raysim.summary(path)["seed"] == "1"
    shutil.copytree(f"{path}.checkpoint", "x.nc.checkpoint")
    raysim.resume("x.nc", workers=0)
    found, stored = xr.load_dataset("x.nc"), xr.load_dataset(path)
    xr.testing.assert_allclose(found[list(stored.variables)], stored, rtol=1e-9, atol=1e-12)
