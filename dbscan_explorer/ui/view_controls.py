"""The controls that choose how a dataset's scatter looks."""

from collections.abc import Hashable

from dbscan_explorer.charts.projection import Projection
from dbscan_explorer.dataset import View
from dbscan_explorer.features import Features
from dbscan_explorer.ui import cells
from dbscan_explorer.ui.board import Event

_KINDS = {"columns": "Axes", "pca": "PCA", "3d": "3-D"}


def change_view(view: View, event: Event, features: Features) -> None:
    if event.cell == "view-kind":
        view.kind = event.value
    elif event.cell == "beside":
        view.beside = not view.beside
    elif event.cell == "colour-by":
        view.colour_by = [None, None, *features.table.frame.columns][event.value]
        view.colour_by_names = event.value == 1
    elif event.cell.startswith("axis-"):
        # Choosing a column that another axis shows swaps the two.
        old = view.axes[int(event.cell[-1])]
        view.axes = tuple({old: event.value, event.value: old}.get(axis, axis) for axis in view.axes)


def axes_controls(
    view: View, features: Features, projection: Projection, flat: bool = False
) -> list[cells.Cell]:
    """None are needed for two columns. A `flat` scatter shows the 3-D view's first two axes."""
    columns = features.space.columns
    shown = "columns" if flat and view.kind == "3d" else view.kind
    kinds = [
        cells.button(title, kind, pressed=kind == shown)
        for kind, title in _KINDS.items()
        if not (flat and kind == "3d")
    ]
    axes = [
        cells.choice(f"axis-{place}", "xyz"[place], columns, column)
        for place, column in enumerate(projection.columns[: 2 if flat else 3])
    ]
    return [cells.buttons("view-kind", *kinds, style="gap: 2px"), *axes] if len(columns) > 2 else []


def zoom_scope(view: View, features: Features, projection: Projection) -> Hashable:
    """Zoom outlives a change of scaling or distance, as long as the axes mean the same."""
    return features.table, len(features.rows), projection.axes, view.kind == "pca" and features
