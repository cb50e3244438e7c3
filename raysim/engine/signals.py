"""Turning Ctrl-C and SIGTERM into an exception, at moments when that spoils nothing."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from raysim.core.errors import Interrupted


class Signals:
    """While entered, a signal raises `Interrupted`: at once, or at the end of a `held` block."""

    def __init__(self) -> None:
        self._received: int | None = None
        self._holding = False
        self._previous: dict[int, Any] = {}

    def __enter__(self) -> "Signals":
        if threading.current_thread() is threading.main_thread():
            for number in signal.SIGINT, signal.SIGTERM:
                self._previous[number] = signal.signal(number, self._receive)
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._previous.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)

    def _receive(self, number: int, _: object) -> None:
        self._received = number
        if not self._holding:
            raise Interrupted(number)

    @contextmanager
    def held(self) -> Iterator[None]:
        was_holding, self._holding = self._holding, True
        try:
            yield
        finally:
            self._holding = was_holding
        if self._received and not was_holding:  # also one that a library swallowed earlier
            raise Interrupted(self._received)


@contextmanager
def handlers_kept() -> Iterator[None]:
    """Undo the signal handlers that Ray installs as it starts."""
    handler = signal.getsignal(signal.SIGTERM)
    try:
        yield
    except SystemExit as leaving:  # how Ray's own handler answers SIGTERM
        raise Interrupted(signal.SIGTERM) from leaving
    finally:
        if threading.current_thread() is threading.main_thread() and handler is not None:
            signal.signal(signal.SIGTERM, handler)
