"""The clusters as bars in time: in a row for each group, or else with a row for each of the largest."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image

from dbscan_explorer.charts.axes import Axis
from dbscan_explorer.charts.canvas import MARGIN, layout_image, with_palette
from dbscan_explorer.charts.profiles import distinct_labels
from dbscan_explorer.charts.scatter import Trace, trace
from dbscan_explorer.charts.sweep import Coloured
from dbscan_explorer.charts.theme import Figure, Theme, axis_layout, base_layout, plain
from dbscan_explorer.features import Features
from dbscan_explorer.features.columns import kind_of
from dbscan_explorer.features.rows import known_numbers
from dbscan_explorer.features.units import format_span
from dbscan_explorer.summary.geometry import whereabouts
from dbscan_explorer.summary.members import Members, ranking_sizes
from dbscan_explorer.summary.times import first_and_last, period, time_column
from dbscan_explorer.wording import counted

Span = tuple[float, float]

_MOST_BARS = 200  # Plotly draws each bar as an element of the page, so more become an image
_GROUP_BAR = 0.78  # as a share of the height of a group's row
_OWN_ROWS = 3
_MARGIN = MARGIN | {"t": 2, "b": 32}
_ROW_PX, _GROUP_PX, _TALLEST_PX = 25, 18, 126
_BAR_OFFSET, _BAR_HEIGHT = 0.3, 0.28  # as shares of the height of a row that also has a caption
_GROUP_LETTERS, _DIGIT_PX = 9, 7
_NARROW_PX, _TICK_PX = 560, 90
_STEPS = 60  # the bars of the largest clusters are shaded in steps, this many across the axis


@dataclass(frozen=True, eq=False)
class Times:
    """The time of each point."""

    features: Features
    column: str
    values: np.ndarray  # NaN where unknown
    ends: tuple[float, float]  # of the axis

    @classmethod
    def of(cls, features: Features) -> "Times | None":
        """None without a time column, or where the picture has the time on an axis already."""
        space, column = features.space, time_column(features)
        if column is None or any(column in (name, features.table.dated.get(name)) for name in space.columns):
            return None
        values = known_numbers(features.table, column, space.missing_codes)[features.rows]
        if not len(known := values[np.isfinite(values)]):
            return None
        margin = float(np.ptp(known)) / 100 or 1.0
        return cls(features, column, values, (float(known.min()) - margin, float(known.max()) + margin))

    def between(self, start: float, end: float) -> np.ndarray:
        return np.flatnonzero((self.values >= start) & (self.values <= end))

    def period(self, start: float, end: float) -> str:
        return period(self.features.table, self.column, (start, end))


@dataclass(frozen=True, eq=False)
class Timeline:
    """Each array has an entry a bar, the largest cluster first."""

    times: Times
    coloured: Coloured
    clusters: np.ndarray
    first_and_last: np.ndarray  # the cluster's earliest and latest point
    starts: np.ndarray  # the times of those two
    ends: np.ndarray
    rows: np.ndarray
    places: list[str]  # by cluster, on a map
    groups: list[str]  # one for each row, if the rows are groups
    activity: list[np.ndarray]  # for each bar with its own row: its points in each of some equal steps

    @classmethod
    def of(cls, times: Times, coloured: Coloured, group: int | None = None) -> "Timeline":
        """The timeline of one group, or of all if `group` is None."""
        features, members = times.features, Members(coloured.result)
        points = members.order[np.column_stack(first_and_last(members, times.values[members.order]))]
        groups = features.groups
        codes = groups.codes[points[:, 0]] if groups else np.zeros(len(points), int)
        wanted = np.flatnonzero(np.isfinite(times.values[points[:, 0]]) & (group is None or codes == group))
        clusters = wanted[np.argsort(-ranking_sizes(coloured.result)[wanted], kind="stable")]
        places = whereabouts(members) if features.space.distance.on_globe else []
        if groups is None:
            rows, titles = np.arange(len(clusters)).clip(max=_OWN_ROWS), []
        elif group is None:
            rows, titles = codes[clusters], groups.names
        else:
            rows, titles = np.zeros_like(clusters), [groups.names[group]]
        labels = coloured.result.clustering.labels
        activity = [
            _activity(times.values[labels == cluster], times.values[points[cluster]], times.ends)
            for cluster in clusters[: 0 if groups else _OWN_ROWS]
        ]
        own, (starts, ends) = points[clusters], times.values[points[clusters].T]
        return cls(times, coloured, clusters, own, starts, ends, rows, places, titles, activity)

    def facts(self, bars: np.ndarray, brief: bool = False) -> list[list[str]]:
        """For each of these bars its number, size, place on a map, period and, unless `brief`, duration."""
        features, column, facts = self.times.features, self.times.column, []
        for bar in bars:
            place = self.places[self.clusters[bar]] if self.places else ""
            ends, rows = (self.starts[bar], self.ends[bar]), features.rows[self.first_and_last[bar]].tolist()
            when = period(features.table, column, ends, rows, brief)
            when += "" if brief else f" ({format_span(features.table, column, ends[1] - ends[0])})"
            size = counted(self.coloured.result.clustering.sizes[self.clusters[bar]], "point")
            facts.append([*filter(None, [str(self.clusters[bar]), size, place, when])])
        return facts

    def bar_at(self, time: float, row: float, window: Span | None = None) -> int | None:
        """The shortest bar under the pointer, since that bar is on top, or else one that is very near."""
        gaps = np.maximum(self.starts - time, time - self.ends).clip(min=0)
        is_near = np.abs(self.rows - row) <= max(0.5, len(self.groups) / 50)
        hits = np.flatnonzero(is_near & (gaps <= np.ptp(window or self.times.ends) / 200))
        return int(hits[np.lexsort(((self.ends - self.starts)[hits], gaps[hits]))[0]]) if len(hits) else None

    def drawn(
        self, theme: Theme, width: int, span: Span | None = None, window: Span | None = None
    ) -> tuple[Figure, dict[str, Any] | None]:
        """The figure of `window`, and an image if its bars are many. Times outside `span` are faded."""
        times, count, window = self.times, len(self.groups) or _OWN_ROWS + 1, window or self.times.ends
        table, margin = times.features.table, _MARGIN if self.groups else _MARGIN | {"l": 8}
        kind, zone = kind_of(table, times.column), table.zones.get(times.column)
        axis = Axis(times.column, "linear" if kind == "number" else kind, zone=zone)
        ticks = axis.ticks(*window, most_times=max(width // _TICK_PX, 5))
        if zone and zone.tz and (texts := ticks["ticktext"]):
            at = next((at for at, text in enumerate(texts) if at and "<br>" not in text), 0)
            texts[at] += f"{' ' if '<br>' in texts[at] else '<br>'}{plain(zone.name)}"
        labelled = range(0, len(self.groups), -(-count * _GROUP_PX // _TALLEST_PX))
        titles = [*map(plain, distinct_labels([self.groups[row] for row in labelled], _GROUP_LETTERS))]
        rows: dict[str, Any] = {"tickvals": list(labelled), "ticktext": titles, "tickfont": {"size": 10}}
        layout = base_layout(
            theme,
            margin,
            xaxis=axis_layout(theme, range=list(times.ends), **ticks),
            yaxis=axis_layout(theme, range=[count - 0.5, -0.5], showgrid=False, fixedrange=True, **rows),
            annotations=[] if self.groups else self._captions(width),
            shapes=_veils(span, times.ends, theme) if span else [],
            hoverlabel={"bgcolor": theme.background, "font": {"color": theme.text}, "align": "left"},
            barmode="overlay",
            hovermode="closest",
            dragmode=False,
        )
        bars = np.flatnonzero((self.ends >= window[0]) & (self.starts <= window[1]))
        bars = bars[np.argsort((self.starts - self.ends)[bars], kind="stable")]  # short bars lie on long ones
        image, across = None, max(width - margin["l"] - margin["r"], 1)
        if len(bars) > _MOST_BARS:
            has_own_row = bars < len(self.activity)
            image, bars = self._image(bars[~has_own_row], theme, across, window), bars[has_own_row]
        drawn = self._bars(bars, theme, across / np.ptp(window)) | ({"hoverinfo": "skip"} if image else {})
        return {"data": [drawn, *self._shading(theme)], "layout": layout}, image

    def _image(self, bars: np.ndarray, theme: Theme, across: int, window: Span) -> dict[str, Any]:
        """Every bar is at least a pixel wide and high, so that none is lost."""
        count = len(self.groups) or _OWN_ROWS + 1
        strips = np.zeros((min(count, _TALLEST_PX), across), np.uint8)
        ends = np.interp([self.starts[bars], self.ends[bars]], window, (0, across - 1)).round().astype(int)
        codes, own = self.coloured.colours[self.clusters[bars]] + 1, self.rows[bars] * len(strips) // count
        for strip, start, end, code in zip(own, *ends, codes, strict=True):
            strips[strip, start : end + 1] = code
        # Each strip becomes some lines of pixels, of which those beside the bars are cleared.
        lines = _TALLEST_PX // len(strips)
        middle, height = (0, _GROUP_BAR) if self.groups else (_BAR_OFFSET, _BAR_HEIGHT)
        is_bar = np.abs((np.arange(lines) + 0.5) / lines - 0.5 - middle) <= height / 2
        picture = Image.fromarray((strips[:, None] * is_bar[:, None]).reshape(-1, across).repeat(2, axis=1))
        picture = with_palette(picture, [(colour, 255) for colour in theme.clusters])
        return layout_image(picture, (*window, count - 0.5, -0.5)) | {"sizey": count}

    def _shading(self, theme: Theme) -> Iterator[dict[str, Any]]:
        """Fades a large cluster's bar where it has few points, which shows when it was most active."""
        for row, counts in enumerate(self.activity):
            edges = np.linspace(self.starts[row], self.ends[row], len(counts) + 1)
            paleness = 0.85 * (1 - counts / counts.max())
            marker = {"color": theme.background, "opacity": paleness.tolist(), "line": {"width": 0}}
            yield self._bar_trace(edges[:-1], edges[1:], np.full(len(counts), row), marker=marker)

    def _bar_trace(self, starts: np.ndarray, ends: np.ndarray, rows: np.ndarray, **look: Any) -> Trace:
        middle, height = (0, _GROUP_BAR) if self.groups else (_BAR_OFFSET, _BAR_HEIGHT)
        shape = {"type": "bar", "orientation": "h", "base": starts.tolist(), "width": height}
        return trace(ends - starts, rows + middle, **shape, **look)

    def _bars(self, order: np.ndarray, theme: Theme, pixels_a_unit: float) -> dict[str, Any]:
        colours = [theme.clusters[colour] for colour in self.coloured.colours[self.clusters[order]]]
        pixels = (self.ends - self.starts) * pixels_a_unit
        digits = pixels // _DIGIT_PX * (0 < len(self.groups) * _GROUP_PX <= _TALLEST_PX)
        numbers = {
            "text": [text if len(text := str(self.clusters[bar])) <= digits[bar] else "" for bar in order],
            "textfont": {"size": 11},
            "constraintext": "none",
            "textposition": "inside",
            "insidetextanchor": "middle",
            "textangle": 0,
        }
        # The outline keeps a bar visible even if its cluster has no duration.
        marker = {"color": colours, "line": {"color": colours, "width": 1.5}}
        hover = [f"{plain(' · '.join(what))}<br>{plain(when)}" for *what, when in self.facts(order)]
        look = {"marker": marker, "hoverinfo": "text", "hovertext": hover, **numbers}
        return self._bar_trace(self.starts[order], self.ends[order], self.rows[order], **look)

    def _captions(self, width: int) -> list[dict[str, Any]]:
        texts = []
        for number, *facts in self.facts(np.arange(len(self.activity)), brief=True):
            told = " · ".join(facts[-2:] if width < _NARROW_PX else facts)
            texts.append(f"<b>{number}</b> · {plain(told)}")
        if (others := len(self.clusters) - _OWN_ROWS) > 0:
            texts.append(counted(others, f"other {self.coloured.result.noun}"))
        look = {"xref": "paper", "x": 0, "xanchor": "left", "showarrow": False, "borderpad": 0}
        font = {"size": 11 if width < _NARROW_PX else 12}
        return [{"text": text, "y": row - 0.17, "font": font, **look} for row, text in enumerate(texts)]


def timeline_height(groups: int) -> int:
    """The height in pixels. It does not depend on the clusters, so the map holds still while ε moves."""
    rows = min(groups * _GROUP_PX, _TALLEST_PX) if groups else (_OWN_ROWS + 1) * _ROW_PX
    return rows + _MARGIN["t"] + _MARGIN["b"]


def _activity(times: np.ndarray, own: np.ndarray, ends: Span) -> np.ndarray:
    start, end = own
    steps = max(round(_STEPS * (end - start) / (ends[1] - ends[0])), 1)
    shares = (times[np.isfinite(times)] - start) / (end - start or 1)
    return np.bincount((shares * steps).astype(int).clip(max=steps - 1), minlength=steps)


def _veils(span: Span, ends: Span, theme: Theme) -> list[dict[str, Any]]:
    tall = {"type": "rect", "yref": "paper", "y0": 0, "y1": 1}
    veil = {**tall, "fillcolor": theme.background, "opacity": 0.6, "line": {"width": 0}}
    frame = {**tall, "x0": span[0], "x1": span[1], "line": {"color": theme.text, "width": 1}}
    return [{**veil, "x0": ends[0], "x1": span[0]}, {**veil, "x0": span[1], "x1": ends[1]}, frame]
