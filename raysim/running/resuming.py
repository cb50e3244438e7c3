"""Finishing an interrupted run from its checkpoint."""

import contextlib
from pathlib import Path
from typing import Any

from raysim.core.errors import InputError
from raysim.core.file_names import PathLike, as_path
from raysim.core.messages import note, quietly
from raysim.core.options import RunOptions
from raysim.core.parameters import parse_flag
from raysim.engine.checkpoint import SUFFIX
from raysim.engine.signals import Signals
from raysim.results.netcdf import Result, open_result
from raysim.results.output_files import Output, require_free
from raysim.running.launch import run_to_end, save_figures_of
from raysim.running.request import Request


def _run_id(path: Path) -> str | None:
    with contextlib.suppress(InputError), open_result(path) as result:
        return str(result.attrs.get("run_id"))
    return None


def resume(
    output: PathLike,
    *,
    workers: int | None = None,
    address: str | None = None,
    force: bool = False,
    quiet: bool = False,
    skip_unsuitable: bool = False,
    **adjusted: Any,
) -> Result:
    """Finish an interrupted run from its checkpoint, with the data it would have had undisturbed.

    `output` is the file that the run was to write. Workers and cluster may differ from the first
    time, and so may a parameter that cannot alter the data, such as `work_limit`.

    Examples
    --------
    >>> try:
    ...     raysim.colorings.sample("cycle:9", colors=3, work_limit=5, rng=1, output="nine.nc")
    ... except raysim.RunError:
    ...     ds = raysim.resume("nine.nc", work_limit=10**6)
    >>> ds.color.shape
    (100, 9)
    """
    path = Path(str(as_path(output)).removesuffix(SUFFIX))
    settings = RunOptions.parse({"workers": workers, "address": address})
    target = Output(path, parse_flag("force", force))
    if not path.exists() and not target.checkpoint.exists():
        raise InputError(f"there is no checkpoint for {path}; run the original command")
    with quietly(quiet), Signals() as signals, target.claimed():
        if not target.checkpoint.exists():
            result = open_result(path)
            note(f"{path} has no checkpoint: its run has finished")
            return result
        record = target.checkpoint.read_request()
        target.force = force or record["force"]
        if _run_id(path) == target.checkpoint.run_id:  # it was stopped in the act of finishing
            target.checkpoint.discard()
            result = open_result(path)
        else:
            require_free(path, target.force)
            request = Request.from_record(record, adjusted)
            request.skip_unsuitable |= skip_unsuitable
            version = request.declared.task.state_version
            ledgers = target.checkpoint.restore(request.jobs, version, request.upgrade_state)
            result = run_to_end(request, ledgers, target, settings, signals)
        if record["plot"]:
            save_figures_of(result, Path(record["plot"]), path, target.force)
        return result
