"""Several tables with the same columns as one."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC

import numpy as np
import pandas as pd
import pyarrow as pa

from dbscan_explorer import limits
from dbscan_explorer.errors import InputError
from dbscan_explorer.tables.conditions import with_conditions
from dbscan_explorer.tables.grid import free_name, unique_names
from dbscan_explorer.tables.table import Geometry, Table, frame_of, summary_of
from dbscan_explorer.tables.times import in_zone, zone_remarks
from dbscan_explorer.tables.typed import as_text, decoded, is_text
from dbscan_explorer.tables.zones import Zone, seconds_of
from dbscan_explorer.wording import counted, list_of, quoted


def stack_tables(tables: Sequence[Table]) -> Table:
    """Join tables that have the same columns, in any order, and add a column that names each row's file.

    Parameters
    ----------
    tables : sequence of Table
        Read the later ones with `read_like`, so that the first settles what they leave open.

    Returns
    -------
    Table
        Its `file_column` is "file", or "file_2" where that name is taken. One table comes back as it is.

    Examples
    --------
    >>> from dbscan_explorer.tables import read_table
    >>> may, june = read_table(b"x,y\\n1,2\\n", name="may"), read_table(b"y,x\\n4,3\\n", name="june")
    >>> stack_tables([may, june]).frame.to_dict("list")
    {'x': [1, 3], 'y': [2, 4], 'file': ['may', 'june']}
    """
    if not tables:
        raise InputError("There are no files to join.")
    first = tables[0]
    if len(tables) == 1:
        return first
    for table in tables[1:]:
        _check_columns(first, table)
    units = _shared_units(tables)
    counts = [table.cells.num_rows for table in tables]
    limits.check_shape(rows=sum(counts))
    limits.check_unpacked_size(sum(table.cells.nbytes for table in tables))

    cells = {name: _joined([decoded(t.cells[name]) for t in tables]) for name in first.cells.column_names}
    values, notes = {}, {}
    for name in (name for name in first.frame.columns if all(name in table.frame for table in tables)):
        noted = next((table for table in tables if name in table.notes), None)
        if noted is not None:
            notes[name] = f"In {quoted(noted.name)}, c{noted.notes[name][1:]}"
        parts = [table.values(name) for table in tables]
        kinds = {_kind(part): t for part, t in zip(parts, tables, strict=True) if part.null_count < len(part)}
        if len(kinds) > 1:
            holds = list_of([f"{kind} in {quoted(table.name)}" for kind, table in kinds.items()])
            notes[name] = (
                f"Column {quoted(name)} is kept as text: it has {holds}. {notes.get(name, '')}".strip()
            )
            parts = [as_text(cells[name])] if name in cells else parts
        elif set(kinds) == {"numbers"} and any(pa.types.is_floating(part.type) for part in parts):
            parts = [part.cast(pa.float64(), safe=False) for part in parts]
        values[name] = _joined(parts)

    file_column = free_name("file", set(values))
    files = pa.array(unique_names(table.name for table in tables))
    cells[file_column] = values[file_column] = files.take(np.repeat(np.arange(len(tables)), counts))
    remark = f"{counted(len(tables), 'file')}, named in column {quoted(file_column)}"
    table = replace(
        first,
        name=f"{first.name} and {len(tables) - 1} more",
        frame=frame_of(values),
        cells=pa.table(cells),
        units=units,
        notes=notes,
        is_plain_csv=False,
        derived={name: source for each in tables for name, source in each.derived.items() if name in values},
        places=tuple(place for place in first.places if place.latitude in values),
        coordinates=first.coordinates if values.keys() >= set(first.coordinates) else (),
        geometries=_stacked_geometries(tables),
        vectors=_stacked_vectors(tables),
        file_column=file_column,
        dated={source: name for source, name in first.dated.items() if name in values},
    )
    dates = [name for name, dtype in table.frame.dtypes.items() if dtype.kind == "M"]
    zoned = [name for name in dates if any(name in each.zones for each in tables)]
    table = replace(table, zones={name: _shared_zone(tables, table.frame[name]) for name in zoned})
    table = in_zone(table, first.options)  # a file whose times are all at midnight got no zone by itself
    summary = summary_of(table, [remark, *zone_remarks(table)])
    table = replace(table, summary=summary, options=replace(first.options, condition=()))
    return with_conditions(table, first.options.condition)


def _shared_zone(tables: Sequence[Table], moments: pd.Series) -> Zone:
    zones = [table.zones.get(str(moments.name), Zone(UTC)) for table in tables]
    if zones[0].tz and all(zone.tz == zones[0].tz for zone in zones):
        return zones[0]
    parts = np.split(seconds_of(moments), np.cumsum([len(table.frame) for table in tables[:-1]]))
    offsets = [zone.offsets_at(part, np.arange(len(part))) for zone, part in zip(zones, parts, strict=True)]
    return Zone.of_offsets(moments, np.concatenate(offsets))


def _check_columns(first: Table, table: Table) -> None:
    ours, theirs = first.cells.column_names, table.cells.column_names
    lacks = [quoted(name) for name in ours if name not in theirs]
    extra = [quoted(name) for name in theirs if name not in ours]
    faults = [f"{verb} {list_of(names)}" for verb, names in (("lacks", lacks), ("also has", extra)) if names]
    if faults:
        raise InputError(
            f"Files can be joined only if they have the same columns. Compared with {quoted(first.name)}, "
            f"{quoted(table.name)} {' and '.join(faults)}."
        )


def _stacked_geometries(tables: Sequence[Table]) -> dict[str, Geometry]:
    """Shapes in different systems stay WKT, which names each one's."""
    return {
        name: Geometry(pa.concat_arrays([table.geometries[name].wkb for table in tables]), first.system)
        for name, first in tables[0].geometries.items()
        if all(name in table.geometries and table.geometries[name].system == first.system for table in tables)
    }


def _stacked_vectors(tables: Sequence[Table]) -> dict[str, np.ndarray]:
    stacked = {}
    for name in dict.fromkeys(name for table in tables for name in table.vectors):
        sizes = {table.vectors[name].shape[1]: table for table in tables if name in table.vectors}
        if len(sizes) > 1:
            found = list_of([f"{size:,} values in {quoted(table.name)}" for size, table in sizes.items()])
            raise InputError(f"The files cannot be joined: the vectors in {quoted(name)} have {found}.")
        blank = np.full((1, *sizes), np.nan, np.float32)
        stacked[name] = np.concatenate(
            [t.vectors[name] if name in t.vectors else blank.repeat(len(t.frame), axis=0) for t in tables]
        )
    return stacked


def _shared_units(tables: Sequence[Table]) -> dict[str, str]:
    stated: dict[str, Table] = {}
    for table in tables:
        for name, unit in table.units.items():
            if (earlier := stated.setdefault(name, table)).units[name] != unit:
                raise InputError(
                    f"Column {quoted(name)} is in {earlier.units[name]} in {quoted(earlier.name)}, and in "
                    f"{unit} in {quoted(table.name)}. Convert one of them before joining the files."
                )
    return {name: table.units[name] for name, table in stated.items()}


def _kind(values: pa.Array) -> str:
    if is_text(values.type):
        return "text"
    if pa.types.is_temporal(values.type):
        return "dates" if pa.types.is_timestamp(values.type) else "times"
    return "numbers"


def _joined(parts: list[pa.Array]) -> pa.Array:
    """One array, of text where the parts differ in type. A part that is all blank fits any type."""
    kinds = {part.type for part in parts if part.null_count < len(part)} or {parts[0].type}
    if len(kinds) > 1:
        return pa.concat_arrays([as_text(part) for part in parts])
    kind = kinds.pop()
    return pa.concat_arrays([part if part.type == kind else pa.nulls(len(part), kind) for part in parts])
