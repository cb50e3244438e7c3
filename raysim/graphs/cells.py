"""From the text of a file's cells to node labels and edge weights."""

import re
from collections.abc import Sequence

import numpy as np

from raysim.errors import InputError
from raysim.graphs.graph import Array
from raysim.graphs.simplify import INTEGER


def typed_labels(labels: Sequence[str]) -> Sequence[str] | Array:
    """Integers if every label is one, written plainly; otherwise the text as typed."""
    if all(INTEGER.fullmatch(label) for label in labels):
        return np.array([int(label) for label in labels], np.int64)
    return labels


def parse_weights(texts: list[str], lines: Sequence[int]) -> Array:
    """Numbers written with a decimal point or, all of them, with a decimal comma."""
    if commas := [place for place, text in enumerate(texts) if "," in text]:
        grouped = all(re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", texts[place]) for place in commas)
        if grouped or any("." in text for text in texts):
            raise InputError(
                f"line {lines[commas[0]]}: the comma in {texts[commas[0]]!r} may mark decimals or "
                "thousands; write the weights with a decimal point and no grouping"
            )
    weights = np.empty(len(texts))
    for place, text in enumerate(texts):
        try:
            weights[place] = float(text.replace(",", "."))
        except ValueError:
            raise InputError(f"line {lines[place]}: the weight {text!r} is not a number") from None
    return weights
