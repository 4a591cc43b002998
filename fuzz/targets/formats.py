"""JSON, GeoJSON, GPX, .npy, PLY, PCD, .pts and ARFF."""

from dbscan_explorer.tables import read_table
from dbscan_explorer.tables.formats.registry import FORMATS
from fuzz import seeds as found

_MODULES = ("arff", "gpx", "json", "pcd", "ply", "point_clouds", "pts")
WORDS = found.words(
    "tests/tables/test_field_files.py",
    *(f"dbscan_explorer/tables/formats/{name}.py" for name in _MODULES),
)
# Libraries parse the first four, and delimited text has a target of its own.
_OURS = FORMATS[4:-1]


def seeds() -> list[bytes]:
    return [data for data in found.files("*") if _is_ours(data)]


def run(data: bytes) -> None:
    if _is_ours(data):
        read_table(data)


def _is_ours(data: bytes) -> bool:
    return any(each.recognises(data) for each in _OURS)
