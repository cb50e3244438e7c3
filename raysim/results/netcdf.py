"""Writing and opening result files."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import netCDF4
import numpy as np
import xarray as xr

from raysim.core.errors import InputError, RunError
from raysim.core.locks import library_lock
from raysim.engine.checkpoint import checkpoint_folder
from raysim.engine.job import Column, Rows
from raysim.results.attributes import SCHEMA_VERSION

Result: TypeAlias = xr.Dataset | xr.DataTree  # a sweep is a tree, with one child per case
LOAD_BYTES = 2**27  # a larger result stays on disk until its values are asked for


def case_name(case: int) -> str:
    return f"case_{case}"


def cases_of(result: xr.DataTree) -> list[xr.Dataset]:
    names = map(case_name, result.dataset["case"].values)
    return [result.children[name].to_dataset(inherit=False) for name in names]


def write_group(
    path: Path,
    group: str | None,
    dataset: xr.Dataset,
    columns: Mapping[str, Column] = {},
    blocks: Iterable[Rows] = (),
) -> None:
    """Add a dataset to a file, and then the columns, one block of rows at a time."""
    # Tallies on a large graph are zero at nearly every level.
    encoding: dict[Any, dict[str, Any]] = {
        name: {"zlib": True, "complevel": 1, "shuffle": False}
        for name, values in dataset.data_vars.items()
        if values.ndim == 2 and values.nbytes > 2**20
    }
    try:
        mode: Any = "a" if path.exists() else "w"
        with library_lock:
            dataset.to_netcdf(path, mode=mode, group=group, engine="netcdf4", encoding=encoding)
            if columns:
                with netCDF4.Dataset(path, "a") as file:
                    _stream(file.groups[group] if group else file, columns, blocks)
    except RuntimeError as error:  # how the NetCDF library reports a failed write
        raise RunError(f"the result could not be written ({error}); is the disk full?") from error


def _stream(group: Any, columns: Mapping[str, Column], blocks: Iterable[Rows]) -> None:
    variables = {}
    for name, column in columns.items():
        for dim, size in zip(column.dims, column.shape, strict=True):
            if dim not in group.dimensions:
                group.createDimension(dim, size)
        is_flag = np.dtype(column.dtype) == bool
        variables[name] = created = group.createVariable(
            name, "i1" if is_flag else column.dtype, column.dims, fill_value=False, contiguous=True
        )
        created.setncatts({"long_name": column.long_name} | ({"dtype": "bool"} if is_flag else {}))
        created.set_auto_maskandscale(False)
    for rows in blocks:
        for name, target in variables.items():
            target[rows.first : rows.first + len(rows)] = rows.arrays[name]


def _open_unchanged(path: str, written_at: int, mode: str) -> Any:
    """xarray opens a file again if it has closed it, and another run may have replaced it since."""
    if Path(path).stat().st_mtime_ns != written_at:
        raise RunError(f"{path} has been overwritten since this result was opened")
    return netCDF4.Dataset(path)


def open_file(path: Path) -> Result:
    """On its own handle: xarray would share one that it holds to an older file of this name."""
    backends: Any = xr.backends
    identity = str(path.resolve()), path.stat().st_mtime_ns
    file = backends.CachingFileManager(_open_unchanged, *identity, mode="r", lock=library_lock)

    def group(name: str | None) -> xr.Dataset:
        store = backends.NetCDF4DataStore(file, group=name, mode="r", lock=library_lock)
        dataset = xr.open_dataset(store, cache=False)
        dataset.encoding["source"] = identity[0]
        return dataset

    with library_lock:
        root, names = group(None), list(file.acquire().groups)
        result = (
            xr.DataTree.from_dict({"/": root} | {x: group(x) for x in names}) if names else root
        )
    result.set_close(file.close)
    return result


def open_result(path: Path) -> Result:
    if not path.is_file():
        unfinished = checkpoint_folder(path).is_dir()
        why = "its run has not finished; see `raysim resume`" if unfinished else "no such file"
        raise InputError(f"cannot read {path}: {why}")
    try:
        result = open_file(path)
    except (OSError, ValueError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {path}: it is not a whole NetCDF file ({cause})") from None
    if "task" not in result.attrs or "schema_version" not in result.attrs:
        raise InputError(f"{path} is not a raysim result")
    if result.attrs["schema_version"] > SCHEMA_VERSION:
        raise InputError(f"{path} was written by a later raysim; upgrade to read it")
    if result.nbytes < LOAD_BYTES:
        result.load().close()
    return result
