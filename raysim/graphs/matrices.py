"""Reading an adjacency matrix that was saved as text."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from raysim.errors import InputError
from raysim.graphs.cells import parse_weights, typed_labels
from raysim.graphs.graph import Array
from raysim.graphs.lines import NUMBER, Row, all_numbers, find_delimiter, rows_of
from raysim.graphs.objects import from_matrix
from raysim.graphs.simplify import EdgeList
from raysim.limits import require_graph_size

MAX_TITLE_LINES = 10


class Square(NamedTuple):
    labels: list[str] | None
    entries: Array
    is_sure: bool = True  # of which cells are labels, and of the columns' order

    def edges(self, weight: str | None) -> EdgeList:
        require_graph_size("the matrix", len(self.entries), np.count_nonzero(self.entries) / 2)
        edges = from_matrix(self.entries, weight)
        return edges if self.labels is None else replace(edges, labels=typed_labels(self.labels))


def _entries(rows: list[Row], first_column: int) -> Array:
    lines = np.repeat([number for number, _ in rows], len(rows)).tolist()
    cells = [cell for _, fields in rows for cell in fields[first_column:]]
    return parse_weights(cells, lines).reshape(len(rows), -1)


def _with_row_labels(rows: list[Row], width: int) -> Square | None:
    size = width - 1
    body, above = rows[-size:], [fields for _, fields in rows[:-size]]
    if len(body) < size or any(len(row) != width or not all_numbers(row[1:]) for _, row in body):
        return None
    labels, entries = [row[0] for _, row in body], _entries(body, 1)
    header = above.pop()[-size:] if above and len(above[-1]) >= size else None
    if any(len(fields) == width for fields in above):
        return None
    for spelling in (str, str.casefold) if header else ():
        column = {spelling(name): place for place, name in enumerate(header or [])}
        if sorted(column) == sorted(map(spelling, labels)):
            return Square(labels, entries[:, [column[spelling(label)] for label in labels]])
    return Square(labels, entries, is_sure=header is None and not all_numbers(labels))


def _count_zeros(cells: Iterable[str]) -> int:
    return sum(bool(NUMBER.fullmatch(x)) and not float(x.replace(",", ".")) for x in cells)


def _blanks_as_zeros(rows: list[Row]) -> list[Row]:
    """In a matrix with the same labels along its top and its side, unless it spells zeros out."""
    for top, (_, header) in enumerate(rows[:MAX_TITLE_LINES]):
        body = rows[top + 1 :]
        names, sides = [x.casefold() for x in header], [row[0].casefold() for _, row in body]
        if len(body) > 1 and sorted(names[1:]) == sorted(sides):
            padded = [(number, row + [""] * (len(header) - len(row))) for number, row in body]
            diagonal = [row[names.index(row[0].casefold(), 1)] for _, row in padded]
            if _count_zeros(x for _, row in body for x in row[1:]) == _count_zeros(diagonal):
                return rows[: top + 1] + [(k, [x or "0" for x in row]) for k, row in padded]
    return rows


def find_square(text: str) -> Square | None:
    """The table as a square of numbers, with or without labels, if it is one."""
    delimiter = find_delimiter(text)
    sample = list(islice(rows_of(text, delimiter), MAX_TITLE_LINES + 2))
    most = max((len(fields) for _, fields in sample), default=0) + MAX_TITLE_LINES
    rows = list(islice(rows_of(text, delimiter), most + 1))
    if not 0 < len(rows) <= most:
        return None
    rows = _blanks_as_zeros(rows) if delimiter else rows
    if (width := len(rows[-1][1])) < 2:
        return None
    body, above = rows[-width:], [fields for _, fields in rows[:-width]]
    if len(body) < width or any(len(row) != width or not all_numbers(row) for _, row in body):
        return _with_row_labels(rows, width)
    labels = above.pop() if above and len(above[-1]) == width else None
    is_longer = any(len(fields) == width and all_numbers(fields) for fields in above)
    return None if is_longer else Square(labels, _entries(body, 0))


def read_matrix(text: str, weight: str | None) -> EdgeList:
    if (square := find_square(text)) is None:
        raise InputError("it is not a square table of numbers, as an adjacency matrix must be")
    return square.edges(weight)
