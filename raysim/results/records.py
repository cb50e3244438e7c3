"""A dataset as plain values and arrays, for a checkpoint to keep or a worker to send."""

import numpy as np
import xarray as xr

from raysim.engine.checkpoint import Record


def to_record(ds: xr.Dataset) -> Record:
    variables = [
        [name, x.dims, x.values.tolist() if x.dtype == object else x.values, x.attrs]
        for name, x in ds.variables.items()
    ]
    return {"variables": variables, "coordinates": list(ds.coords), "attributes": ds.attrs}


def from_record(record: Record) -> xr.Dataset:
    found = {
        name: (dims, np.array(values, object) if isinstance(values, list) else values, attributes)
        for name, dims, values, attributes in record["variables"]
    }
    coordinates = {name: found.pop(name) for name in record["coordinates"]}
    return xr.Dataset(found, coordinates, record["attributes"])
