"""What every other ε would give, on the slider's log scale."""

from typing import Any

import numpy as np

from dbscan_core import Hierarchy
from dbscan_explorer.charts.scatter import trace
from dbscan_explorer.charts.theme import Figure, Theme, axis_layout, base_layout
from dbscan_explorer.features import Features
from dbscan_explorer.features.units import rough_eps
from dbscan_explorer.tuning.counts import Counts
from dbscan_explorer.tuning.tracks import EpsTrack
from dbscan_explorer.wording import counted

# The left and right margins equal the slider's insets in panel.css, so that the two line up.
MARGIN = {"l": 38, "r": 38, "t": 20, "b": 20}
_AXIS_LETTERS = 44  # so many fit along the axis in the side panel
_UP_TO_ONE: dict[str, Any] = {"range": [-0.02, 1.03], "tickvals": [0, 0.5, 1], "fixedrange": True}
_SHARE_AXIS = _UP_TO_ONE | {"tickformat": ".0%"}


def eps_axis(track: EpsTrack, unit: str, theme: Theme) -> dict[str, Any]:
    low, high = np.log10([track.low, track.high])
    for steps in ([1, 1.5, 2, 3, 5, 7], [1, 2, 5], [1, 3], [1]):
        ticks = np.outer(10 ** np.arange(np.floor(low), high), steps).ravel()
        ticks = ticks[(track.low <= ticks) & (ticks <= track.high)]
        letters = max((len(rough_eps(tick, unit, 2)) for tick in ticks), default=0)
        most = min(_AXIS_LETTERS // (letters + 2), 6) or 1
        if len(ticks) <= most:
            break
    ticks = ticks[:: -(-len(ticks) // most) or 1]
    texts = [rough_eps(tick, unit, 2) for tick in ticks]
    labels: dict[str, Any] = {"tickvals": ticks.tolist(), "ticktext": texts, "tickangle": 0}
    return axis_layout(theme, type="log", range=[float(low), float(high)], fixedrange=True, **labels)


def log_eps_axis(track: EpsTrack, unit: str, theme: Theme) -> dict[str, Any]:
    """An axis that is linear in log10(ε), since an image and the pointer use those coordinates."""
    axis = eps_axis(track, unit, theme)
    return axis | {"type": "linear", "tickvals": np.log10(axis["tickvals"]).tolist()}


def curve_figure(data: list[Any], title: str, xaxis: dict[str, Any], theme: Theme, **axes: Any) -> Figure:
    heading = {"text": title, "x": 0, "y": 1, "xanchor": "left", "yanchor": "top", "font": {"size": 13}}
    heading["pad"] = {"t": 3}
    return {"data": data, "layout": base_layout(theme, MARGIN, title=heading, xaxis=xaxis, **axes)}


def waiting_curve(track: EpsTrack | None, unit: str, theme: Theme, title: str) -> Figure:
    hidden = {"visible": False}
    return curve_figure([], title, eps_axis(track, unit, theme) if track else hidden, theme, yaxis=hidden)


def count_curve(
    profile: Counts, unit: str, track: EpsTrack, theme: Theme, assigns: bool = False, noun: str = "cluster"
) -> Figure:
    colour = theme.clusters[0]
    # The counts are on a log scale, or hundreds of specks at a small ε would flatten the curve.
    top = max(int(profile.clusters.max()), 3)
    steps = [0, 1, 2, 3 if top < 5 else 5, 10, 20] if top < 30 else [0, 2, *10 ** np.arange(1, 8)]
    counts = [count for count in steps if count <= top]
    left = axis_layout(theme, range=[-0.04, float(np.log1p(top)) * 1.05], fixedrange=True, color=colour)
    left["tickvals"] = np.log1p(counts).tolist()
    left["ticktext"] = [f"{count // 1000}k" if count > 999 else str(count) for count in counts]
    right = axis_layout(theme, overlaying="y", side="right", showgrid=False, color=theme.noise, **_SHARE_AXIS)
    noise = trace(track.values, profile.noise_share, mode="lines", line={"color": theme.noise, "width": 1.5})
    heights = np.log1p(profile.clusters)
    clusters = trace(track.values, heights, mode="lines", line={"color": colour, "shape": "hv"})
    title = f'<b style="color:{colour}">{noun.title()}s</b>'
    title += f' and <b style="color:{theme.noise}">noise</b> at every ε'
    title += ", before assigning" if assigns else ""
    data = [noise | {"yaxis": "y2"}, clusters]
    return curve_figure(data, title, eps_axis(track, unit, theme), theme, yaxis=left, yaxis2=right)


def silhouette_bars(scores: dict[int, float], count: int | None, theme: Theme) -> Figure:
    colours = [theme.clusters[0] if each == count else theme.noise for each in scores]
    bars = trace(np.array([*scores]), np.array([*scores.values()]), type="bar", marker={"color": colours})
    xaxis = axis_layout(theme, tickvals=[*scores], showgrid=False, fixedrange=True)
    yaxis = axis_layout(theme, range=[0, 1.03], tickvals=[0, 0.5, 1], fixedrange=True)
    title = "<b>Silhouette</b> by count: near 1, parts lie well apart"
    return curve_figure([bars], title, xaxis, theme, yaxis=yaxis)


def k_distance_curve(features: Features, hierarchy: Hierarchy, track: EpsTrack, theme: Theme) -> Figure:
    """On its side, so that ε runs as on the slider: the sorted distances across, their rank up."""
    distances, min_points = hierarchy.k_distances, hierarchy.min_points
    shares = np.searchsorted(distances, features.radius(track.values), side="right") / len(distances)
    needed = counted(min_points - 1, "other") if features.weights is None else f"a weight of {min_points:,}"
    curve = trace(track.values, shares, mode="lines", line={"color": theme.clusters[2]})
    xaxis, yaxis = eps_axis(track, features.eps_unit, theme), axis_layout(theme, **_SHARE_AXIS)
    return curve_figure([curve], f"<b>k-distance</b>: rows with {needed} within ε", xaxis, theme, yaxis=yaxis)
