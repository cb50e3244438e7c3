"""From the text of a file's cells to node labels and edge weights."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from unicodedata import is_normalized, normalize

import numpy as np

from raysim.core.errors import InputError
from raysim.graphs.readers.source import Source
from raysim_kernels import Array

INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")  # written the one way that reads back the same
NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|\.\d+)([eE][+-]?\d+)?", re.ASCII)
SPELLINGS = "case, width or a final point makes another node, and padding or Unicode form does not"


def all_numbers(cells: Iterable[str]) -> bool:
    return all(map(NUMBER.fullmatch, cells))


def typed_labels(labels: Sequence[str]) -> Sequence[str] | Array:
    """Integers if every label is one, written plainly; otherwise the text as typed."""
    is_numbered = all(map(INTEGER.fullmatch, labels))
    return np.fromiter(map(int, labels), np.int64) if is_numbered else labels


def distinct_labels(source: Source, spellings: list[str]) -> tuple[Sequence[str] | Array, Array]:
    """The nodes' labels, and each spelling's node. Padding and Unicode form make no new node."""
    labels, nodes = list(map(str.strip, spellings)), np.arange(len(spellings))
    text = "\0".join(labels) + "\0"
    if labels != spellings or not is_normalized("NFC", text):
        forms = normalize("NFC", text).split("\0")[:-1]
        number = {form: place for place, form in enumerate(dict.fromkeys(forms))}
        nodes = np.array([number[form] for form in forms])
        labels = [labels[first] for first in np.unique(nodes, return_index=True)[1]]
    loose = normalize("NFKC", text).casefold().replace(".\0", "\0")
    forms = loose.split("\0")[:-1] if loose != text or labels != spellings else []
    for form, count in Counter(forms).most_common(1) if len(set(forms)) < len(forms) else []:
        source.note(f"{form!r} is spelled in {count} ways; {SPELLINGS}")
    return typed_labels(labels), nodes


def parse_weights(texts: list[str], lines: Sequence[int] | Array, delimiter: str = " ") -> Array:
    """Numbers written with a decimal point or, all of them, with a decimal comma."""
    for mark in ",." if delimiter == ";" else ",":  # where semicolons are used, 1.500 may be 1500
        marked = [place for place, text in enumerate(texts) if mark in text]
        grouped = (re.fullmatch(rf"[1-9]\d{{0,2}}([{mark}]\d{{3}})+", texts[k]) for k in marked)
        if marked and (all(grouped) or (mark == "," and any("." in text for text in texts))):
            raise InputError(
                f"line {lines[marked[0]]}: the {mark!r} in {texts[marked[0]]!r} may mark decimals "
                "or thousands; use a decimal point and no grouping, as in 1500 or 1.5000"
            )
    weights: list[float] = []
    with suppress(ValueError):
        for text in texts:
            weights.append(float(text.replace(",", ".")))
    if (place := len(weights)) < len(texts):
        fault = f"{texts[place][:40]!r} is not a number" if texts[place] else "is missing"
        raise InputError(f"line {lines[place]}: the weight {fault}")
    return np.array(weights, float)
