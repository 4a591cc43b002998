"""A result as a notebook shows it. There is no script, so it also shows offline and in a saved notebook."""

from collections.abc import Sequence
from html import escape

import numpy as np
import pandas as pd

from dbscan_explorer.charts.canvas import Canvas
from dbscan_explorer.charts.colours import lone_colours
from dbscan_explorer.charts.first_view import first_view
from dbscan_explorer.charts.paint import by_labels
from dbscan_explorer.charts.projection import project
from dbscan_explorer.charts.theme import LIGHT
from dbscan_explorer.result import Result
from dbscan_explorer.summary.describe import counts_sentence, settings_of
from dbscan_explorer.wording import list_of

_SIZE = (700, 450)
_MOST_CLUSTERS = 10
_NO_FORMULAS = "tex2jax_ignore mathjax_ignore"  # or Jupyter takes text between dollar signs for TeX


def result_html(result: Result, clusters: pd.DataFrame, notes: Sequence[str]) -> str:
    colours = lone_colours(result.features.points, result.clustering.labels)
    lines = [*(f"{name}: {value}" for name, value in settings_of(result).items()), *notes]
    return (
        f'<div class="{_NO_FORMULAS}"><p><strong>{escape(counts_sentence(result))}</strong></p>'
        f"{_picture(result, colours)}{_largest(clusters, colours)}"
        f"<ul>{''.join(f'<li>{escape(line)}</li>' for line in lines)}</ul></div>"
    )


def _picture(result: Result, colours: np.ndarray) -> str:
    features, found = result.features, result.clustering
    projection = project(features, *first_view(features, found.labels))
    canvas = Canvas(projection, None, _SIZE, pixel_ratio=2)
    image = canvas.image(by_labels(found, colours, LIGHT))
    axes = zip(("across", "upwards"), projection.axes, strict=False)
    shown = list_of([f"{axis.title} {direction}" for direction, axis in axes if axis.title])
    caption = escape(f"The rows by {result.noun}{', with noise in grey' if found.n_noise else ''}: {shown}.")
    return (
        f'<img src="{image["source"]}" alt="{caption}" width="{canvas.width}" '
        f'style="max-width: 100%; background: {LIGHT.background}; border: 1px solid {LIGHT.solid_grid}">'
        f"<p><small>{caption}</small></p>"
    )


def _largest(clusters: pd.DataFrame, colours: np.ndarray) -> str:
    if clusters.empty:
        return ""
    shown = clusters.nlargest(_MOST_CLUSTERS, "size").sort_values("cluster")
    head = "".join(f"<th>{escape(name)}</th>" for name in shown.columns)
    rows = "".join(
        f'<tr><td style="color: {LIGHT.clusters[colours[cluster]]}">●</td>{"".join(map(_cell, row))}</tr>'
        for cluster, row in zip(shown["cluster"], shown.itertuples(index=False), strict=True)
    )
    is_cut = len(shown) < len(clusters)
    more = f"<p>The largest {len(shown)} of {len(clusters):,} clusters.</p>" if is_cut else ""
    return f'{more}<div style="overflow-x: auto"><table><tr><th></th>{head}</tr>{rows}</table></div>'


def _cell(value: object) -> str:
    text = "" if pd.isna(value) else f"{value:.7g}" if isinstance(value, float) else str(value)
    return f'<td style="white-space: nowrap">{escape(text)}</td>'
