"""Limits on further columns, and groups: what two rows need besides ε to be neighbours."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from dbscan_core.constraints import Constraints
from dbscan_explorer.features.columns import column_of
from dbscan_explorer.tables import Table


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


def is_blank(table: Table, column: str) -> np.ndarray:
    cells = column_of(table, column)
    return (cells.isna() | cells.isin([""])).to_numpy()


def find_groups(table: Table, by: tuple[str, ...], rows: np.ndarray) -> Groups:
    frame = table.frame[list(dict.fromkeys(by))].take(rows)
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


def constraints_of(
    limits: list[float], values: list[np.ndarray], codes: np.ndarray | None
) -> Constraints | None:
    if not values and codes is None:
        return None
    return Constraints(np.column_stack(values) if values else None, limits, codes)
