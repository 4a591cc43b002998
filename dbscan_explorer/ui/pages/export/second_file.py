"""Labels for the rows of a second file."""

from functools import partial

import streamlit as st

from dbscan_explorer.exports import FORMATS, ROW_WRITERS, file_name
from dbscan_explorer.exports.offers import Offer
from dbscan_explorer.new_rows import new_rows_sentence
from dbscan_explorer.result import Result
from dbscan_explorer.state import stages
from dbscan_explorer.state.actions import LabelNewRows
from dbscan_explorer.summary.listings import all_rows
from dbscan_explorer.ui.pages.export.downloads import download
from dbscan_explorer.ui.pages.export.waiting import job_result, when_ready
from dbscan_explorer.ui.session import Session
from dbscan_explorer.ui.sidebar.upload import file_picker
from dbscan_explorer.ui.widgets import grid, small

_PREVIEW_ROWS, _PREVIEW_PX = 100, 212


def second_file_section(tab: Session, result: Result) -> None:
    st.subheader("New rows", anchor=False)
    method = result.method
    otherwise = "is assigned as the noise here was" if result.clustering.before else "is noise"
    ending = f", or else {otherwise}." if method.has_noise else "."
    small("new-rows", f"Each takes the {method.noun} and name of the nearest {method.new_rows_join}{ending}")
    file_picker("Label a second file with the same columns", "new-rows", LabelNewRows)
    file, names = tab.state.dataset.second_file, tab.state.dataset.names
    if file and (labelled := when_ready(tab, "new-rows", job_result(stages.NEW_ROWS, file, result, names))):
        _offer(labelled)


def _offer(labelled: Offer) -> None:
    remarks = [
        f"{labelled.table.name}: {labelled.table.summary}",
        labelled.conversion_sentence,
        new_rows_sentence(labelled.added, labelled.result.noun),
        labelled.clash,
        labelled.apostrophes,
    ]
    remarks += [labelled.refusals.get(name) for name in ROW_WRITERS]
    small("new-rows-remarks", "\n".join(filter(None, remarks)))
    with st.container(horizontal=True, gap="xsmall"):
        for name, write in ROW_WRITERS.items():
            kind, make = FORMATS[name], partial(write, labelled.table, labelled.added)
            file = file_name(labelled.table, "labelled", name)
            download(f"New rows as {kind.title}", file, kind.mime, make, disabled=name in labelled.refusals)
    grid(all_rows(labelled.table, labelled.added).rows.slice(0, _PREVIEW_ROWS), _PREVIEW_PX)
