"""Cutting a table's text into lines and fields."""

import csv
import re
from collections.abc import Iterator
from itertools import islice

from raysim.errors import InputError

SAMPLE_LINES = 200
DELIMITERS = "\t;,|"  # in order of precedence; failing these, white space
BLOCK_CHARACTERS = 2**16
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
ATTRIBUTES = re.compile(r"\s(\{('.*)?\})\s*$")  # the dictionary that networkx writes after an edge
_SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])[,;\t]")
TUPLE = r"\([^()]*\)"  # networkx writes a grid's nodes so, with a space inside
_WORD = re.compile(rf'"([^"]*)"|({TUPLE}(?!\S)|\S+)')
Row = tuple[int, list[str]]  # a line's number and its fields


def numbered_blocks(text: str, number: int = 1, skipped: int = 0) -> Iterator[tuple[int, str]]:
    """Runs of whole lines with their first numbers, so that a large text is never copied whole."""
    start = 0
    for _ in range(skipped):
        start, number = text.index("\n", start) + 1, number + 1
    while start < len(text):
        stop = text.find("\n", start + BLOCK_CHARACTERS) + 1 or len(text)
        yield number, text[start:stop]
        start, number = stop, number + text.count("\n", start, stop)


def numbered_lines(text: str, number: int = 1) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, stripped of spaces."""
    for first, block in numbered_blocks(text, number):
        for place, line in enumerate(block.split("\n"), first):
            if line.strip():
                yield place, line.strip(" ")


def is_comment(line: str) -> bool:
    return line.lstrip()[0] in "#%" and not _SPREADSHEET_ERROR.match(line)


def split(line: str, delimiter: str | None) -> list[str]:
    """A line's fields, less the empty ones at its end."""
    if delimiter is None:
        if "{" in line:
            line = ATTRIBUTES.sub("", line)
        if "#" in line:
            line = re.sub(r"\s#(\s.*)?$", "", line)
        is_plain = '"' not in line and "(" not in line
        return line.split() if is_plain else [a or b for a, b in _WORD.findall(line)]
    try:
        quoted = '"' in line and next(
            csv.reader([line], delimiter=delimiter, skipinitialspace=True)
        )
    except csv.Error as error:
        raise InputError(f"a line that begins {line[:40]!r} is not valid CSV ({error})") from None
    fields = [field.strip() for field in quoted or line.split(delimiter)]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def rows_of(text: str, delimiter: str | None) -> Iterator[Row]:
    for number, line in numbered_lines(text):
        if not is_comment(line) and (fields := split(line, delimiter)):
            yield number, fields


def all_numbers(fields: list[str]) -> bool:
    return all(NUMBER.fullmatch(field) for field in fields)


def find_delimiter(text: str) -> str | None:
    content = (line for _, line in numbered_lines(text) if not is_comment(line))
    lines = [ATTRIBUTES.sub("", line) for line in islice(content, SAMPLE_LINES)]
    if all(re.match(rf"{TUPLE}\s+{TUPLE}(?!\S)", line) for line in lines):
        return None
    for delimiter in DELIMITERS:
        widths = [len(fields) for line in lines if (fields := split(line, delimiter))]
        if 2 * sum(width > 1 for width in widths) < max(len(widths), 1):
            continue
        words = [split(line, None) for line in lines[len(lines) // 2 :]]
        if delimiter == "\t" and all(len(row) != 1 and all_numbers(row) for row in words):
            return None  # numbers, with tabs and spaces mixed
        if delimiter == "," and all(
            len(row) > 2 and "," not in row[0] + row[1] and all_numbers(row[2:]) for row in words
        ):
            return None  # the commas are decimal marks
        return delimiter
    return None


def preamble(text: str) -> str:
    """The comments that open the file."""
    found = re.match(r"(\s*[#%].*\n)*", text[:20_000])
    return found[0] if found else ""
