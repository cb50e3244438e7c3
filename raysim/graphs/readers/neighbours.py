"""What the formats that list a node and then its neighbours share."""

from collections.abc import Iterable, Sequence

import numpy as np

from raysim.core.errors import InputError
from raysim.graphs.readers.cells import distinct_labels
from raysim.graphs.readers.source import Source
from raysim.graphs.simplify import EdgeList


def from_neighbours(source: Source, rows: Iterable[Sequence[str]], weight: str | None) -> EdgeList:
    """Each row is a node and its neighbours. Nodes come in order of appearance."""
    if weight:
        raise InputError("it lists neighbours, and has no weights; leave out --weight")
    position: dict[str, int] = {}
    ends = []
    for row in rows:
        own, *others = (position.setdefault(label, len(position)) for label in row)
        ends += [(own, other) for other in others]
    labels, nodes = distinct_labels(source, list(position))
    u, v = nodes[np.array(ends, np.int64).reshape(-1, 2).T]
    return EdgeList(labels, u, v)
