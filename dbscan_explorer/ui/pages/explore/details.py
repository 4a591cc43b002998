"""What stands below the live chart. It is drawn by a run of the whole page, once the sliders are at rest."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import pyarrow as pa
import streamlit as st

from dbscan_explorer.charts.conditions import KEY, conditions_figure
from dbscan_explorer.data.sources import Upload
from dbscan_explorer.errors import InputError
from dbscan_explorer.exports.files import File
from dbscan_explorer.result import Result
from dbscan_explorer.state.actions import (
    SELECT_NOTHING,
    Action,
    Choose,
    ScrollTo,
    SetConditions,
    SetView,
    Several,
)
from dbscan_explorer.state.dataset import Dataset
from dbscan_explorer.summary.columns import telling_columns
from dbscan_explorer.summary.geometry import credit_for
from dbscan_explorer.summary.groups import conditions_of
from dbscan_explorer.summary.listings import CLASSES, CLUSTERS, GROUPS, Tables, kinds_for
from dbscan_explorer.summary.statistics import Statistic, offered
from dbscan_explorer.tables.conditions import likely_rules
from dbscan_explorer.ui.components.waiting import preparing_frame
from dbscan_explorer.ui.live import components as ui
from dbscan_explorer.ui.live.panel import panel
from dbscan_explorer.ui.live.view import Context, Frame
from dbscan_explorer.ui.pages.explore.naming_bar import select_cluster
from dbscan_explorer.ui.pages.explore.picture import Picture
from dbscan_explorer.ui.pages.explore.tables import SWATCH, current_tables, with_swatches
from dbscan_explorer.ui.pages.export.downloads import download_file
from dbscan_explorer.ui.session import Session
from dbscan_explorer.ui.widgets import Mirror, bound, button, float_columns, grid, literal, small
from dbscan_explorer.wording import list_of

# A short wait saves another run of the page.
_PATIENCE = 0.1
_NO_LABEL = {"label_visibility": "collapsed"}
_NOTHING = "(no comparison)"
_SHARES = "share with ", "share of ", "share in ", "noise share"  # how the names of such columns begin
_CLOSE_UP_PX, _MEMBERS_PX, _ALONE_PX = 352, 212, 560
# Only Streamlit's own button can send a file, so "Get the report" in the chart presses it.
_PRESS_ONCE = """<script>setTimeout((request) => {
  if (sessionStorage.reportRequest === request) return;
  sessionStorage.reportRequest = request;
  document.querySelector(".st-key-download-clusters-html button").click();
}, 300, "%s");</script>"""
_SCROLL_HERE = '<script>document.querySelector(".st-key-details").scrollIntoView();</script>'


def tables_for_the_page(tab: Session) -> Tables | None:
    """The latest finished tables. When newer ones are ready, the chart asks for another run of the page."""
    with tab.lock, suppress(InputError):  # the chart says what is wrong
        analysis = tab.analysis(patience=0)
        if not tab.state.is_drawing and (features := analysis.features()):
            shown = analysis.final() if not tab.request.held and tab.cache.until_rest <= 0 else None
            tables = current_tables(analysis, shown, tab.request.dark, _PATIENCE) if shown else None
            return tab.cache.latest("tables", features, tables)
    return None


def details(tab: Session, tables: Tables) -> None:
    with st.container(key="details", gap="xsmall"):
        _menu(tab, tables)
        with st.container(horizontal=True):
            if tab.state.dataset.view.listing in (CLUSTERS, GROUPS):
                _outcomes(tab.state.dataset, tables.subject[0])
            st.space("stretch")
            download_file(tab, File("html"), "Download the report")
        if request := tab.state.screen.report_request:
            st.html(_PRESS_ONCE % request, unsafe_allow_javascript=True)
        with st.container(key="tables", gap="xsmall"):
            _tables(tab, tables)
        # New conditions make a new table, so this part has been off the page, and the scroll was lost.
        rules = tab.state.dataset.table.options.condition
        if st.session_state.get("rules-shown", rules) != rules and tab.state.dataset.view.listing == GROUPS:
            st.html(_SCROLL_HERE, unsafe_allow_javascript=True)
        st.session_state["rules-shown"] = rules


def _menu(tab: Session, tables: Tables) -> None:
    dataset, (result, shown, column) = tab.state.dataset, tables.subject
    kind = dataset.view.listing
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Tables", anchor=False, width="content")
        look = {"options": list(dict.fromkeys([*kinds_for(result), kind])), "required": True, **_NO_LABEL}
        look["format_func"] = lambda each: f"{result.noun.title()}s" if each == CLUSTERS else each
        bound(st.segmented_control, "Table", "listing", kind, lambda new: SetView(listing=new), **look)
        if kind == shown == CLASSES:
            look = {"options": list(dataset.table.frame.columns), "width": 220, **_NO_LABEL}
            label, known = "Column of known classes", dataset.view.classes or column
            bound(st.selectbox, label, "classes", known, lambda new: SetView(classes=new), **look)
        st.space("stretch")
        download_file(tab, File("csv"), "Download the rows with their labels")


def _outcomes(dataset: Dataset, result: Result) -> None:
    """The controls for statistics and, beside the groups, for conditions."""
    choices, table = dataset.kept.choices, dataset.table
    own = {each.title: each for each in map(Statistic._make, choices.stats)}
    known = {each.title: each for each in offered(result.features)} | own
    look: dict[str, Any] = {"placeholder": "Add a statistic, such as a sum or a share", "width": 300}
    choose = lambda titles: Choose(stats=tuple((*known[title],) for title in titles))  # noqa: E731
    bound(st.multiselect, "Statistics", "stats", [*own], choose, options=[*known], **look, **_NO_LABEL)
    if dataset.view.listing != GROUPS:
        return
    columns = [*dict.fromkeys(filter(None, [*telling_columns(result.features).categories, choices.compare]))]
    look = {"options": [*columns, _NOTHING], "placeholder": "Compare the groups by…", "width": 220}

    def compare(column: str) -> Action:
        if column == _NOTHING:
            return Choose(compare=None)
        conditions_of(replace(result, recipe=replace(result.recipe, compare=column)))  # it may refuse
        return Choose(compare=column)

    bound(st.selectbox, "Compare by", "compare", choices.compare, compare, **look, **_NO_LABEL)
    if table.file_column and isinstance(dataset.source, Upload):
        rules, likely = table.options.condition, likely_rules([name for name, _ in dataset.source.parts])
        look = {"placeholder": "By file: control=*ctrl*; treated=*drug*", "width": 280, **_NO_LABEL}
        split = lambda text: SetConditions(tuple(filter(None, map(str.strip, text.split(";")))))  # noqa: E731
        bound(st.text_input, "Conditions", "conditions", "; ".join(rules), split, **look)
        if likely and not rules:
            names = list_of([rule.partition("=")[0] for rule in likely])
            button(literal(f"Compare {names}"), SetConditions(likely))


def _tables(tab: Session, tables: Tables) -> None:
    (result, kind, _), rows, selected = tables.subject, tables.main.rows, tab.state.dataset.view.selected
    cluster = selected.cluster_in(result.clustering) if selected else None
    setting = result.method.describe(result.features.table, result.features.space, " and ")
    credit = credit_for(rows.select([*{"place", "near"} & {*rows.column_names}]).to_pandas())
    small("listing", f"At {setting}: {tables.main.caption} {credit}".strip())
    if not rows.num_rows:
        return
    if compared := tables.main.compared:
        small("conditions-key", KEY)
        panel("conditions", partial(_conditions, compared), "auto")
    if kind != CLUSTERS:
        grid(rows, _ALONE_PX, column_config=_percentages(rows))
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
    looks: dict[str, Any] = _percentages(rows) | {"eps": st.column_config.NumberColumn(format="%.3g")}
    looks[SWATCH] = st.column_config.ImageColumn("", width=36, pinned=True)
    looks["cluster"] = st.column_config.Column(result.noun, width=64, pinned=True)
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


def _percentages(rows: pa.Table) -> dict[str, Any]:
    shares = [name for name in float_columns(rows) if name.startswith(_SHARES)]
    return dict.fromkeys(shares, st.column_config.NumberColumn(format="percent"))


def _conditions(compared: tuple[pd.DataFrame, pd.DataFrame], context: Context) -> Frame:
    figure = conditions_figure(*compared, context.theme, context.size("conditions")[0])
    style = f"flex: none; height: {figure['layout']['height']}px"
    label = "Each group's measures, by condition"
    plot = ui.plot("conditions", label, figure, zoom_key="conditions", style=style)
    return Frame(ui.column("compared", plot))


def _close_up(context: Context) -> Frame:
    if (features := context.analysis.features()) is None:
        return preparing_frame(context)
    shown = context.cache.latest("picture", features, None)
    return Frame(Picture(context, features, shown, None).close_up())
