"""Claiming an output's name, and putting a file there only when it is whole."""

import contextlib
import os
import re
import shlex
import tempfile
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from raysim.core.errors import InputError, RunError
from raysim.core.messages import note
from raysim.engine.checkpoint import Checkpoint, checkpoint_folder, sync_folder
from raysim.results.netcdf import require_netcdf_without_locks
from raysim.results.output_lock import locked


def resume_command(path: Path) -> str:
    return shlex.join(["raysim", "resume", str(path.absolute())])


def require_free(path: Path, force: bool) -> None:
    """Find out now, not after the work, that a file cannot be written."""
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"cannot write {path}: it is a folder or a device, not a file")
        if path.exists() and not force:
            raise InputError(f"{path} exists; choose another name, or overwrite it with --force")
        if path.exists() and not os.access(path, os.W_OK):
            raise InputError(f"cannot write {path}: it is read-only")
        tempfile.TemporaryFile(dir=path.resolve().parent).close()
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror} ({path.parent})") from None


def free_name(*words: str, also: str = "") -> Path:
    """A name in the working folder that no result, unfinished run or `also` file has."""
    stem = re.sub(r"[\W_]+", "-", " ".join(words)).strip("-")[:80]
    for number in count(1):
        path = Path(f"{stem}.nc" if number == 1 else f"{stem}-{number}.nc")
        if checkpoint_folder(path).exists():
            note(
                f"{path} belongs to an unfinished run, which `{resume_command(path)}` would finish"
            )
        elif not path.exists() and not (also and any(Path().glob(f"{path.stem}*{also}"))):
            break
    return path


class Output:
    """An output's name, held by one launcher, with a folder beside it for work in progress."""

    def __init__(self, path: Path, force: bool) -> None:
        self.path, self.force = path, force
        self.checkpoint = Checkpoint(checkpoint_folder(path))
        self.draft = self.checkpoint.folder / "result.draft"

    @contextlib.contextmanager
    def claimed(self) -> Iterator["Output"]:
        folder = self.checkpoint.folder
        try:
            with locked(folder, self.path) as has_locks:
                try:
                    self.draft.unlink(missing_ok=True)
                    if not has_locks:
                        require_netcdf_without_locks(self.draft)
                    yield self
                finally:
                    for path in folder.glob("*.draft"):
                        path.unlink()
                    if not self.checkpoint.exists():
                        with contextlib.suppress(OSError):
                            (folder / "lock").unlink()
        finally:
            with contextlib.suppress(OSError):  # it stays if it holds anything
                folder.rmdir()

    def require_unstarted(self, restart: bool) -> None:
        if self.checkpoint.exists() and not restart:
            raise InputError(
                f"{self.path} belongs to an unfinished run. Finish it with "
                f"`{resume_command(self.path)}`, or discard it with --restart"
            )

    def publish(self) -> None:
        with self.draft.open("r+b") as file:
            os.fsync(file.fileno())
        if self.path.exists() and not self.force:
            raise RunError(f"{self.path} appeared during the run; move it away, or use --force")
        self.draft.replace(self.path.resolve())
        sync_folder(self.path.resolve().parent)  # the new name must outlive the checkpoint
        self.checkpoint.discard()
