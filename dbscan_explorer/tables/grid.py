"""The cells that a format's reader found, before those of text are read as numbers and dates."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self
from unicodedata import normalize

import numpy as np
import pyarrow as pa

from dbscan_explorer.read_options import ReadOptions
from dbscan_explorer.wording import counted


class TextRow(NamedTuple):
    line: int  # from 1
    next_line: int  # more than line + 1 where a cell holds line breaks
    cells: list[str]


@dataclass(frozen=True)
class RawGrid:
    names: list[str]  # as they came, "" where there is none
    columns: list[pa.Array]  # text without nulls; if `is_tidy`, any type
    lines: np.ndarray  # where each row starts in the file
    options: ReadOptions  # the user's options, plus those that the reader detected
    remarks: tuple[str, ...]  # phrases for the summary
    units: list[str] = field(default_factory=list)  # one a column, or none at all
    left_out: dict[str, np.ndarray] = field(default_factory=dict)  # such as "comment" -> their lines
    stored: list[np.ndarray] | None = None  # in a sheet: which cells are numbers, rather than typed text
    line_word: str = "line"
    is_plain: bool = False  # becomes Table.is_plain_csv if no row is left out
    sheets: tuple[str, ...] = ()
    is_tidy: bool = False  # the format has no titles, comments or totals among its rows
    declared: dict[int, pa.Array] = field(default_factory=dict)  # by column: values typed by the format
    is_cloud: bool = False  # the format is one for point clouds
    geometries: dict[str, str] = field(default_factory=dict)  # column -> its coordinate system, or ""
    # The roles that the format gives to columns, by name. Table's fields explain them.
    place_columns: tuple[str, str] | None = None
    coordinates: tuple[str, ...] = ()
    not_features: tuple[str, ...] = ()
    weights: str | None = None

    def place(self, row: int) -> str:
        return f"{self.line_word} {self.lines[row]:,}"

    def row(self, row: int) -> list[str]:
        return [column[row].as_py() for column in self.columns]

    def described(self) -> list[str]:
        """Phrases on how the cells were found, and on the rows that are not among them."""
        return list(self.remarks) + [
            f"{counted(len(lines), what)} left out ({'first in ' if len(lines) > 1 else ''}"
            f"{self.line_word} {lines.min():,})"
            for what, lines in self.left_out.items()
            if len(lines)
        ]

    def without_rows(self, rows: np.ndarray | list[int], what: str) -> Self:
        if not len(rows):
            return self
        keep = np.ones(len(self.lines), bool)
        keep[rows] = False
        dropped = np.append(self.lines[~keep], self.left_out.get(what, self.lines[:0]))
        return replace(
            self,
            columns=[column.filter(keep) for column in self.columns],
            lines=self.lines[keep],
            left_out=self.left_out | {what: dropped},
            stored=self.stored and [stored[keep] for stored in self.stored],
        )

    def with_only_columns(self, kept: list[int]) -> Self:
        return replace(
            self,
            names=[self.names[index] for index in kept],
            columns=[self.columns[index] for index in kept],
            units=self.units and [self.units[index] for index in kept],
            stored=self.stored and [self.stored[index] for index in kept],
        )


def free_name(name: str, taken: set[str]) -> str:
    free, number = name, 1
    while free in taken:
        number += 1
        free = f"{name}_{number}"
    return free


def unique_names(names: Iterable[str]) -> list[str]:
    """Column names that are distinct and on one line. A name that occurs only once never gets a suffix."""
    names = [normalize("NFC", " ".join(name.strip().splitlines())) for name in names]
    taken, unique = set(names), dict[str, None]()
    for position, name in enumerate(names, 1):
        if not name or name in unique:
            name = free_name(name or f"column_{position}", taken)
            taken.add(name)
        unique[name] = None
    return list(unique)
