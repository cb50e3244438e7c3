"""Compressed files, archives and workbooks. They are unpacked in memory, and never to a path."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import IO, Any

from raysim.core.errors import InputError
from raysim.core.limits import require_memory, size_text
from raysim.graphs.readers.formats import SUFFIXES
from raysim.graphs.readers.source import Source, listing
from raysim.graphs.readers.xlsx import MAX_WORKBOOK_BYTES, sheets

MAX_UNPACKED_BYTES = 20 * 10**9  # an edge list of the most edges that a graph may have
MAX_LAYERS = 4
MEMORY_PER_BYTE = 12  # at the peak of reading
_COMPRESSIONS: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_DAMAGE = (
    *(OSError, EOFError, ValueError, OverflowError, RuntimeError),
    *(zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError),
)
_CLUTTER = re.compile(r"(^|/)(\.[^./]|__MACOSX/)")
_EDGES = re.compile(r"^out\.|(\b|_)(edges?|edgelist|links)(\b|_)", re.IGNORECASE)
_COMPANION = re.compile(
    r"^(meta|ent|rel)\.|\.(md|pdf|html?|png|jpe?g|bib)$"
    r"|(\b|_)(read ?me|licen[cs]e|citation|notes|about|metadata|gprops|nodes|vertices)(\b|_)",
    re.IGNORECASE,
)


def _require_room(size: int) -> None:
    require_memory(MEMORY_PER_BYTE * size, "reading it", "use a smaller graph")


def _drain(stream: IO[bytes], admit: Callable[[int], None]) -> bytes:
    """All of a stream of unknown length, such as a pipe, while `admit` lets it in."""
    parts = []
    while part := stream.read(2**24):
        admit(len(part))
        parts.append(part)
    return b"".join(parts)


def _file_name(name: str) -> str:
    return PurePosixPath(name).name


def _graphs_among(container: Source, names: list[str]) -> list[str]:
    """The members that are named as graphs or, failing that, are not named as something else."""
    names = [name for name in names if not _CLUTTER.search(name)]
    plain = [x for x in names if not _COMPANION.search(_file_name(x))]
    clear = [x for x in plain if _EDGES.search(_file_name(x)) or Source(x, b"").suffix in SUFFIXES]
    chosen = clear or plain or names
    if others := [_file_name(name) for name in names if name not in chosen]:
        container.note(f"left out {listing(others)}, and so any nodes that only they list")
    return chosen


class Unpacker:
    """Counts all that comes out of one file, so that it is refused before it is too much."""

    def __init__(self) -> None:
        self._unpacked = 0

    def admit(self, size: int, limit: int | None = None) -> None:
        self._unpacked += size
        if self._unpacked > (limit := limit or MAX_UNPACKED_BYTES):
            raise InputError(f"it unpacks to over {size_text(limit)}, which is the limit")
        _require_room(self._unpacked)

    def _zip_members(self, source: Source) -> list[Source] | None:
        with zipfile.ZipFile(io.BytesIO(source.data)) as archive:
            sizes = {x.filename: x.file_size for x in archive.infolist() if not x.is_dir()}
            if "xl/workbook.xml" in sizes:
                self.admit(sum(sizes.values()), MAX_WORKBOOK_BYTES)
                found = {sheet.name: sheet for sheet in sheets(source)}
                return [found[name] for name in _graphs_among(source, list(found))]
            if {"mimetype", "[Content_Types].xml"} & set(sizes) or source.suffix == ".numbers":
                raise InputError("it is a document but not .xlsx; save its table as .xlsx or CSV")
            if sizes and all(name.endswith(".npy") for name in sizes):
                self.admit(sum(sizes.values()))
                return None
            names = _graphs_among(source, list(sizes))
            self.admit(sum(sizes[name] for name in names))
            return [Source(f"{source.name}/{x}", archive.open(x).read(sizes[x])) for x in names]

    def _tar_members(self, source: Source) -> Iterator[Source]:
        with tarfile.open(fileobj=io.BytesIO(source.data), mode="r:") as archive:
            files = {member.name: member for member in archive if member.isfile()}
            self._unpacked = max(self._unpacked - len(source.data), 0)  # not to count it twice
            for name in _graphs_among(source, list(files)):
                self.admit(files[name].size)
                if stream := archive.extractfile(files[name]):
                    yield Source(f"{source.name}/{name}", stream.read())

    def _members(self, source: Source) -> list[Source] | None:
        for signature, opener in _COMPRESSIONS.items():
            if re.match(signature, source.data):
                name = re.sub(r"(?i)\.(gz|bz2|xz)$|(?<=\.graphml)z$", "", source.name)
                return [Source(name, _drain(opener(io.BytesIO(source.data)), self.admit))]
        if source.data.startswith((b"PK\3\4", b"PK\5\6")):
            return self._zip_members(source)
        if source.data[257:263] in (b"ustar\0", b"ustar "):
            return list(self._tar_members(source))
        return None

    def contents(self, source: Source, layers: int = 0) -> Iterator[Source]:
        if layers > MAX_LAYERS:
            raise InputError(f"it is packed more than {MAX_LAYERS} times over; unpack it")
        try:
            members = self._members(source)
        except InputError:
            raise
        except _DAMAGE as error:
            raise InputError(
                f"it is cut short or damaged, and cannot be unpacked: {error}"
            ) from None
        if members is None:
            yield source
        for member in members or []:
            yield from self.contents(member, layers + 1)


def unpack(path: Path) -> list[Source]:
    """The file itself, or what it holds that may be graphs."""
    try:
        _require_room(path.stat().st_size)
        with path.open("rb") as file:
            data = file.read() if path.is_file() else _drain(file, Unpacker().admit)
    except OSError as error:
        raise InputError(error.strerror or str(error)) from None
    return list(Unpacker().contents(Source(path.name, data)))
