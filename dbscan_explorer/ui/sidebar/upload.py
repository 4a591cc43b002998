"""Uploading or pasting a table, and overruling how it is read."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from dbscan_explorer.data.sources import Source, Upload
from dbscan_explorer.errors import InputError
from dbscan_explorer.recipe_file import MOST_BYTES, from_json, is_recipe
from dbscan_explorer.state.actions import Action, SetScreen
from dbscan_explorer.state.dataset import Dataset
from dbscan_explorer.state.reading import Reading
from dbscan_explorer.state.state import State
from dbscan_explorer.tables import Table
from dbscan_explorer.tables.times import times_without_zone
from dbscan_explorer.tables.zones import zone_names
from dbscan_explorer.ui.session import current_tab, session_values
from dbscan_explorer.ui.widgets import bound, button, problem, select, small

_FORMATS = (
    "CSV or other text, Excel, ODS, Parquet, JSON, GeoJSON, GeoPackage, shapefiles, KML, GPX, LAS, ARFF, "
    ".npy, PLY, PCD, .pts (also gzipped), or a saved project. "
    "Files with the same columns become one table."
)
_SEPARATORS = {",": "Comma", ";": "Semicolon", "\t": "Tab", " ": "Spaces", "|": "Bar"}


def table_picker() -> None:
    file_picker("Table", "file", _open_files, label_visibility="collapsed", accept_multiple_files=True)


def _open_files(upload: Upload) -> Action:
    """A recipe among the files is applied to the others or, if it comes alone, to the data on show."""
    files = upload.files()
    recipes = [file for file in files if is_recipe(file[1])]
    if len(recipes) != 1:
        return SetScreen(reading=Reading(upload))
    if tables := [file for file in files if file not in recipes]:
        return _with_recipe(Upload.of(tables), None, Upload(*recipes[0]))
    dataset = current_tab().state.dataset
    return _with_recipe(dataset.source, dataset, upload)


def upload_section(state: State) -> None:
    dataset = state.latest(Upload)
    if state.screen.refused:
        _refused(*state.screen.refused)
    small("reading", f"{dataset.table.name}: {dataset.table.summary}" if dataset else _FORMATS)
    with st.container(horizontal=True, gap="xsmall"):
        with st.popover("Paste cells"):
            label, pasted = "Cells copied from a spreadsheet", state.screen.pasted
            bound(st.text_area, label, "pasted", pasted, lambda text: SetScreen(pasted=text), height=180)
            st.button("Use these cells", on_click=_paste)
        if dataset and isinstance(dataset.source, Upload) and not dataset.source.is_frame:
            with st.popover("Read as…"):
                _reading_options("read", dataset.source, dataset)
    if dataset and isinstance(dataset.source, Upload):
        _zone_options(dataset.source, dataset.table)


def _zone_options(source: Upload, table: Table) -> None:
    chosen, utc = source.options.time_zone, source.options.utc
    if utc or times_without_zone(table):
        label = "Times without a zone are in UTC"
        bound(st.checkbox, label, "utc", utc, partial(_read_again, source, True, "utc"))
    if chosen or table.zones:
        names = sorted({*zone_names().values(), *filter(None, [chosen])})
        act = partial(_read_again, source, True, "time_zone")
        # People search for "New York", or paste "America/New_York".
        towns = {name: name.rpartition("/")[2].replace("_", " ") for name in names}
        titles = {name: f"{town} ({name})" if town != name else name for name, town in towns.items()}
        select("Show times in", "zone", chosen, act, titles, placeholder="The file's zone")


def _read_again(source: Upload, is_open: bool, field: str, value: Any) -> Action:
    """With one of its options changed. A file that `is_open` keeps the user's choices."""
    file = replace(source, options=replace(source.options, **{field: value}))
    return SetScreen(reading=Reading(file, current_tab().state.latest(Upload) if is_open else None))


def _refused(reading: Reading, why: str) -> None:
    file = reading.source
    assert isinstance(file, Upload)
    problem("upload", f"{file.name} was not opened. {why}")
    with st.container(horizontal=True, gap="xsmall"):
        with st.popover("Try again…"):
            _reading_options("refused", file, reading.before)
            recipe_picker("Or read it as a recipe says", "refused-recipe", file, None)
            hint = (
                "Where only its first columns are the trouble, you can then choose others or filter the rows."
            )
            button("Open it as it is", SetScreen(reading=replace(reading, unchecked=True)), help=hint)
        button("Dismiss", SetScreen(refused=None))


def _paste() -> None:
    cells = Upload("Pasted cells", current_tab().state.screen.pasted.encode(errors="replace"))
    current_tab().dispatch(SetScreen(reading=Reading(cells)))


def file_picker(label: str, name: str, act: Callable[[Upload], Action], **look: Any) -> None:
    """A new key after each file empties the widget: from then on, the state owns the bytes."""
    taken = st.session_state.get(f"{name}-taken", 0)

    def arrived() -> None:
        if (given := session_values()[f"{name}-{taken}"]) and (context := get_script_run_ctx()):
            session_values()[f"{name}-taken"] = taken + 1
            files = given if isinstance(given, list) else [given]
            for file in files:  # Streamlit would keep every upload until the session ends
                context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)  # type: ignore[attr-defined]
            # A run that repeats the widget's value finds the files gone.
            if all(isinstance(file, UploadedFile) for file in files):
                current_tab().dispatch(act(Upload.of([(file.name, file.getvalue()) for file in files])))

    st.file_uploader(label, key=f"{name}-{taken}", on_change=arrived, **look)


def recipe_picker(label: str, name: str, source: Source, dataset: Dataset | None) -> None:
    file_picker(label, name, partial(_with_recipe, source, dataset), max_upload_size=MOST_BYTES >> 20)


def _with_recipe(source: Source, dataset: Dataset | None, file: Upload) -> Action:
    """The recipe's settings go onto this data, and an upload is read again as the recipe says."""
    try:
        recipe = from_json(file.data)
    except InputError as error:
        return SetScreen(notice=f"{file.name} was not loaded, and nothing has changed. {error}")
    if isinstance(source, Upload) and not (dataset and dataset.table.options == recipe.reading):
        source = replace(source, options=recipe.reading)
    return SetScreen(reading=Reading(source, dataset and current_tab().state.dataset, recipe, file.name))


def _reading_options(key: str, source: Upload, before: Dataset | None) -> None:
    options, sheets = source.options, before.table.sheets if before else ()

    def option(widget: Any, label: str, field: str, shown: Any, parse: Any, **settings: Any) -> None:
        read_again = partial(_read_again, source, before is not None, field)
        bound(widget, label, f"{key}-{field}", shown, lambda value: read_again(parse(value)), **settings)

    def select(field: str, label: str, names: dict[Any, str]) -> None:
        values = {name: value for value, name in ({None: "Automatic"} | names).items()}
        shown = names.get(getattr(options, field), "Automatic")
        option(st.selectbox, label, field, shown, values.get, options=list(values))

    def text(field: str, label: str) -> None:
        shown = getattr(options, field) or ""
        option(st.text_input, label, field, shown, lambda text: text.strip() or None, placeholder="Automatic")

    left, right = st.columns(2)
    with left:
        if sheets:
            select("sheet", "Sheet or layer", {sheet: sheet for sheet in sheets})
        elif before is None:
            text("sheet", "Sheet or layer")
        label, look = "Header row (0: none)", {"min_value": 0, "placeholder": "Automatic"}
        option(st.number_input, label, "header_row", options.header_row, lambda row: row, **look)
        text("encoding", "Encoding")
        codes = "; ".join(options.missing)
        option(st.text_input, "Missing-value codes", "missing", codes, _split_codes, placeholder="-200; 9999")
    with right:
        select("separator", "Separator", _SEPARATORS)
        select("decimal", "Decimal mark", {".": "Point: 1,234.5", ",": "Comma: 1.234,5"})
        select("date_order", "Dates", {"dmy": "Day first", "mdy": "Month first", "ymd": "Year first"})
        option(st.number_input, "Lines to skip", "skip_lines", options.skip_lines, lambda row: row, **look)


def _split_codes(text: str) -> tuple[str, ...]:
    # A bare comma may be a decimal mark.
    return tuple(filter(None, map(str.strip, text.replace(", ", ";").split(";"))))
