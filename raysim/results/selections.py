"""Results that a user has sorted or cut with xarray, and hands back to raysim."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import xarray as xr

from raysim.errors import InputError


def in_saved_order(ds: xr.Dataset) -> xr.Dataset:
    """With all its levels, nodes and chains, in the order that positions such as `parent` use."""
    nodes = ds.attrs.get("nodes", 0)
    for dim, size in ("w", nodes + 1), ("node", nodes), ("chain", ds.attrs.get("chains")):
        if nodes and size and dim in ds.coords and len(np.unique(ds[dim])) != size:
            raise InputError(f"this needs every {dim} of the result; pass it without selecting any")
    for order in "w", "position":
        if order in ds.coords and (np.diff(ds[order]) < 0).any():
            ds = ds.sortby(order)
    return ds


@contextmanager
def needing_variables() -> Iterator[None]:
    """Around code that reads a result, from which the user may have dropped variables."""
    try:
        yield
    except (KeyError, AttributeError) as error:
        name = getattr(error, "name", None) or error
        raise InputError(f"this needs the whole result, and part is missing ({name})") from error
