"""Matrix Market and DIMACS, whose headers declare the nodes 1..n."""

import io
import re
from dataclasses import replace

import numpy as np

from raysim.errors import InputError
from raysim.graphs.cells import parse_weights
from raysim.graphs.lines import numbered_lines
from raysim.graphs.objects import from_matrix
from raysim.graphs.simplify import EdgeList
from raysim.limits import declared_nodes


def read_matrix_market(text: str, weight: str | None) -> EdgeList:
    from scipy.io import mmread

    # The Network Repository writes one % in the banner, and puts the size line in a comment.
    head = re.match(r"\s*%+MatrixMarket(.*)\n((?:%.*\n|[ \t]*\n)*)", text, re.IGNORECASE)
    if head is None:
        raise InputError("it does not begin with the banner %%MatrixMarket")
    banner, comments, body = head[1].lower(), head[2], text[head.end() :]
    numbers = len(body[:200].partition("\n")[0].split())
    commented = re.search(r"^%\s*(\d+\s+\d+\s+\d+\s*\n)\s*\Z", comments, re.MULTILINE)
    if commented and "coordinate" in banner:
        listed = sum(1 for _ in numbered_lines(body))
        if numbers != 3 or int(commented[1].split()[2][:30]) >= listed:
            comments, body = comments[: commented.start()], commented[1] + body
    size = re.match(r"\s*(\d+)[ \t]+(\d+)(?:[ \t]+(\d+))?", body, re.ASCII)
    if size is None:
        raise InputError("the line that gives the matrix's size is missing")
    n = declared_nodes(size[1], size[3] or 0)
    if size[1] != size[2]:
        raise InputError(f"an adjacency matrix must be square, not {size[1]} by {size[2]}")
    if (entries := int(size[3] or n * (n - 1) // 2)) > body.count("\n"):
        raise InputError(f"it is cut short: its header promises {entries:,} entries")
    try:
        standard = f"%%MatrixMarket{banner}\n{comments}{body.rstrip()}\n"
        matrix = mmread(io.BytesIO(standard.encode()))
    except (ValueError, OverflowError, RuntimeError) as error:
        raise InputError(f"it is not valid Matrix Market: {error}") from None
    return replace(from_matrix(matrix, weight), labels=np.arange(1, n + 1))


def read_dimacs(text: str, weight: str | None) -> EdgeList:
    n, promised = None, 0
    ends, lines, weights = [], [], []
    for number, line in numbered_lines(text):
        kind, *fields = line.lower().split()
        is_pair = len(fields) > 1 and all(x.isdecimal() and len(x) < 19 for x in fields[:2])
        if kind.startswith("c") or kind == "n":
            continue
        if kind == "p" and n is None and len(fields) == 3 and "".join(fields[1:]).isdecimal():
            n, promised = declared_nodes(*fields[1:]), int(fields[2])
        elif kind != "e" or n is None or not is_pair:
            expected = "p edge NODES EDGES" if n is None else "e NODE NODE"
            raise InputError(f"line {number} ({line[:40]!r}) is not DIMACS; expected '{expected}'")
        elif not (1 <= int(fields[0]) <= n and 1 <= int(fields[1]) <= n):
            raise InputError(f"line {number} ({line[:40]!r}) names a node outside 1..{n}")
        else:
            ends.append((int(fields[0]) - 1, int(fields[1]) - 1))
            lines.append(number)
            weights.append(fields[2] if len(fields) > 2 else "")
    if n is None:
        raise InputError("it has no line 'p edge NODES EDGES', as DIMACS must")
    u, v = np.array(ends, np.int64).reshape(-1, 2).T
    # Some published files count every edge twice and list it once.
    is_halved = 2 * len(u) == promised and not np.isin(u * n + v, v * n + u).any()
    if len(u) < promised and not is_halved:
        raise InputError(f"it is cut short: it promises {promised:,} edges and lists {len(u):,}")
    return EdgeList(np.arange(1, n + 1), u, v, parse_weights(weights, lines) if weight else None)
