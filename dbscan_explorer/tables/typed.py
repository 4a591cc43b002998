"""Columns that come with types: those of a Parquet file or a DataFrame."""

import pyarrow as pa
import pyarrow.compute as pc

from dbscan_explorer import limits
from dbscan_explorer.errors import InputError
from dbscan_explorer.tables.arrays import try_cast
from dbscan_explorer.tables.columns import LARGEST_EXACT_FLOAT


def is_parquet(data: bytes) -> bool:
    # Text may start with these letters too, but does not go on with a control character.
    return data.startswith(b"PAR1") and (data.endswith(b"PAR1") or data[4:5] == b"\x15")


def read_parquet(data: bytes) -> pa.Table:
    import pyarrow.parquet as pq  # slow to import, and most files are text

    try:
        about = pq.read_metadata(pa.BufferReader(data))
        limits.check_shape(about.num_rows, about.num_columns)
        stated = sum(about.row_group(index).total_byte_size for index in range(about.num_row_groups))
        limits.check_unpacked_size(max(stated, about.num_rows * about.num_columns * 4))
        # As dictionaries, a long text that is repeated a million times can be measured before it is laid out.
        texts = [each.name for each in about.schema.to_arrow_schema() if is_text(each.type)]
        table = pq.ParquetFile(pa.BufferReader(data), read_dictionary=texts).read()
        table.validate(full=True)
        limits.check_unpacked_size(
            sum(_unpacked_size(chunk) for column in table.columns for chunk in column.chunks)
        )
        return pa.table([decoded(column) for column in table.columns], names=table.column_names)
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError("The Parquet file is damaged or cut off. Save or download it again.") from error


def is_text(kind: pa.DataType) -> bool:
    return pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_string_view(kind)


def decoded(column: pa.ChunkedArray) -> pa.Array:
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    return (column.cast(pa.string()) if is_text(column.type) else column).combine_chunks()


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
        # By way of its digits, so that 0.1 stays the 0.1 that was meant.
        return as_text(cells).cast(pa.float64())
    if pa.types.is_floating(kind) or pa.types.is_null(kind):
        return cells.cast(pa.float64())
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return cells.cast(pa.timestamp("us"), safe=False)
    if pa.types.is_time(kind):
        return cells.cast(pa.time64("us"), safe=False).cast(pa.int64()).cast(pa.duration("us"))
    if pa.types.is_duration(kind):
        return cells.cast(pa.duration("us"), safe=False)
    return as_text(cells)


def as_text(cells: pa.Array) -> pa.Array:
    if not pa.types.is_duration(cells.type):
        try:
            text = cells.cast(pa.string())
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            pass  # lists, records and raw bytes
        else:
            return (
                pc.replace_substring_regex(text, r"\.0+\b", "") if pa.types.is_temporal(cells.type) else text
            )
    return pa.array([None if cell is None else str(cell) for cell in cells.to_pylist()], pa.string())


def _unpacked_size(chunk: pa.Array) -> int:
    if pa.types.is_dictionary(chunk.type) and is_text(chunk.type.value_type):
        return pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0
    return chunk.nbytes
