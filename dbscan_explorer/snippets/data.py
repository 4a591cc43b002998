"""Which file a script reads, and how."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dbscan_explorer.data.sources import Sample, Source, Upload
from dbscan_explorer.exports.formats import file_name
from dbscan_explorer.features.columns import kind_of, numbers_of
from dbscan_explorer.read_options import ReadOptions
from dbscan_explorer.recipe import Space
from dbscan_explorer.result import Result
from dbscan_explorer.tables import Table, to_csv, to_parquet
from dbscan_explorer.tables.typed import is_text
from dbscan_explorer.tables.zones import with_offsets_spelled

_NUMBER = r"^ *[-+]?(\d+[{0}]?\d*|[{0}]\d+)([eE][-+]?\d+)? *$"
_ISO_DATE = r"^\d{4}-\d\d-\d\d([ T]\d\d:\d\d:\d\d(\.\d+)?Z?)?$"
_SHARED_ENCODINGS = r"utf-8(-sig)?|cp125\d"  # R and Python have the same names for these
# R takes a quote mark anywhere in a cell to open a quotation, and pandas one at its start.
_MISREAD_QUOTES = {"r": '"', "scikit-learn": '^ *"'}
_DOWNLOADABLE = r"\w[\w ()+,.-]*\.\w+"  # a browser would change any other name when it saves the file
_GZIP = b"\x1f\x8b"


class ScriptData(NamedTuple):
    files: tuple[str, ...]
    # "own": pandas or R reads the user's file. "plain": it reads what `plain_csv` wrote.
    # "package": this package reads the files.
    reader: Literal["own", "plain", "package"]
    options: ReadOptions = ReadOptions()
    comment: str = ""
    points_of: Space | None = None  # if set, the script has this package compute the points of this space


def plain_csv(table: Table) -> bytes:
    """Write a table's values as CSV that any program reads alike.

    It is UTF-8, with decimal points, ISO dates, times in seconds, and the columns that were worked out.

    Parameters
    ----------
    table : Table

    Returns
    -------
    bytes

    Examples
    --------
    >>> from dbscan_explorer import read_table
    >>> plain_csv(read_table(b"kg;at\\n1,5;00:02:00\\n"))
    b'kg,at\\n1.5,120\\n'
    """
    values = pa.table({column: _values(table, column) for column in table.frame.columns})
    return to_csv(replace(table, cells=values), {})


def _values(table: Table, column: str) -> pa.Array:
    if (matrix := table.vectors.get(column)) is not None:  # the frame holds only their first few values
        is_blank = pa.array(np.isnan(matrix).all(axis=1))
        return pa.FixedSizeListArray.from_arrays(pa.array(matrix.ravel()), matrix.shape[1], mask=is_blank)
    if kind_of(table, column) == "time":
        return pa.array(numbers_of(table, column), from_pandas=True)
    if zone := table.zones.get(column):
        return pa.array(with_offsets_spelled(zone.stamps(table.frame[column], np.arange(len(table.frame)))))
    return table.values(column)


def named_data(result: Result, language: str, paths: Sequence[str | os.PathLike[str]]) -> ScriptData:
    """How a script reads the user's own files, when no data file is offered beside it."""
    table, files = result.features.table, tuple(os.fspath(path) for path in paths)
    if replace(table.options, time_zone=None, utc=False) == ReadOptions() or (
        table.file_column and not files
    ):
        comment = "The data came from no single file: export it as CSV, under the name below."
        return ScriptData(files or ("data.csv",), "plain", comment=comment)
    files = files or (table.name,)
    is_readable = _reads_alike(table, result.recipe.space, language, files[0])
    return ScriptData(files, "own" if is_readable else "package", table.options)


def offered_data(result: Result, language: str, source: Source) -> tuple[ScriptData, Callable[[], bytes]]:
    """The data file that the Export page offers beside a script, and the function that makes it."""
    table, options = result.features.table, result.features.table.options
    if isinstance(source, Sample | Upload) and not table.file_column:
        own = source.path.read_bytes() if isinstance(source, Sample) else source.data
        name = table.name if re.fullmatch(_DOWNLOADABLE, table.name) else file_name(table, "data", "txt")
        if language == "python":
            return ScriptData((name,), "package", options), lambda: own
        # pandas recognises a gzipped file by its name, so the name must match the content.
        is_named_truly = own.startswith(_GZIP) == name.lower().endswith(".gz")
        if is_named_truly and _reads_alike(table, result.recipe.space, language, name):
            return ScriptData((name,), "own", options), lambda: own
    if language == "python":  # Parquet keeps units and types
        reading = replace(
            options, sheet=None, header_row=None, separator=None, encoding=None, skip_lines=None
        )
        name = file_name(table, "data", "parquet")
        return ScriptData((name,), "package", reading), partial(to_parquet, table, {})
    comment = "This file holds the values as the app read them. The Export page offers it beside the script."
    return plain_data(table, "data", comment)


def plain_data(table: Table, purpose: str, comment: str) -> tuple[ScriptData, Callable[[], bytes]]:
    name = file_name(table, purpose, "csv")
    return ScriptData((name,), "plain", comment=comment), partial(plain_csv, table)


def nested_spaces(space: Space) -> list[Space]:
    """This space, and those of the clusterings that it lies inside."""
    return [space, *(nested_spaces(space.inside.space) if space.inside else [])]


def columns_used(space: Space) -> set[str]:
    used = set()
    for each in nested_spaces(space):
        used |= {*each.columns, *each.constrained_columns, *(one.column for one in each.conditions)}
        used |= {*(each.scored if each.normal else []), *([] if each.weights is None else [each.weights])}
    return used


def _reads_alike(table: Table, space: Space, language: str, name: str) -> bool:
    """Whether the language's own CSV reader gives the same values in the columns that the space uses."""
    options, quotes = table.options, _MISREAD_QUOTES.get(language)
    if quotes is None or not table.is_plain_csv or options.missing or not options.decimal:
        return False
    is_archive = re.search(r"(?i)\.(zip|bz2|xz|zst|tar|tar\.gz)$", name)  # pandas goes by the name alone
    if is_archive or not re.fullmatch(_SHARED_ENCODINGS, options.encoding or ""):
        return False
    texts = [cells for cells in table.cells.columns if is_text(cells.type)]
    if any(re.search(quotes, column) for column in table.frame.columns) or any(
        pc.any(pc.match_substring_regex(cells, quotes)).as_py() for cells in texts
    ):
        return False
    return all(
        _has_its_own_name(table, column) and _is_written_plainly(table, column)
        for column in columns_used(space)
    ) and all(_tells_groups_apart(table, column) for each in nested_spaces(space) for column in each.by)


def _has_its_own_name(table: Table, column: str) -> bool:
    """False for a name that was blank or repeated in the file."""
    numbered = (re.fullmatch(r"(.*)_\d+", name) for name in table.frame.columns)
    doubtful = (match for match in numbered if match and match[1] in ("column", *table.frame.columns))
    return not (table.options.header_row and any(column in (match[0], match[1]) for match in doubtful))


def _is_written_plainly(table: Table, column: str) -> bool:
    kind = kind_of(table, column)
    if column not in table.cells.column_names:
        return False
    if kind == "text":
        return bool((_trimmed(table, column) == table.frame[column].fillna("")).all())
    pattern = _ISO_DATE if kind == "date" else _NUMBER.format(table.options.decimal)
    plain = pc.match_substring_regex(table.cells[column], pattern).to_numpy()
    return np.array_equal(plain, np.isfinite(numbers_of(table, column)))


def _tells_groups_apart(table: Table, column: str) -> bool:
    """Whether the cells' text gives the same groups. Scripts compare text, where 1 and 1.0 differ."""
    cells = _trimmed(table, column)
    return np.array_equal(pd.factorize(cells.mask(cells == ""))[0], pd.factorize(table.frame[column])[0])


def _trimmed(table: Table, column: str) -> pd.Series:
    return pc.utf8_trim(table.cells[column].fill_null(""), " ").to_pandas()
