import io
import json
import re
from functools import partial

import numpy as np
import pandas as pd
import pytest
from small_tables import PEOPLE, result_of, table_of

from dbscan_explorer.errors import InputError
from dbscan_explorer.exports import clash_sentence, export, export_table
from dbscan_explorer.names import RowNames
from dbscan_explorer.snippets import snippet
from dbscan_explorer.summary import cluster_table


def geojson_of(lat, lon, eps=500_000, names=None):
    result = result_of(table_of(lat=lat, lon=lon), ["lat", "lon"], eps, 2, metric="haversine")
    return json.loads(export(result, "geojson", names))["features"]


def signed_area(ring):
    x, y = np.array(ring).T
    return (x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2


@pytest.mark.parametrize(
    ("format_name", "read"),
    [("csv", pd.read_csv), ("xlsx", partial(pd.read_excel, engine="openpyxl")), ("parquet", pd.read_parquet)],
)
def test_row_formats_read_back(format_name, read):
    names = RowNames.none(9).assign(np.array([8]), "odd")
    frame = read(io.BytesIO(export(result_of(table_of(PEOPLE), PEOPLE, 3, 2), format_name, names)))
    assert frame.cluster.tolist() == [0] * 4 + [1] * 4 + [-1]
    assert frame.iloc[8].tolist() == [170, 42, -1, "noise", "odd"]


def test_a_clash_of_names_is_told():
    result = result_of(table_of(x=[1], cluster=[5]), "x", 1, 1)
    assert '"cluster_2"' in clash_sentence(result.features.table, result.columns())
    assert clash_sentence(table_of(x=[1]), result.columns()) is None


def test_geojson_has_an_anticlockwise_outline_and_a_centre_longitude_first():
    names = RowNames.none(5).assign(np.arange(5), "bay")
    outline, centre = geojson_of([-1, -1, 1, 1, 0], [10, 12, 10, 12, 11], names=names)
    (ring,) = outline["geometry"]["coordinates"]
    assert len(ring) == 5 and ring[0] == ring[-1] and signed_area(ring) == 4
    assert centre["geometry"] == {"type": "Point", "coordinates": [11, 0]}
    facts = {"kind": "centre", "cluster": 0, "name": "bay", "size": 5, "core": 5}
    assert centre["properties"].items() >= facts.items()


@pytest.mark.parametrize("seed", range(10))
def test_outlines_across_the_180th_meridian_are_cut_and_lose_no_area(seed):
    lat, east = np.random.default_rng(seed).integers(-3, 4, (2, 12)) / 3
    (whole,) = geojson_of(lat, east)[0]["geometry"]["coordinates"]
    geometry = geojson_of(lat, np.where(east > 0, east - 180, east + 180))[0]["geometry"]
    rings = [ring for (ring,) in geometry["coordinates"]]
    assert geometry["type"] == "MultiPolygon" and np.abs(np.vstack(rings)).max() == 180
    assert all(ring[0] == ring[-1] and signed_area(ring) > 0 for ring in rings)
    assert sum(map(signed_area, rings)) == pytest.approx(signed_area(whole))


@pytest.mark.parametrize(
    ("lat", "lon", "kind", "coordinates"),
    [
        ([5, 5], [7, 7], "Point", [7, 5]),
        ([5, 5], [350, 350], "Point", [-10, 5]),
        ([60.1, 60.2, 60.3], [0.1, 0.2, 0.3], "LineString", [[0.1, 60.1], [0.3, 60.3]]),
        ([0, 2], [179, -179], "MultiLineString", [[[179, 0], [180, 1]], [[-180, 1], [-179, 2]]]),
    ],
)
def test_clusters_without_area_are_points_and_lines(lat, lon, kind, coordinates):
    assert geojson_of(lat, lon)[0]["geometry"] == {"type": kind, "coordinates": coordinates}


def test_geojson_of_noise_is_empty_and_of_a_plane_is_refused():
    assert geojson_of([0, 50], [0, 50]) == []
    with pytest.raises(InputError, match="latitude"):
        export(result_of(table_of(PEOPLE), PEOPLE, 3, 2), "geojson")


@pytest.mark.parametrize("eps", [0.1, 3])
def test_the_report_stands_alone_and_keeps_text_as_text(eps):
    markup = "</script><img src=x id=injected>"
    table = table_of({markup: PEOPLE["height_cm"], "y": PEOPLE["weight_kg"], "note": [markup] * 9})
    names = RowNames.none(9).assign(np.arange(9), markup)
    page = export(result_of(table, [markup, "y"], eps, 2), "html", names).decode()
    outside_scripts, scripts = re.subn(r"(?s)<script>.*?</script>", "", page)
    assert scripts == 2 and "Plotly.newPlot" in page and "<img src=x" not in page
    assert "&lt;img src=x" in outside_scripts and "http:" not in outside_scripts
    assert ("2 clusters" if eps == 3 else "Every row is noise") in outside_scripts


@pytest.mark.parametrize(("write", "name"), [(export, "json"), (snippet, "R")])
def test_an_unknown_format_or_language_is_refused_with_the_known_ones(example_result, write, name):
    with pytest.raises(InputError, match=f'"{name}". There are '):
        write(example_result, name)


def test_scores_and_the_byte_order_mark_come_only_when_asked_for(example_result):
    plain, scored = export(example_result, "csv"), export(example_result, "csv", scores=True)
    assert export(example_result, "excel.csv") == b"\xef\xbb\xbf" + plain
    assert plain.splitlines()[0] == b"x,kind,cluster,point_type"
    assert pd.read_csv(io.BytesIO(scored)).iloc[-1, 4:].round(2).to_dict() == {
        "outlier_score": 0.71,
        "nearest_cluster": 1,
        "distance_to_cluster": 19,
    }


@pytest.mark.parametrize("eps", [0.1, 3])
@pytest.mark.parametrize(
    ("name", "read"),
    [("csv", pd.read_csv), ("xlsx", partial(pd.read_excel, engine="openpyxl")), ("parquet", pd.read_parquet)],
)
def test_the_table_of_clusters_reads_back_even_if_empty(eps, name, read):
    table = cluster_table(result_of(table_of(PEOPLE), PEOPLE, eps, 2))
    back = read(io.BytesIO(export_table(table, name)))
    assert list(back) == list(table) and back["size"].tolist() == ([4, 4] if eps == 3 else [])
