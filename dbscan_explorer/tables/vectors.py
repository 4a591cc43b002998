"""Finds columns with a vector in each cell. Long ones are kept as a matrix; short ones become columns."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dbscan_core.parallel import checkpoint
from dbscan_explorer import limits
from dbscan_explorer.tables.arrays import blanked, flags, holds_any, matches, sample, try_cast, without
from dbscan_explorer.tables.grid import free_name
from dbscan_explorer.tables.table import Table
from dbscan_explorer.tables.typed import SHORTEST_VECTOR, as_values, is_number_list, is_text
from dbscan_explorer.wording import counted, quoted

_NUMBER = r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|(?i:nan|inf|infinity))"
# JSON and Python, NumPy with or without commas, a tuple, PostgreSQL's braces, and array(...) or tensor(...).
_VALUE = rf"(?:{_NUMBER}|np\.\w+\({_NUMBER}\)|None|null|\.\.\.)"
_VECTOR = (
    rf"\s*(?:array\(|tensor\()?[\[({{]+\s*{_VALUE}(?:[\s,]+{_VALUE})+[\s,]*[\])}}]+(?:,\s*\w+=[^\]]*\))?\s*"
)
_WRAPPING = r"^\s*(?:array|tensor)\(|\],\s*(?:dtype|device|shape)=[^\]]*$|np\.\w+\(|\)"
_CUT_SHORT = 'has vectors that were cut short with "..." when they were saved. Save them as Parquet.'
_PROBED_CELLS = 20
_BYTES_A_BATCH = 2**22


def with_vectors(table: Table) -> Table:
    taken = table.not_features | set(table.derived.values())  # columns already read as places
    for name in table.cells.column_names:
        cells = table.cells[name].chunk(0)
        if name in taken or table.frame[name].dtype.kind != "O":
            continue
        if is_number_list(cells.type):
            table = _with_column(table, name, cells)
        elif is_text(cells.type) and len(probe := _probe(cells)):
            if 2 * matches(probe, r"(?s).*[\s,]\.\.\.[\s,].*").sum() > len(probe):
                table = table.with_derived(name, {}, _CUT_SHORT)
            else:
                table = _with_column(table, name, _parsed(cells))
    return table


def _probe(cells: pa.Array) -> pa.Array:
    """A few filled cells if most are vectors, or else none."""
    filled = sample(pa.array(np.flatnonzero(flags(pc.greater(pc.binary_length(cells), 4)))))
    probe = cells.take(filled.to_numpy()[:: len(filled) // _PROBED_CELLS + 1])
    return probe if 2 * matches(probe, _VECTOR).sum() > len(probe) else probe[:0]


def _parsed(cells: pa.Array) -> pa.Array:
    """Lists of floats, with null for what is no number."""
    rows, parts = max(1, _BYTES_A_BATCH * len(cells) // cells.nbytes), []
    for start in range(0, len(cells), rows):
        checkpoint("Reading the vectors", start / len(cells))
        text = cells[start : start + rows]
        if holds_any(text, "("):
            text = pc.replace_substring_regex(text, _WRAPPING, "")
        text = pc.replace_substring(text, ",", " ")
        text = pc.ascii_trim(text, "[]({} \t\r\n")
        lists = pc.ascii_split_whitespace(without(text, [""]))
        if (numbers := try_cast(lists.values, pa.float64())) is None:
            numbers = blanked(lists.values, ~matches(lists.values, _NUMBER)).cast(pa.float64())
        parts.append(pa.ListArray.from_arrays(lists.offsets, numbers))
        limits.check_memory(2 * cells.nbytes + 2 * sum(part.nbytes for part in parts))
    return pa.concat_arrays(parts)


def _with_column(table: Table, name: str, lists: pa.Array) -> Table:
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    sizes, counts = np.unique(lengths[lengths > 0], return_counts=True)
    # Lists of all lengths, such as tags, are no vectors.
    if not len(sizes) or (size := int(sizes[counts.argmax()])) < 2 or 2 * counts.max() <= counts.sum():
        return table
    if size > limits.MAX_VECTOR_VALUES:
        note = f"has vectors of {size:,} values, and the limit is {limits.MAX_VECTOR_VALUES:,}. Keep fewer."
        return table.with_derived(name, {}, note)
    matrix = _matrix(lists, lengths == size, size)
    note = f"holds vectors of {size:,} values"
    values = {}
    if size < SHORTEST_VECTOR:
        limits.check_shape(columns=table.frame.shape[1] + size)
        taken = set(table.frame.columns)
        values = {free_name(f"{name}_{index}", taken): column for index, column in enumerate(matrix.T, 1)}
        note += f", read as {quoted(next(iter(values)))} to {quoted(next(reversed(values)))}"
    else:
        table = replace(table, vectors=table.vectors | {name: matrix})
    if len(unread := np.flatnonzero(np.isnan(matrix).all(axis=1))):
        rows = counted(len(unread), "row")
        note += f", except in {rows} where it is empty, incomplete or of another length"
        note += f" ({'first ' if len(unread) > 1 else ''}row {unread[0] + 1:,})"
    return table.with_derived(name, values, f"{note}.")


def _matrix(lists: pa.Array, is_whole: np.ndarray, size: int) -> np.ndarray:
    values = (lists if is_whole.all() else lists.filter(is_whole)).flatten()
    if not pa.types.is_floating(values.type):
        values = values.cast(pa.float64(), safe=False)
    elif size < SHORTEST_VECTOR:
        values = as_values(values)  # as in any other column
    elif pa.types.is_float16(values.type):
        values = values.cast(pa.float32())
    limits.check_unpacked_size(len(lists) * size * values.type.byte_width)
    whole = values.to_numpy(zero_copy_only=False).reshape(-1, size)
    # A long vector with a missing value is of no use, so all of it counts as missing.
    is_broken = ~np.isfinite(whole).all(axis=1) & (size >= SHORTEST_VECTOR)
    if is_whole.all() and not is_broken.any():
        return whole
    matrix = np.full((len(lists), size), np.nan, whole.dtype)
    matrix[is_whole] = whole
    matrix[np.flatnonzero(is_whole)[is_broken]] = np.nan
    return matrix
