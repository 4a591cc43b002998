"""A dataset as one file: a zip archive of the data as it came, the recipe, the names and the view.

docs/projects.md describes the format. A project of this version must open in every later release.
"""

import io
import json
import zipfile
import zlib
from contextlib import suppress
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

import numpy as np

from dbscan_explorer import limits, recipe_file
from dbscan_explorer.data.sources import Generated, Source, Upload
from dbscan_explorer.errors import InputError
from dbscan_explorer.features.methods.registry import check_settings
from dbscan_explorer.features.preparing import unreduced
from dbscan_explorer.names import RowNames
from dbscan_explorer.read_options import ReadOptions
from dbscan_explorer.recipe import Recipe, Space
from dbscan_explorer.settings import checked_value, hints_of
from dbscan_explorer.state import links
from dbscan_explorer.state.dataset import Dataset, View
from dbscan_explorer.state.selection import SelectedPoints
from dbscan_explorer.summary.listings import KINDS
from dbscan_explorer.tables import to_csv

VERSION = 1
ENDING = "dbscan"
_CONTENTS = "dbscan-project.json"
_PARSED_JSON_FACTOR = 10  # parsing JSON takes about that many times the memory that reading a table does
_DAMAGED = "The project is damaged or cut off. Save or download it again."
# A file must not start a job of minutes, so what the user has agreed to is not saved.
_SAVED_VIEW = [part.name for part in fields(View) if not part.name.endswith(("go_ahead", "earlier_colours"))]


@dataclass(frozen=True)
class _Contents:
    files: tuple[str, ...]  # the names of data/0, data/1 and so on
    reading: ReadOptions
    is_frame: bool
    link: str  # to a sample, a generator or a drawing
    recipe: Any  # as in a file of its own; None if the rows were not clustered yet
    names: tuple[str, ...]
    view: dict[str, Any]


class Project(NamedTuple):
    dataset: Dataset
    recipe: Recipe | None


def is_project(data: bytes) -> bool:
    # The name at the start tells one that is cut off, and that at the end one that was packed again.
    return data.startswith(b"PK") and _CONTENTS.encode() in data[:100] + data[-(2**14) :]


def save_project(dataset: Dataset, recipe: Recipe | None) -> bytes:
    """Write a dataset, with the recipe that its choices give, as the file that `open_project` reads.

    Examples
    --------
    >>> dataset, recipe = Dataset.open(Upload("line.csv", b"x\\n0\\n1\\n9\\n")), result.recipe
    >>> open_project(save_project(dataset, recipe)).recipe == recipe
    True
    """
    source, table, names = dataset.source, dataset.table, dataset.names
    if isinstance(source, Upload):
        # As resolved, since a later release may guess otherwise. Joined files may each need their own way.
        upload, link = source if source.parts else replace(source, options=table.options), ""
    else:
        upload, link = Upload(table.name, to_csv(table, {})), links.to_query(links.source_fields(source))
    files = upload.files()
    contents = _Contents(
        files=tuple(name for name, _ in files),
        reading=upload.options,
        is_frame=upload.is_frame,
        link=link,
        recipe=recipe and json.loads(recipe_file.to_json(recipe)),
        names=names.vocabulary[1:],
        view={name: getattr(dataset.view, name) for name in _SAVED_VIEW},
    )
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        text = json.dumps({"version": VERSION, **asdict(contents)}, default=lambda numbers: numbers.tolist())
        archive.writestr(_CONTENTS, text)
        archive.writestr("names", names.codes.astype("<u4").tobytes())
        archive.writestr("corrected", names.corrected.tobytes())
        for index, (_, data) in enumerate(files):
            archive.writestr(f"data/{index}", data)
    return packed.getvalue()


def open_project(data: bytes) -> Project:
    """An InputError refuses the project as a whole."""
    members = _unpacked(data)
    contents = _contents(members.get(_CONTENTS, b""))
    try:
        files = [(name, members[f"data/{index}"]) for index, name in enumerate(contents.files)]
        codes, corrected = members["names"], members["corrected"]
    except KeyError as error:
        raise InputError(_DAMAGED) from error
    upload = replace(Upload.of(files), options=contents.reading, is_frame=contents.is_frame)
    dataset = Dataset.open(_source(contents.link, upload))
    dataset = replace(dataset, names=_names(contents.names, codes, corrected, len(dataset.table.frame)))
    if contents.recipe is None:
        return Project(dataset, None)
    recipe = recipe_file.from_json(json.dumps(contents.recipe))
    points = len(unreduced(dataset.table, recipe.space).rows)
    return Project(_with_view(dataset.adopt(recipe), contents.view, recipe.space, points), recipe)


def _unpacked(data: bytes) -> dict[str, bytes]:
    limits.check_file_size(len(data))
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = archive.infolist()
            limits.check_unpacked_size(sum(member.file_size for member in members))
            # Only with these two methods does zipfile stop at the size that was asked for.
            if {member.compress_type for member in members} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
                raise InputError(_DAMAGED)
            return {member.filename: archive.open(member).read(member.file_size) for member in members}
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, OverflowError, RuntimeError, ValueError) as error:
        raise InputError(_DAMAGED) from error


def _contents(text: bytes) -> _Contents:
    limits.check_unpacked_size(_PARSED_JSON_FACTOR * len(text))
    try:
        content = json.loads(text)
        if not isinstance(content, dict):
            raise InputError(_DAMAGED)
        version = checked_value(content.pop("version", None), int, "")
        if version == VERSION:
            recipe_file.migrate_reading(content)
            return checked_value(content, _Contents, "")
    except (ValueError, RecursionError) as error:
        raise InputError(_DAMAGED) from error
    raise InputError(
        f"The project has version {version}, and this program reads version {VERSION}. Upgrade the program."
    )


def _source(link: str, upload: Upload) -> Source:
    """The sample or generator that the data came from, as long as it still gives the same rows."""
    source = links.read_source(links.Link(dict(parse_qsl(link, keep_blank_values=True))))
    if isinstance(source, Generated) and source.size > len(upload.data):  # more rows than the data has bytes
        return upload
    return source if source and to_csv(source.table(), {}) == upload.data else upload


def _names(given: tuple[str, ...], codes: bytes, corrected: bytes, rows: int) -> RowNames:
    vocabulary = ("", *given)
    if (len(codes), len(corrected)) != (4 * rows, rows):
        raise InputError(f"The project has names for {len(corrected):,} rows, and its data has {rows:,}.")
    numbers, one = np.frombuffer(codes, "<u4"), RowNames.none(1)
    are_names = all(one.assign(np.array([0]), name).texts()[0] == name for name in given)
    if not are_names or len(set(vocabulary)) < len(vocabulary) or numbers.max(initial=0) >= len(vocabulary):
        raise InputError(_DAMAGED)
    narrow = numbers.astype(np.min_scalar_type(len(vocabulary)))
    return RowNames(narrow, np.frombuffer(corrected, np.uint8) > 0, vocabulary)


def _with_view(dataset: Dataset, saved: dict[str, Any], space: Space, points: int) -> Dataset:
    """The view changes no label, so a part of it that cannot be used is left at its default."""
    view = {}
    for name in saved.keys() & _SAVED_VIEW:
        with suppress(InputError):
            view[name] = _view_value(saved[name], hints_of(View)[name], points)
    if view.get("listing") not in KINDS:
        view.pop("listing", None)
    # What a link can hold gets a link's checks.
    linked = {key: view.pop(name, None) for name, key in links.VIEW_NAMES.items()}
    query = links.to_query({key: value for key, value in linked.items() if value != ()})
    dataset = replace(dataset, view=View(**view))
    return links.read_settings(links.Link(dict(parse_qsl(query))), dataset, space, points)


def _view_value(value: Any, hint: Any, points: int) -> Any:
    if hint != SelectedPoints | None:
        value = checked_value(value, hint, "")
        if isinstance(value, Recipe):
            check_settings(value)
        return value
    parts = checked_value(value, dict[str, Any], "")
    anchor, chosen = checked_value(parts.get("anchor"), int | None, ""), parts.get("points")
    if not isinstance(chosen, list) or not all(
        type(point) is int and 0 <= point < points for point in [anchor or 0, *chosen]
    ):
        raise InputError(_DAMAGED)
    return SelectedPoints(np.array(chosen, np.int64), anchor)
