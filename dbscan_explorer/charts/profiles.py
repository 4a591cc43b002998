"""What the clusters are: a heat map of clusters against columns, and one cluster against the other rows."""

import math
import re
from calendar import month_abbr
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from dbscan_explorer.charts.scatter import note
from dbscan_explorer.charts.theme import DARK, Figure, Theme, axis_layout, base_layout, plain
from dbscan_explorer.summary.profiles import ClusterProfile, Distribution
from dbscan_explorer.wording import counted, shortened

_LETTER_PX, _LINE_PX, _PLOT_PX, _NARROWEST_PLOT_PX = 6.6, 26, 150, 195
_NARROWEST_CLUSTER_PX = 52
# The heat map is purple and green, unlike the first clusters. Both are mild, so that text is legible on them.
_LOW_AND_HIGH = {False: ("#b9a3dd", "#6cc49a"), True: ("#5e4694", "#1c6e4c")}


def distinct_labels(names: Sequence[str], most: int) -> list[str]:
    """Names cut to about `most` letters, in such a way that different names stay different."""
    if max(map(len, names), default=0) > most:  # the endings of files' names go first
        names = [re.sub(r"(?<=.)\.(csv|tsv|txt|xlsx|gpx|json|parquet)$", "", name) for name in names]
    labels = [shortened(name, most) for name in names]
    for label, uses in Counter(labels).items():
        alike = [index for index, other in enumerate(labels) if other == label] if uses > 1 else []
        letters = zip(*(names[index] for index in alike), strict=False)
        differs = len([*takewhile(lambda each: len(set(each)) == 1, letters)])
        for index in (index for index in alike if len(names[index]) > most):  # show where they differ
            head, rest = names[index][: most // 3], names[index][max(differs - 2, most // 3) :]
            labels[index] = f"{head}…{shortened(rest, most - len(head) - 1)}"
    uses_left = Counter(labels)
    return [f"{label} ({n})" if uses_left[label] > 1 else label for n, label in enumerate(labels, 1)]


def _in_cells(texts: list[str], letters: int) -> list[str]:
    """A row's texts. Dates lose what they all share, and take two lines, so that they fit their cells."""
    found = [re.match(r"(\d{4})-(\d\d-\d\d)(?: (\d\d:\d\d))?", text) for text in texts]
    if not (dates := [date for date in found if date]):
        return [*map(plain, texts)]
    is_one_year = len({date[1] for date in dates}) == 1
    is_one_day = is_one_year and len({date[2] for date in dates}) == 1

    def brief(year: str, day: str, clock: str) -> str:
        day = f"{int(day[3:])} {month_abbr[int(day[:2])]}"
        parts = [clock or day] if is_one_day else [day, clock if is_one_year else year]
        return (" " if letters > 10 else "<br>").join(filter(None, parts))

    return [brief(*date.groups("")) if date else "" for date in found]


def heat_map(
    profile: ClusterProfile,
    theme: Theme,
    colours: Sequence[int] = (),
    names: Sequence[str] = (),
    width: int = 900,
) -> Figure:
    """Clusters across and columns down, with the real values written on it. The layout has its height.

    `colours` (indices in the palette) and `names` go by cluster number. Of the profile's clusters, it shows
    as many as fit `width` pixels. Cluster `profile.clusters[i]` is at x = i.
    """
    titles = distinct_labels([line.title for line in profile.lines], int(min(32, width / 3.5 / _LETTER_PX)))
    left = round(_LETTER_PX * max(map(len, titles), default=0)) + 12
    count = min(len(profile.clusters), max((width - left) // _NARROWEST_CLUSTER_PX - 1, 1))
    letters = max(int((width - left) / (count + 1) / _LETTER_PX), 6)
    headings = []
    for cluster, size in zip(profile.clusters[:count], profile.sizes, strict=False):
        dot = f'<span style="color:{theme.clusters[colours[cluster]]}">●</span> ' if len(colours) else ""
        unnamed = f"{profile.noun.title()} {cluster}" if letters > 10 else str(cluster)
        name = f"{cluster} {names[cluster]}" if len(names) and names[cluster] else unnamed
        name = shortened(name, letters - 1)
        headings.append(
            f"{dot}<b>{plain(name)}</b><br>" + (counted(size, "row") if letters > 10 else f"{size:,}")
        )
    texts = [[*line.texts[:count], line.texts[-1]] for line in profile.lines]
    whole = profile.whole.capitalize()
    whose = [*(f"{profile.noun.title()} {cluster}" for cluster in profile.clusters[:count]), whole]
    low, high = _LOW_AND_HIGH[theme is DARK]
    trace = {
        "type": "heatmap",
        "z": [[*row[:count], 0] for row in profile.contrasts.round(3).tolist()],
        "text": [_in_cells(row, letters) for row in texts],
        "texttemplate": "%{text}",
        "textfont": {"color": theme.text, "size": 12 if letters > 10 else 10},
        "hovertext": [
            [f"{who}<br>{plain(line.title)}<br>{plain(text)}" for who, text in zip(whose, row, strict=True)]
            for line, row in zip(profile.lines, texts, strict=True)
        ],
        "hoverinfo": "text",
        "colorscale": [[0, low], [0.42, theme.background], [0.58, theme.background], [1, high]],
        "zmin": -1,
        "zmax": 1,
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
    }
    last = whole if len(whole) <= letters + 2 else whole.replace(" ", "<br>")
    columns = dict(enumerate([*headings, f"<b>{last}</b>"]))
    height = 50 + _LINE_PX * max(len(titles), 1)
    layout = base_layout(theme, {"l": left, "r": 2, "t": 48, "b": 2}, height=height)
    layout["xaxis"] = _labelled(theme, columns, side="top", tickangle=0, ticklabelstandoff=6)
    layout["yaxis"] = _labelled(theme, dict(enumerate(map(plain, titles))), autorange="reversed")
    return {"data": [trace], "layout": layout}


def distribution_figure(
    found: Sequence[Distribution], theme: Theme, colour: int = 0, width: int = 900
) -> Figure:
    """A small plot a column: the cluster in its `colour` of the palette, and the other rows in grey.

    As many stand side by side as fit `width` pixels. The layout has its height.
    """
    across = max(min(width // _NARROWEST_PLOT_PX, len(found)), 1)
    down, letters = math.ceil(len(found) / across), int(width / across / _LETTER_PX) - 4
    margin = {"l": 4, "r": 4, "t": 0, "b": 0}
    layout = base_layout(theme, margin, height=_PLOT_PX * max(down, 1), bargap=0.08, barmode="overlay")
    data, layout["annotations"] = [], []
    titles = distinct_labels([one.title for one in found], letters)
    for index, (one, title) in enumerate(zip(found, titles, strict=True)):
        row, column = divmod(index, across)
        left, top, suffix = column / across, 1 - row / down, str(index + 1) if index else ""
        domain = [left + 0.05 / across, left + 0.95 / across]
        heights = [top - 0.8 / down, top - 0.17 / down]
        xaxis = _labelled(theme, _ticks(one, letters), domain=domain, anchor=f"y{suffix}", tickangle=0)
        xaxis |= {"tickfont": {"size": 10}, "showline": True, "linecolor": theme.solid_grid}
        layout[f"xaxis{suffix}"] = xaxis
        layout[f"yaxis{suffix}"] = _labelled(theme, {}, domain=heights, anchor=f"x{suffix}")
        layout["annotations"].append(note(f"<b>{plain(title)}</b>", domain[0], top))
        axes = {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}"}
        sides = [
            ("Other rows", one.outside, theme.noise, 0.45),
            ("These rows", one.inside, theme.clusters[colour], 0.8),
        ]
        for side, (who, shares, fill, opacity) in enumerate(sides):
            beside = {"width": 0.4, "offset": -0.4 * side} if one.is_category else {}
            hover = [f"{who}<br>{plain(f'{name}: {shares[at]:.0%}')}" for at, name in enumerate(one.bins)]
            bars = {"type": "bar", "y": shares.round(4).tolist(), **axes}
            look = {"marker": {"color": fill, "opacity": opacity}, "hovertext": hover, "hoverinfo": "text"}
            data.append({**bars, **look, **beside})
    return {"data": data, "layout": layout}


def _ticks(one: Distribution, letters: int) -> dict[int, str]:
    count = len(one.bins)
    if one.is_category:
        return dict(enumerate(map(plain, distinct_labels(one.bins, max(round(1.3 * letters / count), 5)))))
    step = math.ceil(count / max(letters // (max(map(len, one.bins)) + 3), 1))
    return {index: plain(one.bins[index]) for index in range(step // 2, count, step)}


def _labelled(theme: Theme, ticks: dict[int, str], **settings: Any) -> dict[str, Any]:
    axis = axis_layout(theme, showgrid=False, fixedrange=True, ticks="", tickmode="array", **settings)
    return axis | {"tickvals": list(ticks), "ticktext": list(ticks.values()), "showticklabels": bool(ticks)}
