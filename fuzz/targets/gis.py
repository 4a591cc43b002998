"""GeoPackage, shapefiles, KML and LAS. LAZ is left out, since a crash of its child process is expected."""

import io

import laspy

from dbscan_explorer.tables import read_table
from dbscan_explorer.tables.formats import gis, las
from fuzz import seeds as found

WORDS = found.words("tests/tables/test_gis_files.py", "dbscan_explorer/tables/formats/gis.py")


def seeds() -> list[bytes]:
    cloud = laspy.create(point_format=3)
    cloud.x = cloud.y = cloud.z = [1.0, 2.0]
    cloud.write(sink := io.BytesIO())
    return [sink.getvalue(), *found.files("gis_files")]


def run(data: bytes) -> None:
    gis.run_in_child = lambda function, *arguments, **_: function(*arguments)  # a child takes a second
    if gis.is_gis(data) or (las.is_las(data) and data[104:105] < b"\x80"):
        read_table(data)
