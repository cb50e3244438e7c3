"""Reading plain-text tables: edge lists and adjacency matrices."""

import ast
import re
from array import array
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from raysim.errors import InputError
from raysim.graphs.graph import Array
from raysim.graphs.layout import (
    ATTRIBUTES,
    NUMBER,
    Layout,
    all_numbers,
    find_delimiter,
    find_layout,
    is_comment,
    numbered_lines,
    rows_of,
    split,
)
from raysim.graphs.objects import from_matrix
from raysim.graphs.simplify import INTEGER, EdgeList
from raysim.limits import require_graph_size

AS_IT_STANDS = "if it is an edge list as it stands, use --format edgelist"


def typed_labels(labels: Sequence[str]) -> Sequence[str] | Array:
    """Integers if every label is one, written plainly; otherwise the text as typed."""
    if all(INTEGER.fullmatch(label) for label in labels):
        return np.array([int(label) for label in labels], np.int64)
    return labels


def parse_weights(texts: list[str], lines: Sequence[int]) -> Array:
    """Numbers written with a decimal point or, all of them, with a decimal comma."""
    if commas := [place for place, text in enumerate(texts) if "," in text]:
        grouped = all(re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", texts[place]) for place in commas)
        if grouped or any("." in text for text in texts):
            raise InputError(
                f"line {lines[commas[0]]}: the comma in {texts[commas[0]]!r} may mark decimals or "
                "thousands; write the weights with a decimal point and no grouping"
            )
    weights = np.empty(len(texts))
    for place, text in enumerate(texts):
        try:
            weights[place] = float(text.replace(",", "."))
        except ValueError:
            raise InputError(f"line {lines[place]}: the weight {text!r} is not a number") from None
    return weights


def _weight_column(layout: Layout, weight: str) -> int:
    if layout.header is not None:
        names = [name.casefold() for name in layout.header]
        if weight.casefold() not in names:
            raise InputError(f"it has no column {weight!r}; it has {', '.join(layout.header)}")
        return names.index(weight.casefold())
    return int(weight) - 1 if re.fullmatch("[1-9]", weight) else max(layout.ends) + 1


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
    start = 0
    for _ in range(layout.first_line - 1):
        start = text.index("\n", start) + 1
    column = _weight_column(layout, weight) if weight else 0
    if weight and (column >= layout.width or column in layout.ends):
        return None
    kinds = [(f"f{k}", np.int64 if k in layout.ends else float) for k in range(layout.width)]
    blocks = []
    while start < len(text):
        stop = text.find("\n", start + 2**22) + 1 or len(text)
        block, start = text[start:stop], stop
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


def _read_labels(text: str, layout: Layout, weight: str | None) -> EdgeList:
    """Line by line, with every label as typed and every fault located."""
    position: dict[str, int] = {}
    ends, lines, weights = array("q"), array("q"), []
    delimiter, width, (first, second) = layout.delimiter, layout.width, layout.ends
    least = max(layout.ends) + 1 if delimiter and layout.header else width
    column = _weight_column(layout, weight) if weight else 0
    if weight and column in layout.ends:
        raise InputError(
            f"the weight {weight!r} is not a third column, beside the edge's two nodes"
        )
    hashtag = None
    for number, line in numbered_lines(text):
        if is_comment(line):
            looks_like_edge = line[1:2].isalpha() and len(split(line, delimiter)) == width
            if looks_like_edge and (number > layout.first_line or not layout.header):
                hashtag = hashtag or (number, line)
            continue
        if number < layout.first_line:
            continue
        fields = split(line, delimiter)
        if not fields or fields == layout.header:
            continue
        if not least <= len(fields) <= width or not (fields[first] and fields[second]):
            if number == layout.first_line and not fields[0] and width > 3:
                raise InputError(
                    "it begins like an adjacency matrix, but is not a square of numbers"
                )
            raise InputError(
                f"line {number} ({line[:60]!r}) has {sum(map(bool, fields))} fields where the "
                f"others have {width}; is it cut short, or does a label need quotes?"
            )
        ends.append(position.setdefault(fields[first], len(position)))
        ends.append(position.setdefault(fields[second], len(position)))
        if weight:
            lines.append(number)
            weights.append(_weight_text(number, line, fields, column, weight))

    names = list(position)
    if delimiter == "," and names[0].startswith("(") and ")" not in names[0]:
        raise InputError(f"line {layout.first_line}: a label with a comma in it needs quotes")
    labels, pairs = typed_labels(names), np.frombuffer(ends, np.int64)
    if isinstance(labels, np.ndarray):
        labels, rank = np.unique(labels, return_inverse=True)
        pairs = rank[pairs]
    elif hashtag and not re.match(r"[#%](source|from|src|node)", hashtag[1], re.IGNORECASE):
        raise InputError(
            f"line {hashtag[0]} ({hashtag[1][:60]!r}) may be a comment or an edge; put the label "
            f"in quotes, or a space after the {hashtag[1][0]}"
        )
    return EdgeList(
        labels, pairs[::2], pairs[1::2], parse_weights(weights, lines) if weight else None
    )


def _preamble(text: str) -> str:
    """The comments that open the file."""
    found = re.match(r"(\s*[#%].*\n)*", text[:20_000])
    return found[0] if found else ""


def _read_edges(text: str, layout: Layout, weight: str | None) -> EdgeList:
    edges = _read_integers(text, layout, weight) or _read_labels(text, layout, weight)
    preamble = _preamble(text)
    if re.match(r"%\s*bip\b", preamble):  # KONECT numbers each side of a bipartite graph from 1
        (left, u), (right, v) = (np.unique(x, return_inverse=True) for x in (edges.u, edges.v))
        labels = [f"left {edges.labels[k]}" for k in left]
        labels += [f"right {edges.labels[k]}" for k in right]
        return EdgeList(labels, u, v + len(left), edges.weights)
    directed = re.search(r"\A%\s*asym\b|^#\s*Directed graph", preamble, re.MULTILINE)
    return replace(edges, directed=bool(directed))


def read_edge_list(text: str, weight: str | None) -> EdgeList:
    return _read_edges(text, find_layout(text), weight)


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
    declared = re.search(r"^#\s*Nodes: \d+ Edges: (\d+)|^% (\d+) \d+ \d+$", _preamble(text), re.M)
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
        is_alone = (uses[first] == 1).all() and not all_numbers([labels[k] for k in first])
        if is_alone and layout.header is None:
            doubt = first, "a title or header"
    if doubt:
        place = f"line {layout.first_line}" if doubt[0] is first else "the last line"
        raise InputError(
            f"{place} ({labels[doubt[0][0]]} {labels[doubt[0][1]]}) may be an edge or {doubt[1]}; "
            f"start it with '# ' to leave it out, or, {AS_IT_STANDS}"
        )


def _matrix_parts(text: str) -> tuple[Any, list[tuple[int, list[str]]]] | None:
    """The labels and the rows of numbers, if the table is square."""
    delimiter = find_delimiter(text)
    sample = [len(fields) for _, fields in islice(rows_of(text, delimiter), 12)]
    width = sample[-1] if sample else 0
    rows = list(islice(rows_of(text, delimiter), width + 11))
    if width < 2 or len(rows) > width + 10:
        return None
    body, above = rows[-width:], [fields for _, fields in rows[:-width]]
    labels = above.pop() if above and len(above[-1]) == width else None
    if len(body) == width and all(len(row) == width and all_numbers(row) for _, row in body):
        is_longer = any(len(fields) == width and all_numbers(fields) for fields in above)
        return None if is_longer else (labels, body)

    # With labels down the side, which a header must repeat unless they are plainly names.
    size = width - 1
    body, labels = rows[-size:], [fields[0] for _, fields in rows[-size:]]
    if len(body) < size or any(len(row) != width or not all_numbers(row[1:]) for _, row in body):
        return None
    top = rows[-width][1] if len(rows) > size else []
    if len(top) < size and all_numbers(labels):
        return None
    across, down = top[-size:] if len(top) >= size else labels, labels
    if sorted(across) != sorted(down):
        across, down = ([label.casefold() for label in names] for names in (across, down))
    if sorted(across) != sorted(down):
        return None
    column = {label: place for place, label in enumerate(across, 1)}
    return labels, [(number, [row[column[label]] for label in down]) for number, row in body]


def _matrix_entries(rows: list[tuple[int, list[str]]]) -> Array:
    lines = np.repeat([number for number, _ in rows], len(rows)).tolist()
    return parse_weights([x for _, fields in rows for x in fields], lines).reshape(len(rows), -1)


def _matrix_edges(labels: Any, entries: Array, weight: str | None) -> EdgeList:
    require_graph_size("the matrix", len(entries), np.count_nonzero(entries) / 2)
    edges = from_matrix(entries, weight)
    return edges if labels is None else replace(edges, labels=typed_labels(labels))


def read_matrix(text: str, weight: str | None) -> EdgeList:
    if (parts := _matrix_parts(text)) is None:
        raise InputError("it is not a square table of numbers, as an adjacency matrix must be")
    return _matrix_edges(parts[0], _matrix_entries(parts[1]), weight)


def read_table(text: str, weight: str | None) -> EdgeList:
    """An adjacency matrix or an edge list, whichever it plainly is."""
    if (parts := _matrix_parts(text)) is not None and len(parts[1]) > 2:
        labels, entries = parts[0], _matrix_entries(parts[1])
        is_distinct = labels is None or len(set(labels)) == len(labels)
        is_binary, is_hollow = np.isin(entries, (0, 1)).all(), not entries.diagonal().any()
        if is_distinct and (is_binary or (is_hollow and (entries == entries.T).all())):
            return _matrix_edges(labels, entries, weight)
        if is_hollow or len(entries) > 4:
            raise InputError(
                f"it is a square table of {len(entries)} rows; if it is an adjacency matrix use "
                f"--format matrix, and {AS_IT_STANDS}"
            )
    layout = find_layout(text)
    edges = _read_edges(text, layout, weight)
    is_bits = all(re.fullmatch(r"[01]([.,]0*(e\+00)?)?", str(label)) for label in edges.labels)
    if layout.width > 2 and len(edges.u) > 2 and is_bits:
        raise InputError(
            f"it looks like an adjacency matrix, but has {len(edges.u)} rows of {layout.width} "
            f"entries; {AS_IT_STANDS}"
        )
    _refuse_doubtful_lines(text, layout, edges)
    return edges
