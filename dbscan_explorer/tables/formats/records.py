"""Gathers records, whose keys may be nested and may differ, into columns."""

import json
from typing import Any

import numpy as np
import pyarrow as pa

from dbscan_core.parallel import checkpoint
from dbscan_explorer import limits
from dbscan_explorer.tables.source import valid_utf8

_RECORDS_A_CHECK = 2**12
_BYTES_A_CELL = 8


class Records:
    """A nested key gets the name `outer.inner`. A record without a key has a blank there."""

    def __init__(self) -> None:
        self.count = 0
        self._columns: dict[tuple[str, ...], tuple[list[int], list[Any]]] = {}

    def add(self, record: dict[str, Any]) -> None:
        self._add(record, ())
        self.count += 1
        if not self.count % _RECORDS_A_CHECK:
            checkpoint()
            self._check()

    def table(self) -> pa.Table:
        self._check()
        parents = {path[:length] for path in self._columns for length in range(1, len(path))}
        names, columns = [], []
        for path, (rows, values) in self._columns.items():
            checkpoint()
            column = _array(values)
            if path in parents and column.null_count == len(column):
                continue  # a null where other records have an object
            if len(rows) < self.count:
                positions = np.full(self.count, -1)
                positions[rows] = np.arange(len(rows))
                column = column.take(pa.array(positions, mask=positions < 0))
            names.append(valid_utf8(".".join(path)))
            columns.append(column)
        return pa.table(columns, names=names)

    def _check(self) -> None:
        limits.check_shape(rows=self.count)
        limits.check_unpacked_size(self.count * len(self._columns) * _BYTES_A_CELL)

    def _add(self, record: dict[str, Any], parent: tuple[str, ...]) -> None:
        for key, value in record.items():
            path = (*parent, key)
            # A GeoJSON geometry stays in one cell, where its type tells the order of its coordinates.
            if type(value) is dict and not ("coordinates" in value and "type" in value and len(value) < 5):
                limits.check_nesting(len(path) + 1)
                self._add(value, path)
                continue
            if (column := self._columns.get(path)) is None:
                column = self._columns[path] = ([], [])
                limits.check_shape(columns=len(self._columns))
            column[0].append(self.count)
            column[1].append(value)


def _array(values: list[Any]) -> pa.Array:
    """Values of one plain type keep it, as do lists of numbers. Any other column becomes text."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {list}:
        is_plain = {type(value[0]) for value in values if value} <= {int, float}
    else:
        is_plain = kinds <= {int, float} or kinds in ({str}, {bool})
    if is_plain:
        try:
            return pa.array(values)
        except (pa.ArrowException, OverflowError, UnicodeError):
            pass  # such as an id of thirty digits, or half of an emoji
    return pa.array([None if value is None else _text(value) for value in values], pa.string())


def _text(value: Any) -> bytes:
    level, depth = [value], 1
    while level := [each for each in level if isinstance(each, list | dict)]:
        depth += 1
        limits.check_nesting(depth)
        level = [item for each in level for item in (each.values() if isinstance(each, dict) else each)]
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text.encode(errors="replace")
