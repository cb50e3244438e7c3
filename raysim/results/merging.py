"""Pooling independent runs of one task on one graph."""

import json
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import xarray as xr

from raysim.core.errors import InputError
from raysim.core.limits import require_disk, require_memory
from raysim.core.tasks import PathLike, Task, find_task
from raysim.engine.job import Column, Rows
from raysim.engine.row_stores import MemoryStore
from raysim.results.netcdf import Result, open_result, write_group
from raysim.results.output_files import Output, require_free, result_path
from raysim.results.selections import labels_along, needing_variables
from raysim.results.summary import as_result
from raysim.results.summary_facts import BLOCK_BYTES
from raysim.results.variables import column_variables, parameter_attributes, provenance


def _have_same_labels(run: xr.Dataset, other: xr.Dataset) -> bool:
    """At the same positions in the graph, though either result may have been sorted since."""
    if "label_hash" in run.attrs and "label_hash" in other.attrs:
        return bool(run.label_hash == other.label_hash)
    return "node" not in run.dims or labels_along(run, "node").equals(labels_along(other, "node"))


def _aligned(run: xr.Dataset, first: xr.Dataset) -> xr.Dataset:
    """With its nodes and edges in the first run's order."""
    for dim in {"node", "edge"} & set(first.dims) & set(run.dims):
        order = labels_along(run, dim).get_indexer(labels_along(first, dim))
        if (order < 0).any():
            raise InputError(f"the runs label their {dim}s differently")
        if (np.diff(order) < 0).any():
            run = run.isel({dim: order})
    return run


def _require_alike(task: Task, runs: dict[str, xr.Dataset]) -> None:
    for (name, run), (other_name, other) in combinations(runs.items(), 2):
        pair = f"{name} and {other_name}"
        if run.task != other.task:
            raise InputError(f"{pair} are of different tasks, {run.task} and {other.task}")
        if run.graph_hash != other.graph_hash:
            raise InputError(f"{pair} are on different graphs, {run.graph} and {other.graph}")
        ours, theirs = json.loads(run.parameters), json.loads(other.parameters)
        names_nodes = "root" in ours or any(isinstance(x, dict) for x in ours.values())
        if (names_nodes or "node" in run.dims) and not _have_same_labels(run, other):
            raise InputError(
                f"{pair} are on different graphs: their nodes have other labels, or another order"
            )
        for key, kind in task.kinds.items():
            if not (kind.may_differ or kind.adjustable) and ours.get(key) != theirs.get(key):
                raise InputError(f"{pair} differ in {key}: {ours.get(key)} and {theirs.get(key)}")
        if shared := set(run.seed.split(",")) & set(other.seed.split(",")):
            raise InputError(
                f"{pair} share the seed {shared.pop()}, so their draws are not independent"
            )


def _pooled_parameters(runs: Sequence[xr.Dataset]) -> dict[str, Any]:
    """Those that all runs agree on, and the total of the draws."""
    first, *rest = (json.loads(run.parameters) for run in runs)
    shared = {key: value for key, value in first.items() if all(x.get(key) == value for x in rest)}
    return shared | (
        {"draws": sum(run.sizes.get("draw") or int(run.draws) for run in runs)}
        if "draws" in first
        else {}
    )


def _rows(runs: Sequence[xr.Dataset], columns: dict[str, Column]) -> Iterator[Rows]:
    step = max(BLOCK_BYTES // sum(column.row_bytes for column in columns.values()), 1)
    draws = chains = 0
    for run in runs:
        for first in range(0, run.sizes["draw"], step):
            block = {name: run[name].variable[first : first + step].values for name in columns}
            if "chain" in block:  # chains of different runs must keep different numbers
                block["chain"] = block["chain"] + chains
            yield Rows(draws + first, block)
        draws += run.sizes["draw"]
        chains += int(run.chain.max()) + 1 if "chain" in columns else 0


def merge(
    results: Sequence[Result | PathLike], *, output: PathLike | None = None, force: bool = False
) -> xr.Dataset:
    """Pool runs of one task on one graph, made with different seeds, and estimate afresh.

    Examples
    --------
    >>> runs = [raysim.antivoter.estimate("wheel:8", steps=10**5, rng=seed) for seed in (1, 2)]
    >>> int(raysim.merge(runs).visits.sum())
    200000
    """
    if not isinstance(results, list | tuple) or len(results) < 2:
        raise InputError("merging needs a list of at least two results")
    named = {}
    for number, source in enumerate(results, 1):
        name = f"run {number}" + ("" if isinstance(source, Result) else f" ({source})")
        if not isinstance(run := as_result(source), xr.Dataset):
            raise InputError(f"{name} is a sweep; merge its cases one by one, from Python")
        named[name] = run
    with needing_variables():
        return _merge(named, output, force)


def _merge(named: dict[str, xr.Dataset], output: PathLike | None, force: bool) -> xr.Dataset:
    first = next(iter(named.values()))
    task = find_task(first.task)
    _require_alike(task, named)
    runs = [_aligned(run, first) for run in named.values()]

    # A task that estimates knows how to pool; draws are simply put end to end.
    if hasattr(task.code, "pool"):
        merged: xr.Dataset = task.code.pool(runs)
    elif "draw" in first.dims:
        merged = first.drop_dims("draw").drop_attrs(deep=False).drop_encoding()
    else:
        raise InputError(f"{task.name} simulates nothing, so there is nothing to pool")
    pooled = {key: merged.attrs.pop(key) for key in task.kinds if key in merged.attrs}
    dropped = (*task.kinds, "run_id", *getattr(task.code, "UNPOOLED", ()))
    merged.attrs = (
        {key: value for key, value in first.attrs.items() if key not in dropped}
        | provenance(task.name, first.title, ",".join(run.seed for run in runs))
        | parameter_attributes(_pooled_parameters(runs) | pooled)
        | merged.attrs
    )
    merged.attrs["history"] += f", merged from {len(runs)} runs"
    draws = sum(run.sizes.get("draw", 0) for run in runs)
    columns = {
        str(name): Column(tuple(map(str, x.dims)), (draws, *x.shape[1:]), x.dtype, x.long_name)
        for name, x in first.data_vars.items()
        if "draw" in x.dims and name not in merged
    }
    size = sum(column.bytes for column in columns.values())
    if output is None:
        require_memory(size, "the merged draws", "give output= to stream them to a file")
        store = MemoryStore(columns)
        for rows in _rows(runs, columns) if columns else ():
            store.append(rows)
        return merged.assign(column_variables(columns, store.arrays))

    path = result_path(output)
    require_free(path, force)
    require_disk(size, path.resolve().parent)
    with Output(path, force).claimed() as target:
        target.require_unstarted(restart=False)
        write_group(target.draft, None, merged, columns, _rows(runs, columns))
        target.publish()
        result = open_result(path)
    assert isinstance(result, xr.Dataset)
    return result
