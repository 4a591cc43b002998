"""From whatever holds the user's data to a Table."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from dbscan_explorer.api.options import Options
from dbscan_explorer.errors import InputError
from dbscan_explorer.recipe_file import is_recipe
from dbscan_explorer.tables import ReadOptions, Table, read_like, read_table, stack_tables, table_from_frame
from dbscan_explorer.tables.formats.shapefile import without_companions
from dbscan_explorer.tables.source import PathOrBytes, load
from dbscan_explorer.tables.times import in_zone

if TYPE_CHECKING:
    from dbscan_explorer.state.project import Project

_START_BYTES = 4096


class ArrowFrame(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


Data: TypeAlias = pd.DataFrame | ArrowFrame | ArrayLike | PathOrBytes | Sequence[PathOrBytes]


def table_of(data: Data, options: Options, first: Table | None = None) -> Table:
    """The data as a table. A file of new rows is read as the `first` table was."""
    if (files := files_in(data)) is not None:
        return stack_tables(read_files(files, options, first))
    if given := [name for name in options.given_for(ReadOptions) if name not in ("time_zone", "utc")]:
        raise InputError(f"{options.spelled(given[0])} says how to read a file, and this data is in memory.")
    return in_zone(_in_memory(data), options.reading())


def _in_memory(data: Data) -> Table:
    is_list = isinstance(data, list | tuple)
    if (frame := frame_in(data)) is not None:
        return _with_index(frame)
    if hasattr(data, "__arrow_c_stream__") or not (is_list or hasattr(data, "__array__")):
        return table_from_frame(data, "data")
    try:
        array = np.asanyarray(data)
    except ValueError as error:
        raise InputError("The rows must all have the same number of values.") from error
    if is_list and array.dtype.kind == "U":  # NumPy turned the numbers beside the texts into text
        array = np.array(data, dtype=object)
    if isinstance(array, np.ma.MaskedArray) and array.dtype.kind in "iuf":
        array = np.ma.filled(array.astype(float), np.nan)
    return table_from_frame(np.asarray(array), "array")


def files_in(data: Data) -> Sequence[PathOrBytes] | None:
    """The paths or contents that the data consists of, or None if it is in memory."""
    files: Any = data if isinstance(data, list | tuple) else [data]
    if not all(isinstance(file, str | bytes | PathLike) for file in files):
        return None
    return without_companions(files)


def read_files(files: Sequence[PathOrBytes], options: Options, first: Table | None = None) -> list[Table]:
    """A recipe settles how the first file is read, and that file settles what the others leave open."""
    tables: list[Table] = []
    for file in without_companions(files):
        if project := _project_in(file):
            if first or len(files) > 1:
                raise InputError("A project cannot be joined with other files, or give the new rows.")
            options.adopt_project(project.recipe, project.dataset.names)
            tables.append(project.dataset.table)
        elif is_recipe(_start_of(file)):
            raise InputError(f"This is a recipe, not a table. Give it as {options.spelled('recipe')}.")
        elif first:
            tables.append(read_like(file, first, options.reading(with_recipe=False)))
        else:
            tables.append(first := read_table(file, options.reading()))
    return tables


def _start_of(file: PathOrBytes) -> bytes:
    """Enough to tell a recipe or a zip archive by."""
    if isinstance(file, bytes):
        return file[:_START_BYTES]
    with suppress(OSError):  # the reader says what is wrong
        if Path(file).is_file():  # a pipe can be read only once
            with Path(file).open("rb") as opened:
                return opened.read(_START_BYTES)
    return b""


def _project_in(file: PathOrBytes) -> Project | None:
    if not _start_of(file).startswith(b"PK"):
        return None
    from dbscan_explorer.state.project import is_project, open_project  # most files are no zip archives

    return open_project(data) if is_project(data := load(file)) else None


def frame_in(data: Data) -> pd.DataFrame | None:
    """The caller's pandas data as it is now, or None for any other kind."""
    if isinstance(data, pd.Series):
        return data.to_frame()
    return data.copy(deep=False) if isinstance(data, pd.DataFrame) else None


def _with_index(frame: pd.DataFrame) -> Table:
    """Named levels of the index follow the columns, so that an option can name one, such as the time."""
    levels = {
        name: frame.index.get_level_values(level)
        for level, name in enumerate(frame.index.names)
        if isinstance(name, str) and name not in frame.columns
    }
    parts = [frame.reset_index(drop=True), pd.DataFrame(levels)]
    table = table_from_frame(pd.concat(parts, axis="columns") if levels else frame, "DataFrame")
    return replace(table, not_features=table.not_features | {*table.cells.column_names[frame.shape[1] :]})
