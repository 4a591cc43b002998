"""Places in their usual forms become latitude and longitude, and exports keep them as they came."""

import io
import struct

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from dbscan_explorer import read_table
from dbscan_explorer.tables import Place, to_csv, to_parquet, to_xlsx
from dbscan_explorer.tables.place_names import axis_of

WKB = struct.pack("<BIdd", 1, 1, -74.01, 40.7125)


def csv(**columns):
    return pd.DataFrame({name: [cell] * 3 for name, cell in columns.items()}).to_csv(index=False).encode()


def place_in(table):
    (place,) = table.places
    assert (axis_of(place.latitude), axis_of(place.longitude)) == ("latitude", "longitude")
    return pytest.approx((table.frame[place.latitude][0], table.frame[place.longitude][0]))


@pytest.mark.parametrize(
    "cells",
    [
        {"the_geom": "POINT (-74.01 40.7125)"},
        {"a": "SRID=4326;Point Z(-74.01 40.7125 3)"},
        {"a": '{"type": "Point", "coordinates": [-74.01, 40.7125]}'},
        {"a": "{'coordinates': [-74.01, 40.7125], 'type': 'Point'}"},
        {"a": "{'latitude': '40.7125', 'longitude': '-74.01'}"},
        {"a": WKB.hex()},
        {"a": struct.pack("<BIIdd", 1, 0x20000001, 4326, -74.01, 40.7125).hex().upper()},
        {"Location": "(40.7125, -74.01)"},
        {"Location 1": "12 Main St (rear)\nNew York, NY\n(40.7125, -74.01)"},
        {"coords": "[40.7125,-74.01]"},
        {"GPS": "40.7125 -74.01"},
        {"Koordinaten": "40,7125; -74,01"},
        {"geo_point_2d": "40,7125, -74,01"},
        {"lon_lat": "-74.01, 40.7125"},
        {"lnglat": "-74.01|40.7125"},
        {"a": "40°42'45\"N 74°00'36\"W"},
        {"a": "W74 00.6 N40 42.75"},
        {"a": "40.7125° N, 74.01° W"},
        {"lat": "40.7125N", "lon": "74.01W"},
        {"lat": "n 40,7125", "lon": "74,01 West"},
        {"Latitude": "40° 42′ 45″", "Longitude": "-74° 0′ 36″"},
        {"lat": "40:42:45", "lng": "-74:00:36"},
        {"lat": "40 42 45 N", "long": "074-00-36W"},
        {"GPSLatitude": "40 deg 42' 45.00\" N", "GPSLongitude": "74d00m36sW"},
        {"y": "40.7125N", "x": "74.01W"},
        {"a": "40°42.75'N", "b": "74°00.6'W"},
        {"latitudeE7": 407125000, "longitudeE7": -740100000},
        {"lat_e6": 40712500, "lng_e6": -74010000},
    ],
    ids=lambda cells: str(next(iter(cells.values())))[:30],
)
def test_spellings(cells):
    data = csv(n=1.5, **cells)
    table = read_table(data)
    assert place_in(table) == (40.7125, -74.01)
    assert table.cells.to_pylist()[0] == {"n": "1.5"} | {name: str(cell) for name, cell in cells.items()}
    assert to_csv(table, {}).replace(b"'-", b"-") == data.replace(b"'-", b"-")
    for written in (pq.read_table(io.BytesIO(to_parquet(table, {}))), read_table(to_xlsx(table, {})).cells):
        assert {name: str(cell) for name, cell in written.to_pylist()[0].items()} == table.cells.to_pylist()[
            0
        ]
    assert not table.is_plain_csv
    assert all(len(table.cells_of(name)) == 3 for name in table.frame)


@pytest.mark.parametrize(
    ("name", "cell"),
    [("geometry", WKB), ("location", [40.7125, -74.01]), ("at", {"lat": 40.7125, "lng": -74.01})],
)
def test_typed_cells(name, cell):
    assert place_in(read_table(pd.DataFrame({name: [cell, None]}).to_parquet())) == (40.7125, -74.01)


def test_a_geojson_point_within_a_record():
    data = b'[{"location": {"type": "Point", "coordinates": [10.5, 50.5]}}]'
    assert place_in(read_table(data)) == (50.5, 10.5)


def test_the_range_settles_the_order():
    table = read_table(csv(location="-122.4, 37.8"))
    assert place_in(table) == (37.8, -122.4)
    assert "longitude first" in table.summary


def test_the_hemisphere_in_a_column_of_its_own():
    frame = read_table(b"lat,ns,lon,ew\n33.9,S,151.2,E\n40.7,N,74.0,W\n").frame
    assert frame[["lat", "lon"]].to_numpy().tolist() == [[-33.9, 151.2], [40.7, -74]]


def test_a_sign_holds_for_the_minutes_of_zero_degrees():
    frame = read_table("lat,lon\n0°30'S,-0°30'\n10.5,1.5\n12°75'N,5N\n".encode()).frame
    np.testing.assert_array_equal(frame, [[-0.5, -0.5], [10.5, 1.5], [np.nan, np.nan]])


@pytest.mark.parametrize("cell", ["POINT (583960.5 4507523)", "SRID=999999;POINT (10 20)"])
def test_projected_points_in_no_known_system(cell):
    table = read_table(csv(n=1, geom=cell))
    assert (list(table.frame), table.coordinates, table.places) == (["n", "geom", "x", "y"], ("x", "y"), ())


def test_two_places_get_their_columns_names():
    table = read_table(csv(pickup="POINT (1 2)", dropoff="POINT (3 4)"))
    assert table.places == (
        Place("pickup latitude", "pickup longitude"),
        Place("dropoff latitude", "dropoff longitude"),
    )


@pytest.mark.parametrize(
    "cells",
    [
        {"force": "12.5N", "power": "74.5W"},
        {"range": "1.5, 2.5", "phone": "(555) 123 4567", "source": "[1, 2] and others"},
        {"position": "3, 4", "n": 1},
        {"location": "12 Main St. 4", "seat": "12E"},
        {"Latitude": 40.7125, "Longitude": -74.01, "Location": "(40.71251, -74.01)"},
    ],
)
def test_what_is_left_alone(cells):
    table = read_table(csv(**cells))
    assert (list(table.frame), table.derived) == (list(cells), {})
