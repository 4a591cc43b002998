"""Whether a table holds tracks, and which of its columns give the time and the vehicle."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from dbscan_explorer.defaults.offers import likely_groups, likely_times
from dbscan_explorer.features.columns import kind_of, numbers_of, sample_of
from dbscan_explorer.tables import Table

_MOST_CANDIDATES, _FIXES_A_TRACK = 12, 5
_CLEARLY_SHORTER = 0.5  # steps along a track are far shorter than this share of those between random fixes


class TrackColumns(NamedTuple):
    by: tuple[str, ...]
    is_likely: bool  # whether fixes that follow each other in time lie close together


def offered_track(
    table: Table, time: str | None, columns: tuple[str, ...]
) -> tuple[str, tuple[str, ...]] | None:
    """The time and the vehicle column, if the table looks like tracks through these columns."""
    if len(columns) > 3 or (time := time or likely_time(table)) is None or time in columns:
        return None
    found = track_columns(table, time, columns[:2])
    return (time, found.by) if found.is_likely else None


def likely_time(table: Table) -> str | None:
    """Whole dates come before their parts, and those with the most distinct values first."""
    rows = sample_of(len(table.frame), 2_000)
    times = [
        column for column in likely_times(table) if kind_of(table, table.dated.get(column, column)) != "text"
    ]
    best = max(
        times, key=lambda c: (kind_of(table, c) == "date", table.frame[c].take(rows).nunique()), default=None
    )
    # Unix time stands for itself, so that a bare number is in its unit.
    return next((c for c, whole in table.dated.items() if whole == best and c in table.units), best)


def track_columns(table: Table, time: str, positions: tuple[str, ...]) -> TrackColumns:
    """The vehicle column makes the steps between fixes short. Of several, it has the fewest values."""
    if table.vectors.keys() & {*positions}:
        return TrackColumns((), False)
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
    return TrackColumns(by, steps[by] < _CLEARLY_SHORTER * shuffled)
