"""Working out how a table of edges is laid out, from its first lines."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice

from raysim.errors import InputError
from raysim.graphs.lines import (
    NUMBER,
    SAMPLE_LINES,
    Row,
    all_numbers,
    find_delimiter,
    preamble,
    rows_of,
    split,
)
from raysim.notes import note

# The names of an edge's two ends. Those of the first kind make a row a header.
_NODE = "(node|vertex)?(id|name)?"
_WORDS = (
    "source target, src dst, src dest, source dest, from to, tail head, origin destination, "
    "ego alter"
)
_END_NAMES = [
    *((f"{_NODE}{a}{_NODE}", b, a) for a, b in map(str.split, _WORDS.split(", "))),
    *((f"(node|vertex|id|v){a}", b, a) for a, b in ("12", "ab")),
    ("u", "v", "u"),
    ("i", "j", "i"),
]
_LOOSE_END_NAMES = [(".+1", "2", "1"), (".*a", "b", "a"), (f"start{_NODE}", "end", "start")]
_NOT_AN_END = re.compile(
    r"|index|no|row|edge|edgeid|unnamed0|weight|length|value|date|year|time(stamp)?|type"
)
_ARROWS = {"--", "->", "-", "<->", "pp", "pd"}  # between the ends, as in DOT and Cytoscape's SIF


@dataclass(frozen=True)
class Layout:
    delimiter: str | None  # None for any white space
    first_line: int  # of the edges
    width: int
    ends: tuple[int, int]  # the columns of an edge's two nodes
    header: list[str] | None
    directed: bool
    sample: list[Row]  # the first edges


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def named_ends(
    fields: list[str], names: list[tuple[str, str, str]] = _END_NAMES
) -> tuple[int, int] | None:
    """The two columns whose names differ only as `source` and `target` do, or the like."""
    keys = [_key(field) for field in fields]
    for pattern, new, old in names:
        for place, key in enumerate(keys):
            if re.fullmatch(pattern, key) and (twin := new.join(key.rsplit(old, 1))) in keys:
                return place, keys.index(twin)
    return None


def _is_heading(fields: list[str], below: list[Row]) -> bool:
    """Whether a row has words, and only words, above a column of numbers."""
    columns = zip(*(row for _, row in below if row != fields), strict=False)
    numeric = [place for place, column in enumerate(columns) if all_numbers(list(column))]
    recurs = any(field in row[:2] for _, row in below if row != fields for field in fields[:2])
    return bool(numeric) and not recurs and not any(NUMBER.fullmatch(field) for field in fields)


def find_layout(text: str) -> Layout:
    delimiter = find_delimiter(text)
    rows = list(islice(rows_of(text, delimiter), SAMPLE_LINES))
    if not rows:
        raise InputError("it is empty but for comments: it lists no edges")
    width = Counter(len(fields) for _, fields in rows[::-1]).most_common(1)[0][0]
    if width < 2:
        number, fields = next(row for row in rows if len(row[1]) < 2)
        raise InputError(
            f"line {number} ({fields[0][:40]!r}) is not an edge, which needs two node labels; "
            "if this is not an edge list, name its format with --format"
        )

    # Above the edges there may be titles, and then a header.
    start, header = 0, None
    numeric_from = 1 + max((k for k, row in enumerate(rows) if not all_numbers(row[1])), default=-1)
    for place, (_, fields) in enumerate(rows[:10]):
        below = rows[place + 1 :]
        named = named_ends(fields)
        is_edge = named and any(
            fields[end] in row for _, row in below if row != fields for end in named
        )
        if named and not is_edge and (place == start or len(fields[named[0]]) > 2):
            start, header = place + 1, fields
            break
        if place > start:
            continue
        body = rows[numeric_from:] if place < numeric_from < min(len(rows), 10) else below
        if len(fields) < 2 or (len(fields) != width and body is not below):
            start += 1
        elif _is_heading(fields, body):
            start, header = place + 1, fields
    if start == len(rows):
        raise InputError("it has a header but lists no edges")

    body = rows[start:]
    if header is not None:
        width = Counter(len(fields) for _, fields in body).most_common(1)[0][0]
        if len(header) == width - 1 and counts_up(body):  # R leaves the row names unnamed
            header = ["", *header]
        width = max(width, len(header)) if delimiter else width
    elif comments := preamble(text).strip():
        last = split(comments.splitlines()[-1].lstrip("#% \t"), delimiter)
        header = last if len(last) == width and named_ends(last) else None
    kinds = [
        field.casefold()
        for name, field in zip(header or [], body[0][1], strict=False)
        if _key(name) == "type"
    ]
    ends = _find_ends(header, body, width)
    return Layout(delimiter, body[0][0], width, ends, header, "directed" in kinds, body)


def counts_up(rows: list[Row]) -> bool:
    firsts = [fields[0] for _, fields in rows]
    return any(firsts == [str(k + base) for k in range(len(rows))] for base in (0, 1))


def _find_ends(header: list[str] | None, body: list[Row], width: int) -> tuple[int, int]:
    if header and len(header) == width:
        if named := named_ends(header):
            return named
        if width == 2:
            return 0, 1
        keys = [_key(name) for name in header]
        keys[0] = "" if keys[0] == "id" and counts_up(body) else keys[0]
        others = [place for place, key in enumerate(keys) if not _NOT_AN_END.fullmatch(key)]
        ends = named_ends(header, _LOOSE_END_NAMES) or tuple(others[:2])
        if len(ends) < 2:
            raise InputError(
                "its header does not say which columns are nodes; name them source and target"
            )
        note(
            f"taking the columns {header[ends[0]]!r} and {header[ends[1]]!r} as each edge's nodes; "
            "to choose others, name them source and target"
        )
        return ends[0], ends[1]
    if width > 2 and all(fields[1:2] and fields[1] in _ARROWS for _, fields in body):
        return 0, 2
    is_indexed = width > 2 and len(body) > 1 and counts_up(body)
    if is_indexed and not any(NUMBER.fullmatch(x) for _, fields in body for x in fields[1:3]):
        return 1, 2
    if width > 2:
        note(
            f"taking the first 2 of {width} columns as each edge's nodes; a header can name others"
        )
    return 0, 1
