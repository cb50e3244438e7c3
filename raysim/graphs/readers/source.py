"""What a reader is given: a file's bytes, and the text that they spell."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath
from typing import TypeAlias

from raysim.core.errors import InputError
from raysim.core.messages import note
from raysim.graphs.simplify import EdgeList

ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16le": "UTF-16",
    "utf-16be": "UTF-16",
    "windows-1252": "Windows-1252",
}
OPENING_CHARACTERS = 20_000

Reader: TypeAlias = Callable[[str | None], EdgeList]  # of one graph, given the weight's name


@dataclass(frozen=True)
class Source:
    """A file, a member of an archive or a sheet of a workbook."""

    name: str
    data: bytes

    @property
    def suffix(self) -> str:
        return PurePath(self.name).suffix.lower()

    @cached_property
    def _decoded(self) -> tuple[str, str | None]:
        from bs4.dammit import UnicodeDammit

        # A byte-order mark comes first. Latin-1 fits any bytes, and so ends the library's search.
        tried = ["utf-8", "windows-1252", "latin-1"]
        found = UnicodeDammit(self.data or b"\n", user_encodings=tried)
        text = found.unicode_markup or ""
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        return text, ENCODINGS.get(found.original_encoding or "utf-8")

    @property
    def opening(self) -> str:
        """Enough of the start to tell the format by."""
        return self._decoded[0][:OPENING_CHARACTERS]

    @cached_property
    def text(self) -> str:
        text, encoding = self._decoded
        if encoding is None or "\0" in text:
            raise InputError(
                "it is binary, or text in an encoding other than UTF-8, UTF-16 with a byte-order "
                "mark, or Windows-1252; save it as UTF-8 text"
            )
        if not text or text.isspace():
            raise InputError("it is empty")
        if encoding != "UTF-8":
            self.note(f"read as {encoding}; if names look wrong, save it as UTF-8")
        return text

    def lines(self) -> Iterator[tuple[int, str]]:
        """The lines that are not blank, stripped, with their numbers."""
        for number, found in enumerate(re.finditer("^.*", self.text, re.MULTILINE), 1):
            if line := found[0].strip():
                yield number, line

    def note(self, text: str) -> None:
        note(f"{self.name}: {text}")

    def fault(self, line: int, text: str) -> InputError:
        return at_line(line, self.text.split("\n", line)[line - 1], text)

    def note_skipped(self, numbers: Iterable[int], kind: str) -> None:
        self.note_lines(f"skipped {{}} ({kind})", numbers)

    def note_lines(self, template: str, numbers: Iterable[int]) -> None:
        """If there are any, with `lines 1-3, 7` for the template's braces."""
        runs: list[list[int]] = []
        for number in sorted(numbers):
            if runs and runs[-1][1] == number - 1:
                runs[-1][1] = number
            else:
                runs.append([number, number])
        if spans := [str(a) if a == b else f"{a}-{b}" for a, b in runs]:
            self.note(template.format(f"line{'s' * (runs[0][0] < runs[-1][1])} {listing(spans)}"))


def listing(names: list[str], most: int = 10) -> str:
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)


def at_line(number: int, text: str, fault: str) -> InputError:
    return InputError(f"line {number} ({text[:60]!r}) {fault}")
