"""Graph families, written as `name:arguments`. Nodes are labelled 0..n−1."""

import inspect
import math
import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from raysim.core.errors import InputError, unknown
from raysim.core.limits import require_graph_size
from raysim.core.locks import library_lock
from raysim.core.parameters import parse_count, parse_probability
from raysim.graphs.graph import Graph
from raysim.graphs.objects import from_igraph
from raysim.graphs.simplify import EdgeList, simplify
from raysim_kernels import Array

# A family gives its edges or, if it is complete multipartite, the size of each class.
Built = EdgeList | Array


def _require(condition: bool, rule: str) -> None:
    if not condition:
        raise InputError(rule)


def _fits(nodes: int, edges: float = 0) -> None:
    require_graph_size("it", nodes, edges)


def _edges(n: int, *runs: tuple[Any, Any]) -> EdgeList:
    u, v = np.hstack([np.reshape(np.broadcast_arrays(*run), (2, -1)) for run in runs])
    return EdgeList(np.arange(n), u, v)


def complete(n: int) -> Built:
    return multipartite(n, 1)


def multipartite(classes: int, size: int) -> Built:
    _fits(classes * size)
    return np.full(classes, size) if classes > 1 else _edges(size, ([], []))


def star(n: int) -> Built:
    _require(n >= 2, "a star needs at least 2 nodes")
    _fits(n)
    return np.array([1, n - 1])


def _lattice(sides: tuple[int, ...], wrap: bool) -> EdgeList:
    _require(0 < len(sides) <= 30, "give the length of each side, for 1 to 30 dimensions")
    n = math.prod(sides)
    _fits(n, n * len(sides))
    runs: list[tuple[Any, Any]] = []
    for axis, side in enumerate(sides):
        nodes = np.arange(n).reshape(math.prod(sides[:axis]), side, -1)
        runs.append((nodes[:, :-1], nodes[:, 1:]))
        if wrap and side > 2:
            runs.append((nodes[:, -1], nodes[:, 0]))
    return _edges(n, *runs)


def grid(*sides: int) -> Built:
    return _lattice(sides, wrap=False)


def torus(*sides: int) -> Built:
    return _lattice(sides, wrap=True)


def path(n: int) -> Built:
    return grid(n)


def cycle(n: int) -> Built:
    _require(n >= 3, "a cycle needs at least 3 nodes")
    return torus(n)


def prism(sides: int) -> Built:
    _require(sides >= 3, "a prism needs at least 3 sides")
    return torus(2, sides)


def hypercube(dimension: int) -> Built:
    _require(dimension <= 26, "the dimension may be at most 26")
    return grid(*[2] * dimension)


def wheel(n: int) -> Built:
    _require(n >= 4, "a wheel needs at least 4 nodes")
    _fits(n, 2 * n)
    rim = np.arange(1, n)
    return _edges(n, (0, rim), (rim, np.roll(rim, 1)))


def petersen() -> Built:
    five = np.arange(5)
    return _edges(10, (five, (five + 1) % 5), (five, five + 5), (five + 5, (five + 2) % 5 + 5))


def lollipop(clique: int, tail: int) -> Built:
    _fits(clique + tail, clique**2 / 2 + tail)
    stick = np.arange(clique, clique + tail)
    u, v = np.triu_indices(clique, 1)
    return _edges(clique + tail, (u, v), (stick - 1, stick))


def barbell(clique: int, bar: int) -> Built:
    _fits(2 * clique + bar, clique**2 + bar)
    far = clique + bar
    stick = np.arange(clique, far + 1)
    u, v = np.triu_indices(clique, 1)
    return _edges(far + clique, (u, v), (stick - 1, stick), (u + far, v + far))


@contextmanager
def seeded_igraph(seed: int) -> Iterator[Any]:
    import igraph

    with library_lock:
        igraph.set_random_number_generator(random.Random(seed))
        try:
            yield igraph.Graph
        finally:
            igraph.set_random_number_generator(random)


def regular(degree: int, n: int, *, seed: int = 0) -> Built:
    _require(degree < n and degree * n % 2 == 0, "the degree must be below n, and degree·n even")
    _fits(n, n * degree / 2)
    with seeded_igraph(seed) as graphs:
        if 2 * degree > n:  # pairing stubs at random seldom succeeds on a dense graph
            return from_igraph(graphs.K_Regular(n, n - 1 - degree).complementer(loops=False))
        return from_igraph(graphs.K_Regular(n, degree))


def gnp(n: int, p: float, *, seed: int = 0) -> Built:
    _fits(n, p * n * (n - 1) / 2)
    with seeded_igraph(seed) as graphs:
        return from_igraph(graphs.Erdos_Renyi(n, p))


def barabasi_albert(n: int, links: int, *, seed: int = 0) -> Built:
    _require(links < n, "the links of each new node must be fewer than n")
    _fits(n, n * links)
    with seeded_igraph(seed) as graphs:
        return from_igraph(graphs.Barabasi(n, links))


def small_world(n: int, degree: int, p: float, *, seed: int = 0) -> Built:
    _require(degree < n and degree % 2 == 0, "the degree must be even and below n")
    _fits(n, n * degree / 2)
    with seeded_igraph(seed) as graphs:
        return from_igraph(graphs.Watts_Strogatz(1, n, degree // 2, p))


_BUILDERS: list[Callable[..., Built]] = [
    *(complete, multipartite, cycle, path, star, wheel, prism, grid, torus, hypercube),
    *(petersen, lollipop, barbell, regular, gnp, barabasi_albert, small_world),
]
FAMILIES = {build.__name__.replace("_", "-"): build for build in _BUILDERS}
VERTEX_TRANSITIVE = ("prism", "torus", "hypercube", "petersen")


def family_of(text: str) -> str:
    return text.partition(":")[0].strip().lower().replace("_", "-")


def is_known_transitive(graph: Graph) -> bool:
    """Whether a connected graph's nodes are all alike, as far as its form or its family shows."""
    is_family = graph.is_family and family_of(graph.name) in VERTEX_TRANSITIVE
    return graph.is_regular and (is_family or graph.classes is not None or graph.max_degree <= 2)


def _usage(family: str) -> str:
    forms = {"sides": "side,side,...", "seed": "[seed=N]"} if family != "prism" else {}
    names = [forms.get(name, name) for name in inspect.signature(FAMILIES[family]).parameters]
    return f"{family}:{','.join(names)}".rstrip(":").replace(",[", "[,")


def from_family(text: str) -> Graph:
    family = family_of(text)
    if family not in FAMILIES:
        raise unknown("graph family", family, FAMILIES)
    words = [word.strip() for word in text.partition(":")[2].split(",") if word.strip()]
    seeds = {"seed": words.pop()[5:]} if words and words[-1].startswith("seed=") else {}
    try:
        bound = inspect.signature(FAMILIES[family]).bind(*words, **seeds)
    except TypeError:
        raise InputError(f"{text} has the wrong arguments; write {_usage(family)}") from None
    try:
        for name, value in bound.arguments.items():
            if isinstance(value, tuple):
                bound.arguments[name] = tuple(parse_count("a side", side) for side in value)
            elif name == "p":
                bound.arguments[name] = parse_probability(name, value)
            else:
                bound.arguments[name] = parse_count(name, value, int(name not in ("seed", "bar")))
        built = FAMILIES[family](*bound.args, **bound.kwargs)
    except InputError as error:
        raise InputError(f"{text}: {error} (the form is {_usage(family)})") from None
    if isinstance(built, EdgeList):
        return replace(simplify(text, built, undirected=False), is_family=True)
    classes = np.repeat(np.arange(len(built), dtype=np.uint32), built)
    return Graph(text, np.arange(len(classes)), None, classes, is_family=True)
