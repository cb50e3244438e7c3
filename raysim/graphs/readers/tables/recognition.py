"""A table is read as a matrix or as edges only if every line fits, and it can be nothing else."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from raysim.core.errors import InputError
from raysim.graphs.column_names import CLEAR_NAMES, END_NAMES, named_ends
from raysim.graphs.objects import from_matrix
from raysim.graphs.readers.cells import NUMBER, all_numbers, typed_labels
from raysim.graphs.readers.source import Source
from raysim.graphs.readers.tables.edge_list import KONECT, as_declared, read_edges
from raysim.graphs.readers.tables.layout import Layout, counts_up, find_layout, heads_numbers
from raysim.graphs.readers.tables.matrix import Square, find_square
from raysim.graphs.readers.tables.splitting import SPREADSHEET_ERROR, Table, column
from raysim.graphs.simplify import EdgeList

NAME_THEM = "add a header that names the source and target columns"
LEAVE_OUT = "start it with '# ' to leave it out"
_BIT = re.compile(r"[01]([.,]0*(e\+00)?)?|NA|nan|inf|true|false|-|", re.IGNORECASE)
_FRACTION = re.compile(r"-?\d+(?:[.,]\d+(?:[eE][+-]\d+)?|[eE][+-]\d+)")
_MISSING = {"na", "n/a", "<na>", "nan", "null", "none", "?"}
_MARKUP = rf"{SPREADSHEET_ERROR}|[-=_:.*]{{3,}}|\{{(?:'.*)?\}}|"
_PUNCTUATED = re.compile(r"[(\[{][^)\]}]*|.+[:;]")


def _refuse(doubts: Iterable[str]) -> None:
    for doubt in doubts:
        raise InputError(f"{doubt}, or, if it is an edge list as it stands, use --format edgelist")


def _is_matrix(square: Square) -> bool:
    """False if it may be a short edge list, and refused if it is unlike one too."""
    _, top, side, entries = square
    if top != side and named_ends(top, CLEAR_NAMES):
        return False
    n, labels, is_hollow = len(entries), side or top, not entries.diagonal().any()
    is_symmetric, is_bits = np.allclose(entries, entries.T, 1e-6, 0), np.isin(entries, (0, 1)).all()
    is_sure = not (side and (top or all_numbers(side)))  # of which cells are entries
    is_graph = top == side != [] or (n > 2 and (is_hollow & is_symmetric or is_sure & is_bits))
    # pandas numbers the rows and columns of a few edges just as it does those of a matrix.
    may_be_edges = n < 4 and all_numbers(labels) and not (is_hollow or is_symmetric or is_bits)
    are_distinct = len(set(top)) + len(set(side)) == len(top + side)
    if is_graph and are_distinct and not may_be_edges and not any(map(_FRACTION.fullmatch, labels)):
        return True
    has_fractions = not side and (entries[:, :2] != entries[:, :2].round()).any()
    if is_graph or has_fractions or (is_sure and n > 2 and (is_hollow or is_symmetric)):
        _refuse([f"it is a square table of {n} rows; for an adjacency matrix use --format matrix"])
    return False


def _resembles_matrix(rows: list[list[str]], width: int) -> bool:
    """Whether the rows are a block of numbers, but for labels at the sides and one placeholder."""
    words = {x for row in rows for x in row[1:-1] if not (NUMBER.fullmatch(x) or _BIT.fullmatch(x))}
    if width < 4 or len(words) > 1 or all(words.intersection(row[1:2]) for row in rows):
        return all(_BIT.fullmatch(cell) for row in rows for cell in row[:2])
    is_bits = all(_BIT.fullmatch(x) for row in rows for x in row[1:] if NUMBER.fullmatch(x))
    has_names = len({row[0] for row in rows if not NUMBER.fullmatch(row[0])}) == len(rows)
    has_diagonal = all(len(row) < width or {"0", "0.0", "", *words} & set(row[1:]) for row in rows)
    return is_bits or has_names or (len(rows) <= width and (width > 4 or has_diagonal))


def _doubts_of_columns(table: Table, layout: Layout, weight: str | None) -> Iterator[str]:
    """Unless a header names the nodes, no other column may look like them."""
    rows, header = [row.cells for row in layout.sample], layout.header
    columns = [set(column(layout.sample, k)) - {""} for k in range(layout.width)]
    firsts, seconds = (columns[end] for end in layout.ends)
    others = [values for k, values in enumerate(columns) if k not in layout.ends and values]
    if not others or named_ends(header, CLEAR_NAMES):
        return
    is_only_top = len(table.sample) == 1 and not rows[0][0]  # with its blank corner
    if is_only_top or (len(rows) > 2 and _resembles_matrix(rows[1:], layout.width)):
        yield "it looks like an adjacency matrix; make it a square of numbers, with labels first"
    if layout.width > 3 and not header and rows[0][-1].startswith(("{'", "{}")):
        yield "it has labels with spaces in them, which need quotes"
    # Weights can equal the nodes' numbers by chance, but not when a few words come between.
    middle = set(column(layout.sample[1:], 1))
    has_kinds = len(middle) < min(4, len(rows) - 1) and not any(map(NUMBER.fullmatch, middle))
    shared = (firsts | seconds) & set().union(*others)
    shared = {label for label in shared if has_kinds or not NUMBER.fullmatch(label)}
    if shared and not (named_ends(header) or (header and firsts & seconds)):
        yield (
            f"{min(shared)!r} is in a third column too: it may be an adjacency list (--format "
            "adjlist), have a kind of edge between the nodes (--format sif), or have labels with "
            f"spaces in them, which need quotes; else {NAME_THEM}"
        )
    if header or layout.ends != (0, 1) or len(rows) < 4 or len(thirds := others[0]) < 3:
        return
    if counts_up(column(layout.sample, 0)) and all(map(str.isdecimal, thirds)):
        yield f"it may have row numbers, or be an adjacency list (--format adjlist); {NAME_THEM}"
    stands_apart = len(firsts) > max(2, 10 * len(firsts & (seconds | thirds)))
    may_be_timed = all_numbers(firsts) and not (weight or re.match(KONECT, table.preamble))
    if stands_apart and 3 * len(seconds & thirds) > len(thirds) and may_be_timed:
        yield f"its first column may be times, before the two nodes; {NAME_THEM}"


def _doubts_of_labels(layout: Layout, labels: list[str]) -> Iterator[str]:
    """Markup and program text can pass for names, and one node can be spelled in two ways."""
    text = "\0".join(["", *labels, ""])
    punctuated = [] if named_ends(layout.header) else filter(_PUNCTUATED.fullmatch, labels[:4])
    for label in *re.findall(rf"\0({_MARKUP})\0", text), *punctuated:
        yield f"the label {label[:40]!r} looks like brackets, punctuation or an error; mend it"
    twins = re.findall(rf"\0({_FRACTION.pattern}|[^#\0]++(?<= )#[^\0]*)(?=\0)", text)
    known = set(labels) if twins else set()
    for label in twins:  # such as 7.0, or a name and a remark
        other, remarked, _ = label.partition(" #")
        other = other.strip() if remarked else f"{float(label.replace(',', '.')):.17g}"
        if "." not in other and other in known:
            yield f"the labels {other} and {label} may be one node or two; write them alike"


def _doubts_of_rows(table: Table, layout: Layout, edges: EdgeList) -> Iterator[str]:
    """A title or a header may be an edge; an edge may be a header, counts, a total or a gap."""
    labels, u, v, (line, first) = edges.labels, edges.u, edges.v, layout.sample[0]
    for number, cells in [] if named_ends(layout.header) else layout.titles:
        is_count = cells in ([str(len(u))], [str(len(labels))])
        if not is_count and (all_numbers(cells[:2]) or cells[0] in map(str, labels)):
            yield f"line {number} is no title, edge or true count of nodes or edges; {LEAVE_OUT}"
    number, top = table.sample[len(layout.titles)]
    ends = named_ends(top, CLEAR_NAMES if number == line else END_NAMES)
    if ends and not heads_numbers(top, layout.sample) and any(top[k] in labels for k in ends):
        yield f"line {number} may be a header or an edge, as its names are nodes too; {LEAVE_OUT}"
    if len(u) < 3:
        return
    is_apart = not any((ends == own).any() for ends in (u[1:], v[1:]) for own in (u[0], v[0]))
    if isinstance(labels, np.ndarray):
        are_counts = labels[v[0]] == len(u) - 1 and labels[u[0]] >= len(np.union1d(u[1:], v[1:]))
        are_numbers = is_apart and table.delimiter != " " and counts_up(first, 0)
        if not layout.header and (are_counts or are_numbers):
            other = "the counts of nodes and edges" if are_counts else "the columns' numbers"
            yield f"line {line} may be an edge or {other}; {LEAVE_OUT}"
        return
    is_lone = np.bincount(u, minlength=len(labels)) + np.bincount(v, u != v, len(labels)) == 1
    words = list(islice((k for k, x in enumerate(labels) if not NUMBER.fullmatch(x)), 3))
    may_head = not layout.header or heads_numbers(first, layout.sample[1:])
    if may_head and is_apart and (len(words) > 2 or {u[0], v[0]} & set(words)):
        yield f"line {line} may be an edge, a title or a header; {NAME_THEM}, or {LEAVE_OUT}"
    if is_lone[u[-1]] and re.match(r"(?i)(grand )?total\b", labels[u[-1]]):
        yield f"the last line, of {labels[u[-1]]!r}, may be an edge or a total; {LEAVE_OUT}"
    for word in words if len(words) < 3 < len(labels) else []:
        if is_lone[words].all() or labels[word].casefold() in _MISSING:
            yield f"{labels[word]!r}, among numbers, may be a node, a heading or a gap; remove it"


def read_table(source: Source, weight: str | None, kind: str | None = None) -> EdgeList:
    """`kind` is "matrix" or "edgelist" if the user has said which."""
    table = Table(source)
    if kind != "edgelist" and (square := find_square(table)) and (kind or _is_matrix(square)):
        table.note_skipped(square.titles)
        edges, labels = from_matrix(square.entries, weight), square.side or square.top
        edges.labels = typed_labels(labels) if labels else edges.labels
        return edges
    if kind == "matrix":
        raise InputError("it is not a square table of numbers, as an adjacency matrix must be")
    layout = find_layout(table)
    _refuse([] if kind else _doubts_of_columns(table, layout, weight))
    edges = read_edges(table, layout, weight)
    if not kind and isinstance(edges.labels, list):
        _refuse(_doubts_of_labels(layout, edges.labels))
    _refuse([] if kind else _doubts_of_rows(table, layout, edges))
    layout.note_choices(table, weight)
    return as_declared(table, edges, must_be_whole=not kind)
