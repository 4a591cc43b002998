"""GeoPackage, shapefiles, KML, lidar and coordinate systems, in and out."""

import io
import json
import sqlite3
import struct
import threading
import zipfile
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer

import laspy
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyogrio
import pyproj
import pytest
import shapely

from dbscan_explorer import cluster, limits, read_table
from dbscan_explorer.child_process import Child
from dbscan_explorer.data.sources import Upload
from dbscan_explorer.errors import InputError
from dbscan_explorer.exports import export, export_table
from dbscan_explorer.tables import ReadOptions
from dbscan_explorer.tables.formats import gis

# Two pairs of places 80 m apart, and one place 130 m from the last.
LONGITUDES, PAIRS = 10 + np.array([0, 80, 2000, 2080, 2210]) / 111_195 / 0.5, [0, 0, 1, 1, -1]
PLACEMARK = "<Placemark><name>a</name>{}<Point><coordinates>10,60</coordinates></Point></Placemark>"


@pytest.fixture(scope="module", autouse=True)
def one_child_for_all():
    """Each reading would take a second to start its own."""
    with closing(Child()) as child, pytest.MonkeyPatch.context() as patch:
        patch.setattr(gis, "run_in_child", lambda *call, **_: child.call(*call))
        yield


def points(code=4326):
    return shapely.points(
        *pyproj.Transformer.from_crs(4326, code, always_xy=True).transform(LONGITUDES, [60] * 5)
    )


def written(path, code=4326, shapes=None, layer=None, **options):
    shapes = points(code) if shapes is None else shapes
    table = pa.table({"name": list("äbcde")[: len(shapes)], "shape": shapely.to_wkb(shapes)})
    about = {"geometry_name": "shape", "geometry_type": shapes[0].geom_type, "crs": f"EPSG:{code}"}
    pyogrio.write_arrow(table, path, layer, "KML" if path.suffix == ".kml" else None, **about, **options)
    return path


def zipped(files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files:
            archive.writestr(name, data)
    return packed.getvalue()


def kml(inner):
    return f'<kml xmlns="http://www.opengis.net/kml/2.2"><Document>{inner}</Document></kml>'.encode()


def at_100_m(source):
    return cluster(source, eps="100m", min_points=2)


def cells(texts):
    return pd.DataFrame({"id": range(len(texts)), "geom": texts}).to_csv(index=False).encode()


@pytest.mark.parametrize(
    ("name", "code"), [("a.gpkg", 25832), ("a.shp", 3857), ("a.kml", 4326), ("a.geojson", 9755)]
)
def test_100_m_are_on_the_ground_in_any_system(tmp_path, name, code):
    assert at_100_m(written(tmp_path / name, code)).labels.tolist() == PAIRS


@pytest.mark.parametrize("code", [3857, 9755, 4807])
def test_a_system_in_the_cells_is_understood_and_the_columns_of_stored_recipes_stay(code):
    data = cells(f"SRID={code};" + shapely.to_wkt(points(code), -1))
    assert at_100_m(data).labels.tolist() == PAIRS
    kept = read_table(data).frame["longitude" if code == 4807 else "x"]
    assert kept.tolist() == pytest.approx(shapely.get_x(points(code)))


def test_each_cell_may_have_its_own_system():
    wkb = [shapely.to_wkb(shapely.set_srid(points(c)[0], c), True, include_srid=True) for c in (3857, 25832)]
    assert read_table(cells(wkb)).frame["latitude"].tolist() == pytest.approx([60, 60])


def test_the_parts_of_a_shapefile_come_together_in_every_way(tmp_path):
    written(tmp_path / "places.shp", 32632)
    paths = sorted(tmp_path.iterdir())
    files = [(path.name, path.read_bytes()) for path in paths]
    archive = zipped([*((f"../x/{name.upper()}", data) for name, data in files), ("__MACOSX/._a.shp", b"")])
    for source in (paths, tmp_path, tmp_path / "places.dbf", archive):
        assert at_100_m(source).labels.tolist() == PAIRS
    table = Upload.of(files).table()
    assert (table.name, table.frame["name"][0], table.file_column) == ("places.shp", "ä", None)
    for name, missing in {"places.shp": r"the \.shx .* and the \.dbf", "places.dbf": r"the \.shp"}.items():
        for data in (dict(files)[name], zipped([(name, dict(files)[name])])):
            with pytest.raises(InputError, match=f"lacks {missing}"):
                read_table(data)


def test_a_shapefile_that_states_no_encoding(tmp_path):
    path = written(tmp_path / "a.shp", encoding="cp1252")
    path.with_suffix(".cpg").unlink()
    assert read_table(path).frame["name"][0] == "ä"
    assert read_table(path, ReadOptions(encoding="cp1251")).frame["name"][0] == "д"


def test_the_largest_layer_opens_and_another_can_be_chosen(tmp_path):
    written(path := tmp_path / "a.gpkg", shapes=points()[:2], layer="few")
    table = read_table(written(path, layer="many"))
    assert (table.sheets, table.options.sheet, len(table.frame)) == (("few", "many"), "many", 5)
    assert len(read_table(path, ReadOptions(sheet="few")).frame) == 2
    with pytest.raises(InputError, match='no layer "x", only "few", "many"'):
        read_table(path, ReadOptions(sheet="x"))


def test_kmz_and_the_limit_on_what_it_unpacks_to(monkeypatch):
    data = zipped([("doc.kml", kml(PLACEMARK.format("") + " " * 9_000)), ("icon.png", b"")])
    assert read_table(data).frame.to_numpy().tolist() == [["a", "POINT (10 60)", 60, 10]]
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 9_000)
    with pytest.raises(InputError, match="unpacks to more"):
        gis._copies(data, None)


def test_polygons_go_by_their_centroids_also_across_the_180th_meridian(tmp_path):
    found = at_100_m(written(tmp_path / "a.gpkg", 25832, shapely.buffer(points(25832), 4)))
    assert found.labels.tolist() == PAIRS and "by their centroids" in found.result.features.table.summary
    island = shapely.box(179, 0, 180, 2) | shapely.box(-180, 0, -179, 2)
    frame = read_table(cells([island.wkt, "CIRCULARSTRING (0 0, 1 1, 2 0)", "LINESTRING (0 0, 2 0)"])).frame
    np.testing.assert_array_equal(frame[["longitude", "latitude"]], [[180, 1], [np.nan] * 2, [1, 0]])


@pytest.mark.parametrize(
    "cell",
    [
        "POINT(4, 3)",
        "{'coordinates': (4, 3), 'type': 'Point', 'is_exact': True}",
        """{"properties": {"name": "Ann's"}, "geometry": {"type": "Point", "coordinates": [4, 3]}}""",
        '{"coordinates": {"lat": 3, "lng": 4}}',
        '{"type": "LineString", "coordinates": [[3, 3], [5, 3]]}',
    ],
)
def test_loosely_written_shapes(cell):
    assert read_table(cells([cell])).frame[["latitude", "longitude"]].to_numpy().tolist() == [[3, 4]]


@pytest.fixture
def listener():
    """An address on this machine, and the requests that reach it."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def parse_request(self):
            requests.append(self.raw_requestline)
            return False

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", requests
        server.shutdown()


def test_no_path_or_address_in_a_file_is_followed(tmp_path, listener):
    (address, requests), other = listener, written(tmp_path / "other.kml")
    for target in (other, f"{address}/a.kml", f"/vsicurl/{address}/a.kml"):
        layer = f'<OGRVRTLayer name="other"><SrcDataSource>{target}</SrcDataSource></OGRVRTLayer>'
        vrt = f"<OGRVRTDataSource>{layer}</OGRVRTDataSource>"
        link = f"<NetworkLink><Link><href>{target}</href></Link></NetworkLink>"
        styled = PLACEMARK.format(f"<styleUrl>{target}#s</styleUrl>")
        assert len(read_table(kml(link + styled)).frame) == 1
        assert len(read_table(f"<!-- {vrt} -->".encode() + kml(styled)).frame) == 1
        for data in (kml(link), zipped([("a.kml", vrt)]), zipped([("a.gpkg", vrt)])):
            with pytest.raises(InputError):
                read_table(data)
    assert not requests


def test_a_geopackage_runs_no_view_and_its_system_names_no_file(tmp_path):
    with closing(sqlite3.connect(path := written(tmp_path / "a.gpkg"))) as database:
        database.executescript(
            "CREATE VIEW endless AS WITH c(n) AS (SELECT 1 UNION ALL SELECT n FROM c) SELECT n FROM c;"
            "INSERT INTO gpkg_contents (table_name, data_type) VALUES ('endless', 'attributes');"
        )
        assert read_table(path).sheets == ("a",)
        database.executescript(f"UPDATE gpkg_spatial_ref_sys SET definition = '+init={tmp_path}/a:1'")
    with pytest.raises(InputError, match="refers to another file"):
        read_table(path)


def test_proj_stays_offline_and_leaves_the_callers_switch_alone(monkeypatch):
    seen, real = [], pyproj.Transformer.from_crs

    def watched(*systems, **options):
        seen.append(pyproj.network.is_network_enabled())
        assert not seen[-1]
        return real(*systems, **options)

    monkeypatch.setattr(pyproj.Transformer, "from_crs", watched)
    pyproj.network.set_network_enabled(True)
    try:
        read_table(cells(["SRID=3857;POINT (1 2)"]))
        assert seen == [False] and pyproj.network.is_network_enabled()
    finally:
        pyproj.network.set_network_enabled(False)


def test_a_shape_that_is_nested_without_end_does_not_crash_the_program():
    with pytest.raises(InputError):
        read_table(pq_bytes({"geom": [struct.pack("<BII", 1, 7, 1) * 500_000 + points()[0].wkb]}))


def pq_bytes(columns, **about):
    metadata = {"geo": json.dumps({"columns": {"geom": about}})} if about else None
    pq.write_table(pa.table(columns, metadata=metadata), sink := io.BytesIO())
    return sink.getvalue()


def test_geoarrow_lines():
    data = pq_bytes({"geom": [[{"x": 0.0, "y": 0.0}, {"x": 2.0, "y": 4.0}]]}, encoding="linestring")
    assert read_table(data).frame.to_numpy().tolist() == [["LINESTRING (0 0, 2 4)", 2, 1]]


@pytest.mark.parametrize("code", [4326, 25832])
def test_shapes_survive_every_export(code):
    wkb, crs = shapely.to_wkb(points(code)), pyproj.CRS(code)
    result = at_100_m(pq_bytes({"FID": [7] * 5, "geom": wkb}, crs=crs.to_json_dict())).result
    back = pq.read_table(io.BytesIO(export(result, "parquet")))
    assert back["geom"].to_pylist() == wkb.tolist()
    assert pyproj.CRS(json.loads(back.schema.metadata[b"geo"])["columns"]["geom"]["crs"]) == crs
    assert (b"\n7,POINT (10 60)" if code == 4326 else b"\n7,SRID=25832;POINT (") in export(result, "csv")
    for name in ("csv", "parquet", "gpkg"):
        assert at_100_m(export(result, name)).labels.tolist() == PAIRS
    assert "POINT (" in read_table(export(result, "xlsx"), ReadOptions(sheet="Data")).frame["geom"][0]
    layers = read_table(export(result, "gpkg"))
    assert layers.sheets == ("rows", "outlines", "centres")
    assert (
        layers.frame["cluster"].tolist() == PAIRS and layers.geometries["geometry"].system == f"EPSG:{code}"
    )


def test_maps_keep_small_values_and_credit_the_towns_names():
    found = at_100_m(
        pd.DataFrame({"lat": [60] * 5 + [None], "lon": [*LONGITUDES, 1], "dose": 3.2e-11, "Dose": 1})
    )
    shapes = json.loads(export(found.result, "geojson", points=True))
    assert shapes["features"][-1]["properties"]["dose"] == 3.2e-11
    assert list(read_table(export(found.result, "gpkg")).cells.column_names[2:4]) == ["dose", "Dose_2"]
    for eps, names_a_town in [("100m", False), ("3km", True)]:  # two clusters have to go by their coordinates
        found = cluster(pd.DataFrame({"lat": 60, "lon": LONGITUDES}), eps=eps, min_points=2)
        files = [export(found.result, name) for name in ("geojson", "gpkg", "html")]
        files.append(export_table(found.clusters, "csv"))
        assert [b"under CC BY 4.0" in data for data in files] == [names_a_town] * 4


@pytest.mark.parametrize("name", ["a.las", "a.laz"])
def test_lidar_keeps_x_y_and_z_in_their_unit(tmp_path, name):
    cloud = laspy.create(point_format=3)
    cloud.header.offsets, cloud.header.scales = [5e5, 5.4e6, 0], [0.01] * 3
    cloud.header.add_crs(pyproj.CRS(25832))
    cloud.x, cloud.y, cloud.z = 5e5 + np.array([0, 0.8, 20, 20.8, 22.1]), np.full(5, 5.4e6), np.full(5, 0.35)
    cloud.gps_time = np.full(5, 3.3e8)
    cloud.write(path := tmp_path / name)
    found = cluster(path, eps="100cm", min_points=2)
    assert found.labels.tolist() == PAIRS and found.recipe.space.columns == ("x", "y", "z")
    assert found.frame["z"][0] == 0.35 and not found.result.features.table.dated
    with pytest.raises(InputError, match="damaged or cut off"):
        read_table(path.read_bytes()[:-40])
