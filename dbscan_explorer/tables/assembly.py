"""From the cells that a reader found to a Table, with its values, units, facts and summary."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from dbscan_explorer.tables.arrays import matches, sample
from dbscan_explorer.tables.columns import Column, read_columns
from dbscan_explorer.tables.dates import DATE_ORDERS
from dbscan_explorer.tables.grid import RawGrid, unique_names
from dbscan_explorer.tables.numbers import unit_in_name
from dbscan_explorer.tables.places import with_places
from dbscan_explorer.tables.table import Place, Table, frame_of, summary_of
from dbscan_explorer.tables.times import with_times, zone_remarks
from dbscan_explorer.tables.typed import is_number, is_text
from dbscan_explorer.tables.vectors import with_vectors
from dbscan_explorer.wording import list_of, quoted

# What pandas calls an index without a name, once it has been saved and read again.
_INDEX_NAME = re.compile(r"Unnamed: 0(\.\d+)*|__index_level_\d+__")
_CLOUD_FILE = re.compile(r"(?i)\.(xyz\w*|pts|asc|neu)(\.gz)?$")


def assembled(name: str, found: RawGrid, first: Table | None = None, carried: Sequence[str] = ()) -> Table:
    """The table of a grid. Open options follow the `first` file; `carried` names those that already did."""
    grid = replace(found, names=unique_names(found.names))
    columns, decimal, settled = _read_like(grid, first)
    named = dict(zip(grid.names, columns, strict=True))
    orders = sorted({column.date_order for column in columns if column.date_order})
    is_order_shared = len(orders) == 1 and not any(column.is_date_doubtful for column in columns)
    date_order = grid.options.date_order or (orders[0] if is_order_shared else None)
    table = Table(
        name,
        frame_of({name: column.values for name, column in named.items()}),
        pa.table(grid.columns, names=grid.names),
        replace(grid.options, decimal=decimal, date_order=date_order),
        summary="",
        units=_units(named, grid.units),
        sheets=grid.sheets,
        notes={name: f"Column {quoted(name)} {each.note}" for name, each in named.items() if each.note},
        is_plain_csv=grid.is_plain and not any(map(len, grid.left_out.values())),
        places=(Place(*grid.place_columns),) if grid.place_columns else (),
        not_features=_not_features(found, grid.names),
        weights=grid.weights,
    )
    table = replace(table, coordinates=grid.coordinates or _coordinates(table, found))
    table = with_times(with_vectors(with_places(table, grid.geometries, first)))

    remarks = grid.described()
    if decimal != ".":
        remarks.append("decimal commas" if decimal else "decimal commas in some columns")
    remarks += [f"dates with the {DATE_ORDERS[order]}" for order in orders]
    remarks += [f"{quoted(name)} also read as dates" for name in table.dated if table.is_coded_date(name)]
    joined = dict.fromkeys(whole for name, whole in table.dated.items() if not table.is_coded_date(name))
    remarks += [f"dates put together in {quoted(name)}" for name in joined]
    remarks += zone_remarks(table)
    if grid.options.missing:
        remarks.append(f"{' and '.join(map(quoted, grid.options.missing))} as missing")
    if grid.weights:
        remarks.append(f"row weights in column {quoted(grid.weights)}")
    if first and (carried or settled):
        remarks.append(f"the {list_of([*carried, *settled])} as in {quoted(first.name)}")
    pa.default_memory_pool().release_unused()
    return replace(table, summary=summary_of(table, remarks))


def _read_like(grid: RawGrid, first: Table | None) -> tuple[list[Column], str | None, list[str]]:
    """The columns, their decimal mark, and the names of the options that were taken from `first`."""
    mark = _mark_to_carry(first, grid.options.separator) if first else None
    order = first.options.date_order if first and not grid.options.date_order else None
    options = replace(grid.options, date_order=grid.options.date_order or order)
    columns, decimal = read_columns(replace(grid, options=options), mark)
    orders = {column.date_order for column in columns} - {None}
    if order and len(orders) > 1:
        # One column proves another order, so the first file's is no guide to the rest.
        columns, decimal = read_columns(grid, mark)
    settled = ["decimal mark"] if any(column.is_mark_carried for column in columns) else []
    return columns, decimal, [*settled, "date order"] if orders == {order} else settled


def _mark_to_carry(first: Table, separator: str | None) -> str | None:
    """The first file's decimal mark, unless it showed none or the second was plainly saved another way."""
    mark = first.options.decimal
    if separator != first.options.separator and separator == ("," if mark == "," else ";"):
        return None
    if mark != ".":
        return mark
    numbers = first.frame.select_dtypes("number").columns.intersection(first.cells.column_names)
    texts = (first.cells[name].chunk(0) for name in numbers if is_text(first.cells[name].type))
    return mark if any(matches(sample(text), ".*[.,].*").any() for text in texts) else None


def _units(columns: dict[str, Column], unit_row: list[str]) -> dict[str, str]:
    """Each column's unit: from its cells, or else from the row of units, or else from its name."""
    units = {}
    for (name, column), below in zip(columns.items(), unit_row or [""] * len(columns), strict=False):
        in_name = unit_in_name(name) if is_number(column.values.type) else ""
        units[name] = column.unit or (below if below.strip("-") else in_name)
    return {name: unit for name, unit in units.items() if unit}


def _not_features(grid: RawGrid, names: list[str]) -> frozenset[str]:
    pairs = zip(grid.names, names, strict=True)
    found = {name for given, name in pairs if given in grid.not_features or _INDEX_NAME.fullmatch(given)}
    # pandas and R save their index as a first column without a name.
    has_index = len(names) > 1 and not grid.names[0].strip() and all(map(str.strip, grid.names[1:]))
    return frozenset(found | {names[0]} if has_index else found)


def _coordinates(table: Table, grid: RawGrid) -> tuple[str, ...]:
    """The columns x, y and z of a point cloud: by their names where it has any, or else the first three."""
    frame = table.frame
    if any(grid.names):
        named = {name.lower().lstrip("/"): name for name in frame.columns}
        found = tuple(named[axis] for axis in "xyz" if axis in named)
        return found if grid.is_cloud and len(found) > 1 else ()
    kinds = "".join(dtype.kind for dtype in frame.dtypes)
    if not re.match("[if]{3}", kinds):
        return ()
    first = tuple(frame.columns[:3])
    if grid.is_cloud or _CLOUD_FILE.search(table.name):
        return first
    # Any other file is a point cloud only if it has three columns of fractions, perhaps with a colour.
    head = frame.head(1000)
    if not re.fullmatch("fff([if]{3,4})?", kinds) or not (head[list(first)] % 1 > 0).any().all():
        return ()
    if len(kinds) == 3:
        return first if grid.options.separator in (None, " ") else ()
    colours = head.iloc[:, -3:].to_numpy()
    return first if np.isin(colours, np.arange(256)).all() and len(np.unique(colours)) > 30 else ()
