"""What a summary is made of, and how it is written out."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import xarray as xr

from raysim.core.messages import printable
from raysim_kernels import Array

BLOCK_BYTES = 2**24
Z_95 = 1.96  # standard errors on either side of a 95% interval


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


def blocks(values: xr.DataArray) -> Iterator[Array]:
    """The values in runs of rows, so that a variable on disk need not fit in memory."""
    rows = max(BLOCK_BYTES * len(values) // max(values.nbytes, 1), 1)
    for first in range(0, len(values), rows):
        yield values.variable[first : first + rows].values


def student_widening(freedom: Any) -> Any:
    """The factor on a standard error that makes ± 1.96 of them Student's 95% interval."""
    from scipy.special import stdtrit

    return stdtrit(np.maximum(freedom, 1), 0.975) / Z_95


def freedom_of_shares(shares: Array) -> float:
    """The degrees of freedom among independent parts that weigh this much in an estimate."""
    return float((shares**2).sum() ** 2 / (shares**4).sum() - 1)


def freedom_of_deviations(squares: Any, fourths: Any, count: int) -> Any:
    """The same, from sums of powers of independent deviations (Satterthwaite).

    It is small where a few of them make up the variance, as with a rare event.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        unevenness = np.divide(fourths, np.square(squares)) - 1 / count
        return np.fmin(2 / np.maximum(unevenness, 0), count - 1)


@dataclass(frozen=True)
class Moments:
    """Of independent draws."""

    count: int
    mean: float
    variance: float
    fourth: float

    @classmethod
    def of(cls, values: xr.DataArray | Array) -> "Moments":
        data = xr.DataArray(values)
        count = len(data)
        mean = sum(float(block.sum(dtype=float)) for block in blocks(data)) / count
        second = fourth = 0.0
        for block in blocks(data):
            squares = (block - mean) ** 2
            second, fourth = second + float(squares.sum()), fourth + float((squares**2).sum())
        return cls(count, mean, second / (count - 1) if count > 1 else math.nan, fourth / count)

    @classmethod
    def of_counts(cls, values: Array, counts: Array) -> "Moments":
        count = int(counts.sum())
        mean = float((counts * values).sum() / count)
        second, fourth = (float((counts * (values - mean) ** k).sum()) for k in (2, 4))
        return cls(count, mean, second / (count - 1) if count > 1 else math.nan, fourth / count)

    @property
    def mean_error(self) -> float:
        sums = self.variance * (self.count - 1), self.fourth * self.count
        widening = student_widening(freedom_of_deviations(*sums, self.count))
        return float(math.sqrt(self.variance / self.count) * widening)

    def mean_fact(self, name: str, label: str) -> Fact:
        return Fact(name, label, self.mean, self.mean_error)


def share_error(hits: Array, count: int) -> Array:
    """The standard error of hits / count, for independent draws.

    Two more hits and two more misses (Agresti and Coull 1998) keep it true for rare events.
    """
    share = (hits + 2) / (count + 4)
    error: Array = np.sqrt(share * (1 - share) / count) if count > 1 else share * np.nan
    return error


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
