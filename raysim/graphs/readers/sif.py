"""Cytoscape's simple interaction format: a node, a kind of interaction, and its targets."""

from collections.abc import Iterator

from raysim.graphs.column_names import CLEAR_NAMES, named_ends
from raysim.graphs.readers.neighbours import from_neighbours
from raysim.graphs.readers.source import Source, at_line
from raysim.graphs.simplify import EdgeList


def _rows(source: Source) -> Iterator[list[str]]:
    delimiter = "\t" if "\t" in source.text else None  # with tabs, names may have spaces
    skipped = []
    for place, (number, line) in enumerate(source.lines()):
        cells = [cell.strip() for cell in line.split(delimiter) if cell.strip()]
        if line.startswith("# ") or (place == 0 and named_ends(cells, CLEAR_NAMES) == (0, 2)):
            skipped.append(number)
        elif len(cells) == 2:
            fault = "is not SIF's 'NODE KIND NODE ...'; for an edge list use --format table"
            raise at_line(number, line, fault)
        else:
            yield [cells[0], *cells[2:]]
    source.note_skipped(skipped, "comments or a header")


def read_sif(source: Source, weight: str | None) -> EdgeList:
    return from_neighbours(source, _rows(source), weight).in_order()
