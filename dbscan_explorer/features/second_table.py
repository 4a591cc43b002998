"""Brings the columns of new rows into the units of the table that was clustered."""

from dataclasses import replace

import numpy as np

from dbscan_explorer.errors import InputError
from dbscan_explorer.features.columns import numbers_of
from dbscan_explorer.features.conversion import Conversion, conversion
from dbscan_explorer.features.units import name_without_unit, unit_named, unit_of
from dbscan_explorer.recipe import Space
from dbscan_explorer.tables import Table
from dbscan_explorer.wording import quoted


def matching_column(table: Table, column: str) -> str | None:
    """The column of that name, or else the only one that differs just in its unit: "mass (lb)"."""
    if column in table.frame.columns:
        return column
    stem = name_without_unit(column)
    alike = [name for name in table.frame.columns if name_without_unit(name) == stem]
    return alike[0] if len(alike) == 1 else None


def in_units_of(first: Table, table: Table, space: Space) -> tuple[Table, list[str]]:
    """`table` with the space's columns under the names and in the units of `first`, and what was done."""
    frame, units, sentences = table.frame.copy(deep=False), dict(table.units), []
    for column in [*space.columns, *space.limited_columns]:
        if (source := matching_column(table, column)) is None:
            continue
        wanted, found = unit_of(first, column), unit_of(table, source)
        if column in dict(space.units) and found == unit_named(column):
            found = wanted  # the unit that the user stated overrules the one in the column's name
        change = conversion(found, wanted) if found and wanted else Conversion(1.0)
        if change is None or (source != column and not wanted):
            raise InputError(
                f"Column {quoted(source)} of the new rows is in {found}, which cannot be turned into "
                f"the first table's {wanted or 'unit, since it names none'}."
            )
        if change != Conversion(1.0):
            values = numbers_of(table, source)
            is_code = np.isin(values, [code for name, code in space.missing_codes if name == column])
            frame[column] = np.where(is_code, values, values * change.factor + change.offset)
            sentences.append(f"Converted {quoted(source)} from {found} to {wanted}, as in the first table.")
        elif source != column:
            frame[column] = frame[source]
            sentences.append(f"Took {quoted(source)} for {quoted(column)}, in {wanted}.")
        elif found and not wanted:
            sentences.append(f"Took {quoted(column)} to be in {found} in the first table too.")
        if wanted:
            units[column] = wanted
    return (replace(table, frame=frame, units=units) if sentences else table), sentences
