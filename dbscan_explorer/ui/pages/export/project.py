"""Saving the work: as a project with the data, as a recipe of the settings, or as code that repeats it."""

from contextlib import suppress
from typing import Any

import streamlit as st

from dbscan_explorer.errors import InputError
from dbscan_explorer.exports import file_name
from dbscan_explorer.recipe_file import to_json
from dbscan_explorer.result import Result
from dbscan_explorer.snippets import LANGUAGES
from dbscan_explorer.state import stages
from dbscan_explorer.state.actions import Exported
from dbscan_explorer.state.analysis import Analysis
from dbscan_explorer.state.project import ENDING, save_project
from dbscan_explorer.ui.pages.export.downloads import download
from dbscan_explorer.ui.pages.export.waiting import job_result, when_ready
from dbscan_explorer.ui.session import Session
from dbscan_explorer.ui.sidebar.upload import recipe_picker
from dbscan_explorer.ui.widgets import small
from dbscan_explorer.wording import quoted


def project_section(tab: Session) -> None:
    def make() -> bytes:
        recipe = None
        with suppress(InputError):  # the data and the names are worth saving without a recipe
            recipe = tab.wait_for(Analysis.final_recipe)
        dataset = tab.state.dataset
        data = save_project(dataset, recipe)
        if dataset.names:
            tab.dispatch(Exported(dataset.names))
        return data

    st.subheader("The project", anchor=False)
    with st.container(horizontal=True, vertical_alignment="center"):
        name = file_name(tab.state.dataset.table, "project", ENDING)
        download("Save project", name, "application/octet-stream", make, key="download-project", width=160)
        holds = "The data, the settings, your names, the pin and the view."
        small("project", f"{holds} Upload it to go on from here.")


def recipe_section(tab: Session, can_save: bool) -> None:
    def make() -> str:
        return to_json(tab.wait_for_result().recipe)

    st.subheader("The recipe", anchor=False)
    about = "A recipe holds every setting and how the file was read, but not your data or your names."
    small("recipe", about)
    with st.container(horizontal=True, vertical_alignment="center"):
        name = file_name(tab.state.dataset.table, "recipe", "json")
        download("Save the recipe", name, "application/json", make, disabled=not can_save, width=160)
        command = "dbscan-explorer cluster FILE --recipe RECIPE"
        small("replay", f"To repeat the analysis on the command line, run:\n{command}")
    recipe_picker("Load a recipe onto this data", "recipe", tab.state.dataset.source, tab.state.dataset)


def code_section(tab: Session, result: Result) -> None:
    st.subheader("The code", anchor=False)
    look: dict[str, Any] = {"required": True, "format_func": LANGUAGES.get, "label_visibility": "collapsed"}
    language = st.segmented_control("Language", list(LANGUAGES), default="python", key="language", **look)
    if script := when_ready(tab, "code", job_result(stages.CODE, result, language, tab.state.dataset.source)):
        if script.caveat:
            st.warning(script.caveat)
        is_r = language == "r"
        name = file_name(result.features.table, "script", "R" if is_r else "py")
        with st.container(horizontal=True, gap="xsmall"):
            download("The script", name, "text/plain", lambda: script.code)
            download("Its data", script.file, "application/octet-stream", script.data)
        small("code-data", f"Run the script in a folder that holds its data as {quoted(script.file)}.")
        st.code(script.code, "r" if is_r else "python")
