"""An adjacency matrix from scipy.sparse.save_npz, numpy.savez or numpy.save."""

import io
from typing import Any

import numpy as np

from raysim.core.errors import InputError
from raysim.graphs.objects import from_matrix
from raysim.graphs.readers.source import Source
from raysim.graphs.simplify import EdgeList


def _matrix(data: bytes) -> Any:
    from scipy import sparse

    if isinstance(arrays := np.load(io.BytesIO(data)), np.ndarray):
        return arrays
    if "format" in arrays:
        matrix = sparse.load_npz(io.BytesIO(data))
        if hasattr(matrix, "check_format"):
            matrix.check_format(full_check=True)  # bad indices would crash SciPy
        return matrix
    if len(arrays) != 1:
        raise ValueError(f"it holds the arrays {', '.join(arrays)}")
    return np.asarray(arrays[arrays.files[0]])


def read_npz(source: Source, weight: str | None) -> EdgeList:
    try:
        matrix = _matrix(source.data)
    except Exception as error:  # NumPy fails on a damaged file in a dozen ways
        cause = "it is not an array of numbers" if "pickle" in str(error) else error
        raise InputError(
            f"it is not one matrix in NumPy's format ({cause}); save the adjacency matrix alone, "
            "with scipy.sparse.save_npz or numpy.save"
        ) from None
    return from_matrix(matrix, weight)
