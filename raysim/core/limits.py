"""Refusing what cannot fit, before it is allocated."""

import math
import shutil
from pathlib import Path

from raysim.core.errors import InputError
from raysim.core.resources import free_memory

MAX_NODES = 10**8
MAX_EDGES = 10**9
TRIFLE = 2**22  # bytes, which are not worth the time that it takes to ask


def prefixed(value: float, gap: str = "") -> str:
    """Three digits and a metric prefix."""
    power = min(int(math.log10(max(value, 1) / 0.9995)) // 3, 6)
    return f"{value / 1000**power:.3g}{gap}{' kMGTPE'[power].strip()}"


def size_text(size: float) -> str:
    return prefixed(size, " ") + "B"


def require_memory(size: float, what: str, remedy: str) -> None:
    if size > TRIFLE and size > (free := free_memory()):
        raise InputError(
            f"{what} would need {size_text(size)} of memory and {size_text(free)} is free; {remedy}"
        )


def require_disk(size: float, folder: Path) -> None:
    if size > (free := shutil.disk_usage(folder).free):
        raise InputError(
            f"the result would need {size_text(size)} of disk and {folder} has {size_text(free)} "
            "free; make room, write elsewhere or ask for less"
        )


def require_graph_size(name: str, nodes: int, edges: float = 0) -> None:
    """Refuse a graph that is past the limits, or whose edges cannot be built here."""
    if nodes > MAX_NODES:
        raise InputError(f"{name} has {nodes:,} nodes; the limit is {MAX_NODES:,}")
    if edges > MAX_EDGES:
        raise InputError(f"{name} has {round(edges):,} edges; the limit is {MAX_EDGES:,}")
    require_memory(48 * nodes + 100 * edges, f"building {name}", "use a smaller graph")


def declared_nodes(nodes: str | int, edges: str | int = 0) -> int:
    """The nodes that a file's header declares, if such a graph can be built."""
    if max(len(str(nodes)), len(str(edges))) > 30:
        raise InputError("its header declares an impossibly large graph")
    require_graph_size("the graph that its header declares", int(nodes), int(edges))
    return int(nodes)
