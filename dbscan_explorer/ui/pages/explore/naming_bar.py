"""The bar for a selection: what is singled out, the box for its name, undo, and the way inside a cluster."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from dbscan_explorer.charts.canvas import Canvas
from dbscan_explorer.names import RowNames
from dbscan_explorer.recipe import Inside
from dbscan_explorer.result import Result
from dbscan_explorer.state.actions import (
    SELECT_NOTHING,
    Action,
    MoveToSpace,
    Name,
    ScrollTo,
    SetView,
    Several,
)
from dbscan_explorer.state.analysis import Analysis
from dbscan_explorer.state.selection import SelectedPoints
from dbscan_explorer.summary.listings import CLUSTERS
from dbscan_explorer.ui.live import components as ui
from dbscan_explorer.ui.live.view import Context, undo_component
from dbscan_explorer.wording import counted

_MOST_NAMES_OFFERED = 200


def select_cluster(analysis: Analysis, result: Result, cluster: int, zoom: bool = True) -> Action:
    sweep = analysis.sweep(result.features, result.recipe.min_points, held=True)
    core_distances = sweep.hierarchy.core_distances if sweep else None
    selection = SelectedPoints.of_cluster(result.clustering, cluster, core_distances)
    return SetView(selected=selection, zoomed_to=selection if zoom else None, picked=None, listing=CLUSTERS)


def select_in_lasso(canvas: Canvas, clustered: int, path: Sequence[tuple[float, float]]) -> Action:
    points = canvas.points_within(path)
    points = points[points < clustered]  # the others lie outside the normal period
    return SetView(selected=SelectedPoints(points) if len(points) else None, picked=None)


@dataclass(frozen=True)
class _Target:
    """What a typed name goes to."""

    title: str
    name: str
    rows: np.ndarray  # of the table
    cluster: int | None = None


def _target(
    result: Result, picked: int | None, selected: SelectedPoints | None, names: RowNames
) -> _Target | None:
    """The cluster of the clicked point, or else the selection."""
    clustering = result.clustering
    if picked is not None:
        selected = SelectedPoints(np.array([picked]), picked if clustering.labels[picked] >= 0 else None)
    if selected is None or not len(rows := result.features.rows[selected.points_in(clustering)]):
        return None
    cluster, size, shares = selected.cluster_in(clustering), counted(len(rows), "row"), names.shares(rows)
    mix = "" if list(shares.values()) in ([], [1]) else f", named {names.mix(rows)}"
    if cluster is not None:
        return _Target(f"{result.noun} {cluster} ({size}){mix}", *names.cluster_name(rows), cluster)
    title = f"the {size} selected" if picked is None else f"row {rows[0] + 1:,}"
    return _Target(title, "" if mix else next(iter(shares), ""), rows)


def naming_bar(context: Context, result: Result, hint: str = "", close_up: bool = False) -> ui.Component:
    """Shows `hint` while nothing is singled out. The bar of the `close_up` sticks to the selection."""
    view, names = context.dataset.view, context.dataset.names
    picked = None if close_up else view.picked
    clear = ui.button("✕", SELECT_NOTHING, title="Select nothing and show everything")
    if (target := context.memo(_target, result, picked, view.selected, names)) is None:
        named = f"You have named {counted(names.count, 'row')}. " if names else ""
        said = ui.text("naming-hint", named + hint, "faint")
        parts = [said, ui.buttons("naming-actions", clear if view.zoomed_to else None)]
    else:
        actions = [] if target.cluster is None else _cluster_buttons(context, result, target.cluster, picked)
        one_by_one, known = target.cluster is None, names.vocabulary[1:][-_MOST_NAMES_OFFERED:]
        # Names that cut across clusters show only in their own colours.
        recolour = SetView(colour_by_names=view.colour_by_names or one_by_one)
        rename = lambda name: Several(Name(target.rows, name, one_by_one), recolour)  # noqa: E731
        in_lasso = one_by_one and picked is None
        parts = [
            ui.text("target", target.title),
            ui.entry("name", f"Name for {target.title}", target.name, known, rename, "Name", eager=in_lasso),
            ui.buttons("naming-actions", *actions, clear),
        ]
    return ui.row("naming", undo_component(context.state) if close_up else None, *parts)


def _cluster_buttons(context: Context, result: Result, cluster: int, picked: int | None) -> list[ui.Button]:
    # The cluster's rows have passed the filters and the sampling already.
    space = result.recipe.space
    within = replace(space, inside=Inside.of(result.recipe, cluster), filters=(), every=1, normal=None)
    inside = MoveToSpace(space, replace(within, projection=()))
    select = partial(select_cluster, context.analysis, result, cluster)
    zoom = ui.button("Zoom to it", select, title="Light it up and list its rows below")
    hint = "Cluster again, on these rows alone"
    go = ui.button("Go inside", Several(inside, ScrollTo("explore")), title=hint)
    return [go] if picked is None else [zoom, go]
