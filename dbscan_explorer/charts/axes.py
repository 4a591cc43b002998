"""One axis of the scatter. Plotly sees only linear axes; logs, times and degrees are placed here."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from dbscan_explorer.features.scaling import signed_log
from dbscan_explorer.tables.zones import Zone

_MOST_TICKS = 7
_MERCATOR_LIMIT = 89.9
# The possible steps between ticks of time, as counts of NumPy's units, the finest first.
_TIME_STEPS = {
    "ms": (1, 10, 100, 500),
    "s": (1, 5, 15, 30),
    "m": (1, 5, 15, 30),
    "h": (1, 3, 6, 12),
    "D": (1, 2, 7, 14),
    "M": (1, 3, 6),
    "Y": (1, 2, 5, 10, 20, 50, 100, 500, 2000),
}


@dataclass(frozen=True)
class Axis:
    title: str
    kind: str = "linear"  # or log, date, time, latitude, longitude, ascension, hidden
    seam: float = -180.0  # the longitude at which the map is cut open
    zone: Zone | None = None  # of dates

    def position(self, values: np.ndarray) -> np.ndarray:
        """Original units to the axis's coordinates."""
        if self.kind == "log":
            return signed_log(values)
        if self.kind == "latitude":
            # Mercator keeps shapes true at every latitude, so at any zoom.
            return np.degrees(np.arcsinh(np.tan(np.radians(values.clip(-_MERCATOR_LIMIT, _MERCATOR_LIMIT)))))
        if self.kind in ("longitude", "ascension"):
            return (values - self.seam) % 360 + self.seam
        return values

    def read(self, positions: np.ndarray) -> np.ndarray:
        """The reverse of `position`, except that a longitude may be off by 360 degrees."""
        if self.kind == "log":
            return np.sign(positions) * np.expm1(np.abs(positions).clip(max=700))
        if self.kind == "latitude":
            return np.degrees(np.arctan(np.sinh(np.radians(positions).clip(-20, 20))))
        return positions

    def ticks(self, low: float, high: float, most_times: int = _MOST_TICKS - 2) -> dict[str, Any]:
        """Plotly's settings for the ticks between two coordinates."""
        if self.kind == "linear":
            # 5k and 5M are widely read, but 5f and 5µ would pass for units.
            return {"exponentformat": "SI" if max(-low, high) > 1 else "power", "minexponent": 5}
        if self.kind == "hidden":
            return {"visible": False}
        low, high = self.read(np.array([low, high]))
        if self.zone:
            local = np.array([low, high]) + self.zone.offsets_at(np.array([low, high]))
            values, texts = _time_ticks(local.min(), local.max(), False, most_times)
            values = self.zone.instants_of(values)
        elif self.kind in ("date", "time"):
            values, texts = _time_ticks(low, high, self.kind == "time", most_times)
        elif self.kind == "log":
            values = _log_ticks(low, high)
            texts = [f"{value:,.10g}" if abs(value) < 1e6 else f"{value:.6g}" for value in values]
        else:
            step = 60 if high - low > 200 else 30
            values = round_values(low, high) if high - low < 100 else np.arange(-720, 720, step)
            values = values[np.abs(values) < 90] if self.kind == "latitude" else values
            named = values.round(8) % 360 if self.kind == "ascension" else 180 - (180 - values) % 360
            texts = [f"{round(value, 8):.10g}°" for value in named]
        positions = values if self.kind in ("longitude", "ascension") else self.position(values)
        return {"tickvals": positions.tolist(), "ticktext": texts, "tickangle": 0}


def round_below(value: float) -> float:
    """The largest of 1, 2 and 5 times a power of ten that is not above `value`."""
    power = 10 ** np.floor(np.log10(value))
    return float(max(step * power for step in (0.5, 1, 2, 5) if step * power <= value))


def round_values(low: float, high: float) -> np.ndarray:
    if not high > low:
        return np.array([low])
    step = round_below((high - low) / 3)
    return np.arange(np.ceil(low / step), np.floor(high / step) + 1) * step


def _log_ticks(low: float, high: float) -> np.ndarray:
    for steps in ([1, 2, 5], [1, 3], [1]):
        positive = np.outer(10.0 ** np.arange(300), steps).ravel()
        values = np.concatenate([-positive[::-1], [0], positive])
        values = values[(low <= values) & (values <= high)]
        if len(values) <= _MOST_TICKS + 1:
            return values if len(values) >= 3 else round_values(low, high)
    return values[:: len(values) // _MOST_TICKS + 1]


def _time_ticks(low: float, high: float, clock: bool, most: int) -> tuple[np.ndarray, list[str]]:
    ends = (np.clip([low, high], -6e10, 2.5e11) * 1000).astype("datetime64[ms]")
    for unit, count in ((unit, count) for unit, counts in _TIME_STEPS.items() for count in counts):
        first, last = ends.astype(f"datetime64[{unit}]").astype(np.int64)
        if (last - first) / count < most:
            break
    moments = np.arange(first - first % count, last + 1, count).astype(f"datetime64[{unit}]")
    moments = moments[moments >= ends[0]]
    shown = "m" if unit == "h" or (clock and unit in "DMY") else unit
    texts = np.datetime_as_string(moments, unit=shown).tolist()  # type: ignore[call-overload]
    if "T" in "".join(texts):  # the hour, and under it the day wherever that is new
        days, hours = zip(*(text.split("T") for text in texts), strict=True)
        below = ["" if clock or day == before else f"<br>{day}" for before, day in pairwise([None, *days])]
        texts = [hour + day for hour, day in zip(hours, below, strict=True)]
    return moments.astype("datetime64[ms]").astype(np.int64) / 1000, texts


def longitude_axis(title: str, longitudes: np.ndarray) -> Axis:
    """The map is cut at the widest gap in longitude, so that a cluster across 180° is drawn whole."""
    quarters = np.flatnonzero(np.bincount((((longitudes + 180) % 360) * 4).astype(np.int64)))
    gaps = np.diff(quarters, append=quarters[0] + 360 * 4)
    widest = len(gaps) - 1 - gaps[::-1].argmax()
    if widest == len(gaps) - 1:
        return Axis(title, "longitude")
    seam = float((quarters[widest] + 0.5 + gaps[widest] / 2) / 4 - 180)
    return Axis(title, "longitude", seam - 360 if seam > 0 else seam)
