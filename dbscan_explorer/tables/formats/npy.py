"""Reads NumPy's .npy, and never the pickles that it may hold."""

import io

import numpy as np
import pyarrow as pa

from dbscan_explorer import limits
from dbscan_explorer.errors import InputError
from dbscan_explorer.read_options import ReadOptions
from dbscan_explorer.tables.grid import RawGrid
from dbscan_explorer.tables.source import damaged
from dbscan_explorer.tables.typed import SHORTEST_VECTOR, from_numpy, typed_grid

_HEADER_BYTES = 2**18  # NumPy's own limit leaves room for only some hundred named columns


def is_npy(data: bytes) -> bool:
    return data.startswith(b"\x93NUMPY")


def read_npy(data: bytes, options: ReadOptions) -> RawGrid:
    try:
        array = np.load(io.BytesIO(data), allow_pickle=False, max_header_size=_HEADER_BYTES)
    except Exception as error:  # the header is Python source, and fails in all the ways that source can
        if "Object arrays" in str(error):
            raise InputError(
                "The .npy file holds pickled Python objects, which could run code and are never opened. "
                "Save an array of numbers instead."
            ) from error
        raise damaged(".npy") from error
    return typed_grid(table_of_array(array), options, "a NumPy array")


def table_of_array(array: np.ndarray) -> pa.Table:
    """The fields of a record array, or the unnamed columns of a matrix. A wide matrix holds vectors."""
    if not array.nbytes or not array.ndim:
        raise InputError("There are no rows of data.")
    limits.check_shape(rows=len(array))
    if sum(length > 1 for length in array.shape[1:]) > (0 if array.dtype.names else 1):
        raise InputError(
            f"The array has the shape {array.shape}. Reshape it to one row a point and one column a feature."
        )
    if names := array.dtype.names:
        limits.check_shape(columns=len(names))
        return pa.table([from_numpy(array.ravel()[name]) for name in names], names=list(names))
    matrix = array.reshape(len(array), -1)
    if matrix.shape[1] >= SHORTEST_VECTOR and matrix.dtype.kind in "iuf":
        limits.check_vector(matrix.shape[1])
        return pa.table([from_numpy(matrix)], names=["embedding"])
    limits.check_shape(columns=matrix.shape[1])
    return pa.table([from_numpy(column) for column in matrix.T], names=[""] * matrix.shape[1])
