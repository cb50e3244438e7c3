"""Adjacency lists. networkx's reader would cut labels such as `(0, 1)` and `C#` in pieces."""

import csv
import io
import re
from collections.abc import Iterator

import numpy as np

from raysim.core.errors import InputError
from raysim.graphs.readers.neighbours import from_neighbours
from raysim.graphs.readers.source import Source
from raysim.graphs.readers.tables.splitting import DELIMITERS, TUPLE, Table
from raysim.graphs.simplify import EdgeList


def _rows(table: Table) -> Iterator[list[str]]:
    """pandas would pad every row to the length of the longest."""
    text = table.below(1).decode().replace("\t", " " if table.delimiter == " " else "\t")
    reader = csv.reader(io.StringIO(text), delimiter=table.delimiter, skipinitialspace=True)
    for cells in reader:
        if re.search(r"[][{}\n]", "".join(cells)):
            raise table.source.fault(
                reader.line_num,
                "has brackets or an open quote, and not only labels; read networkx's multiline "
                "form with networkx.read_multiline_adjlist",
            )
        if labels := list(filter(None, map(str.strip, cells))):
            yield labels


def _find_delimiter(text: str) -> str:
    bare = re.sub(f'(?m)^[ \t]*[#%].*|{TUPLE}|"[^"]*"', "", text)
    mark = next((mark for mark in DELIMITERS if mark in bare), " ")
    lines = [line for line in bare.split("\n") if mark in line or " " in line.strip()]
    spaced = [line for line in lines if mark not in line and ":" not in line]
    if 2 * len(spaced) > len(lines):
        raise InputError(
            f"some lines separate their labels by spaces and some by {mark!r}; use one of the two, "
            "and put quotes around labels that contain either"
        )
    return mark


def read_adjacency_list(source: Source, weight: str | None) -> EdgeList:
    """Each line has a node, perhaps a colon, and the node's neighbours."""
    delimiter = _find_delimiter(source.text)
    text = re.sub(r'(?m)^("[^"\n]*"|[^"\n]*?):(?!\S)', rf"\1{delimiter}", source.text)
    table = Table(Source(source.name, text.encode()), delimiter)
    try:
        edges = from_neighbours(source, _rows(table), weight)
    except csv.Error as error:
        raise InputError(f"a line is not a list of labels ({error})") from None
    if not isinstance(edges.labels, np.ndarray):
        is_from_networkx = "\n# GMT " in table.preamble  # which writes three lines of comment
        table.refuse_hashtags(None, 3 if is_from_networkx else table.first_line)
    table.note_skipped([])
    return edges
