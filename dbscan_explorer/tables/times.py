"""Finds the zones of dates, and the dates that are written as numbers or spread over several columns.

Each such date becomes a further column. The columns that it came from stay as they are, since a bare number
in an option or a recipe is in their own unit.
"""

from dataclasses import replace
from datetime import UTC

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dbscan_explorer.read_options import ReadOptions
from dbscan_explorer.tables.arrays import matches, sample
from dbscan_explorer.tables.columns import OPEN_ORDER, are_mostly_moments
from dbscan_explorer.tables.dates import EPOCH_IN_SHEETS, SHEET_DAYS, Moments, read_moments
from dbscan_explorer.tables.grid import free_name
from dbscan_explorer.tables.place_names import words_of
from dbscan_explorer.tables.table import Table
from dbscan_explorer.tables.typed import as_text
from dbscan_explorer.tables.zones import Zone, zone_named, zone_of
from dbscan_explorer.wording import quoted

_TIME_WORDS = {"t", "ts", "time", "timestamp", "datetime", "date", "epoch", "unix", "unixtime", "utc"}
_TIME_WORDS |= {"created", "zeit", "zeitstempel", "datum", "fecha", "hora", "heure"}
_DURATION_WORDS = {"duration", "elapsed", "length", "lap", "pace", "total", "moving", "dauer", "wait"}
# The ticks of a second in Unix time. It is taken from 1980 to 2099, so that a count from 0 is never one.
_TICKS, _UNIX_YEARS = {"s": 1, "ms": 10**3, "µs": 10**6, "ns": 10**9}, (3.15e8, 4.1e9)
_DIGITS = r"(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d"
_PARTS = {
    "year": ("year", "yr", "yyyy"),
    "month": ("month", "mon", "mo", "mm"),
    "day": ("day", "dy", "dd"),
    "hour": ("hour", "hr", "hh"),
    "minute": ("minute", "min", "mn"),
    "second": ("second", "sec", "ss"),
}
_DAY = pd.Timedelta(days=1)


def with_times(table: Table) -> Table:
    frame = table.frame
    dates = [name for name in table.cells.column_names if frame[name].dtype.kind == "M"]
    zones = {name: zone for name in dates if (zone := zone_of(table.cells[name].chunk(0), frame[name]))}
    table, read = replace(table, zones=zones), {}
    for name, dtype in frame.dtypes.items():
        is_named = not _TIME_WORDS.isdisjoint(words_of(str(name)))
        if dtype.kind == "M" or isinstance(dtype, pd.CategoricalDtype):
            read[name] = table.values(name).to_pandas()
        elif (moments := _from_digits(table, name, is_named)) is not None:
            read[name] = moments
        elif is_named and dtype.kind in "if":
            table = with_epoch(table, name)
        elif is_named and name not in table.notes and (found := _from_text(table, name)):
            if found.doubtful_row is None:
                read[name] = found.values.to_pandas()
            else:
                note = f"Column {quoted(name)} is text that {OPEN_ORDER} Turn it into dates to use it."
                table = replace(table, notes=table.notes | {name: note})
    for name, moments in read.items():
        if moments.dtype.kind == "m":
            table = _with_day(table, name, read)
    for name, moments in read.items():
        if moments.dtype.kind == "M" and name not in (*dates, *table.dated):
            table = _with_date(table, [name], moments, zone_of(table.values(name), moments))
    return in_zone(_with_parts(table), table.options)


def in_zone(table: Table, options: ReadOptions) -> Table:
    """The table with the zones that the options `utc` and `time_zone` give to its dates."""
    zones = table.zones | dict.fromkeys(times_without_zone(table) if options.utc else (), Zone(UTC))
    if options.time_zone is not None:
        zones = dict.fromkeys(zones, zone_named(options.time_zone))
    own = replace(table.options, time_zone=options.time_zone, utc=options.utc)
    return replace(table, zones=zones, options=own)


def times_without_zone(table: Table) -> list[str]:
    """Whole days are left out, since a birthday is the same day in every zone."""
    dates = [str(name) for name, dtype in table.frame.dtypes.items() if dtype.kind == "M"]
    return [name for name in dates if name not in table.zones and not _are_days(table.frame[name])]


def zone_remarks(table: Table) -> list[str]:
    how = "shown in" if table.options.time_zone else "in"
    remarks = [f"times {how} {name}" for name in sorted({zone.name for zone in table.zones.values()})]
    if (wanted := table.options.time_zone) and times_without_zone(table):
        remarks.append(f"times without a zone not shown in {wanted} (if they are in UTC, say so with --utc)")
    return remarks or ([f"no times to show in {wanted}"] if wanted else [])


def epoch_unit(table: Table, name: str) -> str | None:
    """The unit in which a column of numbers could be Unix time or a spreadsheet's day numbers."""
    values = table.frame[name]
    low, high = values.min(), values.max()
    for unit, ticks in _TICKS.items():
        if _UNIX_YEARS[0] <= low / ticks <= high / ticks <= _UNIX_YEARS[1]:
            return unit
    # Seconds of a day can be as large as day numbers, but a logger writes them with three decimals at most.
    is_day = SHEET_DAYS[0] <= low <= high <= SHEET_DAYS[1] and (values - values.round(3)).abs().max() > 1e-7
    return "days" if is_day else None


def with_epoch(table: Table, name: str) -> Table:
    """The table with the dates that this column counts, unless its numbers or its unit rule that out."""
    unit = None if name in table.dated else epoch_unit(table, name)
    if unit is None or table.units.get(name, unit) != unit:
        return table
    values = table.frame[name].to_numpy(float)
    if unit == "days":
        moments, zone = np.round((values - EPOCH_IN_SHEETS) * 86_400) * 1e6, None
    else:
        moments, zone = np.round(values * (1e6 / _TICKS[unit])), Zone(UTC)
    table = replace(table, units=table.units | {name: unit})
    table = _with_date(table, [name], pd.Series(moments.astype("datetime64[us]")), zone)
    return in_zone(table, table.options)


def _with_date(table: Table, sources: list[str], moments: pd.Series, zone: Zone | None) -> Table:
    title = f"{sources[0]} as date" if len(sources) == 1 else " + ".join(sources[:3])
    name = free_name(title, {*table.frame.columns})
    return replace(
        table,
        frame=pd.concat([table.frame, moments.dt.as_unit("us").rename(name)], axis="columns"),
        dated=table.dated | dict.fromkeys(sources, name),
        zones=table.zones | ({name: zone} if zone else {}),
        not_features=table.not_features | {name},
    )


def _from_digits(table: Table, name: str, is_named: bool) -> pd.Series | None:
    """Reads 20240301115950 and 20240301_115950. With fewer digits, the name must say that it is a time."""
    first = str(table.frame[name].iat[0]) if len(table.frame) else ""
    if not (is_named or (len(first) >= 14 and first.startswith(("19", "20")))):
        return None
    values = table.values(name)
    if pa.types.is_floating(values.type):
        values = (
            values.cast(pa.int64(), safe=False) if (table.frame[name].dropna() % 1 == 0).all() else values
        )
    pattern = rf"{_DIGITS}(?:[-_T ]?\d{{4}}(?:\d\d)?Z?)?"
    if not len(probe := as_text(sample(values))) or not matches(probe, pattern).all():
        return None
    digits = pc.utf8_rpad(pc.replace_substring_regex(as_text(values), r"\D", ""), 14, "0")
    moments = pd.to_datetime(digits.to_pandas(), format="%Y%m%d%H%M%S", errors="coerce")
    return moments if moments.isna().sum() - values.null_count <= len(values) // 10 else None


def _from_text(table: Table, name: str) -> Moments | None:
    """A DataFrame's text stays text, though it may spell dates or times of day."""
    text = table.values(name).cast(pa.string())
    if not len(probe := sample(text)) or not are_mostly_moments(probe):
        return None
    moments = read_moments(text, None, name)
    return moments if moments.values.null_count == text.null_count else None


def _with_day(table: Table, clock: str, read: dict[str, pd.Series]) -> Table:
    """Joins a time of day to the nearest column of days, which is most often the one before it."""
    if not _DURATION_WORDS.isdisjoint(words_of(clock)) or not read[clock].max() <= _DAY:
        return table
    days = [n for n, read_as in read.items() if read_as.dtype.kind == "M" and _are_days(read_as)]
    doubtful = [n for n, note in table.notes.items() if OPEN_ORDER in note and table.frame[n].nunique() > 1]
    position, own = list(table.frame.columns).index, set(words_of(clock))
    day = min(
        days + doubtful,
        key=lambda name: (own.isdisjoint(words_of(name)), abs(position(name) - position(clock) + 0.1)),
        default=None,
    )
    if day is None:
        return table
    if day in doubtful:  # a limit on the time then meets the refusal of that column, and merges no days
        return replace(table, dated=table.dated | {clock: day})
    moments = read[day] + read[clock]
    return _with_date(table, [day, clock], moments, zone_of(table.cells[clock].chunk(0), moments))


def _are_days(moments: pd.Series) -> bool:
    known = moments.dropna()
    return len(known) > 0 and known.dt.normalize().equals(known)


def _with_parts(table: Table) -> Table:
    """Joins columns of year, month and day, and as many of hour, minute and second as follow."""
    numbers = {
        str(name).lower(): str(name) for name, dtype in table.frame.dtypes.items() if dtype.kind in "if"
    }
    parts = {}
    for part, words in _PARTS.items():
        if (name := next((numbers[word] for word in words if word in numbers), None)) is None:
            break
        parts[part] = name
    if (
        len(parts) < 3
        or not 1000 <= table.frame[parts["year"]].min() <= table.frame[parts["year"]].max() < 3000
    ):
        return table
    columns = {
        part: table.frame[name].where(table.frame[name].between(0, 3000)) for part, name in parts.items()
    }
    moments = pd.to_datetime(pd.DataFrame(columns), errors="coerce")
    return _with_date(table, [*parts.values()], moments, None) if moments.notna().mean() >= 0.9 else table
