"""Columns that come with types, such as those of a Parquet file or a DataFrame."""

import json
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dbscan_explorer import limits
from dbscan_explorer.errors import InputError
from dbscan_explorer.read_options import ReadOptions
from dbscan_explorer.tables.arrays import blanked, flags, matches, try_cast
from dbscan_explorer.tables.grid import RawGrid

LARGEST_EXACT_FLOAT = 2**53
SHORTEST_VECTOR = 32  # fewer values are ordinary columns
_SHOWN_VALUES = 3
# The years 1 to 9999, which are all that Python's dates can hold, in seconds since 1970.
_CALENDAR = (-62_135_596_800, 253_402_300_800)
_TICKS_A_SECOND = {"s": 1, "ms": 10**3, "us": 10**6}


def typed_grid(table: pa.Table, options: ReadOptions, remark: str, **facts: Any) -> RawGrid:
    """The grid of an Arrow table, whose types are kept. `facts` are further fields of the RawGrid."""
    limits.check_shape(table.num_rows, table.num_columns)
    columns, declared = [decoded(column) for column in table.columns], {}
    for index, field in enumerate(table.schema):
        if frequency := _period_frequency(field):
            ordinals = columns[index].fill_null(pd.NaT.value).to_numpy()
            periods = pd.PeriodIndex.from_ordinals(ordinals, freq=frequency)
            columns[index] = pa.array(list(map(str, periods)), pa.string(), mask=periods.isna())
            declared[index] = as_values(pa.array(periods.to_timestamp()))
    lines = np.arange(1, table.num_rows + 1)
    facts |= {"line_word": "row", "is_tidy": True, "declared": declared}
    return RawGrid(table.column_names, columns, lines, options, (remark,) if remark else (), **facts)


def stored_index(table: pa.Table) -> tuple[str, ...]:
    """The columns that were a pandas index. A RangeIndex is described by a dict, and has no column."""
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    return tuple(name for name in index if isinstance(name, str))


def _period_frequency(field: pa.Field) -> str | None:
    """pandas stores a period as a count since 1970. Arrow knows that type only once pandas has used it."""
    if getattr(field.type, "extension_name", None) == "pandas.period":
        return field.type.freq
    about = field.metadata or {}
    if about.get(b"ARROW:extension:name") == b"pandas.period":
        return json.loads(about.get(b"ARROW:extension:metadata", b"{}")).get("freq")
    return None


def from_numpy(values: np.ndarray) -> pa.Array:
    """A NumPy array as one Arrow column. A row with several values becomes a list."""
    flat = np.ascontiguousarray(values, values.dtype.newbyteorder("=")).ravel()
    if flat.dtype.kind == "f":
        flat = flat.astype(np.float32 if flat.itemsize <= 4 else np.float64, copy=False)
    try:
        if flat.dtype.kind in "mM" and np.datetime_data(flat.dtype)[0] not in ("s", "ms", "us", "ns"):
            flat = flat.astype(f"{flat.dtype.kind}8[s]")
        cells = pa.array(flat)
    except (pa.ArrowException, TypeError, ValueError) as error:
        raise InputError(
            f"Values of NumPy's type {values.dtype} cannot be read. Save real numbers."
        ) from error
    if len(flat) > len(values):
        return pa.FixedSizeListArray.from_arrays(cells, len(flat) // len(values))
    return cells


def is_number(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind)


def is_number_list(kind: pa.DataType) -> bool:
    is_list = pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind)
    return is_list and is_number(kind.value_type)


def is_text(kind: pa.DataType) -> bool:
    return pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_string_view(kind)


def decoded(column: pa.ChunkedArray) -> pa.Array:
    if isinstance(column.type, pa.BaseExtensionType):
        column = pa.chunked_array([chunk.storage for chunk in column.chunks], column.type.storage_type)
    if pa.types.is_dictionary(column.type):
        kind = column.type.value_type
        values = pa.string() if is_text(kind) else kind
        parts = [chunk.dictionary.cast(values).take(chunk.indices) for chunk in column.chunks]
        return decoded(pa.chunked_array(parts, values))
    column = column.cast(pa.string() if is_text(column.type) else _without_views(column.type))
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def _without_views(kind: pa.DataType) -> pa.DataType:
    """Polars hands over text and bytes as views, also in lists, and few of Arrow's functions take them."""
    if pa.types.is_dictionary(kind):
        return pa.dictionary(kind.index_type, _without_views(kind.value_type), kind.ordered)
    if pa.types.is_string_view(kind) or pa.types.is_binary_view(kind):
        return pa.string() if is_text(kind) else pa.binary()
    parts = [kind.field(index) for index in range(kind.num_fields)]
    plain = [part.with_type(_without_views(part.type)) for part in parts]
    if plain == parts or pa.types.is_map(kind):
        return kind
    return pa.struct(plain) if pa.types.is_struct(kind) else pa.large_list(plain[0])


def in_calendar(moments: pa.Array) -> pa.Array:
    """Dates or timestamps, with null for those outside the years 1 to 9999."""
    if pa.types.is_date(moments.type):
        moments = moments.cast(pa.timestamp("ms"), safe=False)
    if not pa.types.is_timestamp(moments.type) or moments.type.unit == "ns":
        return moments
    ticks = moments.cast(pa.int64())
    low, high = (seconds * _TICKS_A_SECOND[moments.type.unit] for seconds in _CALENDAR)
    return blanked(moments, flags(pc.or_(pc.less(ticks, low), pc.greater_equal(ticks, high))))


def as_values(cells: pa.Array) -> pa.Array:
    """The column in one of the few types that a Table's frame has."""
    kind = cells.type
    if pa.types.is_integer(kind):
        whole = try_cast(cells, pa.int64())
        fits = whole is not None and (
            not whole.null_count or (pc.max(pc.abs(whole)).as_py() or 0) < LARGEST_EXACT_FLOAT
        )
        return whole if fits else as_text(cells)
    if pa.types.is_float32(kind) or pa.types.is_decimal(kind):
        # The cast goes through text, so that a float32 0.1 does not become 0.10000000149.
        return as_text(cells).cast(pa.float64())
    if pa.types.is_floating(kind) or pa.types.is_null(kind):
        return cells.cast(pa.float64())
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return in_calendar(cells).cast(pa.timestamp("us"), safe=False)
    if pa.types.is_time(kind):
        return cells.cast(pa.time64("us"), safe=False).cast(pa.int64()).cast(pa.duration("us"))
    if pa.types.is_duration(kind):
        return cells.cast(pa.duration("us"), safe=False)
    if is_number_list(kind) and longest_list(cells) >= SHORTEST_VECTOR:
        # Spelling out an embedding would take longer than clustering it.
        return _list_text(pc.list_slice(cells, 0, _SHOWN_VALUES), end=", …]")
    return as_text(cells)


def longest_list(lists: pa.Array) -> int:
    return pc.max(pc.list_value_length(lists)).as_py() or 0


def _list_text(lists: pa.Array, end: str = "]") -> pa.Array:
    ends = np.cumsum(pc.list_value_length(lists).fill_null(0).to_numpy())
    values = lists.flatten()
    values = values.cast(pa.float32()) if pa.types.is_float16(values.type) else values
    words = pa.ListArray.from_arrays(
        np.append(0, ends).astype(np.int32), values.cast(pa.string()).fill_null("null")
    )
    return blanked(
        pc.binary_join_element_wise("[", pc.binary_join(words, ", "), end, ""), flags(lists.is_null())
    )


def as_text(cells: pa.Array) -> pa.Array:
    kind = cells.type
    if is_number_list(kind):
        return _list_text(cells)
    if not pa.types.is_duration(kind):
        try:
            text = cells.cast(pa.string())
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            if pa.types.is_timestamp(kind) and kind.tz:  # a zone that is not known, or not in that year
                return as_text(cells.cast(pa.timestamp(kind.unit)))
        else:
            # Fractions of a second go from all cells or from none, since pandas wants one format a column.
            is_whole = pa.types.is_temporal(kind) and not matches(text, r".*\.0*[1-9].*").any()
            return pc.replace_substring_regex(text, r"\.0+\b", "") if is_whole else text
    return pa.array(map(_cell_text, cells), pa.string())  # records, other lists and raw bytes


def _cell_text(cell: pa.Scalar) -> str | None:
    try:
        return str(cell.as_py()) if cell.is_valid else None
    except (OverflowError, ValueError):
        return "out of range"  # a time that Python cannot hold
