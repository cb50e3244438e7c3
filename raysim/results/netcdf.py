"""Writing and opening result files."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import netCDF4
import numpy as np
import xarray as xr

from raysim.engine.checkpoint import checkpoint_folder
from raysim.engine.job import Column, Rows
from raysim.errors import InputError, RunError
from raysim.results.variables import SCHEMA_VERSION

Result: TypeAlias = xr.Dataset | xr.DataTree  # a sweep is a tree, with one child per case
LOAD_BYTES = 2**27  # a larger result stays on disk until its values are asked for


def case_name(case: int) -> str:
    return f"case_{case}"


def cases_of(result: xr.DataTree) -> list[xr.Dataset]:
    names = map(case_name, range(result.sizes["case"]))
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


def open_result(path: Path) -> Result:
    if not path.is_file():
        unfinished = checkpoint_folder(path).is_dir()
        why = "its run has not finished; see `raysim resume`" if unfinished else "no such file"
        raise InputError(f"cannot read {path}: {why}")
    result: Result
    try:
        result = xr.open_dataset(path, engine="netcdf4", cache=False)
    except (OSError, ValueError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {path}: it is not a whole NetCDF file ({cause})") from None
    if "task" not in result.attrs or "schema_version" not in result.attrs:
        raise InputError(f"{path} is not a raysim result")
    if result.attrs["schema_version"] > SCHEMA_VERSION:
        raise InputError(f"{path} was written by a later raysim; upgrade to read it")
    if "cases" in result.attrs:
        result.close()
        result = xr.open_datatree(path, engine="netcdf4", cache=False)
    if result.nbytes < LOAD_BYTES:
        result.load().close()
    return result
