"""Adjacency lists. networkx's reader would cut labels such as `(0, 1)` and `C#` in pieces."""

import re

import numpy as np

from raysim.errors import InputError
from raysim.graphs.cells import typed_labels
from raysim.graphs.lines import DELIMITERS, TUPLE, is_comment, numbered_lines, split
from raysim.graphs.simplify import EdgeList


def read_adjacency_list(text: str, weight: str | None) -> EdgeList:
    """Each line has a node, perhaps a colon, and the node's neighbours."""
    if weight:
        raise InputError("an adjacency list has no weights")
    lines = [(number, line) for number, line in numbered_lines(text) if not is_comment(line)]
    bare = re.sub(f'{TUPLE}|"[^"]*"', "", "\n".join(line for _, line in lines))
    delimiter = next((mark for mark in DELIMITERS if mark in bare), None)
    position: dict[str, int] = {}
    ends = []
    for number, line in lines:
        if re.search(r"[][{}]", line):
            raise InputError(f"line {number} ({line[:40]!r}) has brackets, and not only labels")
        fields = split(re.sub(r":(\s|$)", delimiter or " ", line, count=1), delimiter)
        nodes = [position.setdefault(label, len(position)) for label in fields if label]
        ends += [(nodes[0], other) for other in nodes[1:]]
    u, v = np.array(ends, np.int64).reshape(-1, 2).T
    return EdgeList(typed_labels(list(position)), u, v)
