"""Limits on further columns, and groups: what two rows need besides ε to be neighbours."""

from __future__ import annotations

from dataclasses import dataclass
from unicodedata import normalize

import numpy as np
import pandas as pd

from dbscan_explorer.features.columns import column_of, kind_of
from dbscan_explorer.recipe import Space
from dbscan_explorer.tables import Table
from dbscan_explorer.wording import quoted


@dataclass(frozen=True, eq=False)
class Groups:
    codes: np.ndarray  # for each point, an index into `keys`
    keys: list[tuple[str, ...]]  # each group's values as text, in the order of those values

    @property
    def names(self) -> list[str]:
        return [" · ".join(key) for key in self.keys]

    def codes_among(self, other: Groups) -> np.ndarray:
        """For each point, the code of its group in `other`, or -1."""
        known = {key: code for code, key in enumerate(other.keys)}
        return np.array([known.get(key, -1) for key in self.keys], np.int64)[self.codes]


def _values(table: Table, space: Space, column: str) -> pd.Series:
    """The column, with one plain space between its words and none around them."""
    cells = column_of(table, column)
    if space.exact_groups or kind_of(table, column) != "text":
        return cells
    spelled = {text: " ".join(text.split()) for text in cells.dropna().unique().tolist()}
    return cells if all(text == plain for text, plain in spelled.items()) else cells.map(spelled)


def lookalike_notes(table: Table, space: Space) -> list[str]:
    """For each column of groups, a sentence on the first two values that may be one, typed in two ways."""
    notes = []
    for column in (column for column in space.by if kind_of(table, column) == "text"):
        seen: dict[str, str] = {}
        for text in _values(table, space, column).dropna().unique().tolist():
            first = seen.setdefault(" ".join(normalize("NFC", text).casefold().split()), text)
            if first != text:
                how = "case" if first.casefold() == text.casefold() else "spaces or how an accent is stored"
                pair = f"{quoted(first)} and {quoted(text)} in {quoted(column)}"
                notes.append(f"{pair} differ only in {how}, and are separate groups.")
                break
    return notes


def is_blank(table: Table, space: Space, column: str) -> np.ndarray:
    cells = _values(table, space, column)
    return (cells.isna() | cells.isin([""])).to_numpy()


def find_groups(table: Table, space: Space, rows: np.ndarray) -> Groups:
    frame = pd.DataFrame({column: _values(table, space, column) for column in space.by}).take(rows)
    codes = frame.groupby(list(frame.columns), observed=True).ngroup().to_numpy()
    members = np.empty(codes.max() + 1, np.int64)
    members[codes] = np.arange(len(codes))
    # 1.0 is written as 1, since whole numbers are read as floats from a file where the column has a blank.
    text = lambda value: repr(value).removesuffix(".0") if isinstance(value, float) else str(value)  # noqa: E731
    columns = [map(text, frame[column].take(members).tolist()) for column in frame.columns]
    return Groups(codes, list(zip(*columns, strict=True)))


def widened(limit: float, values: np.ndarray) -> float:
    """A limit, widened as ε is, so that 0.3 and 0.4 are within 0.1, as on paper."""
    return limit + min(1e-9 * limit + 2 * float(np.spacing(np.abs(values).max())), 1e-4 * limit)
