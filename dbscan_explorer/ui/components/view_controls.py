"""The controls that choose how a dataset's scatter looks."""

from collections.abc import Sequence
from functools import partial

from dbscan_explorer.charts.profiles import distinct_labels
from dbscan_explorer.charts.projection import Projection, kinds_of_view
from dbscan_explorer.features import Features
from dbscan_explorer.state import stages
from dbscan_explorer.state.actions import Action, SetView
from dbscan_explorer.state.dataset import View
from dbscan_explorer.ui.live import components as ui
from dbscan_explorer.ui.live.view import Context

_KINDS = {
    "projection": "Combined",
    "columns": "Axes",
    "pca": "PCA",
    "umap": "UMAP",
    "3d": "3-D",
    "time": "Time",
}
_LIST_LETTERS = 26  # what a closed list of choices has room for


def column_labels(columns: Sequence[str]) -> list[str]:
    """The browser would cut a long name at its end, which is often where names differ."""
    return distinct_labels(columns, _LIST_LETTERS)


def axes_controls(
    view: View, features: Features, projection: Projection, flat: bool = False, has_time: bool = False
) -> list[ui.Component]:
    """None are needed for two columns. A `flat` scatter shows the 3-D view's first two axes."""

    def swap(old: int, new: int) -> Action:
        # Choosing a column that another axis shows swaps the two.
        return SetView(kind=projection.kind, axes=tuple({old: new, new: old}.get(at, at) for at in axes))

    columns, offered = features.columns, kinds_of_view(features) + (["time"] if has_time else [])
    axes = tuple(dict.fromkeys([*projection.columns, *view.axes_among(len(columns))]))[:3]
    shown = view.kind if view.kind in offered else projection.kind  # which may stand in until UMAP is done
    shown = "columns" if flat and shown == "3d" else shown
    kinds = [
        ui.button(_KINDS[kind], SetView(kind=kind, axes=axes), pressed=kind == shown)
        for kind in offered
        if not (flat and kind == "3d")
    ]
    choices = [
        ui.choice(f"axis-{index}", "xyz"[index], column_labels(columns), column, partial(swap, column))
        for index, column in enumerate(projection.columns[: 2 if flat else 3])
    ]
    return [ui.buttons("view-kind", *kinds), *choices] if len(offered) > 1 else []


def zoom_key(context: Context, features: Features, projection: Projection) -> str:
    """Zoom outlives a change of scaling or distance, as long as the rows and the axes mean the same."""
    space, view = features.space, context.dataset.view
    rows = features.table, space.filters, space.inside, space.every
    meaning = rows, projection.axes, not projection.columns and features, view.zoomed_to
    return context.cache.quick(stages.ZOOM_KEY, meaning)
