"""Graph files: finding the graphs in one, and reading one of them."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path

from raysim.core.errors import InputError, unknown
from raysim.core.messages import quietly
from raysim.graphs.readers.archives import unpack
from raysim.graphs.readers.formats import FORMATS, recognise
from raysim.graphs.readers.source import Reader, listing
from raysim.graphs.simplify import EdgeList


@contextmanager
def _naming(name: object) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"cannot read {name}: {error}") from None


@contextmanager
def _without_collection() -> Iterator[None]:
    """Parsers make millions of objects and no cycles, which Python would search time and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _graphs(path: Path, format: str | None) -> list[tuple[str, Reader]]:
    """Each graph in the file, with the name of the member or sheet that holds it."""
    with _naming(path):
        if format is not None and (format := str(format).lower()) not in FORMATS:
            raise unknown("format", format, FORMATS)
        sources = unpack(path)
    graphs = []
    for source in sources:
        member = source.name.partition("/")[2]
        with _naming(path / member):
            graphs += [(member, x) for x in FORMATS[format or recognise(source)].graphs(source)]
    if not graphs:
        raise InputError(f"cannot read {path}: it holds no graph")
    return graphs


_parsed = ContextVar("parsed", default=_graphs)


@contextmanager
def parsing_files_once() -> Iterator[None]:
    """For reading the graphs of a catalogue one after another."""
    token = _parsed.set(lru_cache(maxsize=1)(_graphs))
    try:
        yield
    finally:
        _parsed.reset(token)


def count_graphs(path: Path, format: str | None) -> int:
    with quietly(True):
        return len(_graphs(path, format))


@_without_collection()
def read_file(path: Path, format: str | None, index: int | None, weight: str | None) -> EdgeList:
    graphs = _parsed.get()(path, format)
    if (index is None and len(graphs) > 1) or (index or 0) >= len(graphs):
        members = listing([f"{k}: {member}" for k, (member, _) in enumerate(graphs) if member])
        raise InputError(
            f"cannot read {path}: it holds {len(graphs)} graph{'s' * (len(graphs) != 1)}"
            f"{members and f' ({members})'}; choose one with --index (index=), from 0 to "
            f"{len(graphs) - 1}, or run them all from an experiment file"
        )
    member, read = graphs[index or 0]
    with _naming(path / member):
        return read(weight)
