"""Conditions compared: a dot for each group, and the difference of the means with its interval."""

import math
from collections.abc import Iterable

import numpy as np
import pandas as pd

from dbscan_explorer.charts.scatter import note
from dbscan_explorer.charts.theme import Figure, Theme, axis_layout, base_layout, plain
from dbscan_explorer.summary.conditions import difference_text, is_share, mean_text
from dbscan_explorer.wording import shortened

KEY = (
    "Each dot is a group, and each bar a condition's mean, which is written under it. The whisker is the "
    "95% interval of the difference from the first condition, by Welch's t, and needs three groups a side. "
    "No allowance is made for looking at several measures."
)
_PLOT_PX, _NARROWEST_PX, _LINE_PX = 230, 280, 16


def conditions_figure(groups: pd.DataFrame, compared: pd.DataFrame, theme: Theme, width: int = 900) -> Figure:
    """A small plot for each measure of the `replicates`, with its rows of the `comparison_table`."""
    conditions, across = pd.CategoricalIndex(groups.index.get_level_values(0)), max(width // _NARROWEST_PX, 1)
    names, down = conditions.categories.tolist(), math.ceil(groups.shape[1] / across)
    heading = _LINE_PX * len(names) + 8
    height = down * (_PLOT_PX + heading)
    layout = base_layout(theme, dict.fromkeys("lrtb", 4), height=height, annotations=[])
    labels = [plain(shortened(name, 36 // len(names))) for name in names]
    xaxis = axis_layout(theme, range=[-0.5, len(names) - 0.5], showgrid=False, fixedrange=True)
    xaxis |= {"tickvals": [*range(len(names))], "tickangle": 0}
    # Steps of the golden ratio spread the dots, so that none is hidden.
    places = conditions.codes + 0.4 * (np.arange(len(groups)) * 0.618 % 1 - 0.5)
    dots = {"size": 8, "opacity": 0.8, "color": [theme.clusters[code] for code in conditions.codes]}
    bars = {"symbol": "line-ew", "size": 30, "line": {"width": 2, "color": theme.text}}
    data = []
    for index, (measure, values) in enumerate(groups.items()):
        left, top = index % across / across, 1 - index // across / down
        suffix, rows = str(index + 1) if index else "", compared[compared["measure"] == measure]
        x = [left + 0.22 / across, left + 0.97 / across]
        y = [top - 1 / down + 52 / height, top - heading / height]
        averages = [rows["reference mean"].iloc[0], *rows["mean"]]
        ticks = [f"{label}<br>{mean_text(measure, own)}" for label, own in zip(labels, averages, strict=True)]
        yaxis = axis_layout(theme, tickformat="~%" if is_share(measure) else ",~g", fixedrange=True)
        layout[f"xaxis{suffix}"] = xaxis | {"domain": x, "anchor": f"y{suffix}", "ticktext": ticks}
        layout[f"yaxis{suffix}"] = yaxis | {"domain": y, "anchor": f"x{suffix}"}
        lines = [f"{shortened(row['condition'], 14)}: {difference_text(row)}" for _, row in rows.iterrows()]
        title = "<br>".join([f"<b>{plain(measure)}</b>", *map(plain, lines)])
        layout["annotations"].append(note(title, left, top, align="left"))
        trace = {"type": "scatter", "mode": "markers", "xaxis": f"x{suffix}", "yaxis": f"y{suffix}"}
        hover = {"hovertext": [plain(name) for _, name in groups.index], "hoverinfo": "text+y"}
        data.append({**trace, **hover, "x": places.tolist(), "y": _with_nulls(values), "marker": dots})
        whiskers = _with_nulls(rows["high"] - rows["difference"])
        margins = {"array": [None, *whiskers], "color": theme.text, "width": 6}
        means = {"y": _with_nulls(averages), "error_y": margins, "hoverinfo": "y"}
        data.append({**trace, **means, "x": xaxis["tickvals"], "marker": bars})
    return {"data": data, "layout": layout}


def _with_nulls(values: Iterable[float]) -> list[float | None]:
    """JSON has no NaN, which stands for a missing interval, or the median of a group with no clusters."""
    return [None if math.isnan(value) else value for value in values]
