"""DIMACS: edges for colouring and cliques, arcs for paths and flows, and PACE's bare pairs."""

import numpy as np

from raysim.core.errors import InputError
from raysim.core.limits import declared_nodes
from raysim.graphs.readers.cells import parse_weights
from raysim.graphs.readers.node_lists import COUNT
from raysim.graphs.readers.source import Source, at_line
from raysim.graphs.simplify import EdgeList


def read_dimacs(source: Source, weight: str | None) -> EdgeList:
    n, promised, problem = None, 0, ""
    ends, lines, weights, is_arc = [], [], [], []
    for number, line in source.lines():
        kind, *fields = (f"e {line}" if line[0].isdecimal() else line).lower().split()
        if kind.startswith("c") or kind == "n":
            continue
        if kind == "p" and n is None and len(fields) == 3 and "".join(fields[1:]).isdecimal():
            n, promised, problem = declared_nodes(*fields[1:]), int(fields[2]), fields[0]
        elif (
            kind not in ("e", "a")
            or n is None
            or sum(map(bool, map(COUNT.fullmatch, fields[:2]))) < 2
        ):
            expected = "p edge NODES EDGES" if n is None else "e NODE NODE"
            raise at_line(number, line, f"is not DIMACS; expected '{expected}'")
        elif not (1 <= int(fields[0]) <= n and 1 <= int(fields[1]) <= n):
            raise at_line(number, line, f"names a node outside 1..{n}")
        else:
            ends.append((int(fields[0]) - 1, int(fields[1]) - 1))
            lines.append(number)
            weights.append(fields[2] if len(fields) > 2 else "")
            is_arc.append(kind == "a")
    if n is None:
        raise InputError("it has no line 'p edge NODES EDGES', as DIMACS must")
    if problem == "cnf" or (weight and problem == "min"):
        raise InputError(f"a DIMACS {problem} problem is not a graph with one weight an edge")
    u, v = np.array(ends, np.int64).reshape(-1, 2).T
    if len(u) != promised:
        counts = f"it promises {promised:,} edges and lists {len(u):,}"
        # Some published files count every edge twice and list it once.
        is_halved = 2 * len(u) == promised and not (
            any(is_arc) or np.isin(u * n + v, v * n + u).any()
        )
        if len(u) < promised and not is_halved:
            raise InputError(f"it is cut short: {counts}")
        source.note(counts)
    values = parse_weights(weights, lines) if weight else None
    return EdgeList(np.arange(1, n + 1), u, v, values, np.array(is_arc, bool))
