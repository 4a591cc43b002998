"""The result in each format. Where a format cannot hold it, the page says why before any click."""

import io
from dataclasses import replace
from typing import Any

import pandas as pd
import pyarrow as pa
import streamlit as st

from dbscan_explorer.exports import FORMATS, ROW_WRITERS, clash_sentence
from dbscan_explorer.exports.files import CLUSTER_TABLE, GROUP_TABLE, PLACE_TABLE, WITH_POINTS, File
from dbscan_explorer.exports.offers import Offer
from dbscan_explorer.result import Result
from dbscan_explorer.state import stages
from dbscan_explorer.state.analysis import Analysis
from dbscan_explorer.summary.describe import counts_sentence, row_conditions
from dbscan_explorer.summary.geometry import TOWNS_CREDIT
from dbscan_explorer.tables import Table, to_csv, with_columns
from dbscan_explorer.ui.pages.export.downloads import file_button, file_in_the_making
from dbscan_explorer.ui.pages.export.waiting import job_result, when_ready
from dbscan_explorer.ui.session import Session
from dbscan_explorer.ui.widgets import grid, small
from dbscan_explorer.wording import counted, list_of

_PREVIEW_ROWS, _PREVIEW_PX = 5, 240
_HINTS = {
    "csv": "UTF-8 with commas and decimal points. Text that looks like a formula gets an apostrophe.",
    "excel.csv": "CSV marked so that Excel shows its accents. Decimal commas stay, between semicolons.",
    "xlsx": "A workbook with the rows, and further sheets for the clusters and the settings.",
    "parquet": "Typed columns, compact and quick to read in Python or R.",
}


def current_offer(analysis: Analysis) -> Offer | None:
    result, names = analysis.result(), analysis.dataset.names
    return analysis.get(stages.OFFER, result, names) if result else None


def headline(result: Result) -> None:
    table, recipe = result.features.table, result.recipe
    setting = result.method.headline(result.features.eps_unit)
    st.container(key="export-headline").text(f"{table.name}: {setting} · {counts_sentence(result)}")
    small("export-remark", result.remark)
    if conditions := " › ".join(row_conditions(table, recipe.space)):
        rest = "Rows outside the normal period are labelled as new rows. " if recipe.space.normal else ""
        small("export-rows", f'Clustered: {conditions}. {rest}Any other rows are written as "skipped".')


def rows_section(tab: Session, offered: Offer) -> None:
    result, table, names = offered.result, offered.table, tab.state.dataset.names
    st.subheader(f"Your rows, each with its {result.noun}", anchor=False)
    about, buttons = st.container(), st.container(horizontal=True, vertical_alignment="center", gap="xsmall")
    in_the_making = st.container()
    switch = buttons.container(horizontal=True, width="content", gap="xsmall")
    hint = "Adds how odd each row is, from 0 to 1, its nearest cluster and the distance to that cluster."
    scores = buttons.toggle("Add outlier scores", key="scores", help=hint)
    files = [File(name, scores=scores) for name in ROW_WRITERS]
    with switch:
        for file in files:
            name, leads = file.format_name, file is files[0]
            look: dict[str, Any] = {"help": _HINTS[name], "disabled": name in offered.refusals}
            look["type"] = "primary" if leads else "secondary"
            file_button(tab, result, file, ("Download " if leads else "") + FORMATS[name].title, **look)
    with in_the_making:
        file_in_the_making(tab, result, files)
        for name in ROW_WRITERS.keys() & offered.refusals.keys():
            small(name, offered.refusals[name])
    added = offered.added
    if scores:
        added = added | (when_ready(tab, "scores", job_result(stages.SCORES, result), stops_all=False) or {})
    else:
        tab.cache.stop(stages.SCORES)
    with about:
        order = f"All {counted(len(table.frame), 'row')} are written in order and as they came"
        _, renamed = with_columns(table, added)
        title = {name: renamed.get(name, name) for name in added}
        listed = list_of([*title.values()])
        columns = f"with the columns {listed} added at the end. The preview shows those first."
        parts = f"The column {title['cluster']} holds the part."
        key = "Cluster -1 means noise." if result.method.has_noise else parts
        label = title.get("label")
        named = f" Your names for {counted(names.count, 'row')} are in {label}." if label else ""
        small("rows", f"{order}, {columns} {key}{named}")
        if table.zones and (zone := table.options.time_zone):
            adding = "Excel and GeoPackage add" if result.recipe.space.distance.on_globe else "Excel adds"
            small("zone", f"The rows keep the file's own times. {adding} the times in {zone}.")
        if offered.apostrophes:
            small("apostrophes", f"{offered.apostrophes} Excel and Parquet files need none.")
        if clash := clash_sentence(table, added):
            with st.container(key="notice-clash"):
                small("clash", clash)
    grid(_preview(table, added), _PREVIEW_PX)


def _preview(table: Table, added: dict[str, pa.Array]) -> pa.Table:
    """The first rows of the CSV file itself, with the added columns first."""
    head = replace(table, frame=table.frame[:_PREVIEW_ROWS], cells=table.cells[:_PREVIEW_ROWS])
    file = to_csv(head, {name: column[:_PREVIEW_ROWS] for name, column in added.items()})
    rows = pd.read_csv(io.BytesIO(file), dtype=str, na_filter=False)
    return pa.table({name: rows[name] for name in [*rows.columns[-len(added) :], *rows.columns]})


def report_section(tab: Session, result: Result) -> None:
    listed = "places" if result.method.on_tracks else "oddest rows"
    about = (
        f"It tells in plain words what was found, with the picture, profiles of the "
        f"{result.method.greatest} {result.noun}s, the {listed} and the method. "
        "It opens offline, prints well, and saves its figures as SVG or a large PNG."
    )
    _section(tab, result, "A report to send", about, {"HTML report": File("html")})


def clusters_section(tab: Session, result: Result) -> None:
    space, files = result.recipe.space, {f"Table of {result.noun}s": File("csv", CLUSTER_TABLE)}
    about = f"This CSV file has a row for each {result.noun}, with its size, its description and its extent."
    if result.method.on_tracks:
        files["Table of places"] = File("csv", PLACE_TABLE)
        about += " The table of places has their visits, visitors and stays."
    if space.by:
        files["Table of groups"] = File("csv", GROUP_TABLE)
        about += f" The table of groups counts the {result.noun}s and any noise in each group."
    if space.distance.on_globe:
        files |= {"GeoJSON": File("geojson"), "GeoJSON with the points": File("geojson", WITH_POINTS)}
        files["GeoPackage"] = File("gpkg")
        places = ", and the places" if result.method.on_tracks else ""
        about += f" For a mapping program, GeoJSON holds each {result.noun}'s outline and centre{places}."
        about += f" GeoPackage has those and your rows as layers. {TOWNS_CREDIT}"
    _section(tab, result, f"The {result.noun}s", about, files)


def _section(tab: Session, result: Result, title: str, about: str, files: dict[str, File]) -> None:
    st.subheader(title, anchor=False)
    small(f"about-{next(iter(files.values())).format_name}", about)
    with st.container(horizontal=True, gap="xsmall"):
        for label, file in files.items():
            file_button(tab, result, file, label)
    file_in_the_making(tab, result, [*files.values()])
