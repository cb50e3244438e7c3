"""Reading an edge list whose layout is known."""

import ast
import re
from array import array
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from raysim.errors import InputError
from raysim.graphs.cells import parse_weights, typed_labels
from raysim.graphs.graph import Array
from raysim.graphs.layout import Layout, find_layout
from raysim.graphs.lines import (
    ATTRIBUTES,
    is_comment,
    numbered_blocks,
    numbered_lines,
    preamble,
    split,
)
from raysim.graphs.names import Names
from raysim.graphs.simplify import EdgeList


def _weight_column(layout: Layout, weight: str) -> int:
    if layout.header is not None:
        names = [name.casefold() for name in layout.header]
        if weight.casefold() not in names:
            raise InputError(f"it has no column {weight!r}; it has {', '.join(layout.header)}")
        return names.index(weight.casefold())
    if re.fullmatch("[1-9]", weight):
        return int(weight) - 1
    column = max(layout.ends) + 1
    if layout.width > column + 1 and weight.casefold() != "weight":
        raise InputError(f"no header says which column is {weight!r}; give the column's number")
    return column


def _weight_text(number: int, line: str, fields: list[str], column: int, weight: str) -> str:
    if found := ATTRIBUTES.search(line):
        try:
            return str(ast.literal_eval(found[1])[weight])
        except (KeyError, ValueError, SyntaxError, TypeError):
            pass
    elif column < len(fields):
        return fields[column]
    raise InputError(f"line {number} has no weight {weight!r}")


def _read_integers(text: str, layout: Layout, weight: str | None) -> EdgeList | None:
    """The quick way, for tables of plain numbers. None if anything in this one is otherwise."""
    column = _weight_column(layout, weight) if weight else 0
    if weight and (column >= layout.width or column in layout.ends):
        return None
    kinds = [(f"f{k}", np.int64 if k in layout.ends else float) for k in range(layout.width)]
    blocks = []
    for _, block in numbered_blocks(text, skipped=layout.first_line - 1):
        # A label such as 007 or +7 would lose its spelling.
        codes = np.frombuffer(f" {block} ".encode(), np.uint8)
        opens = np.flatnonzero((codes[1:-1] == ord("0")) & (codes[2:] - ord("0") < 10))
        before = codes[opens]
        is_inside = (before - ord("0") < 10) | (before == ord("."))
        if not is_inside.all() or "+" in block or re.search(r"-0(?!\.)", block):
            return None
        if block.strip():
            try:
                lines = block.split("\n")
                blocks.append(np.loadtxt(lines, kinds, None, layout.delimiter, ndmin=1))
            except ValueError:
                return None
    table = np.concatenate(blocks)
    ends = np.concatenate([table[f"f{end}"] for end in layout.ends])
    if ends.min() >= 0 and ends.max() < 4 * len(ends):
        is_used = np.zeros(ends.max() + 1, bool)
        is_used[ends] = True
        labels, ends = np.flatnonzero(is_used), (np.cumsum(is_used) - 1)[ends]
    else:
        labels, ends = np.unique(ends, return_inverse=True)
    weights = table[f"f{column}"].copy() if weight else None
    return EdgeList(labels, ends[: len(table)], ends[len(table) :], weights)


def _plain_table(block: str, layout: Layout) -> Array | None:
    """A run of lines as an array of text, if it has no blank, comment, quote or padding in it."""
    marks = ['"', "#", "%", "{", "\n\n", *(layout.header or [])[-1:]]
    if any(mark in block for mark in marks) or not block[:1].strip():
        return None
    lines = block.removesuffix("\n").split("\n")
    try:
        table = np.loadtxt(lines, object, None, layout.delimiter, ndmin=2)
    except ValueError:
        return None
    if table.shape != (len(lines), layout.width):
        return None
    cells = table.ravel().tolist()
    return table if all(cells) and cells == list(map(str.strip, cells)) else None


def _edge_lines(block: str, top: int, layout: Layout) -> Iterator[tuple[int, str, list[str]]]:
    """Each edge's line number, text and fields."""
    width, (first, second) = layout.width, layout.ends
    least = max(layout.ends) + 1 if layout.delimiter and layout.header else width
    for number, line in numbered_lines(block, top):
        if number < layout.first_line or is_comment(line):
            continue
        fields = split(line, layout.delimiter)
        if not fields or fields == layout.header:
            continue
        if not least <= len(fields) <= width or not (fields[first] and fields[second]):
            is_blank = max(len(fields), line.count(layout.delimiter or "\n") + 1) == width
            fault = (
                "leaves a cell blank; fill it in, or remove the row"
                if is_blank
                else f"has {len(fields)} fields where the others have {width}; is it cut short, "
                "or does a label need quotes?"
            )
            raise InputError(f"line {number} ({line[:60]!r}) {fault}")
        yield number, line, fields


def _refuse_hashtags(text: str, layout: Layout) -> None:
    """Among names, a line such as `#python #numpy` may be an edge."""
    for found in re.finditer(r"[#%][^\W\d_].*", text) if "#" in text or "%" in text else ():
        line = found[0].rstrip(" ")
        opens_line = not text[text.rfind("\n", 0, found.start()) + 1 : found.start()].strip(" ")
        if not opens_line or len(split(line, layout.delimiter)) != layout.width:
            continue
        number = text.count("\n", 0, found.start()) + 1
        is_header = re.match(r"[#%](source|from|src|node)", line, re.IGNORECASE)
        if is_comment(line) and not is_header and (number > layout.first_line or not layout.header):
            raise InputError(
                f"line {number} ({line[:60]!r}) may be a comment or an edge; put the label "
                f"in quotes, or a space after the {line[0]}"
            )


def _read_labels(text: str, layout: Layout, weight: str | None) -> EdgeList:
    """With every label as typed. Whatever is not plain goes line by line, which locates faults."""
    known, ends, lines, weights = Names(), [], array("q"), []
    first, second = layout.ends
    column = _weight_column(layout, weight) if weight else 0
    if weight and column in layout.ends:
        raise InputError(f"the weight {weight!r} is not a third column, beside the two nodes")
    for top, block in numbered_blocks(text):
        is_body = top >= layout.first_line and column < layout.width
        if is_body and (table := _plain_table(block, layout)) is not None:
            named = table[:, [first, second]].ravel().tolist()
            if weight:
                lines.extend(range(top, top + len(table)))
                weights += table[:, column].tolist()
        else:
            named = []
            for number, line, fields in _edge_lines(block, top, layout):
                named += fields[first], fields[second]
                if weight:
                    lines.append(number)
                    weights.append(_weight_text(number, line, fields, column, weight))
        ends.append(known.number(named))

    labels, pairs = typed_labels(known.labels()), np.concatenate(ends)
    if isinstance(labels, np.ndarray):
        labels, rank = np.unique(labels, return_inverse=True)
        pairs = rank[pairs]
    else:
        _refuse_hashtags(text, layout)
    return EdgeList(
        labels, pairs[::2], pairs[1::2], parse_weights(weights, lines) if weight else None
    )


def read_edges(text: str, layout: Layout, weight: str | None) -> EdgeList:
    edges = _read_integers(text, layout, weight) or _read_labels(text, layout, weight)
    opening = preamble(text)
    if re.match(r"%\s*bip\b", opening):  # KONECT numbers each side of a bipartite graph from 1
        (left, u), (right, v) = (np.unique(x, return_inverse=True) for x in (edges.u, edges.v))
        labels = [f"left {edges.labels[k]}" for k in left]
        labels += [f"right {edges.labels[k]}" for k in right]
        return EdgeList(labels, u, v + len(left), edges.weights)
    directed = re.search(r"\A%\s*asym\b|^#\s*Directed graph", opening, re.MULTILINE)
    return replace(edges, directed=bool(directed) or layout.directed)


def read_edge_list(text: str, weight: str | None) -> EdgeList:
    return read_edges(text, find_layout(text), weight)
