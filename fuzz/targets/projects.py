"""A project. An input is either the archive, or its table of contents, which is then packed with the rest."""

import io
import zipfile

from dbscan_explorer.data.sources import Generated
from dbscan_explorer.recipe import PLANE, Recipe
from dbscan_explorer.state.dataset import Dataset
from dbscan_explorer.state.links import dataset_fields, to_query
from dbscan_explorer.state.project import open_project, save_project
from fuzz import seeds as found

WORDS = found.words(
    "dbscan_explorer/recipe.py", "dbscan_explorer/state/project.py", "tests/explorer/test_project.py"
)
_CONTENTS = "dbscan-project.json"
_STORED = (found.ROOT / "tests/explorer/fixtures/project_version_1.dbscan").read_bytes()


def _members(data: bytes) -> dict[str, bytes]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def seeds() -> list[bytes]:
    generated = save_project(Dataset.open(Generated("moons", 20)), Recipe(PLANE, 2, 1.0))
    contents = _members(_STORED)[_CONTENTS]
    selected = contents.replace(b'"selected": null', b'"selected": {"points": [0, 1], "anchor": 0}')
    linked = contents.replace(b'"link": ""', b'"link": "v=1&shape=moons&size=20"')
    return [
        _STORED,
        generated,
        contents,
        selected,
        linked,
        _members(save_project(*open_project(_STORED)))[_CONTENTS],
    ]


def run(data: bytes) -> None:
    if not data.startswith(b"PK"):
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            for name, member in (_members(_STORED) | {_CONTENTS: data}).items():
                archive.writestr(name, member)
        data = packed.getvalue()
    dataset, recipe = open_project(data)
    to_query(dataset_fields(dataset, recipe and recipe.space, recipe))
    save_project(dataset, recipe)
