"""GAL, the contiguity lists of GeoDa, PySAL and spdep."""

import re
from dataclasses import replace
from itertools import chain

from raysim.core.errors import InputError
from raysim.graphs.readers.neighbours import from_neighbours
from raysim.graphs.readers.node_lists import COUNT
from raysim.graphs.readers.source import Source, at_line
from raysim.graphs.simplify import EdgeList

_HEADER = re.compile(r"\s*(?:0[ \t]+(\d{1,18})(?:[ \t]+\D.*)?|(\d{1,18}))[ \t]*\n")


def _neighbours(source: Source) -> dict[str, list[str]]:
    if not (header := _HEADER.match(source.text)):
        raise InputError("it does not begin with the number of nodes, as GAL must")
    declared, lines = int(header[1] or header[2]), source.lines()
    neighbours: dict[str, list[str]] = {}
    next(lines)
    for number, line in lines:
        node, *count = line.split()
        if len(count) != 1 or not COUNT.fullmatch(count[0]) or node in neighbours:
            raise at_line(number, line, "is not GAL's new node and its number of neighbours")
        listed = next(lines, (0, ""))[1].split() if int(count[0]) else []
        if len(listed) != int(count[0]):
            raise at_line(number, line, f"promises {count[0]} neighbours, and {len(listed)} follow")
        neighbours[node] = listed
    if len(neighbours) != declared:
        raise InputError(f"it declares {declared:,} nodes and lists {len(neighbours):,}")
    if unknown := set(chain(*neighbours.values())) - set(neighbours):
        raise InputError(f"the neighbour {min(unknown)!r} is not among its nodes")
    return neighbours


def is_gal(source: Source) -> bool:
    """GAL has no signature, but its counts do not all hold by chance."""
    try:
        return bool(_HEADER.match(source.opening)) and any(_neighbours(source).values())
    except InputError:
        return False


def read_gal(source: Source, weight: str | None) -> EdgeList:
    neighbours = _neighbours(source)
    in_order = ([node] for node in neighbours)
    rows = chain(in_order, ([node, *others] for node, others in neighbours.items()))
    return replace(from_neighbours(source, rows, weight), directed=True)
