"""The progress bar, shown only on a terminal or in a notebook."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console

from raysim.notes import is_quiet


def _amount(value: float) -> str:
    for suffix in ("", "k", "M", "G", "T"):
        if value < 999.5:
            return f"{value:.3g}{suffix}"
        value /= 1000
    return f"{value:.3g}P"


@contextmanager
def progress_bar(done: int, total: int, unit: str) -> Iterator[Callable[[int], None]]:
    """Gives a function to call with the work done so far."""
    console = Console(stderr=True)
    if is_quiet() or not (console.is_terminal or console.is_jupyter):
        yield lambda work: None
        return

    from rich import progress

    bar = progress.Progress(
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.description}"),
        progress.TimeRemainingColumn(),
        progress.TextColumn("left"),
        console=console,
        transient=True,
        redirect_stdout=False,
    )
    row = bar.add_task("starting", total=total, completed=done)
    began = time.monotonic()

    def show(work: int) -> None:
        rate = _amount(bar.tasks[row].speed or 0)
        bar.update(row, completed=work, description=f"{_amount(work)} {unit}, {rate}/s")
        if time.monotonic() - began > 0.3:  # a job that ends sooner needs no bar
            bar.start()

    try:
        yield show
    finally:
        if bar.live.is_started:
            bar.stop()
