"""Reads Parquet, and GeoParquet, whose metadata names the columns of shapes and their systems."""

import json
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dbscan_core.parallel import checkpoint
from dbscan_explorer import limits
from dbscan_explorer.read_options import ReadOptions
from dbscan_explorer.tables.grid import RawGrid
from dbscan_explorer.tables.source import damaged, refusing
from dbscan_explorer.tables.systems import WGS84
from dbscan_explorer.tables.typed import decoded, is_text, stored_index, typed_grid


def is_parquet(data: bytes) -> bool:
    # Text may start with these letters too, but does not go on with a control character.
    return data.startswith(b"PAR1") and (data.endswith(b"PAR1") or data[4:5] == b"\x15")


def read_parquet(data: bytes, options: ReadOptions) -> RawGrid:
    with refusing(damaged("Parquet"), pa.ArrowException, OSError, ValueError):
        table, systems = _with_wkb(_read(pa.py_buffer(data)))
        return typed_grid(table, options, "Parquet", not_features=stored_index(table), geometries=systems)


def _read(data: pa.Buffer) -> pa.Table:
    import pyarrow.parquet as pq  # slow to import, and most files are text

    about = pq.read_metadata(pa.BufferReader(data))
    limits.check_shape(about.num_rows, about.num_columns)
    leaves = [about.schema.column(index) for index in range(about.num_columns)]
    limits.check_nesting(max((leaf.max_definition_level // 2 for leaf in leaves), default=0))
    groups = [about.row_group(index) for index in range(about.num_row_groups)]
    lists = [index for index, leaf in enumerate(leaves) if leaf.max_repetition_level]
    values = about.num_rows * about.num_columns
    values += sum(group.column(index).num_values for group in groups for index in lists)
    limits.check_unpacked_size(max(sum(group.total_byte_size for group in groups), 4 * values))
    file = pq.ParquetFile(
        pa.BufferReader(data),
        # Text is read as dictionaries, so that a much-repeated value can be measured before it is copied.
        read_dictionary=[each.name for each in about.schema.to_arrow_schema() if is_text(each.type)],
        # In nanoseconds, which is the default, years before 1677 and after 2262 wrap around.
        coerce_int96_timestamp_unit="us",
    )
    parts, size = [], 0
    for index in range(len(groups)):
        checkpoint("Reading", index / len(groups))
        parts.append(file.read_row_group(index))
        parts[-1].validate(full=True)
        size += sum(_unpacked_size(chunk) for column in parts[-1].columns for chunk in column.chunks)
        limits.check_unpacked_size(size)
    return pa.concat_tables(parts) if parts else pa.table({})


def _unpacked_size(chunk: pa.Array) -> int:
    if pa.types.is_dictionary(chunk.type) and is_text(chunk.type.value_type):
        return pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0
    return chunk.nbytes


def _with_wkb(table: pa.Table) -> tuple[pa.Table, dict[str, str]]:
    """The table with its shapes as WKB, and the system of each such column."""
    systems = {}
    with suppress(LookupError, TypeError, AttributeError, ValueError, RecursionError):
        for name, about in json.loads((table.schema.metadata or {})[b"geo"])["columns"].items():
            cells, crs = decoded(table[name]), about.get("crs", WGS84) or ""
            if pa.types.is_nested(cells.type):
                wkb = _from_lists(cells, about.get("encoding", "point"))
                table = table.set_column(table.column_names.index(name), name, wkb)
            systems[name] = crs if isinstance(crs, str) else json.dumps(crs)
    return table, systems


def _from_lists(cells: pa.Array, encoding: str) -> pa.Array:
    """WKB for GeoArrow's encodings, which are records of x, y and perhaps z within lists."""
    import shapely

    inner, offsets = cells, list[np.ndarray]()
    while not pa.types.is_struct(inner.type):
        offsets.insert(0, inner.offsets.to_numpy())
        inner = inner.values
    corners = np.column_stack([axis.to_numpy(zero_copy_only=False) for axis in inner.flatten()[:3]])
    shapes = shapely.from_ragged_array(shapely.GeometryType[encoding.upper()], corners, offsets or None)
    return pa.array(shapely.to_wkb(shapes), pa.binary(), mask=np.array(cells.is_null()))
