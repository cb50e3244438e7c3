"""Remarks for the user, on stderr."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_quiet = ContextVar("quiet", default=False)


def is_quiet() -> bool:
    return _quiet.get()


@contextmanager
def quietly(quiet: bool) -> Iterator[None]:
    token = _quiet.set(quiet or is_quiet())
    try:
        yield
    finally:
        _quiet.reset(token)


def printable(text: object) -> str:
    """Text with its control characters spelled out, so that a label cannot drive the terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(text))


def note(text: str, *, even_if_quiet: bool = False) -> None:
    if even_if_quiet or not is_quiet():
        print(f"raysim: {printable(text)}", file=sys.stderr, flush=True)
