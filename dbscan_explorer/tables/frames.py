"""From a DataFrame or an array to a Table."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from dbscan_explorer import limits
from dbscan_explorer.errors import InputError
from dbscan_explorer.read_options import ReadOptions
from dbscan_explorer.tables.assembly import assembled
from dbscan_explorer.tables.formats.npy import table_of_array
from dbscan_explorer.tables.source import valid_utf8
from dbscan_explorer.tables.table import Table
from dbscan_explorer.tables.typed import as_text, is_text, stored_index, typed_grid


def table_from_frame(frame: Any, name: str) -> Table:
    """Make a table of data in memory, which is left unchanged.

    Parameters
    ----------
    frame : pandas.DataFrame, numpy.ndarray, or any object with `__arrow_c_stream__`
        Its types are kept: text and categories are not read as numbers. An index is left out.
    name : str

    Returns
    -------
    Table
        With the same rows in the same order. Column names become text, and repeated ones get a suffix.

    Examples
    --------
    >>> frame = pd.DataFrame([[1.5, 2, True]], columns=[0, "a", "a"], index=["first"])
    >>> table_from_frame(frame, "mine").frame.to_dict("list")
    {'0': [1.5], 'a': [2], 'a_2': ['true']}
    """
    cells = _cells(frame)
    if not cells.num_columns:
        raise InputError("The table has no columns.")
    grid = typed_grid(cells, ReadOptions(), "", not_features=stored_index(cells), geometries=_systems(frame))
    declared = {
        index: as_text(column)
        for index, (column, kind) in enumerate(zip(grid.columns, cells.schema.types, strict=True))
        if is_text(column.type) or (pa.types.is_dictionary(kind) and not pa.types.is_temporal(column.type))
    }
    return replace(assembled(name, replace(grid, declared=declared | grid.declared)), options=ReadOptions())


def _systems(frame: Any) -> dict[str, str]:
    """The coordinate system of each column of shapes in a GeoDataFrame."""
    columns = frame.items() if isinstance(frame, pd.DataFrame) else ()
    shapes = {_name(label): column.array for label, column in columns if column.dtype.name == "geometry"}
    return {name: array.crs.to_wkt() if array.crs else "" for name, array in shapes.items()}


def _cells(frame: Any) -> pa.Table:
    if isinstance(frame, pd.Series):
        frame = frame.to_frame()
    if isinstance(frame, pd.DataFrame):
        limits.check_shape(*frame.shape)
        columns = [_column(column) for _, column in frame.items()]
        return pa.table(columns, names=[_name(label) for label in frame.columns])
    if isinstance(frame, np.ndarray):
        if frame.dtype == object and frame.size and frame.ndim in (1, 2):
            return _cells(pd.DataFrame(frame).rename(columns=lambda _: ""))
        return table_of_array(frame.copy())
    if not hasattr(frame, "__arrow_c_stream__"):
        raise InputError(f"A table can be made of a DataFrame or an array, not of a {type(frame).__name__}.")
    try:
        return pa.RecordBatchReader.from_stream(frame).read_all()
    except pa.ArrowException as error:
        raise InputError(f"The {type(frame).__name__} cannot be read as a table: {error}") from error


def _name(label: Any) -> str:
    parts = label if isinstance(label, tuple) else (label,)  # the levels of a MultiIndex
    return valid_utf8(" ".join(map(str, parts)))


def _column(column: pd.Series) -> pa.Array | pa.ChunkedArray:
    # Without a copy Arrow would share the caller's memory, and the table would change with their frame.
    column = column.sparse.to_dense() if isinstance(column.dtype, pd.SparseDtype) else column.copy()
    if isinstance(column.dtype, np.dtype) and not column.dtype.isnative:  # as FITS files give them
        column = column.astype(column.dtype.newbyteorder("="))
    if column.dtype.name == "geometry":
        import shapely  # GeoPandas has loaded it

        return pa.array(shapely.to_wkb(column.to_numpy()), pa.binary())
    if _has_spans(column):
        return _as_words(column)
    with suppress(pa.ArrowException, OverflowError, TypeError, ValueError):
        return pa.array(column, from_pandas=True)
    # What is left holds vectors of several types, mixed objects or complex numbers.
    if column.dtype == object and all(isinstance(cell, np.ndarray | list) for cell in column.dropna()):
        with suppress(TypeError, ValueError):
            vectors = column.map(lambda cell: np.asarray(cell, float).ravel(), na_action="ignore")
            return pa.array(vectors, from_pandas=True)
    return _as_words(column)


def _has_spans(column: pd.Series) -> bool:
    """Whether a column has intervals or categories of periods, of which Arrow would keep only numbers."""
    are_categories = isinstance(getattr(column.dtype, "categories", None), pd.IntervalIndex | pd.PeriodIndex)
    return are_categories or isinstance(column.dtype, pd.IntervalDtype)


def _as_words(column: pd.Series) -> pa.Array:
    return pa.array([valid_utf8(str(cell)) for cell in column], pa.string(), mask=column.isna().to_numpy())
