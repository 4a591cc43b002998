"""The base map, tiles, outlines, the timeline and GeoJSON."""

import json

import numpy as np
import pandas as pd
import pytest
from small_tables import result_of, table_of

from dbscan_explorer.charts.axes import Axis
from dbscan_explorer.charts.base_map import base_map, countries
from dbscan_explorer.charts.canvas import Canvas, Subset
from dbscan_explorer.charts.outlines import ClusterOutlines
from dbscan_explorer.charts.projection import plane, project
from dbscan_explorer.charts.scatter import trace
from dbscan_explorer.charts.still import still_figure
from dbscan_explorer.charts.streets import provider_of, tiles
from dbscan_explorer.charts.sweep import single_fit
from dbscan_explorer.charts.theme import LIGHT, unpacked
from dbscan_explorer.charts.timeline import Timeline, Times
from dbscan_explorer.data.sources import Sample
from dbscan_explorer.exports import export
from dbscan_explorer.exports.geojson import to_geojson
from dbscan_explorer.home import HOME
from dbscan_explorer.summary import cluster_table

SIZE = (700, 500)


def on_globe(lat, lon, eps=500_000, **more):
    return result_of(table_of(lat=lat, lon=lon, **more), ["lat", "lon"], eps, 2, metric="haversine")


def canvas_of(lat, lon, window=None):
    return Canvas(project(on_globe(lat, lon).features), window, SIZE)


def country_at(lat, lon):
    y = Axis("", "latitude").position(np.array([lat]))[0]
    return countries(np.array([lon]), y + 1e-6, y - 1e-6, 1)[0, 0]


def vans(**space):
    table = Sample("vans").table()
    return result_of(table, ["latitude", "longitude"], 50, 8, metric="haversine", **space)


def timeline_of(result, group=None):
    return Timeline.of(Times.of(result.features), single_fit(result.features, result.recipe), group)


def test_land_sea_and_countries_are_where_they_belong():
    assert country_at(45.76, 4.84) == country_at(48.86, 2.35) != country_at(46.95, 7.45) > 0
    assert country_at(-29.5, 28.2) not in (0, country_at(-29, 24))  # Lesotho, within South Africa
    assert country_at(67, 179.99) == country_at(67, -179.99) == country_at(67, 180.01) == country_at(56, 38)
    assert country_at(-89, 0) == country_at(-89, 180) > 0
    assert [country_at(*sea) for sea in [(0, -30), (42, 51), (89, 0), (0, 180)]] == [0] * 4


def test_no_coast_leaks_into_the_sea_south_of_it():
    assert not countries(np.linspace(-180, 180, 50_001), -73, -73.1, 1).any()  # about 58.8° south


def test_towns_keep_apart_and_give_way_to_a_clusters_number():
    base = base_map(canvas_of([43, 51], [-3, 9]), LIGHT)
    left, right = base.canvas.window[:2]
    x, y = np.array([base.x, base.y]) * base.canvas.width / (right - left)
    halves = np.array([len(name) for name in base.names]) * 3.5
    apart = (np.abs(x - x[:, None]) > halves + halves[:, None]) | (np.abs(y - y[:, None]) > 16)
    assert {"Paris", "Lyon"} <= {*base.names} and (~apart).sum() == len(x)
    tag = trace(base.x[:1], base.y[:1], mode="text", text=["7"], textposition=["top right"])
    assert base.town_names([tag])["text"] == base.town_names([])["text"][1:]


def test_a_map_across_the_180th_meridian_has_towns_on_both_sides():
    assert {"Labasa", "Apia"} <= {*base_map(canvas_of([-22, -10], [174, -168]), LIGHT).names}


def test_only_a_map_has_a_base_map_and_the_report_has_it_too():
    assert base_map(Canvas(plane(np.eye(2)), None, SIZE), LIGHT) is None
    figure = still_figure(on_globe([43, 51, 47], [-3, 9, 8], 2e6))
    assert figure["layout"]["images"][0]["source"].startswith("data:image/png")
    assert "Paris" in figure["data"][0]["text"] and any(part.get("fill") for part in figure["data"])


def test_tiles_cover_the_view_and_wrap_round():
    provider = provider_of("http://key@127.0.0.1:9/{z}/{x}/{y}.png#<b>Ours")
    assert (provider.host, provider.credit) == ("127.0.0.1:9", "&lt;b&gt;Ours")
    found = tiles(canvas_of([0, 0], [179, -179], (160, 200, -1, 1)), provider)
    wanted = {f"http://key@127.0.0.1:9/4/{x}/{y}.png" for x in (15, 0) for y in (7, 8)}
    assert {tile["source"] for tile in found} == wanted
    assert "copyright" in provider_of("https://a.tile.openstreetmap.org/{z}/{x}/{y}.png").credit
    assert provider_of("none") is None and provider_of(None).host == "tile.openstreetmap.org"


@pytest.mark.parametrize("window", [(0, 1e-14, 0, 1e-14), (-1e9, 1e9, -1e9, 1e9), (5e3, 6e3, 5e3, 6e3)])
def test_any_window_gives_a_map_and_few_tiles(window):
    ground = base_map(canvas_of([0, 1], [0, 1], window), LIGHT, provider_of(None)).ground
    assert ground["land"]["source"] and len(ground["tiles"]) <= 30


@pytest.mark.parametrize("turn", np.arange(4) * np.pi / 2)
def test_a_crescent_across_the_meridian_has_one_outline_and_area_on_the_map_and_in_geojson(turn):
    rng = np.random.default_rng(0)
    angles, radii = turn + rng.uniform(0.5, 5.8, 2_000), rng.uniform(0.8, 1, 2_000)
    result = on_globe(radii * np.sin(angles), (radii * np.cos(angles) + 360) % 360 - 180)
    outline = json.loads(export(result, "geojson"))["features"][0]
    rings = [np.array(ring).T for (ring,) in outline["geometry"]["coordinates"]]
    areas = [(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2 * 111_195**2 for x, y in rings]
    assert len(rings) == (3 if turn in (0, np.pi) else 2) and min(areas) > 0
    assert sum(areas) == pytest.approx(outline["properties"]["area (m²)"], rel=1e-3)
    assert sum(areas) == pytest.approx(5.3 / 2 * (1 - 0.8**2) * 111_195**2, rel=0.1)
    canvas = Canvas(project(result.features), None, SIZE)
    (drawn,) = ClusterOutlines.of(result).traces(canvas, np.zeros(1, int), LIGHT)
    x = unpacked(drawn["x"])[:-1]
    assert (x.min(), x.max()) == pytest.approx(np.percentile(canvas.projection.coordinates[0], [0, 100]))


def test_geojson_can_hold_the_points_with_their_columns():
    times = pd.to_datetime(["2025-01-01 08:00", "2025-01-01 08:30", None, None])
    more = dict(kind=list("abcd"), cluster=[np.inf, 1, 2, 3], time=times)
    result = on_globe([1, 1, 50, np.nan], [350, 350, 0, 0], **more)
    outline, _, first, _, noise = json.loads(to_geojson(result, points=True))["features"]
    assert outline["properties"]["end"].startswith("2025-01-01T08:30:00")
    assert outline["properties"]["duration"] == "P0DT0H30M0S"
    assert first["geometry"] == {"type": "Point", "coordinates": [-10, 1]}
    facts = {"kind": "point", "kind_2": "a", "cluster": None, "cluster_2": 0, "point_type": "core"}
    assert first["properties"].items() >= facts.items()
    assert (noise["properties"]["cluster_2"], noise["properties"]["time"]) == (-1, None)


def test_the_timeline_of_the_vans_shows_their_true_stops():
    known = pd.read_csv(HOME / "sample_data" / "vans_stops.csv", parse_dates=["start", "end"])
    result = vans(within=(("time", 300),), by=("van",))
    timeline = timeline_of(result)
    order = timeline.clusters.argsort()
    assert [timeline.groups[row] for row in timeline.rows[order]] == known["van"].tolist()
    for found, column in [(timeline.starts, "start"), (timeline.ends, "end")]:
        assert pd.to_datetime(found[order], unit="s").tolist() == known[column].tolist()
    assert sorted(timeline_of(result, 1).clusters) == [*range(9, 18)]
    start = known["start"][10].timestamp()
    assert timeline.clusters[timeline.bar_at(start + 60, 1)] == 10 and timeline.bar_at(start - 300, 1) is None


def test_the_timeline_names_places_as_the_table_does():
    result = vans(within=(("time", 300),), by=("van",))
    timeline = timeline_of(result)
    places = [facts[2] for facts in timeline.facts(timeline.clusters.argsort()[:5])]
    assert places == cluster_table(result)["place"][:5].tolist()
    sentence = "Neighbours: up to 50 m over the Earth's surface, and within 5 minutes in time."
    assert result.method.eps_sentence(result.features, 50) == sentence
    assert b"their position. Neighbours also had to lie within 5 minutes in time." in export(result, "html")


def test_without_groups_the_largest_clusters_are_captioned_with_place_and_time():
    captions = timeline_of(vans()).drawn(LIGHT, 700)[0]["layout"]["annotations"]
    assert captions[0]["text"] == "<b>0</b> · 302 points · 1 km from Lyon 08, FR · 2025-03-04 07:00 to 12:11"
    assert captions[3]["text"] == "23 other clusters"  # 24 customers, the depot and the market


@pytest.mark.parametrize("eps", [1, 500_000])
def test_a_timeline_needs_neither_clusters_nor_every_time(eps):
    result = on_globe([0, 1, 40, 41], [0] * 4, eps, time=pd.to_datetime(["2025-01-01", None, None, None]))
    assert len(timeline_of(result).drawn(LIGHT, 390)[0]["data"][0]["base"]) == (eps > 1)
    assert Times.of(on_globe([0, 1], [0, 0]).features) is None


def test_a_canvas_of_one_group_is_fitted_to_it():
    points = np.array([[0.0, 0], [1, 1], [0.5, 0.5], [100, 100]])
    canvas = Canvas(plane(points), None, SIZE, subset=Subset(np.array([True, True, False, False])))
    assert canvas.points.tolist() == [0, 1] and canvas.window[3] < 2 and canvas.point_at(0.5, 0.5) is None


@pytest.mark.parametrize("space", [{}, {"scaling": "standard"}, {"metric": "haversine"}])
@pytest.mark.parametrize("y", [[0, 1e-323, 0], [1, 2, 3]])
def test_the_smallest_floats_can_be_drawn(space, y):
    result = result_of(table_of(x=[0, 1e-323, 2e-323], y=y), "xy", 1, 2, **space)
    assert Canvas(project(result.features), None, SIZE).count == 3
    assert b"Plotly.newPlot" in export(result, "html")
