"""What stands below the live chart. It is drawn by a run of the whole page, once the sliders are at rest."""

from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import streamlit as st

from dbscan_explorer.errors import InputError
from dbscan_explorer.exports.files import File
from dbscan_explorer.result import Result
from dbscan_explorer.state import stages
from dbscan_explorer.state.actions import SELECT_NOTHING, Action, ScrollTo, SetView, Several
from dbscan_explorer.state.dataset import Dataset
from dbscan_explorer.summary.geometry import TOWNS_CREDIT
from dbscan_explorer.summary.listings import CLASSES, CLUSTERS, SUMS, Tables, kinds_for
from dbscan_explorer.summary.profiles import summable_columns
from dbscan_explorer.ui.components.waiting import preparing_frame
from dbscan_explorer.ui.live.panel import panel
from dbscan_explorer.ui.live.view import Context, Frame
from dbscan_explorer.ui.pages.explore.naming_bar import select_cluster
from dbscan_explorer.ui.pages.explore.picture import Picture
from dbscan_explorer.ui.pages.explore.tables import SWATCH, current_tables, with_swatches
from dbscan_explorer.ui.pages.export.downloads import download_file
from dbscan_explorer.ui.session import Session
from dbscan_explorer.ui.widgets import Mirror, bound, grid, small

# A short wait saves another run of the page.
_PATIENCE = 0.1
_NO_LABEL = {"label_visibility": "collapsed"}
_APART = "set apart by"
_CLOSE_UP_PX, _MEMBERS_PX, _ALONE_PX = 352, 212, 560
# Only Streamlit's own button can send a file, so "Get the report" in the chart presses it.
_PRESS_ONCE = """<script>setTimeout((request) => {
  if (sessionStorage.reportRequest === request) return;
  sessionStorage.reportRequest = request;
  document.querySelector(".st-key-download-clusters-html button").click();
}, 300, "%s");</script>"""


def tables_for_the_page(tab: Session) -> Tables | None:
    """The latest finished tables. When newer ones are ready, the chart asks for another run of the page."""
    with tab.lock, suppress(InputError):  # the chart says what is wrong
        analysis = tab.analysis(patience=0)
        if not tab.state.is_drawing and (features := analysis.features()):
            shown = analysis.final() if not tab.request.held and tab.cache.until_rest <= 0 else None
            tables = current_tables(analysis, shown, tab.request.dark, _PATIENCE) if shown else None
            return tab.cache.quick(stages.LATEST_TABLES, features).update(tables)
    return None


def details(tab: Session, tables: Tables) -> None:
    with st.container(key="details", gap="xsmall"):
        _menu(tab, tables)
        with st.container(key="tables", gap="xsmall"):
            _tables(tab, tables)


def _menu(tab: Session, tables: Tables) -> None:
    dataset, (result, shown, column) = tab.state.dataset, tables.subject
    kind = dataset.view.listing
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Tables", anchor=False, width="content")
        look = {"options": list(dict.fromkeys([*kinds_for(result), kind])), "required": True, **_NO_LABEL}
        look["format_func"] = lambda each: f"{result.noun.title()}s" if each == CLUSTERS else each
        bound(st.segmented_control, "Table", "listing", kind, lambda new: SetView(listing=new), **look)
        if kind == shown and column:
            _column_menu(dataset, result, column)
        st.space("stretch")
        download_file(tab, File("csv"), "Download the rows with their labels")
        download_file(tab, File("html"), "Download the report")
    if request := tab.state.screen.report_request:
        st.html(_PRESS_ONCE % request, unsafe_allow_javascript=True)


def _column_menu(dataset: Dataset, result: Result, shown: str) -> None:
    view, look = dataset.view, {"width": 220, **_NO_LABEL}
    if view.listing == CLASSES:
        label, field, options = "Column of known classes", "classes", list(dataset.table.frame.columns)
        chosen = view.classes or shown
    else:
        label, field, options = "Column to add up", "summed", summable_columns(result)
        chosen = view.summed if view.summed in options else shown
    bound(st.selectbox, label, field, chosen, lambda new: SetView(**{field: new}), options=options, **look)


def _tables(tab: Session, tables: Tables) -> None:
    (result, kind, _), rows, selected = tables.subject, tables.main.rows, tab.state.dataset.view.selected
    cluster = selected.cluster_in(result.clustering) if selected else None
    setting = result.method.describe(result.features.table, result.features.space, " and ")
    names_towns = result.features.distance.on_globe and {"place", "near"} & {*rows.column_names}
    credit = f" {TOWNS_CREDIT}" if names_towns else ""
    small("listing", f"At {setting}: {tables.main.caption}{credit}")
    if not rows.num_rows:
        return
    if kind != CLUSTERS:
        grid(rows, _ALONE_PX, column_config=_sums_look(rows) if kind == SUMS else {})
        return
    # The table keeps its place among the elements, and so its order and scroll, when the close-up comes.
    with st.container(horizontal=True, key="clusters-and-close-up"):
        with st.container(key="cluster-table"):
            _cluster_table(tab, tables, cluster)
        if cluster is not None:
            with st.container(key="close-up-frame"):
                panel("close-up", _close_up, f"{_CLOSE_UP_PX}px")
    if tables.members and tables.cluster == cluster:
        small("members", tables.members.caption)
        grid(tables.members.rows, _MEMBERS_PX)


def _cluster_table(tab: Session, tables: Tables, cluster: int | None) -> None:
    rows = with_swatches(tables)
    numbers = rows["cluster"].to_numpy()
    result, marked = tables.subject[0], (numbers == cluster).nonzero()[0].tolist()

    def clicked(state: Any) -> int | None:
        indices = [*(index for index, _ in state["selection"]["cells"]), *state["selection"]["rows"]]
        return int(numbers[indices[0]]) if indices else None

    def select(chosen: int | None) -> Action | None:
        if chosen is None:
            return SELECT_NOTHING
        with tab.lock:
            if (analysis := tab.analysis(0)).recipe != result.recipe:  # the table is outdated
                return None
            return Several(select_cluster(analysis, result, chosen), ScrollTo("details"))

    mirror, selection = Mirror.showing("clusters", cluster), {"rows": marked, "columns": [], "cells": []}
    # A click on a cell marks its whole row. The browser may echo that click, which selects the same cluster.
    if st.session_state.get(mirror.key, {}).get("selection", {}).get("cells"):
        st.session_state[mirror.key] = {"selection": selection}
    looks: dict[str, Any] = {"eps": st.column_config.NumberColumn(format="%.3g")}
    looks[SWATCH] = st.column_config.ImageColumn("", width=36, pinned=True)
    looks["cluster"] = st.column_config.Column(result.noun, width=64, pinned=True)
    if _APART in rows.column_names:
        letters = pc.max(pc.utf8_length(rows[_APART])).as_py()
        looks[_APART] = st.column_config.Column(width=min(max(90, 7 * letters), 420))
    grid(
        rows,
        _ALONE_PX if cluster is None else _CLOSE_UP_PX,
        key=mirror.key,
        on_select=mirror.callback(select, clicked),
        selection_default={"selection": selection},
        selection_mode=["single-row", "single-cell"],
        column_config=looks,
        lazy=False,
    )


def _sums_look(rows: pa.Table) -> dict[str, Any]:
    share = st.column_config.ProgressColumn(format="percent", min_value=0, max_value=1)
    numbers = {name: st.column_config.NumberColumn(format=_rounding(rows[name])) for name in ("sum", "mean")}
    return numbers | {"share of the sum": share}


def _rounding(numbers: pa.ChunkedArray) -> str:
    """A number format with six significant digits, or more if they all stand before the decimal point."""
    return "%.6g" if (pc.max(pc.abs(numbers)).as_py() or 0) < 1e5 else "%.0f"


def _close_up(context: Context) -> Frame:
    if (features := context.analysis.features()) is None:
        return preparing_frame(context)
    shown = context.cache.quick(stages.LATEST_RESULT, features).value
    return Frame(Picture(context, features, shown, None).close_up())
