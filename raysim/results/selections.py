"""Results that a user has sorted, cut or joined with xarray, and hands back to raysim."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import xarray as xr

from raysim.core.errors import InputError

_NAMES = {
    (): """W_mean variance bound sharper_bound transitive_bound mixing_time_limit edge_connectivity
        probability_tv_bound stein_tv_bound probability_tv_error stein_tv_error frequency_tv_error
        kolmogorov_distance tv_to_complete tv_bound log_count probability exact_mean upper_bound
        asymptotic_lower_bound""",
    ("draw",): "W coupling_time cover_time met chain",
    ("draw", "node"): "state parent color",
    ("coloring", "node"): "color",
    ("w",): """probability stein frequency exact log_exact log_probability is_exact is_backward
        state_probability log_state_probability""",
    ("chain", "w"): "visits a_sum b_sum log_scale time_sum up_sum down_sum",
    ("backward_chain", "level"): "backward_log",
    ("node", "other_node"): "correlation",
    ("edge",): "edge_frequency edge_count edge_probability",
    ("t",): "tv_upper tv_exact tv_bound",
}
USE_MERGE = "raysim.merge pools runs, and xarray's concat does not"


def saved_dimensions(name: object) -> list[tuple[str, ...]]:
    """Those that a variable of raysim's may have; none for a variable of the user's."""
    return [
        dims for dims, names in _NAMES.items() if str(name).removesuffix("_se") in names.split()
    ]


def _own_variables(ds: xr.Dataset) -> xr.Dataset:
    """Without the user's variables, and with each of ours along its own dimensions."""
    ds = ds.drop_vars([name for name in ds.data_vars if not saved_dimensions(name)])
    for name in list(ds.data_vars):
        values, forms = ds.variables[name], saved_dimensions(name)
        if (dims := next((x for x in forms if set(x) == set(values.dims)), None)) is None:
            raise InputError(
                f"{name} has the dimensions ({', '.join(map(str, values.dims))}), where raysim "
                f"wrote ({', '.join(forms[-1])}). Pass one whole result; {USE_MERGE}"
            )
        if not values.size and dims[0] in ("draw", "chain", "t"):
            raise InputError(f"this result has no {dims[0]} left")
        if values.dtype.kind == "f" and ("draw" in dims or name in ("visits", "edge_count")):
            raise InputError(f"{name} has been masked or rescaled; choose parts with isel")
        if dims != values.dims:
            ds[name] = values.transpose(*dims)
    return ds


def in_saved_order(ds: xr.Dataset) -> xr.Dataset:
    """With all its levels, nodes, edges and chains, in the order that `parent` refers to."""
    nodes, edges = ds.attrs.get("nodes", 0), ds.attrs.get("edges")
    sizes = {"w": nodes + 1, "node": nodes, "other_node": nodes, "edge": edges}
    sizes |= {"chain": ds.attrs.get("chains"), "draw": ds.attrs.get("draws")}
    for dim, size in sizes.items():
        if size is None or dim not in ds.dims:
            continue
        if ds.sizes[dim] > size:
            raise InputError(
                f"this has {ds.sizes[dim]:,} along {dim}, and its run made {size:,}, so it mixes "
                f"seeds or repeats some; {USE_MERGE}"
            )
        if dim != "draw" and len(labels_along(ds, dim).unique()) != size:
            raise InputError(f"this needs every {dim} of the result; pass it without selecting any")
    if "t" in ds.dims and ds.t.min() > 0:
        raise InputError("this needs the curve from t = 0; pass it without selecting any t")
    for order in "w", "t", "position":
        if order in ds.coords and ds[order].ndim and (np.diff(ds[order]) < 0).any():
            ds = ds.sortby(order)
    return ds.sel(other_node=ds.node.values) if "other_node" in ds.dims else ds


def readable(ds: xr.Dataset) -> xr.Dataset:
    """A result as summaries, figures and merging expect it, or a refusal."""
    return in_saved_order(_own_variables(ds))


def labels_along(ds: xr.Dataset, dim: str) -> Any:
    """A pandas index. An edge is labelled by its ends."""
    names = ["edge_u", "edge_v"] if dim == "edge" else [dim]
    if missing := [name for name in names if name not in ds.coords]:
        raise InputError(f"this needs the result's coordinate {missing[0]}")
    return (ds.set_index(edge=names) if dim == "edge" else ds).indexes[dim]


@contextmanager
def needing_variables() -> Iterator[None]:
    """Around code that reads a result, from which the user may have dropped variables."""
    try:
        yield
    except (KeyError, AttributeError) as error:
        name = getattr(error, "name", None) or error
        raise InputError(f"this needs the whole result, and part is missing ({name})") from error
