"""The time zone of a column of dates, which turns the frame's instants in UTC into local time."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import UTC, timedelta, timezone, tzinfo
from functools import cache, cached_property
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dbscan_explorer.errors import InputError
from dbscan_explorer.tables.arrays import matches, sample
from dbscan_explorer.wording import quoted

_ENDING = (
    r"(?i)\d:\d\d(?:[.,]\d+)? ?(?:[ap]\.?m\.?)? ?(?P<zone>z|utc|gmt|(?:utc|gmt)? ?[-+]\d\d:?(?:\d\d)?)\s*$"
)
_PANDAS_SECONDS = 9e9  # pandas looks up a zone's rules only this far from 1970


@dataclass(frozen=True, eq=False)
class Zone:
    """One zone or, where the rows' offsets from UTC differ, each row's own. All numbers are seconds."""

    tz: tzinfo | None
    instants: np.ndarray = field(default_factory=lambda: np.empty(0))
    offsets: np.ndarray = field(default_factory=lambda: np.empty(0))

    @classmethod
    def of_offsets(cls, moments: pd.Series, offsets: np.ndarray) -> Zone:
        known = offsets[moments.notna()]
        if len(known) and np.ptp(known):
            return cls(None, seconds_of(moments), offsets)
        return cls(_fixed(known[0] if len(known) else 0))

    @property
    def name(self) -> str:
        return str(self.tz or "local time")

    @cached_property
    def _in_order(self) -> tuple[np.ndarray, np.ndarray]:
        order = np.argsort(self.instants)[: np.isfinite(self.instants).sum()]
        return self.instants[order], self.offsets[order]

    def offsets_at(self, instants: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
        """Where offsets differ, these are those of `rows`, or else of the rows that are nearest in time."""
        if self.tz:
            seconds = np.nan_to_num(instants).clip(-_PANDAS_SECONDS, _PANDAS_SECONDS).astype(np.int64)
            local = pd.DatetimeIndex(seconds.astype("datetime64[s]"), tz=UTC).tz_convert(self.tz)
            return local.tz_localize(None).to_numpy().astype(np.int64) - seconds
        if rows is not None:
            return self.offsets[rows]
        known, offsets = self._in_order
        return offsets[np.interp(np.nan_to_num(instants), known, np.arange(len(known))).round().astype(int)]

    def instants_of(self, local: np.ndarray) -> np.ndarray:
        """When the local clock shows these times."""
        return local - self.offsets_at(local - self.offsets_at(local))

    def stamps(self, moments: pd.Series, rows: np.ndarray | None = None) -> pd.Series:
        """Moments in UTC as local timestamps. They are objects where the offsets differ."""
        in_utc = moments.dt.tz_localize(UTC)
        if self.tz:
            return in_utc.dt.tz_convert(self.tz)
        offsets, stamps = self.offsets_at(seconds_of(moments), rows), np.empty(len(moments), object)
        for offset in np.unique(offsets):
            stamps[offsets == offset] = in_utc[offsets == offset].dt.tz_convert(_fixed(offset)).astype(object)
        return pd.Series(stamps, moments.index, object)


def _fixed(offset: float) -> tzinfo:
    return timezone(timedelta(seconds=float(np.clip(offset, -86_340, 86_340))))


def seconds_of(moments: pd.Series) -> np.ndarray:
    return (moments.to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "s")


def _offset_in(text: str) -> int:
    digits = "".join(filter(str.isdigit, text)).ljust(4, "0")
    return (int(digits[:2]) * 3600 + int(digits[2:]) * 60) * (-1 if "-" in text else 1)


@cache
def zone_names() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}


def zone_named(name: str) -> Zone:
    """From a name such as Asia/Tokyo, or an offset such as +09:00."""
    if matches(pa.array([name]), r"(?i)utc|(?:utc)?[-+](?:0\d|1[0-4])(?::?[0-5]\d)?")[0]:
        return Zone(_fixed(_offset_in(name)))
    if known := zone_names().get(name.lower().replace(" ", "_")):
        return Zone(ZoneInfo(known))
    raise InputError(f"There is no time zone {quoted(name)}. Give one such as Europe/Berlin, UTC or +09:00.")


def zone_of(cells: pa.Array, moments: pd.Series) -> Zone | None:
    """The zone that the cells state, if they do. Among those that do, a cell without one is in UTC."""
    if pa.types.is_timestamp(cells.type) and cells.type.tz:
        try:
            return zone_named(cells.type.tz)
        except InputError:
            return Zone(UTC)
    if cells.type not in (pa.string(), pa.large_string()) or not matches(sample(cells), f".*{_ENDING}").any():
        return None
    zones = pc.struct_field(pc.extract_regex(cells, _ENDING), "zone").fill_null("").dictionary_encode()
    offsets = np.array([*map(_offset_in, zones.dictionary.to_pylist())], np.int32)
    return Zone.of_offsets(moments, offsets[zones.indices.to_numpy()])


def is_zoned(column: pd.Series) -> bool:
    return any(isinstance(cell, pd.Timestamp) and cell.tz for cell in column.dropna().head(1))


def with_offsets_spelled(column: pd.Series) -> pd.Series:
    """Timestamps whose offsets differ as text, since Arrow would move them all to one zone."""
    return column.map(str, na_action="ignore") if column.dtype == object and is_zoned(column) else column
