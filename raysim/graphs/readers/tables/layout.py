"""Working out how a table of edges is laid out, from its first rows."""

import re
from collections import Counter
from typing import NamedTuple

from raysim.core.errors import InputError
from raysim.graphs.column_names import LOOSE_NAMES, NOT_AN_END, bare, named_column, named_ends
from raysim.graphs.readers.cells import NUMBER, all_numbers
from raysim.graphs.readers.source import listing
from raysim.graphs.readers.tables.splitting import MAX_TITLE_ROWS, Row, Table, column

_ARROWS = {"--", "->", "-", "<->", "pp", "pd"}  # between the ends


class Layout(NamedTuple):
    titles: list[Row]
    header: list[str]  # empty if there is none
    sample: list[Row]  # the first edges
    width: int
    ends: tuple[int, int]  # the columns of an edge's two nodes

    def used_columns(self, weight: str | None) -> list[int]:
        """Those of the two nodes and, if it is asked for, of the weight."""
        if not weight:
            return list(self.ends)
        column = max(self.ends) + 1
        if self.header:
            column = named_column(self.header, weight)
        elif re.fullmatch("[1-9]", weight):
            column = int(weight) - 1
        elif self.width > column + 1 and weight.casefold() != "weight":
            raise InputError(f"no header says which column is {weight!r}; give the column's number")
        if column in self.ends or column >= self.width:
            raise InputError(f"it has no weight {weight!r} in a column beside the two nodes")
        return [*self.ends, column]

    def note_choices(self, table: Table, weight: str | None) -> None:
        names = [repr(x or k) for k, x in enumerate(self.header or [""] * self.width, 1)]
        used, (line, first) = [names[k] for k in self.used_columns(weight)], self.sample[0]
        table.note_skipped(self.titles)
        if table.delimiter != " " and not self.header and counts_up(first, 0):
            table.source.note(f"line {line} is an edge; if it only numbers the columns, remove it")
        others = listing([name for name in names if name not in used])
        rest = others and f", and no nodes or weights from {others}"
        if others or (self.header and not named_ends(self.header)):
            table.source.note(f"taking the nodes from columns {used[0]} and {used[1]}{rest}")


def _usual_width(rows: list[Row]) -> int:
    return Counter(len(row.cells) for row in rows[::-1]).most_common(1)[0][0]


def counts_up(cells: list[str], *bases: int) -> bool:
    return any(cells == [str(base + k) for k in range(len(cells))] for base in bases or (0, 1))


def heads_numbers(cells: list[str], below: list[Row]) -> bool:
    """Whether a row has words, and only words, above a column of numbers."""
    columns = zip(*(row.cells for row in below if row.cells != cells), strict=False)
    return any(map(all_numbers, columns)) and not any(map(NUMBER.fullmatch, cells))


def _find_header(rows: list[Row], is_spaced: bool) -> tuple[int, bool]:
    """How many rows are titles, and whether a header follows them."""
    titles, has_header, width = 0, False, _usual_width(rows)
    last_words = max((k for k, row in enumerate(rows) if not all_numbers(row.cells)), default=-1)
    for place, (_, cells) in enumerate(rows[:MAX_TITLE_ROWS]):
        is_above_numbers = place <= last_words < min(len(rows), MAX_TITLE_ROWS) - 1
        below = rows[(last_words if is_above_numbers else place) + 1 :]
        others = {cell for row in rows[place:] if row.cells != cells for cell in row.cells}
        ends, is_heading = named_ends(cells), heads_numbers(cells, below)
        is_named = ends and (is_heading or not others & {cells[end] for end in ends})
        is_sentence = is_spaced and len(cells) > width and (ends or is_heading)
        if ends and is_named and not is_sentence and (place == titles or len(cells[ends[0]]) > 2):
            return place, True
        is_title = is_sentence or (is_above_numbers and len(cells) != width) or not any(cells[:-1])
        if place == titles and is_title:
            titles += 1
        elif place == titles:
            is_numbered = not cells[0] and counts_up(cells[1:], 0)  # by pandas
            has_header = is_numbered or (is_heading and not others & set(cells[:2]))
    return titles, has_header


def _fitted_header(table: Table, line: int, names: list[str], body: list[Row]) -> list[str]:
    """A name for each column. R gives none to its row names, which come first."""
    missing, firsts = _usual_width(body) - len(names), column(body, 0)
    may_be_row_names = all(map(str.isdecimal, firsts)) and len(set(firsts)) == len(firsts)
    if missing <= 0 or not may_be_row_names or re.match(rb'.*[\t,;|]"*\n', table.below(line)):
        return names + [""] * missing
    if missing > 1 or (all_numbers(column(body, 1)) and table.below(body[0].line)[:1] != b'"'):
        raise table.source.fault(line, "has fewer names than columns; name every column")
    return ["", *names]


def _find_ends(header: list[str], body: list[Row], width: int) -> tuple[int, int]:
    """Where no two columns are named as such."""
    columns = [k for k in range(width) if any(column(body, k))]
    is_indexed = counts_up(column(body, 0))
    if header and (len(columns) > 2 or "weight" in map(bare, header)):
        keys = ["" if bare(header[0]) == "id" and is_indexed else header[0], *header[1:]]
        columns = [k for k, key in enumerate(keys) if not re.fullmatch(NOT_AN_END, bare(key))]
        columns = list(named_ends(header, LOOSE_NAMES) or columns)
    elif len(columns) > 2 and set(column(body, 1)) <= _ARROWS:
        del columns[1]
    elif len(columns) > 2 and len(body) > 1 and is_indexed:
        columns = columns[not any(map(NUMBER.fullmatch, column(body, 1) + column(body, 2))) :]
    if len(columns) < 2:
        raise InputError("no two columns are plainly its nodes; name them source and target")
    return columns[0], columns[1]


def find_layout(table: Table) -> Layout:
    if _usual_width(rows := table.sample) < 2:
        line = next(line for line, cells in rows if len(cells) < 2)
        raise table.source.fault(line, "is not an edge of two nodes; name its --format")
    titles, has_header = _find_header(rows, table.delimiter == " ")
    if not (body := rows[titles + has_header :]):
        raise InputError("it has a header but lists no edges")
    width, comment = _usual_width(body), table.split(table.preamble.split("\n")[-1].lstrip("#% \t"))
    is_telling = named_ends(comment) or named_ends(comment, LOOSE_NAMES) not in (None, (0, 1))
    header = comment if len(comment) == width and is_telling else []
    header = _fitted_header(table, *rows[titles], body) if has_header else header
    ends = named_ends(header) or _find_ends(header, body, width)
    return Layout(rows[:titles], header, body, max(width, len(header)), ends)
