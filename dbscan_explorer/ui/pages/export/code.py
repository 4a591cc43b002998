"""Code that reproduces the result."""

import streamlit as st

from dbscan_explorer.exports import file_name
from dbscan_explorer.result import Result
from dbscan_explorer.snippets import LANGUAGES
from dbscan_explorer.state import stages
from dbscan_explorer.ui.pages.export.downloads import download
from dbscan_explorer.ui.pages.export.waiting import job_result, when_ready
from dbscan_explorer.ui.session import Session
from dbscan_explorer.ui.widgets import small
from dbscan_explorer.wording import quoted


def code_section(tab: Session, result: Result) -> None:
    st.subheader("The code", anchor=False)
    language = st.segmented_control(
        "Language",
        list(LANGUAGES),
        default="python",
        required=True,
        format_func=LANGUAGES.__getitem__,
        key="language",
        label_visibility="collapsed",
    )
    if script := when_ready(tab, "code", job_result(stages.CODE, result, language, tab.state.dataset.source)):
        is_r = language == "r"
        name = file_name(result.features.table, "script", "R" if is_r else "py")
        with st.container(horizontal=True, gap="xsmall"):
            download("The script", name, "text/plain", lambda: script.code)
            download("Its data", script.file, "application/octet-stream", script.data)
        small("code-data", f"Run the script in a folder that holds its data as {quoted(script.file)}.")
        st.code(script.code, "r" if is_r else "python")
