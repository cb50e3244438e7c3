"""What a summary is made of, and how it is written out."""

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import xarray as xr

from raysim.core.messages import printable
from raysim.results.statistics import Moments
from raysim_kernels import Array


@dataclass(frozen=True)
class Fact:
    name: str  # its key in JSON, and its variable in the summary of a sweep
    label: str
    value: Any
    se: float | None = None  # NaN if there should be a standard error and none can be had


@dataclass
class Summary:
    facts: list[Fact]
    remarks: list[str] = field(default_factory=list)
    table: list[list[str]] = field(default_factory=list)  # a header, then rows


def mean_fact(values: xr.DataArray | Array, name: str, label: str) -> Fact:
    moments = Moments.of(values)
    return Fact(name, label, moments.mean, moments.mean_error)


def scalar_facts(ds: xr.Dataset, names: Iterable[Hashable]) -> list[Fact]:
    """Those of these variables that the result has, as finite scalars."""
    found, facts = ds.variables, []
    for name in (str(x) for x in names if x in found and not found[x].dims):
        if math.isfinite(value := float(found[name].values)) and not name.endswith("_se"):
            error = float(found[f"{name}_se"].values) if f"{name}_se" in found else None
            facts.append(Fact(name, found[name].attrs["long_name"], value, error))
    return facts


def number_text(value: Any) -> str:
    if isinstance(value, int | np.integer) and not isinstance(value, bool):
        return f"{value:,}"
    return f"{value:.6g}" if isinstance(value, float | np.floating) else printable(value)


def with_error(value: Any, se: float | None) -> str:
    """The value to the digits that its standard error justifies."""
    if se is None or not math.isfinite(value):
        return number_text(value)
    if not math.isfinite(se):
        return f"{number_text(value)} (no error bar)"
    if not (se and value):
        return f"{number_text(value)} ± {se:.2g}"
    digits = math.floor(math.log10(abs(value))) - math.floor(math.log10(se)) + 2
    return f"{float(f'{value:.{min(max(digits, 2), 12)}g}'):.12g} ± {float(f'{se:.2g}'):.12g}"


def table_text(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    return "\n".join(f"  {line}" for line in lines)
