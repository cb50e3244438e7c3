"""The progress bar, shown only on a terminal or in a notebook."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from importlib import import_module
from typing import Any

from rich.console import Console

from raysim.core.limits import prefixed
from raysim.core.messages import is_quiet

DELAY_SECONDS = 0.3  # a job that ends sooner needs no bar
REDRAW_SECONDS = 0.2


@lru_cache(maxsize=1)
def _console(stream: object) -> Console:
    """One for each stderr that there has been, since making one takes longer than a small job."""
    return Console(stderr=True)


@contextmanager
def progress_bar(done: int, total: int, unit: str) -> Iterator[Callable[[int], None]]:
    """Gives a function to call with the work done so far."""
    console = None if is_quiet() else _console(sys.stderr)
    if not (console and (console.is_terminal or console.is_jupyter)):
        yield lambda work: None
        return

    from rich import progress

    done_so_far = progress.BarColumn(), progress.TaskProgressColumn(), "{task.description}"
    columns = *done_so_far, progress.TimeRemainingColumn(), "left"
    bar = progress.Progress(*columns, console=console, transient=True, redirect_stdout=False)
    row = bar.add_task("starting", total=total, completed=done)
    cell = _NotebookCell() if console.is_jupyter else None
    due = time.monotonic() + DELAY_SECONDS

    def show(work: int) -> None:
        nonlocal due
        bar.update(row, completed=work)
        if time.monotonic() > due:
            due, rate = time.monotonic() + REDRAW_SECONDS, prefixed(bar.tasks[row].speed or 0)
            bar.update(row, description=f"{prefixed(work)} {unit}, {rate}/s")
            if cell:
                cell.draw(bar.make_tasks_table(bar.tasks))
            else:
                bar.start()

    try:
        yield show
    finally:
        if cell:
            cell.clear()
        elif bar.live.is_started:
            bar.stop()


class _NotebookCell:
    """An output that is redrawn in place. rich's own way would need ipywidgets."""

    def __init__(self) -> None:
        self._display = import_module("IPython.display")
        self._handle: Any = None

    def draw(self, picture: Any) -> None:
        if self._handle is None:
            self._handle = self._display.display(picture, display_id=True)
        else:
            self._handle.update(picture)

    def clear(self) -> None:
        if self._handle is not None:
            self.draw(self._display.HTML(""))
