"""The clusters as bars in time: in a row for each group, or else with a row for each of the largest."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from dbscan_explorer.charts.axes import Axis
from dbscan_explorer.charts.canvas import MARGIN
from dbscan_explorer.charts.sweep import Coloured
from dbscan_explorer.charts.theme import Figure, Theme, axis_layout, base_layout, packed, plain
from dbscan_explorer.features import Features
from dbscan_explorer.features.columns import kind_of
from dbscan_explorer.features.rows import known_numbers
from dbscan_explorer.features.units import format_value
from dbscan_explorer.summary.geometry import place_names
from dbscan_explorer.summary.members import Members
from dbscan_explorer.summary.times import time_column
from dbscan_explorer.wording import counted, shortened

_MOST_BARS = 500  # the largest clusters; Plotly draws each bar as an element of the page
_OWN_ROWS = 3
_MARGIN = MARGIN | {"t": 2, "b": 32}
_ROW_PX, _GROUP_PX, _TALLEST_PX = 25, 18, 126
_BAR_OFFSET, _BAR_HEIGHT = 0.3, 0.28  # as shares of the height of a row that also has a caption
_GROUP_LETTERS, _DIGIT_PX = 10, 7
_NARROW_PX, _TICK_PX = 560, 90
_STEPS = 60  # the bars of the largest clusters are shaded in steps, this many across the axis
_DAY = 86_400


@dataclass(frozen=True, eq=False)
class Times:
    """The time of each point."""

    features: Features
    column: str
    values: np.ndarray  # NaN where unknown
    ends: tuple[float, float]  # of the axis

    @classmethod
    def of(cls, features: Features) -> "Times | None":
        """None without a time column. Except on a map, that column must also limit the neighbours."""
        space, column = features.space, time_column(features)
        if column is None or not (space.distance.on_globe or column in dict(space.within)):
            return None
        values = known_numbers(features.table, column, space.missing_codes)[features.rows]
        if not len(known := values[np.isfinite(values)]):
            return None
        margin = float(np.ptp(known)) / 100 or 1.0
        return cls(features, column, values, (float(known.min()) - margin, float(known.max()) + margin))

    def between(self, start: float, end: float) -> np.ndarray:
        return np.flatnonzero((self.values >= start) & (self.values <= end))

    def period(self, start: float, end: float, brief: bool = False) -> str:
        """Such as "2025-03-04 07:00 to 07:25". If `brief`, a period of several days shows no hours."""
        table = self.features.table
        first, last = (format_value(table, self.column, value) for value in (start, end))
        if kind_of(table, self.column) == "date":
            letters = 19 if end - start < 120 else 10 if brief and end - start > 2 * _DAY else 16
            first, last = first[:letters], last[:letters]
            last = last[11:] if first[:11] == last[:11] and first != last else last
        return first if first == last else f"{first} to {last}"


@dataclass(frozen=True, eq=False)
class Timeline:
    """Each array has an entry a bar, the largest cluster first."""

    times: Times
    coloured: Coloured
    clusters: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    rows: np.ndarray
    names: list[str]  # such as "3 · 412 points · 2 km from Lyon, FR"
    groups: list[str]  # one for each row, if the rows are groups
    left_out: int
    activity: list[np.ndarray]  # for each bar with its own row: its points in each of some equal steps

    @classmethod
    def of(cls, times: Times, coloured: Coloured, group: int | None = None) -> "Timeline":
        """The timeline of one group, or of all if `group` is None."""
        features, members = times.features, Members(coloured.result)
        starts, ends = (
            end.reduceat(times.values[members.order], members.starts) for end in (np.fmin, np.fmax)
        )
        groups = features.groups
        codes = groups.codes[members.order[members.starts]] if groups else np.zeros(len(starts), int)
        wanted = np.flatnonzero(np.isfinite(ends - starts) & (group is None or codes == group))
        clusters = wanted[np.argsort(-members.sizes[wanted], kind="stable")[:_MOST_BARS]]
        names = [f"{cluster} · {counted(members.sizes[cluster], 'point')}" for cluster in clusters]
        if features.space.distance.on_globe:
            places = place_names(*(degrees[clusters] for degrees in members.centres_on_sphere()))
            names = [f"{name} · {place}" for name, place in zip(names, places, strict=True)]
        if groups is None:
            rows, titles = np.arange(len(clusters)).clip(max=_OWN_ROWS), []
        elif group is None:
            rows, titles = codes[clusters], groups.names
        else:
            rows, titles = np.zeros_like(clusters), [groups.names[group]]
        starts, ends, left_out = starts[clusters], ends[clusters], len(wanted) - len(clusters)
        labels = coloured.result.clustering.labels
        activity = [
            _activity(times.values[labels == cluster], start, end, times.ends)
            for cluster, start, end in zip(clusters[: 0 if groups else _OWN_ROWS], starts, ends, strict=False)
        ]
        return cls(times, coloured, clusters, starts, ends, rows, names, titles, left_out, activity)

    def cluster_at(self, time: float, row: float) -> int | None:
        """The cluster of the shortest bar under a click, since that bar is on top."""
        slack = (self.times.ends[1] - self.times.ends[0]) / 200
        is_near = np.abs(self.rows - row) <= max(0.5, len(self.groups) / 50)
        hits = np.flatnonzero(is_near & (self.starts - slack <= time) & (time <= self.ends + slack))
        return int(self.clusters[hits[(self.ends - self.starts)[hits].argmin()]]) if len(hits) else None

    def figure(self, theme: Theme, width: int, span: tuple[float, float] | None = None) -> Figure:
        """The times outside `span` are faded."""
        times, count = self.times, len(self.groups) or _OWN_ROWS + 1
        kind = kind_of(times.features.table, times.column)
        axis = Axis(times.column, "linear" if kind == "number" else kind)
        ticks = axis.ticks(*times.ends, most_times=max(width // _TICK_PX, 5))
        labelled = range(0, len(self.groups), -(-count * _GROUP_PX // _TALLEST_PX))
        titles = [plain(shortened(self.groups[row], _GROUP_LETTERS)) for row in labelled]
        rows: dict[str, Any] = {"tickvals": list(labelled), "ticktext": titles, "showgrid": False}
        layout = base_layout(
            theme,
            _MARGIN if self.groups else _MARGIN | {"l": 8},
            xaxis=axis_layout(theme, range=list(times.ends), fixedrange=True, **ticks),
            yaxis=axis_layout(theme, range=[count - 0.5, -0.5], fixedrange=True, **rows),
            annotations=[] if self.groups else self._captions(width),
            shapes=_veils(span, times.ends, theme) if span else [],
            hoverlabel={"bgcolor": theme.background, "font": {"color": theme.text}, "align": "left"},
            barmode="overlay",
            hovermode="closest",
        )
        return {"data": [self._bars(theme, width), *self._shading(theme)], "layout": layout}

    def _shading(self, theme: Theme) -> Iterator[dict[str, Any]]:
        """Fades a large cluster's bar where it has few points, which shows when it was most active."""
        for row, counts in enumerate(self.activity):
            edges = np.linspace(self.starts[row], self.ends[row], len(counts) + 1)
            paleness = 0.85 * (1 - counts / counts.max())
            yield {
                "type": "bar",
                "orientation": "h",
                "base": edges[:-1].tolist(),
                "x": packed(np.diff(edges)),
                "y": [row + _BAR_OFFSET] * len(counts),
                "width": _BAR_HEIGHT,
                "marker": {"color": theme.background, "opacity": paleness.tolist(), "line": {"width": 0}},
                "hoverinfo": "skip",
            }

    def _bars(self, theme: Theme, width: int) -> dict[str, Any]:
        order = np.argsort(self.starts - self.ends, kind="stable")  # short bars lie on long ones
        colours = [theme.clusters[colour] for colour in self.coloured.colours[self.clusters[order]]]
        periods = map(self.times.period, self.starts[order], self.ends[order])
        pixels = (self.ends - self.starts) / np.ptp(self.times.ends) * (width - _MARGIN["l"])
        digits = pixels // _DIGIT_PX * (0 < len(self.groups) * _GROUP_PX <= _TALLEST_PX)
        numbers = {
            "text": [text if len(text := str(self.clusters[bar])) <= digits[bar] else "" for bar in order],
            "textfont": {"size": 11},
            "constraintext": "none",
            "textposition": "inside",
            "insidetextanchor": "middle",
            "textangle": 0,
        }
        return {
            "type": "bar",
            "orientation": "h",
            "base": self.starts[order].tolist(),
            "x": packed((self.ends - self.starts)[order]),
            "y": packed(self.rows[order] + (0 if self.groups else _BAR_OFFSET)),
            "width": 0.78 if self.groups else _BAR_HEIGHT,
            # The outline keeps a bar visible even if its cluster has no duration.
            "marker": {"color": colours, "line": {"color": colours, "width": 1.5}},
            "hoverinfo": "text",
            "hovertext": [f"{plain(self.names[bar])}<br>{plain(next(periods))}" for bar in order],
            **numbers,
        }

    def _captions(self, width: int) -> list[dict[str, Any]]:
        texts = []
        for name, start, end in zip(self.names[:_OWN_ROWS], self.starts, self.ends, strict=False):
            number, *facts = name.split(" · ")
            facts.append(self.times.period(start, end, brief=True))
            texts.append(
                f"<b>{number}</b> · " + plain(" · ".join(facts[-2:] if width < _NARROW_PX else facts))
            )
        if (others := len(self.clusters) - _OWN_ROWS) > 0:
            unseen = f", and {self.left_out:,} smaller ones not drawn" if self.left_out else ""
            texts.append(counted(others, "other cluster") + unseen)
        look = {"xref": "paper", "x": 0, "xanchor": "left", "showarrow": False, "borderpad": 0}
        font = {"size": 11 if width < _NARROW_PX else 12}
        return [{"text": text, "y": row - 0.17, "font": font, **look} for row, text in enumerate(texts)]


def timeline_height(groups: int) -> int:
    """The height in pixels. It does not depend on the clusters, so the map holds still while ε moves."""
    rows = min(groups * _GROUP_PX, _TALLEST_PX) if groups else (_OWN_ROWS + 1) * _ROW_PX
    return rows + _MARGIN["t"] + _MARGIN["b"]


def _activity(times: np.ndarray, start: float, end: float, ends: tuple[float, float]) -> np.ndarray:
    steps = max(round(_STEPS * (end - start) / (ends[1] - ends[0])), 1)
    shares = (times[np.isfinite(times)] - start) / (end - start or 1)
    return np.bincount((shares * steps).astype(int).clip(max=steps - 1), minlength=steps)


def _veils(span: tuple[float, float], ends: tuple[float, float], theme: Theme) -> list[dict[str, Any]]:
    tall = {"type": "rect", "yref": "paper", "y0": 0, "y1": 1}
    veil = {**tall, "fillcolor": theme.background, "opacity": 0.6, "line": {"width": 0}}
    frame = {**tall, "x0": span[0], "x1": span[1], "line": {"color": theme.text, "width": 1}}
    return [{**veil, "x0": ends[0], "x1": span[0]}, {**veil, "x0": span[1], "x1": ends[1]}, frame]
