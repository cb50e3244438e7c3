"""A table of unknown kind: read as what it plainly is, and refused where that is in doubt."""

import re
from collections.abc import Sequence
from itertools import islice

import numpy as np

from raysim.errors import InputError
from raysim.graphs.edge_lists import read_edges
from raysim.graphs.layout import Layout, counts_up, find_layout, named_ends
from raysim.graphs.lines import NUMBER, all_numbers, preamble
from raysim.graphs.matrices import find_square
from raysim.graphs.simplify import EdgeList

AS_IT_STANDS = "if it is an edge list as it stands, use --format edgelist"
NAME_THEM = "add a header that names the source and target columns"
KONECT = r"%\s*(bip|a?sym)\b"  # whose third column is a weight
_BIT = re.compile(r"[01]([.,]0*(e\+00)?)?|NA|nan|-|", re.IGNORECASE)


def _resembles_matrix(rows: list[list[str]], width: int) -> bool:
    """Whether the rows below the first are bits, or a near square, apart from their labels."""
    cells = [cell for row in rows for cell in row[1:]]
    others = [cell for cell in cells if not _BIT.fullmatch(cell)]
    if (width > 3 and not others) or all(_BIT.fullmatch(x) for row in rows for x in row[:2]):
        return True
    words = sum(not NUMBER.fullmatch(cell) for cell in others)
    is_mostly_bits = width > 3 and words == len(others) <= len(cells) // 5
    return len(rows) <= width and (is_mostly_bits or (width > 4 and not words))


def _refuse_other_shapes(layout: Layout, is_weighted: bool) -> None:
    """Matrices, adjacency lists and program text can all pass for edge lists."""
    rows, width = [fields for _, fields in layout.sample], layout.width
    if layout.header and named_ends(layout.header):
        return
    if width > 2 and len(rows) > 2 and _resembles_matrix(rows[1:], width):
        raise InputError(
            f"it looks like an adjacency matrix, but is not a square of numbers; {AS_IT_STANDS}"
        )
    first = f"line {layout.first_line}"
    u, v = (rows[0][min(end, len(rows[0]) - 1)] for end in layout.ends)
    is_bracketed = u[:1] in ("(", "[", "{") and u[-1] not in ")]}"
    if is_bracketed or u.endswith(":") or v.endswith(";"):
        raise InputError(
            f"{first} has brackets or punctuation around its labels ({u} {v}); write two labels "
            f"on a line, in quotes if need be, or, {AS_IT_STANDS}"
        )
    if not layout.header and width > 2 and layout.ends == (0, 1):
        _refuse_other_columns(layout, is_weighted)


def _refuse_other_columns(layout: Layout, is_weighted: bool) -> None:
    """With no header the nodes are the first two columns, unless the third looks like nodes too."""
    rows = [fields for _, fields in layout.sample if len(fields) > 2]
    firsts, middle, third = ({row[k] for row in rows} for k in range(3))
    place = f"line {layout.first_line}"
    is_words = layout.delimiter is None and not any(map(NUMBER.fullmatch, third))
    if is_words and layout.width > 3 and firsts & third:
        raise InputError(
            f"{place} has {layout.width} words; if labels have spaces in them, put them in quotes "
            f"or a comma between them, or, {AS_IT_STANDS}"
        )
    if len(rows) < 4:
        return
    if counts_up(layout.sample) and len(third) > 2 and all(map(str.isdecimal, third)):
        raise InputError(
            "its first column may be row numbers, or this may be an adjacency list (--format "
            f"adjlist); {NAME_THEM}, or, {AS_IT_STANDS}"
        )
    stands_apart = (
        not is_weighted and len(firsts) > 2 and 10 * len(firsts & (middle | third)) < len(firsts)
    )
    if stands_apart and 3 * len(middle & third) > len(third) > 2 and all_numbers(list(firsts)):
        raise InputError(
            f"its first column may be times, before the two nodes; {NAME_THEM}, or, {AS_IT_STANDS}"
        )
    if (
        len(middle) <= 3
        and not middle & (firsts | third)
        and firsts & third
        and not all_numbers(list(middle))
    ):
        raise InputError(
            f"{place}: {rows[0][1]!r} may be a node or a kind of edge; {NAME_THEM}, or, "
            + AS_IT_STANDS
        )


def _refuse_two_spellings(labels: Sequence[str]) -> None:
    """A table with one column of 7 and another of 7.0 would have every node twice."""
    decimals = [x for x in labels if x[-1].isdigit() and not x.isdigit() and NUMBER.fullmatch(x)]
    known = set(labels) if decimals else set()
    for label in decimals:
        value = float(label.replace(",", "."))
        if value.is_integer() and label != (whole := str(int(value))) and whole in known:
            raise InputError(
                f"the labels {whole} and {label} may be one node or two; write them alike, or, "
                + AS_IT_STANDS
            )


def _refuse_doubtful_lines(text: str, layout: Layout, edges: EdgeList) -> None:
    """Stop at a first or last row that may be a header, a size line or a total."""
    count, labels = len(edges.u), edges.labels
    if not isinstance(labels, np.ndarray):
        _refuse_two_spellings(labels)
    declared = re.search(r"^#\s*Nodes: \d+ Edges: (\d+)|^% (\d+) \d+ \d+$", preamble(text), re.M)
    if declared and count < (promised := int(declared[1] or declared[2])):
        raise InputError(
            f"it is cut short: its comments promise {promised:,} edges and it lists {count:,}; "
            + AS_IT_STANDS
        )
    if count < 3:
        return
    uses = np.bincount(edges.u, minlength=len(labels)) + np.bincount(edges.v, minlength=len(labels))
    first, last = ([int(edges.u[row]), int(edges.v[row])] for row in (0, -1))
    doubt = None
    if isinstance(labels, np.ndarray):
        if layout.header is None and labels[first[1]] == count - 1:
            rest = labels[np.r_[edges.u[1:], edges.v[1:]]]
            if labels[first[0]] in (rest.max(), rest.max() + 1) and rest.min() in (0, 1):
                doubt = first, "the counts of nodes and edges"
    else:
        words = list(islice((k for k, x in enumerate(labels) if not NUMBER.fullmatch(x)), 3))
        for row, role in (first, "a title or header"), (last, "a total or footer"):
            if 0 < len(words) < 3 < len(labels) and all(k in row and uses[k] == 1 for k in words):
                doubt = row, role
        is_alone = (uses[first] == 1).all() and (len(words) > 2 or bool(set(words) & set(first)))
        if is_alone and layout.header is None:
            doubt = first, "a title or header"
    if doubt:
        place = f"line {layout.first_line}" if doubt[0] is first else "the last line"
        renaming = ", name the columns source and target" * (doubt[1] == "a title or header")
        raise InputError(
            f"{place} ({labels[doubt[0][0]]} {labels[doubt[0][1]]}) may be an edge or {doubt[1]}; "
            f"start it with '# ' to leave it out{renaming}, or, {AS_IT_STANDS}"
        )


def read_table(text: str, weight: str | None) -> EdgeList:
    square = find_square(text)
    if square and len(entries := square.entries) > 2:
        is_hollow = not entries.diagonal().any()
        is_graph = (is_hollow and (entries == entries.T).all()) or (
            square.is_sure and np.isin(entries, (0, 1)).all()
        )
        if is_graph and (square.labels is None or len(set(square.labels)) == len(entries)):
            return square.edges(weight)
        if square.is_sure and (is_hollow or len(entries) > 4):
            raise InputError(
                f"it is a square table of {len(entries)} rows; if it is an adjacency matrix use "
                f"--format matrix, and {AS_IT_STANDS}"
            )
    layout = find_layout(text)
    _refuse_other_shapes(layout, bool(weight or re.match(KONECT, preamble(text))))
    edges = read_edges(text, layout, weight)
    _refuse_doubtful_lines(text, layout, edges)
    return edges
