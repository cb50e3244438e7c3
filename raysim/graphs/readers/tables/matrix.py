"""Adjacency matrices that were saved as text."""

import re
from typing import NamedTuple

import numpy as np

from raysim.graphs.readers.cells import NUMBER, parse_weights
from raysim.graphs.readers.tables.splitting import MAX_TITLE_ROWS, Row, Table
from raysim_kernels import Array

_ENTRY = re.compile(rf"{NUMBER.pattern}|true|false|[+-]?inf(inity)?|nan", re.IGNORECASE)
_WORDS = {"true": "1", "false": "0", "": "0"}


class Square(NamedTuple):
    titles: list[Row]
    top: list[str]  # the columns' labels, if there are any
    side: list[str]  # the rows' labels, if there are any
    entries: Array


def _matching_columns(top: list[str], grid: Array) -> list[int]:
    """Each row's own column, if the same labels run along the top and the side."""
    n, side = len(grid), grid[:, 0]
    spelling = str if set(top[-n:]) == set(side) else str.casefold
    column = {spelling(name): place for place, name in enumerate(top[-n:], 1)}
    if len(top) - n not in (0, 1) or sorted(column) != sorted(map(spelling, side)):
        return []
    is_corner_entry = NUMBER.fullmatch(top[0]) or (top[0] and top[0] == grid[0, 1])
    is_labelled = grid[:, n].any() if len(top) == n else not is_corner_entry
    return [column[spelling(label)] for label in side] if is_labelled else []


def _square(table: Table, above: list[Row], body: list[Row]) -> Square | None:
    """Labels along both edges allow blanks, and any placeholder on the diagonal."""
    n, width = len(body), max(len(row.cells) for row in body)
    if width > n + 1:
        return None
    grid = np.array([cells + [""] * (n + 1 - len(cells)) for _, cells in body], object)
    top, side = above[-1].cells if above else [], grid[:, 0].tolist()
    order, is_off = _matching_columns(top, grid), ~np.eye(n, dtype=bool)
    if order and any(map(_ENTRY.fullmatch, kinds := set(grid[:, order][is_off]))):
        top, grid = side, grid[:, order]
        np.fill_diagonal(grid, [x if NUMBER.fullmatch(x) else "0" for x in grid.diagonal()])
        has_zeros = any(re.fullmatch(r"(?i)[0.,]+(e.*)?|false", cell) for cell in kinds)
        for cell in sorted(x for x in kinds if not _ENTRY.fullmatch(x) and (x or has_zeros)):
            line = body[(grid == cell).any(axis=1).argmax()].line
            raise table.source.fault(line, f"has {cell!r} where an adjacency matrix needs a number")
    elif width >= n and all(map(_ENTRY.fullmatch, set((grid := grid[:, width - n : width]).flat))):
        top, side = top[-n:] * (n <= len(top) <= width), side * (width > n)
    else:
        return None
    cells = [_WORDS.get(cell.lower(), cell) for cell in grid.flat]
    entries = parse_weights(cells, np.repeat([row.line for row in body], n), table.delimiter)
    return Square(above[:-1] if top else above, top, side, entries.reshape(n, n))


def find_square(table: Table) -> Square | None:
    """The table as a square of numbers, with or without labels, if it is one."""
    most = max(len(row.cells) for row in table.sample[: MAX_TITLE_ROWS + 2]) + MAX_TITLE_ROWS
    if len(rows := table.sample if most < len(table.sample) else table.rows(most + 1)) > most:
        return None
    margin = min(next(k for k, cell in enumerate(row.cells) if cell) for row in rows[-2:])
    rows = [row if any(row.cells[:margin]) else Row(row.line, row.cells[margin:]) for row in rows]
    for start in range(min(len(rows) - 1, MAX_TITLE_ROWS + 1)):
        if square := _square(table, rows[:start], rows[start:]):
            return square
        last = rows[start - 1].cells
        if start and len(last) - len(rows[-1].cells) in (0, 1) and NUMBER.fullmatch(last[-1]):
            break  # such a row is no title: only a header can be above a matrix's first row
    return None
