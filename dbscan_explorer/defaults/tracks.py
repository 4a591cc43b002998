"""Whether a table holds tracks, and which of its columns give the time and the vehicle."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from dbscan_explorer.defaults.offers import likely_groups, likely_times
from dbscan_explorer.features.columns import kind_of, numbers_of, sample_of
from dbscan_explorer.tables import Table

_MOST_TIMES, _MOST_CANDIDATES, _FIXES_A_TRACK = 4, 12, 5
_CLEARLY_SHORTER = 0.5  # steps along a track are far shorter than this share of those between random fixes


class TrackColumns(NamedTuple):
    time: str
    by: tuple[str, ...]
    step: float  # the mean distance between fixes that follow each other in time
    is_likely: bool  # whether that is short enough for a track


def times_of_fixes(table: Table) -> list[str]:
    """The columns that could give the time of a fix. Unix time stands for itself, and other parts do not."""
    counted = {whole: part for part, whole in table.dated.items() if part in table.units}
    wholes = [column for column in likely_times(table) if column not in table.dated]
    dates = [counted.get(column, column) for column in wholes if kind_of(table, column) == "date"]
    return (dates or wholes)[:_MOST_TIMES]


def track_columns(table: Table, time: str | None, columns: tuple[str, ...]) -> TrackColumns | None:
    """The time and vehicle columns with the shortest steps through `columns`. A given `time` stays."""
    positions = tuple(column for column in columns[:2] if column not in table.vectors)
    times = [time] if time else [column for column in times_of_fixes(table) if column not in columns]
    return min((_vehicles(table, each, positions) for each in times), key=lambda own: own.step, default=None)


def _vehicles(table: Table, time: str, positions: tuple[str, ...]) -> TrackColumns:
    """Of the columns that make the steps short, a likely name wins, and then the one with fewest values."""
    rows = sample_of(len(table.frame))
    values = np.column_stack([numbers_of(table, column, rows) for column in (time, *positions)])
    known = np.isfinite(values).all(axis=1)
    rows, times, points = rows[known], values[known, 0], values[known, 1:]

    def mean_step(codes: np.ndarray, order: np.ndarray = times) -> float:
        order = np.lexsort((order, codes))
        steps = np.abs(np.diff(points[order], axis=0)).sum(axis=1)[np.diff(codes[order]) == 0]
        return float(steps.mean()) if len(steps) else np.inf

    named, taken = likely_groups(table), {time, *positions, *table.vectors, *table.dated}
    others = [c for c in table.frame.columns if table.frame[c].dtype.kind in "iO" and c not in taken]
    codes: dict[tuple[str, ...], np.ndarray] = {(): np.zeros(len(rows), int)}
    for column in [*dict.fromkeys(c for c in named + others if c not in taken)][:_MOST_CANDIDATES]:
        own = pd.factorize(table.frame[column].take(rows))[0]
        if 0 < own.max(initial=0) < len(rows) / _FIXES_A_TRACK and (own >= 0).mean() > 0.9:
            codes[column,] = own
    steps = {by: mean_step(own) for by, own in codes.items()}
    fitting = [by for by, step in steps.items() if _CLEARLY_SHORTER * step <= min(steps.values())]
    by = min(fitting, key=lambda by: (not {*by} & {*named}, codes[by].max(initial=0)))
    shuffled = mean_step(codes[by], np.random.default_rng(0).random(len(rows)))
    return TrackColumns(time, by, steps[by], steps[by] < _CLEARLY_SHORTER * shuffled)
