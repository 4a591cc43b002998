"""When each cluster starts and ends."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from dbscan_explorer.features import Features
from dbscan_explorer.features.columns import in_own_type, kind_of, numbers_of
from dbscan_explorer.features.rows import known_numbers
from dbscan_explorer.features.units import format_span, format_value
from dbscan_explorer.result import Result
from dbscan_explorer.summary.members import Members, members_of
from dbscan_explorer.tables import Table
from dbscan_explorer.tables.place_names import words_of

_TIME_WORDS = {"t", "ts", "time", "timestamp", "epoch", "frame", "seconds", "minutes", "hour", "day", "year"}
_DAY = 86_400


def time_column(features: Features) -> str | None:
    """The column of times that took part in the clustering, or else a map's first column of dates."""
    table, space = features.table, features.space
    limited = space.limited_columns
    others = table.frame.columns if space.distance.on_globe else space.columns
    found = [
        *filter(None, [space.time]),
        *(column for column in limited if kind_of(table, column) != "number" or column in table.dated),
        *(column for column in limited if _TIME_WORDS.intersection(words_of(column))),
        *(column for column in others if kind_of(table, column) == "date" or table.is_coded_date(column)),
    ]
    whole = table.dated.get(found[0], found[0]) if found else None
    return whole if whole is None or kind_of(table, whole) != "text" else found[0]


def zone_sentence(features: Features) -> str:
    """Which clock the times are on. Empty if none took part."""
    table, column = features.table, time_column(features)
    if column is None or kind_of(table, column) != "date":
        return ""
    if zone := table.zones.get(column):
        return (
            f"Times are in {zone.name}." if zone.tz else "Times are local, at each row's own offset from UTC."
        )
    return "Times are as in the file, which names no time zone."


def first_and_last(members: Members, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each cluster, where in `members.order` its earliest and latest of these times are."""

    def position(extreme: np.ufunc) -> np.ndarray:
        is_extreme = times == extreme.reduceat(times, members.starts).repeat(members.sizes)
        found = np.maximum.reduceat(np.where(is_extreme, np.arange(len(times)), 0), members.starts)
        return np.maximum(found, members.starts)

    return position(np.fmin), position(np.fmax)


def time_columns(members: Members) -> dict[str, pd.Series]:
    """For each cluster its start, end and duration, if the table has a time column."""
    features = members.features
    table, column = features.table, time_column(features)
    if column is None:
        return {}
    times = known_numbers(table, column, features.space.missing_codes)[members.rows]
    first, last = first_and_last(members, times)
    start, end = (in_own_type(table, column, times[at], members.rows[at]) for at in (first, last))
    return {"start": start, "end": end, "duration": as_duration(table, column, times[last] - times[first])}


def as_duration(table: Table, column: str, spans: np.ndarray) -> pd.Series:
    is_number = kind_of(table, column) == "number"
    return pd.Series(spans if is_number else np.round(spans * 1000).astype("timedelta64[ms]"))


def period(
    table: Table,
    column: str,
    ends: Sequence[float],
    rows: Sequence[int | None] = (None, None),
    brief: bool = False,
) -> str:
    """Such as "2025-03-04 07:00 to 07:25". If `brief`, a period of several days shows no hours."""
    first, last = (format_value(table, column, *end) for end in zip(ends, rows, strict=True))
    mark, lasted = " UTC" if last.endswith(" UTC") else "", ends[1] - ends[0]
    if kind_of(table, column) == "date":
        letters = 19 if lasted < 120 else 10 if brief and lasted > 2 * _DAY else 16
        first, last = first[:letters], last[:letters]
        last = last[11:] if first[:11] == last[:11] and first != last else last
    return (first if first == last else f"{first} to {last}") + mark


def with_time(result: Result, cluster: int, phrase: str) -> str:
    """A cluster's phrase, after its duration and period if time took part in the clustering."""
    features = result.features
    table, column, space = features.table, time_column(features), features.space
    limited = space.limited_columns if result.method.on_tracks else dict(space.within)
    if column is None or not any(column in (name, table.dated.get(name)) for name in limited):
        return phrase
    rows = features.rows[inside := members_of(result, cluster)]
    times = numbers_of(table, column, rows)
    ends, at = (times.min(), times.max()), (rows[times.argmin()], rows[times.argmax()])
    when = f"{format_span(table, column, ends[1] - ends[0])}, {period(table, column, ends, at, brief=True)}"
    if result.method.on_tracks:  # a stop at either end of its track may have lasted longer
        codes = features.group_codes
        track = numbers_of(table, column, features.rows[codes == codes[inside.argmax()]])
        when = f"at least {when}" if ends[0] == track.min() or ends[1] == track.max() else when
    return "; ".join(filter(None, [when, phrase])) if np.isfinite(ends).all() else phrase
