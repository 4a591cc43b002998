"""Local time, dates in their usual forms, and a timeline of many clusters."""

import io
import json
import sqlite3
from base64 import b64decode
from contextlib import closing
from datetime import date

import numpy as np
import openpyxl
import pandas as pd
import pytest
from PIL import Image

from dbscan_explorer import cluster, read_table
from dbscan_explorer.charts.profiles import heat_map
from dbscan_explorer.charts.projection import project
from dbscan_explorer.charts.sweep import single_fit
from dbscan_explorer.charts.theme import LIGHT
from dbscan_explorer.charts.timeline import Timeline, Times
from dbscan_explorer.errors import InputError
from dbscan_explorer.exports import export, export_table
from dbscan_explorer.exports.files import PLACE_TABLE, File
from dbscan_explorer.names import RowNames
from dbscan_explorer.snippets import plain_csv
from dbscan_explorer.summary import listings
from dbscan_explorer.summary.overview import overview
from dbscan_explorer.summary.profiles import profile

FIRST = pd.date_range("2024-03-01 23:58", periods=5, freq="min")
TWICE = FIRST.append(FIRST + pd.Timedelta("1D"))  # two visits to one spot, each across midnight
SECONDS = TWICE.as_unit("s").astype("int64")


def spot(**columns):
    return pd.DataFrame({"lat": 35.0, "lon": 139.0, **columns}).to_csv(index=False).encode()


def visits(data, **options):
    return cluster(data, eps="9m", min_points=1, **options)


def timeline_of(result):
    return Timeline.of(Times.of(result.features), single_fit(result.features, result.recipe))


@pytest.mark.parametrize(
    ("column", "written"),
    [
        ("timestamp", {"timestamp": SECONDS}),
        ("time", {"time": SECONDS * 1000}),
        ("seen", {"seen": SECONDS * 1000}),
        ("time", {"time": SECONDS / 86_400 + 25_569}),
        ("seen", {"seen": TWICE.strftime("%Y%m%d%H%M%S")}),
        ("seen", {"seen": TWICE.strftime("%Y%m%d_%H%M%S")}),
        ("time", {"time": TWICE.strftime("%Y-%m-%d %H:%M")}),
        ("time", {"date": TWICE.strftime("%Y-%m-%d"), "time": TWICE.strftime("%H:%M:%S")}),
        ("date", {"date": TWICE.strftime("%Y%m%d"), "time": TWICE.strftime("%H:%M")}),
        ("day", {part: getattr(TWICE, part) for part in ("year", "month", "day", "hour", "minute")}),
    ],
)
def test_every_form_gives_the_same_visits(column, written):
    for data in (spot(**written), pd.read_csv(io.BytesIO(spot(**written)))):
        found = visits(data, within={column: "2min"})
        assert found.labels.tolist() == [0] * 5 + [1] * 5
        assert found.clusters["start"].dt.tz_localize(None).tolist() == [TWICE[0], TWICE[5]]
        assert found.settings["within"].startswith("2 minutes")
        assert cluster(data, recipe=found.recipe).labels.equals(found.labels)
    rows = export(visits(spot(**written)).result, "csv").decode().splitlines()
    assert [row.rsplit(",", 2)[0] for row in rows] == spot(**written).decode().splitlines()


def test_bare_numbers_and_stored_recipes_keep_the_columns_own_unit():
    data = spot(time=SECONDS * 1000)
    assert visits(data, within="time=5min").recipe.space.within == (("time", 300_000),)
    assert [len(visits(data, within={"time": limit}).clusters) for limit in (300, 300_000)] == [10, 2]
    assert visits(data, range="time=..2024-03-01").labels.count() == 2
    assert visits(data, range={"time": (None, SECONDS[2] * 1000)}).labels.count() == 3
    apart = spot(date=TWICE.strftime("%Y-%m-%d"), time=TWICE.strftime("%H:%M:%S"))
    stored = {"space": {"columns": ["lat"], "within": [["time", 300]]}, "eps": 1, "min_points": 1}
    assert cluster(apart, recipe=stored).labels.tolist() == [0, 0, 1, 1, 1] * 2


@pytest.mark.parametrize("numbers", [np.arange(10), 36_000 + np.arange(10) / 4])
def test_other_numbers_stay_numbers(numbers):
    assert not read_table(spot(time=numbers)).dated
    with pytest.raises(InputError, match="names no unit"):
        visits(spot(time=numbers), within="time=5min")


@pytest.mark.parametrize("column", ["date", "time"])
def test_an_open_order_of_day_and_month_is_the_reason_for_the_refusal(column):
    data = spot(date=TWICE.strftime("%d/%m/%Y"), time=TWICE.strftime("%H:%M"))
    for given in (data, pd.read_csv(io.BytesIO(data))):
        with pytest.raises(InputError, match="the day or the month first"):
            visits(given, within={column: "5min"})
    assert len(visits(data, within={column: "5min"}, date_order="dmy").clusters) == 2


def test_two_digit_years_and_spans_of_hours():
    soon = f"03/31/{date.today().year % 100 + 1}"
    text = (
        f"born,joined,expiry,open\n03/31/55,03/31/55,03/31/55,2024-03-01 09:00-10:00\n{soon},{soon},{soon},"
    )
    frame = read_table(f"{text}2024-03-01 10:00-11:30\n".encode()).frame
    assert [day.year for day in frame.iloc[0, :3]] == [1955, 1955, 2055]
    assert frame["joined"][1].year - frame["born"][1].year == 100
    assert frame["open"][0] == "2024-03-01 09:00-10:00"


def test_each_time_keeps_its_offset_and_durations_stay_true():
    times = ["2024-03-31T01:50:00+01:00", "2024-03-31T03:10:00+02:00", "2024-04-01T00:30:00+02:00"]
    found = visits(spot(time=times), within="time=30min")
    stop = found.clusters.iloc[0]
    assert [stop["start"].isoformat(), stop["end"].isoformat(), stop["duration"].seconds] == [
        *times[:2],
        1200,
    ]
    assert [stamp.isoformat() for stamp in found.frame["time"]] == times
    assert json.loads(export(found.result, "geojson"))["features"][0]["properties"]["end"] == times[1]
    assert b"01:50:00+01:00,2024-03-31 03:10:00+02:00" in export_table(found.clusters, "csv")
    assert b"03:10:00+02:00" in plain_csv(found.result.features.table)
    assert "03:10" in listings.all_rows(found.result.features.table, {}).rows["time"][1].as_py()
    assert (
        overview(found.result, RowNames.none(3))
        .phrases[0]
        .startswith("20 minutes, 2024-03-31 01:50 to 03:10")
    )
    assert visits(spot(time=times), range="time=2024-03-31..2024-03-31").labels.count() == 2
    joined = visits([spot(time=times[:1]), spot(time=times[1:])], within="time=30min")
    assert joined.clusters["end"][0].isoformat() == times[1]


def test_a_day_is_each_rows_own_where_zones_are_mixed():
    data = spot(time=["2024-06-01T08:00+09:00", "2024-06-01T22:00-07:00", "2024-06-02T01:00+09:00"])
    found = visits(data, range="time=2024-06-01..2024-06-01")
    assert cluster(data, recipe=found.recipe).labels.notna().tolist() == [True, True, False]
    assert found.settings["rows"] == "time from 2024-06-01 up to 2024-06-01 23:59:59"
    assert found.clusters["end"][0].isoformat() == "2024-06-01T22:00:00-07:00"


def test_utc_is_marked_and_can_be_shown_in_another_zone():
    data = spot(time=TWICE.strftime("%Y-%m-%dT%H:%M:%SZ"))
    assert (
        visits(data, range="time=2024-03-02 00:01..").settings["rows"] == "time from 2024-03-02 00:01:00 UTC"
    )
    for given in (data, pd.DataFrame({"lat": 35.0, "lon": 139.0, "time": TWICE.tz_localize("UTC")})):
        found = visits(given, time_zone="asia/tokyo", range="time=2024-03-02..2024-03-02")
        assert found.labels.count() == 5 and found.clusters["start"][0].hour == 8
        assert found.recipe.space.filters[0].low == pd.Timestamp("2024-03-02", tz="Asia/Tokyo").timestamp()
        assert cluster(given, recipe=found.recipe).clusters["start"][0].hour == 8
    assert visits(data, time_zone="+09:00", keep="time=2024-03-02 08:58").labels.count() == 1
    ticks = timeline_of(found.result).drawn(LIGHT, 700)[0]["layout"]["xaxis"]["ticktext"]
    assert ticks[0].startswith("08:58") and any("Asia/Tokyo" in tick for tick in ticks)
    with pytest.raises(InputError, match="no time zone"):
        visits(data, time_zone="../Tokyo")


@pytest.mark.parametrize(
    "written",
    [
        {"time": TWICE},
        {"time": SECONDS / 86_400 + 25_569},
        {"date": TWICE.strftime("%Y-%m-%d"), "time": TWICE.strftime("%H:%M:%S")},
    ],
)
def test_times_without_a_zone_are_moved_only_once_they_are_said_to_be_in_utc(written):
    data, options = spot(**written), {"time_zone": "America/Lima", "range": "time=2024-03-01..2024-03-01"}
    unmoved = visits(data, **options)
    assert unmoved.labels.count() == 2 and "say so with --utc" in unmoved.result.features.table.summary
    for given in (data, pd.read_csv(io.BytesIO(data))):
        found = visits(given, utc=True, **options)
        for each in (found, cluster(given, recipe=found.recipe)):
            assert each.labels.count() == 5
            assert each.clusters["start"][0].isoformat() == "2024-03-01T18:58:00-05:00"


def test_utc_reaches_further_files_and_leaves_days_and_stated_zones():
    files = [spot(time=[at], born=["1990-05-01"]) for at in ("2024-03-01 12:00", "2024-03-02 00:00")]
    rows = visits(files, utc=True, time_zone="-05:00").result.features.table.local_rows()
    assert rows["time"].dt.hour.tolist() == [7, 19] and rows["born"][0] == pd.Timestamp("1990-05-01")
    assert visits(spot(time=["2024-03-01T12:00+09:00"]), utc=True).clusters["start"][0].hour == 12
    with pytest.raises(InputError, match="True or False"):
        visits(files, utc="no")


@pytest.mark.parametrize("data", [spot(time=TWICE), pd.DataFrame({"lat": 35.0, "lon": 139.0, "time": TWICE})])
def test_files_mark_utc_and_have_the_local_time_of_the_screen(data, tmp_path):
    result = visits(data, utc=True, time_zone="America/Lima").result
    titles, cells = openpyxl.load_workbook(io.BytesIO(export(result, "xlsx")))["Data"][1:2]
    assert (cells[2].value.hour, cells[2].number_format) == (23, 'yyyy-mm-dd hh:mm:ss "UTC"')
    assert (cells[3].value.hour, titles[3].value) == (18, "time (America/Lima)")
    assert read_table(export(result, "xlsx")).frame["time"][0] == TWICE[0]
    assert pd.read_parquet(io.BytesIO(export(result, "parquet")))["time"][0] == TWICE.tz_localize("UTC")[0]
    (path := tmp_path / "a.gpkg").write_bytes(export(result, "gpkg"))
    with closing(sqlite3.connect(path)) as database:
        found = database.execute('SELECT time, "time (America/Lima)", start FROM "rows", centres').fetchone()
    assert [text.replace(".000", "")[11:] for text in found] == ["23:58:00Z", *["18:58:00-05:00"] * 2]


def test_ids_codes_and_bearings_of_ships_are_no_quantities():
    ships = {"lat": [35.0, 36.0], "MMSI": [1234, 367000140], "unit": [861234567, 869876543]}
    ships |= {"Heading": [1.5, 359.5], "VesselType": [31, 60]}
    data = spot(time=np.tile(TWICE, 4), **{name: np.repeat(values, 20) for name, values in ships.items()})
    assert visits(data).clusters["set apart by"].tolist() == ["VesselType 31", "VesselType 60"]
    assert visits(data, by="MMSI").groups.columns[-1] == "clusters per km²"
    assert cluster(data, by="MMSI", stops="3min").groups.columns[-1] == "median area (m²)"


def test_a_stop_names_its_ship_and_says_when_the_recording_cuts_it_off():
    times, north = pd.date_range("2024-03-01", periods=9, freq="5min"), [35, 35, 35, 36, 36, 36, 37, 37, 37]
    ships = {"MMSI": np.repeat([11, 22], 9), "VesselName": np.repeat(["Rosy", "Tern"], 9)}
    result = cluster(spot(time=np.tile(times, 2), lat=north * 2, **ships), by="MMSI", stops="10min").result
    found = overview(result, RowNames.none(18))
    assert [phrase.split(", 2024")[0] for phrase in found.phrases[:3]] == [
        f"MMSI 11, Rosy; {span}" for span in ("at least 10 minutes", "10 minutes", "at least 10 minutes")
    ]
    assert not {"MMSI", "VesselName"} & {line.column for line in found.profile.lines}


def test_zooming_to_a_stop_of_a_few_metres_shows_its_surroundings():
    features = visits(spot(lon=[139, 139.00001]), columns="lat,lon", metric="haversine").result.features
    west, east, *_ = project(features).window_around(slice(None), least=0.001)
    assert (west, east) == pytest.approx((138.999, 139.00101), abs=1e-6)


def test_the_file_of_places_has_their_names():
    result, names = cluster(spot(time=TWICE), stops="3min", eps="50m").result, RowNames.none(10)
    file = File("csv", PLACE_TABLE).write(result, names.assign(np.arange(10), "Depot"))
    assert pd.read_csv(io.BytesIO(file))["name"].tolist() == ["Depot"]


def test_a_zone_may_be_written_with_spaces():
    assert visits(spot(time=TWICE), utc=True, time_zone="america/new york").clusters["start"][0].hour == 18


def test_a_timeline_draws_every_cluster_and_zooms_to_one():
    hours = np.tile(np.arange(0, 336, 2), 6)
    times = pd.Timestamp("2024-03-01") + pd.to_timedelta(hours, "h")
    found = visits(spot(time=times, van=np.arange(6).repeat(168)), within="time=5min", by="van")
    timeline = timeline_of(found.result)
    image = timeline.drawn(LIGHT, 700)[1]
    pixels = np.array(Image.open(io.BytesIO(b64decode(image["source"].partition(",")[2])))) > 0
    middles = pixels[len(pixels) // 12 :: len(pixels) // 6].astype(int)
    assert (np.diff(middles) == 1).sum(axis=1).tolist() == [168] * 6
    figure, image = timeline.drawn(LIGHT, 700, window=(times[9].timestamp() - 60, times[9].timestamp() + 60))
    assert image is None and len(figure["data"][0]["base"]) == 6


def test_the_heat_map_shortens_its_times():
    found = visits(spot(time=TWICE), within="time=5min")
    assert heat_map(profile(found.result), LIGHT)["data"][0]["text"][0][:2] == ["2 Mar", "3 Mar"]


def test_only_dates_from_several_columns_are_said_to_be_put_together():
    assert read_table(spot(time=SECONDS)).summary.endswith('"time" also read as dates, times in UTC.')
    apart = spot(date=TWICE.strftime("%Y-%m-%d"), time=TWICE.strftime("%H:%M:%S"))
    assert read_table(apart).summary.endswith('line 1, dates put together in "date + time".')
