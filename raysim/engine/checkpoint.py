"""The folder in which an unfinished run is kept. The format is described in docs/results.md."""

import contextlib
import hashlib
import os
import secrets
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgpack
import numpy as np

from raysim.core.errors import InputError
from raysim.engine.draws import batch_of, has_these_batches, in_batches
from raysim.engine.job import Job
from raysim.engine.ledger import Ledger
from raysim.engine.row_stores import Journal

FORMAT = 1
SUFFIX = ".checkpoint"  # of the folder, after the name of its result
ARRAY = 1  # msgpack extension code


def _pack_array(array: Any) -> Any:
    if isinstance(array, np.generic):
        return array.item()
    return msgpack.ExtType(ARRAY, msgpack.packb([array.dtype.str, array.shape, array.tobytes()]))


def _unpack_array(code: int, data: bytes) -> Any:
    dtype, shape, raw = msgpack.unpackb(data)
    return np.frombuffer(raw, dtype).reshape(shape).copy()


def sync_folder(folder: Path) -> None:
    """Make a renaming survive a power cut, where the system can."""
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


class Checkpoint:
    """`request` says what was asked; `progress` and the `rows` files say how far it has come."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.run_id = secrets.token_hex(16)
        self._saved: list[tuple[Ledger, Journal]] = []

    def exists(self) -> bool:
        return any((self.folder / name).exists() for name in ("request", "progress"))

    def begin(self, request: dict[str, Any], jobs: Sequence[Job]) -> list[Ledger]:
        self._write("request", request)
        return self._track([(self._journal(k, job), job, None) for k, job in enumerate(jobs)])

    def read_request(self) -> dict[str, Any]:
        self.run_id, request = self._read("request")
        return dict(request)

    def restore(self, jobs: Sequence[Job]) -> list[Ledger]:
        """The ledgers as last saved, for the jobs rebuilt from `read_request`."""
        if not (self.folder / "progress").exists():  # stopped before the first save
            return self._track([(self._journal(k, job), job, None) for k, job in enumerate(jobs)])
        run_id, saved = self._read("progress")
        if len(saved) == len(jobs):
            jobs = [in_batches(job, x.get("batch")) for job, x in zip(jobs, saved, strict=True)]
        shapes = [entry["shape"] for entry in saved]
        if run_id != self.run_id or shapes != [self._shape(job) for job in jobs]:
            raise self._refusal("progress", "belongs to another run than the request beside it")
        parts = []
        for case, (job, entry) in enumerate(zip(jobs, saved, strict=True)):
            journal = self._journal(case, job, *entry["journal"])
            if not journal.is_intact():
                raise self._refusal(journal.path.name, "is damaged or missing")
            ledger = entry["ledger"]
            if not has_these_batches(job, ledger["opened"], ledger["running"], ledger["work"]):
                raise self._refusal("progress", "splits the draws otherwise than this raysim does")
            parts.append((journal, job, ledger))
        return self._track(parts)

    def save(self) -> None:
        if any(ledger.is_torn for ledger, _ in self._saved):
            return  # the last checkpoint is the last good one
        for _, journal in self._saved:
            journal.sync()
        entries = [
            {
                "shape": self._shape(ledger.job),
                "batch": batch_of(ledger.job),
                "journal": [journal.length, journal.crc],
                "ledger": ledger.snapshot(),
            }
            for ledger, journal in self._saved
        ]
        self._write("progress", entries)

    def require_complete(self) -> None:
        """Once the work has ended: no draw may be missing from the result, or be in it twice."""
        for _, journal in self._saved:
            if not journal.has_every_row_once():
                raise self._refusal(journal.path.name, "has draws missing or repeated")

    def discard(self) -> None:
        """In this order, whatever a crash leaves is a good checkpoint or none."""
        for pattern in ("progress*", "request*", "rows-*"):
            for path in self.folder.glob(pattern):
                path.unlink()

    def _track(self, parts: Sequence[tuple[Journal, Job, Any]]) -> list[Ledger]:
        self._saved = [
            (Ledger.restore(job, journal, saved) if saved else Ledger(job, journal), journal)
            for journal, job, saved in parts
        ]
        return [ledger for ledger, _ in self._saved]

    def _journal(self, case: int, job: Job, length: int = 0, crc: int = 0) -> Journal:
        return Journal(self.folder / f"rows-{case}", job.columns, length, crc)

    @staticmethod
    def _shape(job: Job) -> list[int]:
        return [job.tracks, job.stages, job.work]

    def _refusal(self, name: str, fault: str) -> InputError:
        return InputError(
            f"the checkpoint file {self.folder / name} {fault}; restore it from a copy, "
            "or run the original command again with --restart"
        )

    def _write(self, name: str, content: Any) -> None:
        payload = msgpack.packb([FORMAT, self.run_id, content], default=_pack_array)
        draft = self.folder / f"{name}.draft"
        with draft.open("wb") as file:
            file.write(hashlib.sha256(payload).digest())
            file.write(payload)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self.folder / name)
        sync_folder(self.folder)

    def _read(self, name: str) -> tuple[str, Any]:
        path = self.folder / name
        data = memoryview(path.read_bytes() if path.is_file() else b"")
        if hashlib.sha256(data[32:]).digest() != data[:32]:
            raise self._refusal(name, "is damaged or missing")
        version, *rest = msgpack.unpackb(data[32:], ext_hook=_unpack_array, strict_map_key=False)
        if version > FORMAT:
            raise InputError(f"{path} was written by a later raysim; upgrade to resume it")
        return rest[0], rest[1]


def checkpoint_folder(path: Path) -> Path:
    return Path(f"{path.resolve()}{SUFFIX}")
