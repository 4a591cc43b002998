"""The settings, as one frozen value. Widgets, links, options, saved JSON and snippets are views of it."""

from __future__ import annotations

from dataclasses import dataclass

SCALINGS = ("none", "minmax", "standard", "robust", "log", "tolerance")


@dataclass(frozen=True)
class ReadOptions:
    """How a file is read. What is None is worked out from the file."""

    sheet: str | None = None
    header_row: int | None = None  # the line or sheet row of the names, from 1; 0 where there is none
    separator: str | None = None  # one character; " " stands for any run of white space
    decimal: str | None = None
    encoding: str | None = None
    missing: tuple[str, ...] = ()  # further cell values that mean "missing"
    date_order: str | None = None  # "dmy", "mdy" or "ymd", for dates such as 01/02/2024


@dataclass(frozen=True)
class RowFilter:
    """Keeps the rows whose cell is one of `values`, or else lies from `low` to `high`."""

    column: str
    values: tuple[str, ...] | None = None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Inside:
    """Keeps the rows of one cluster of an earlier clustering."""

    space: Space
    min_points: int
    eps: float
    cluster: int


@dataclass(frozen=True)
class Space:
    """Which rows and columns become points, and how distance is measured between them."""

    columns: tuple[str, ...]
    scaling: str = "none"
    metric: str = "euclidean"
    tolerances: tuple[float, ...] = ()  # one a column under the scaling "tolerance"; seconds for times
    weights: str | None = None
    missing_codes: tuple[tuple[str, float], ...] = ()  # (column, a number that stands for "missing" there)
    filters: tuple[RowFilter, ...] = ()
    inside: Inside | None = None
    every: int = 1  # a sample: only the rows 1, 1 + every, 1 + 2 × every, …


@dataclass(frozen=True)
class Recipe:
    """Everything that turns a file into labels. `eps` is in scaled units, or metres on the sphere."""

    space: Space
    min_points: int
    eps: float
    reading: ReadOptions = ReadOptions()
