"""Pajek networks and projects. igraph stops at a blank line, and turns edges round."""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from raysim.core.errors import InputError
from raysim.core.limits import declared_nodes
from raysim.graphs.readers import node_lists
from raysim.graphs.readers.cells import parse_weights
from raysim.graphs.readers.source import Reader, Source, at_line
from raysim.graphs.simplify import EdgeList

_LINKS = ("edges", "arcs", "edgeslist", "arcslist", "matrix")
_NOT_NETWORKS = ("partition", "vector", "permutation", "cluster", "hierarchy")
_RELATION = re.compile(r"^\d+\s*:\s*(?=\S)")  # its number may open the line of an edge
_VERTEX = re.compile(r'(\S+)(?:\s+(?:"([^"]*)"|([^"\s]\S*)))?(?=\s+[^"\s]|\s+"[^"]*"|$)')


class Section(NamedTuple):
    kind: str
    line: int
    heading: str
    lines: list[tuple[int, str]]

    @property
    def counts(self) -> list[str]:
        found = re.match(r"\*\w+((?:\s+[0-9]+\b)*)", self.heading)
        return found[1].split() if found else []


class Link(NamedTuple):
    line: int
    u: int
    v: int
    weight: str | None
    is_arc: bool


def _node(text: str, n: int, number: int, line: str) -> int:
    if not (node_lists.COUNT.fullmatch(text) and 1 <= int(text) <= n):
        raise at_line(number, line, f"is not Pajek: {text[:20]!r} is not a node of 1..{n}")
    return int(text) - 1


def _names(vertices: Section, n: int) -> list[str]:
    names, seen = [""] * n, set()
    for number, line in vertices.lines:
        if not (found := _VERTEX.match(line)) or (found.lastindex == 1 and found.end() < len(line)):
            raise at_line(
                number, line, "is not a node's number and its name, in quotes or one word"
            )
        if (node := _node(found[1], n, number, line)) in seen:
            raise at_line(number, line, "repeats a node; is the line *Edges missing above it?")
        seen.add(node)
        if found.lastindex != 1:
            names[node] = node_lists.unescaped((found[2] or found[3] or "").replace("\\n", "\n"))
    return names


def _matrix_links(section: Section, n: int, first_mode: int) -> Iterator[Link]:
    """A two-mode matrix has a row for each node of the first mode, and columns for the rest."""
    cells = [(number, cell) for number, line in section.lines for cell in line.split()]
    rows, columns = first_mode or n, n - first_mode
    node_lists.check_count(str(rows * columns), len(cells), "entries of a matrix")
    values = parse_weights([cell for _, cell in cells], [number for number, _ in cells])
    for place in np.flatnonzero(values).tolist():
        (number, cell), (u, v) = cells[place], divmod(place, columns)
        yield Link(number, u, first_mode + v, cell, not first_mode)


def _listed_links(section: Section, n: int) -> Iterator[Link]:
    is_arc = section.kind.startswith("arcs")
    if section.counts and not section.kind.endswith("list"):
        node_lists.check_count(section.counts[0], len(section.lines), section.kind)
    for number, line in section.lines:
        first, *rest = _RELATION.sub("", line).split()
        u = _node(first, n, number, line)
        if section.kind.endswith("list"):
            for other in rest:
                yield Link(number, u, _node(other.removeprefix("-"), n, number, line), None, is_arc)
        else:  # a word in the weight's place begins the drawing's settings
            v = _node(rest[0] if rest else "", n, number, line)
            has_weight = rest[1:] and re.match(r"(?i)[^a-z\[]|(nan?|inf)\b", rest[1])
            yield Link(number, u, v, rest[1] if has_weight else None, is_arc)


def _read(source: Source, network: list[Section], weight: str | None) -> EdgeList:
    vertices, *sections = network
    if not vertices.counts:
        raise at_line(vertices.line, vertices.heading, "does not give the number of nodes")
    if not sections:
        raise InputError("it is cut short: it has no *Edges or *Arcs section")
    if weight not in (None, "weight"):
        raise InputError(f"the edges have no weight {weight!r}; Pajek's is named weight")
    n, first_mode = declared_nodes(vertices.counts[0]), int([*vertices.counts, "0"][1][:18])
    if first_mode > n:
        raise at_line(vertices.line, vertices.heading, "has more nodes in one mode than in all")
    links: list[Link] = []
    for section in sections:
        is_matrix = section.kind == "matrix"
        links += _matrix_links(section, n, first_mode) if is_matrix else _listed_links(section, n)
    u, v, is_arc = np.array([(x.u, x.v, x.is_arc) for x in links], np.int64).reshape(-1, 3).T
    weights = None
    if weight:
        weights = parse_weights([x.weight or "1" for x in links], [x.line for x in links])
        node_lists.note_default_weights(source, sum(link.weight is None for link in links))
    labels = (
        node_lists.telling_labels(_names(vertices, n)) if vertices.lines else np.arange(1, n + 1)
    )
    return EdgeList(labels, u, v, weights, is_arc.astype(bool))


def pajek_graphs(source: Source) -> list[Reader]:
    """A project may hold several networks, with partitions and vectors between them."""
    sections = [Section("title", 0, "", [])]
    for number, line in source.lines():
        if heading := re.match(r"\*(\w*)", line):
            sections.append(Section(heading[1].lower(), number, line, []))
        elif line[0] not in "%#":
            sections[-1].lines.append((number, line))
    networks: list[list[Section]] = []
    skipped, previous = [], ""
    for section in sections:
        if section.kind == "vertices" and previous not in _NOT_NETWORKS:
            networks.append([section])
        elif section.kind in _LINKS and networks:
            networks[-1].append(section)
        elif section.kind in ("title", "network", "description", "vertices", *_NOT_NETWORKS):
            skipped += [number for number, _ in section.lines]
        else:
            raise at_line(section.line, section.heading, "is not a section of a Pajek network")
        previous = section.kind
    if not networks:
        raise InputError("it has no line '*Vertices N', as Pajek must")
    source.note_skipped(skipped, "no part of a network")
    return [partial(_read, source, network) for network in networks]
