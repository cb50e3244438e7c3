"""What the formats that declare their nodes, and give attributes to their edges, share."""

import html.entities
import re
from collections.abc import Hashable, Iterable, Sequence
from xml.etree import ElementTree

import numpy as np

from raysim.core.errors import InputError
from raysim.graphs.readers.cells import typed_labels
from raysim.graphs.readers.source import Source
from raysim_kernels import Array

COUNT = re.compile(r"[0-9]{1,18}")


def positions(ids: Sequence[Hashable], pairs: Iterable[Iterable[Hashable]]) -> Array:
    """The rows u and v, for edges that name their ends by id."""
    position = {own: place for place, own in enumerate(ids)}
    if len(position) < len(ids):
        repeated = next(own for place, own in enumerate(ids) if position[own] != place)
        raise InputError(f"two nodes have the id {repeated!r}")
    try:
        ends = [position[end] for pair in pairs for end in pair]
    except KeyError as error:
        raise InputError(f"an edge names the node {error}, which is not listed") from None
    return np.array(ends, np.int64).reshape(-1, 2).T


def telling_labels(*choices: Sequence[str]) -> Sequence[str] | Array:
    """The first choice that tells all nodes apart, or else 1..n."""
    for labels in choices:
        if len(set(labels) - {""}) == len(labels):
            return typed_labels(labels)
    return np.arange(1, len(choices[0]) + 1)


def check_count(declared: str | None, listed: int, what: str) -> None:
    if declared is not None and declared.strip() != str(listed):
        raise InputError(f"it declares {declared[:20]} {what} and lists {listed}; is it cut short?")


def unescaped(text: str) -> str:
    if "&" not in text:
        return text
    return re.sub(r"&(#\d{1,7}|#[xX]\w{1,6}|\w+);", lambda found: _character(found[1]), text)


def _character(entity: str) -> str:
    is_known = entity[0] == "#" or f"{entity};" in html.entities.html5
    return html.unescape(f"&{entity};") if is_known else f"&{entity};"


def note_default_weights(source: Source, count: int) -> None:
    if count:
        source.note(f"{count:,} of its edges give no weight, which in this format means 1")


def parse_xml(source: Source, root: str, title: str) -> ElementTree.Element:
    """The document, in the encoding that it declares, with the root's namespace left out."""
    try:
        tree = ElementTree.fromstring(source.data.lstrip())
    except (SyntaxError, ValueError, LookupError) as error:
        raise InputError(f"it is cut short, or not {title}: {error}") from None
    namespace = tree.tag[: tree.tag.find("}") + 1]
    for element in tree.iter():
        element.tag = element.tag.removeprefix(namespace)
    if tree.tag != root:
        raise InputError(f"it is XML, but its root is <{tree.tag}> and not {title}'s <{root}>")
    return tree


def required(element: ElementTree.Element, name: str) -> str:
    if (value := element.get(name)) is None:
        raise InputError(f"one of its <{element.tag}> elements has no {name}")
    return value
