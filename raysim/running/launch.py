"""Running a request to its result, afresh or from a checkpoint."""

import contextlib
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from raysim.engine.driver import run_jobs
from raysim.engine.ledger import Ledger
from raysim.engine.signals import Signals
from raysim.engine.stores import MemoryStore, stored_bytes
from raysim.errors import InputError, Interrupted, RunError
from raysim.graphs.loading import graph_file, load_graph
from raysim.limits import require_disk, require_memory
from raysim.notes import note, quietly
from raysim.parameters import parse_count, parse_flag
from raysim.results.netcdf import Result, open_result
from raysim.running.assembly import result_in_memory, write_result
from raysim.running.figures import require_figure_file, save_figures
from raysim.running.output import Output, as_path, require_free, resume_command
from raysim.running.request import Case, Request
from raysim.seeds import seed_from
from raysim.tasks import GraphLike, GraphOptions, PathLike, Task

MAX_WORKERS = 100_000


@dataclass(frozen=True)
class Settings:
    """How to run. None of it can alter the data."""

    output: Path | None
    plot: Path | None
    force: bool
    restart: bool
    quiet: bool
    workers: int | None
    address: str | None

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Settings":
        paths = {
            k: None if options.get(k) is None else as_path(options[k]) for k in ("output", "plot")
        }
        flags = {k: parse_flag(k, options.get(k, False)) for k in ("force", "restart", "quiet")}
        workers, address = options.get("workers"), options.get("address")
        workers = None if workers is None else parse_count("workers", workers, 0, MAX_WORKERS)
        if workers == 0 and address:
            raise InputError("workers = 0 runs in this process, so it cannot go with an address")
        given: dict[str, Any] = paths | flags
        return cls(**given, workers=workers, address=str(address) if address else None)

    def protect(self, source: Path | None) -> None:
        """Not even `force` may overwrite the run's own input."""
        for target in self.output, self.plot:
            if source and target and os.path.realpath(source) == os.path.realpath(target):
                raise InputError(f"{target} is an input of this run; write somewhere else")


def launch_task(
    task: Task, source: GraphLike, parameters: dict[str, Any], options: Mapping[str, Any]
) -> Result:
    settings, seed = Settings.of(options), seed_from(options.get("rng"))
    settings.protect(graph_file(source))

    def prepare() -> Request:
        reading = {name: options[name] for name in GraphOptions.__annotations__ if name in options}
        graph = load_graph(source, weight=parameters.get("weight"), **reading)
        return Request(task, [Case(graph, parameters, seed)], str(seed))

    return launch(prepare, settings)


def launch(
    prepare: Callable[[], Request], settings: Settings, figures: Sequence[str] = ()
) -> Result:
    """Check the output, and only then load the graphs and run. `figures` names a study's."""
    if settings.plot:
        require_figure_file(settings.plot, figures, settings.force)
        if settings.output and settings.output.resolve() == settings.plot.resolve():
            raise InputError(f"the result and the figure cannot both be {settings.plot}")
    with quietly(settings.quiet), Signals() as signals:
        if settings.output is None:
            request = prepare()
            _require_room(request, None)
            ledgers = [Ledger(x.job, MemoryStore(x.job.columns)) for x in request.plans if x.job]
            _simulate(ledgers, settings, signals, lambda: None)
            result = result_in_memory(request, ledgers)
        else:
            require_free(settings.output, settings.force)
            with Output(settings.output, settings.force).claimed() as output:
                output.require_unstarted(settings.restart)
                request = prepare()
                _require_room(request, output)
                output.checkpoint.discard()
                ledgers = []
                if jobs := [plan.job for plan in request.plans if plan.job]:
                    plot = settings.plot and str(settings.plot.absolute())
                    record = request.to_record() | {"force": settings.force, "plot": plot}
                    with _work_kept(output), signals.held():
                        ledgers = output.checkpoint.begin(record, jobs)
                try:
                    _finish(request, ledgers, output, settings, signals)
                except InputError as error:
                    if not any(ledger.opened for ledger in ledgers):  # a wrong address, say
                        output.checkpoint.discard()
                        error.__notes__ = []
                    raise
            result = open_result(settings.output)
        if settings.plot:
            _save_figures(result, settings.plot, settings.output, settings.force)
        return result


def resume(
    output: PathLike,
    *,
    workers: int | None = None,
    address: str | None = None,
    force: bool = False,
    quiet: bool = False,
    **adjusted: Any,
) -> Result:
    """Finish an interrupted run from its checkpoint, with the data it would have had undisturbed.

    `output` is the file that the run was to write. Workers and cluster may differ from the first
    time, and so may a parameter that cannot alter the data, such as `work_limit`.

    Examples
    --------
    >>> ds = raysim.resume("long.nc", workers=8)  # doctest: +SKIP
    """
    path = Path(str(as_path(output)).removesuffix(".checkpoint"))
    settings = Settings.of({"workers": workers, "address": address, "force": force, "quiet": quiet})
    target = Output(path, force)
    if not path.exists() and not target.checkpoint.folder.is_dir():
        raise InputError(f"there is no checkpoint for {path}; run the original command")
    with quietly(quiet), Signals() as signals, target.claimed():
        if not target.checkpoint.exists():
            if not path.exists():
                raise InputError(f"there is no checkpoint for {path}; run the original command")
            result = open_result(path)
            note(f"{path} has no checkpoint: its run has finished")
            return result
        record = target.checkpoint.read_request()
        target.force = force or record["force"]
        if _run_id(path) == target.checkpoint.run_id:  # it was stopped in the act of finishing
            target.checkpoint.discard()
        else:
            require_free(path, target.force)
            request = Request.from_record(record, adjusted)
            ledgers = target.checkpoint.restore([plan.job for plan in request.plans if plan.job])
            _finish(request, ledgers, target, settings, signals)
        result = open_result(path)
        if record["plot"]:
            _save_figures(result, Path(record["plot"]), path, target.force)
        return result


def _save_figures(result: Result, path: Path, output: Path | None, force: bool) -> None:
    """A figure that cannot be made must not cost the result."""
    try:
        save_figures(result, path, force=force)
    except (InputError, OSError) as error:
        if output is None:
            note(f"no figure was saved: {error}", even_if_quiet=True)
            return
        error.add_note(f"The result itself is whole, in {output}.")
        raise


def _run_id(path: Path) -> str | None:
    with contextlib.suppress(InputError), open_result(path) as result:
        return str(result.attrs.get("run_id"))
    return None


def _require_room(request: Request, output: Output | None) -> None:
    columns = [c for plan in request.plans if plan.job for c in plan.job.columns.values()]
    streamed = sum(column.bytes for column in columns if column.streamed)
    held = sum(plan.memory for plan in request.plans)
    held += 2 * sum(column.bytes for column in columns if not column.streamed)
    require_memory(held, "this job", "ask for fewer chains or draws, or use a smaller graph")
    if output is None:
        require_memory(held + streamed, "the draws", "give output= to stream them to a file")
    else:
        journal = sum(stored_bytes(column, column.shape[0]) for column in columns)
        require_disk(streamed + journal, output.checkpoint.folder.parent)


def _simulate(
    ledgers: Sequence[Ledger], settings: Settings, signals: Signals, save: Callable[[], None]
) -> None:
    if ledgers:
        run_jobs(ledgers, settings.workers, settings.address, signals, save)
    elif settings.workers or settings.address:
        note("this task simulates nothing, so it runs in this process")


def _finish(
    request: Request,
    ledgers: Sequence[Ledger],
    output: Output,
    settings: Settings,
    signals: Signals,
) -> None:
    with _work_kept(output):
        try:
            _simulate(ledgers, settings, signals, output.checkpoint.save)
        except BaseException:
            # If this save fails too, the one before it stays.
            with contextlib.suppress(OSError), signals.held():
                if any(ledger.opened for ledger in ledgers):
                    output.checkpoint.save()
            raise
        if ledgers:
            with signals.held():
                output.checkpoint.save()
        write_result(request, ledgers, output.draft, output.checkpoint.run_id)
        output.publish()


@contextlib.contextmanager
def _work_kept(output: Output) -> Iterator[None]:
    """Say how to go on from whatever stops the run."""
    try:
        try:
            yield
        except OSError as error:
            raise RunError(f"cannot write {output.path}: {error.strerror or error}") from error
    except (Interrupted, Exception) as error:
        if output.checkpoint.exists():
            error.add_note(f"The work so far is kept. To go on: {resume_command(output.path)}")
        raise
