"""Stops and their places, from the options to the files."""

import io
import json

import numpy as np
import pandas as pd
import pyogrio
import pytest

from dbscan_explorer import cluster
from dbscan_explorer.charts.canvas import Canvas
from dbscan_explorer.charts.projection import project
from dbscan_explorer.charts.scatter import cluster_tags
from dbscan_explorer.charts.theme import LIGHT
from dbscan_explorer.cli import main
from dbscan_explorer.defaults.tracks import track_columns
from dbscan_explorer.errors import InputError
from dbscan_explorer.exports import export, export_table
from dbscan_explorer.home import HOME
from dbscan_explorer.names import RowNames
from dbscan_explorer.summary import listings
from dbscan_explorer.summary.members import largest_clusters
from dbscan_explorer.tables import table_from_frame
from tests.explorer.test_map import timeline_of

ASLEEP = HOME / "sample_data" / "vans_asleep.csv"
KNOWN = pd.read_csv(HOME / "sample_data" / "vans_stops.csv", parse_dates=["start", "end"])
FIXES = pd.read_csv(ASLEEP, parse_dates=["time"])


def test_sleeping_trackers_give_their_true_stops_with_nothing_else_chosen():
    found = cluster(ASLEEP, stops="5min")
    assert (
        found.clusters[["group", "start", "end"]].to_numpy().tolist() == KNOWN.iloc[:, :3].to_numpy().tolist()
    )
    assert 'in order of "time", for each "van"' in found.settings["method"]
    assert found.recipe.space.time == "time" and found.recipe.space.by == ("van",)
    assert cluster(ASLEEP, recipe=found.recipe).labels.equals(found.labels)
    assert len(cluster(ASLEEP, recipe=found.recipe, stops="20min").clusters) == (
        (KNOWN["end"] - KNOWN["start"] >= "20min").sum()
    )


def parked_and_driving():
    """The van is parked from 08:00 to 11:00, with two fixes, and then drives for an hour, with six."""
    minutes = [0, *range(180, 241, 10)]
    times = pd.Timestamp("2025-03-04 08:00", tz="Europe/Paris") + pd.to_timedelta(minutes, "min")
    van = pd.DataFrame({"lat": 45.5 + np.array([0, *range(7)]) / 10, "lon": 4.5, "time": times, "van": "a"})
    return cluster(
        pd.concat([van, van[2:].assign(van="b")]), columns="lat,lon", by="van", stops="30min", eps="50m"
    )


def test_a_vehicles_share_in_stops_is_of_its_time_and_not_of_its_fixes():
    groups = parked_and_driving().groups
    assert groups[["hours in stops", "share of time in stops"]].to_numpy().tolist() == [[3, 0.75], [0, 0]]


def test_excel_and_a_gis_can_count_with_the_times_of_stops(tmp_path):
    result = parked_and_driving().result
    sheets = pd.read_excel(io.BytesIO(export(result, "xlsx")), None, engine="openpyxl")
    assert sheets["Clusters"]["end (Europe/Paris)"].tolist() == [pd.Timestamp("2025-03-04 11:00")]
    assert sheets["Places"]["first visit (Europe/Paris)"].tolist() == [pd.Timestamp("2025-03-04 08:00")]
    (path := tmp_path / "stops.gpkg").write_bytes(export(result, "gpkg"))
    for layer, field in [("outlines", "duration (s)"), ("places", "total stay (s)")]:
        assert pyogrio.read_arrow(path, layer)[1][field].to_pylist() == [3 * 3600]


def test_the_longest_stops_come_first():
    assert largest_clusters(cluster(ASLEEP, stops="5min").result, 1) == [
        (KNOWN["end"] - KNOWN["start"]).argmax()
    ]


def test_the_map_and_the_timeline_mark_the_longest_stops_whatever_their_fixes():
    # Of 60 stops, each lasts a minute longer than the one before. The first three have more fixes.
    fixes = [
        (
            45 + stop / 100,
            5 + stop % 8 / 10,
            pd.Timestamp(2025, 1, 1) + pd.Timedelta(hours=2 * stop, minutes=at),
        )
        for stop in range(60)
        for at in np.linspace(0, 10 + stop, 5 if stop < 3 else 2)
    ]
    result = cluster(pd.DataFrame(fixes, columns=["lat", "lon", "time"]), stops="5min", eps="50m").result
    canvas = Canvas(project(result.features), None, (900, 600))
    assert cluster_tags(canvas, result, LIGHT)["text"] == ["59", "58", "57"]
    assert timeline_of(result).clusters[:3].tolist() == [59, 58, 57]


def test_places_gather_the_stops_of_all_vans():
    found = cluster(ASLEEP, stops="5min", eps="50m")
    depot = KNOWN[KNOWN["latitude"] == 45.735]
    stays, first = depot["end"] - depot["start"], found.places.iloc[0]
    assert sorted(found.places["visits"]) == [1] * 24 + [4, 8]
    assert first.iloc[1:7].tolist() == [
        8,
        4,
        stays.sum(),
        stays.median(),
        *depot["start"].agg(["min", "max"]),
    ]
    assert first.iloc[-2:].tolist() == pytest.approx([45.735, 4.885], abs=1e-4)
    assert found.clusters.index[found.clusters["place number"] == 0].tolist() == depot.index.tolist()


def test_the_places_are_in_the_files(tmp_path):
    out, places = tmp_path / "stops.geojson", tmp_path / "places.csv"
    main(["cluster", str(ASLEEP), "--stops", "5min", "-o", str(out), "--places", str(places)])
    shapes = [
        shape for shape in json.loads(out.read_text())["features"] if shape["properties"]["kind"] == "place"
    ]
    assert len(shapes) == len(pd.read_csv(places)) == 26
    assert shapes[0]["geometry"]["coordinates"] == pytest.approx([4.885, 45.735], abs=1e-4)
    result = cluster(ASLEEP, stops="5min").result
    assert len(pd.read_excel(io.BytesIO(export(result, "xlsx")), "Places", engine="openpyxl")) == 26
    assert b"36 stops at 26 places" in export(result, "html")


def test_places_are_shown_with_their_stops_names_and_plain_durations():
    result = cluster(ASLEEP, stops="5min", eps="50m").result
    names = RowNames.none(len(FIXES)).assign(result.features.rows[result.clustering.labels == 0], "Depot")
    shown, stays = listings.places(result, names).rows, (KNOWN["end"] - KNOWN["start"]).dt.total_seconds()
    assert shown["name"].to_pylist() == ["Depot"] + [""] * 25
    assert shown["total stay (minutes)"][0].as_py() == stays[KNOWN["latitude"] == 45.735].sum() / 60
    page = export(result, "html", names).decode().partition("<script>")[0]
    assert "0 days" not in page and "oddest rows" not in page


def test_without_any_stop_the_tables_are_empty():
    found = cluster(ASLEEP, stops="9h")
    assert (len(found.clusters), len(found.places)) == (0, 0)
    assert b"0 stops" in export(found.result, "html") and export(found.result, "geojson")


def test_the_vehicle_is_found_whatever_its_name_and_bare_numbers_keep_their_unit():
    fixes = FIXES.rename(columns={"van": "who"}).assign(time=FIXES["time"].dt.as_unit("ms").astype("int64"))
    fixes = fixes.assign(load=np.arange(len(fixes)) % 3).sample(frac=1, random_state=0)
    found = cluster(fixes, stops=300_000, eps="50m")
    assert found.recipe == cluster(fixes, stops="5min", eps="50m").recipe
    assert (found.recipe.space.by, len(found.clusters)) == (("who",), 36)
    assert cluster(fixes, stops="5min", by="").recipe.space.by == ()


def test_only_tracks_are_offered_stops():
    position, shuffled = ("latitude", "longitude"), np.random.default_rng(0).permutation(FIXES["time"])
    found = track_columns(table_from_frame(FIXES.assign(due=shuffled).iloc[:, ::-1], ""), None, position)
    assert (found.time, found.by, found.is_likely) == ("time", ("van",), True)
    assert not track_columns(table_from_frame(FIXES.assign(time=shuffled), ""), None, position).is_likely


def test_the_vehicle_wins_over_its_trips():
    flights = FIXES.rename(columns={"van": "icao24"}).assign(flight_id=np.arange(len(FIXES)) // 30)
    found = track_columns(table_from_frame(flights, ""), None, ("latitude", "longitude"))
    assert found.by == ("icao24",)


def test_a_new_fix_joins_a_stop_of_its_own_van_and_time():
    new = FIXES.iloc[[0, 0, 0]].assign(van=["van 1", "van 9", "van 1"])
    new["time"] += pd.to_timedelta([1, 1, 600], "min")
    assert cluster(FIXES, stops="5min").predict(new).tolist() == [0, -1, -1]


@pytest.mark.parametrize(
    ("data", "options", "words"),
    [
        (FIXES.drop(columns="time"), {"stops": "5min"}, "Name the column of times"),
        (FIXES, {"stops": "5min", "normal": "time=..2025-03-04 09:00"}, "cannot be combined with a normal"),
        (FIXES, {"stops": 0}, "must be above 0"),
        (FIXES, {"stops": "5kg"}, "cannot be turned into"),
        (FIXES, {"stops": "5min", "time": "van"}, "holds text"),
        (FIXES, {"stops": "5min", "min_points": 3}, "needs"),
        (FIXES, {"stops": "5min", "method": "dbscan"}, "needs"),
    ],
)
def test_refusals(data, options, words):
    with pytest.raises(InputError, match=words):
        cluster(data, **options)


@pytest.mark.parametrize(("every", "hours"), [("20s", 1 / 6), ("30min", 1), ("67min", 3), ("7D", 336)])
def test_the_suggested_stay_spans_two_intervals_between_fixes(every, hours):
    times = pd.date_range("2025-01-01", periods=50, freq=every)
    fixes = pd.DataFrame({"lat": np.arange(50) // 10, "lon": 5.5, "time": times})
    assert cluster(fixes, columns="lat,lon", method="stops").recipe.stops == pytest.approx(hours * 3600)


def test_the_report_on_stops_has_no_episodes():
    fixes = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 2)), columns=["x", "y"])
    fixes.loc[200:215] += 90
    fixes["time"] = pd.date_range("2025-01-01", periods=400, freq="min")
    given = {"columns": "x,y", "eps": 10}
    assert b"The oddest episodes" in export(cluster(fixes, **given).result, "html")
    assert b"The oddest episodes" not in export(cluster(fixes, stops="10min", **given).result, "html")


def test_a_column_of_times_is_written_in_one_format():
    times = pd.to_datetime(["2025-01-01 10:00:00", "2025-01-01 10:00:00.25"], format="ISO8601").as_unit("ms")
    written = export_table(pd.DataFrame({"start": times.floor("s"), "end": times}), "csv")
    assert written.splitlines()[1] == b"2025-01-01 10:00:00,2025-01-01 10:00:00.000"
