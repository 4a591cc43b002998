"""Coordinates, places, and the tables that only look like them."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from small_tables import labels_of, result_of, table_of

from dbscan_explorer import cluster
from dbscan_explorer.data.sources import Upload
from dbscan_explorer.defaults import first_space
from dbscan_explorer.defaults.offers import likely_groups, likely_times
from dbscan_explorer.errors import InputError
from dbscan_explorer.features import prepare
from dbscan_explorer.recipe import Recipe, Space
from dbscan_explorer.recipe_file import from_json, to_json
from dbscan_explorer.state.dataset import Dataset
from dbscan_explorer.tables import read_table
from tests.choosing import chosen, first_of, space_of


def measured(header):
    return table_of({name: np.random.default_rng(i).uniform(1, 80, 60) for i, name in enumerate(header)})


def opened(text):
    return Dataset.open(Upload("t.csv", text.encode()))


@pytest.mark.parametrize(
    ("axes", "others"),
    [
        ("x [nm],y [nm],z [nm]", "sigma [nm],uncertainty_xy [nm],uncertainty_z [nm]"),
        ("Position X [nm],Position Y [nm]", "Precision [nm],PSF half width [nm]"),
        ("Xc,Yc,Zc", "X,Y,Z,Xw,Yw,Height,Area,Photons"),
        ("Centroid X µm,Centroid Y µm", "Nucleus: Area,Cell: Perimeter"),
        ("//X,Y,Z", "Intensity,Nx,Ny,Nz"),
        ("xnm,ynm,znm", "phot"),
        ("x,y", "photons,sx,sy,lpx,lpy"),
        ("x,y,z", "vx,vy,vz,mass"),
        ("POSITION_X,POSITION_Y,POSITION_Z", "QUALITY,POSITION_T"),
        (
            "Location_Center_X,Location_Center_Y",
            "AreaShape_BoundingBoxMaximum_X,AreaShape_BoundingBoxMaximum_Y",
        ),
        ("x_global_px,y_global_px", "x_local_px,y_local_px"),
        ("centroid-0,centroid-1", "area"),
        ("Easting (m),Northing (m)", "value"),
        ("Location_Easting_OSGR,Location_Northing_OSGR", "speed"),
        ("X Coordinate (State Plane),Y Coordinate (State Plane)", "fee"),
        ("XCOORD,YCOORD", "fee"),
        ("UTM_E,UTM_N", "depth"),
        ("Rechtswert,Hochwert", "Wert"),
        ("x [px],y [px]", "z [nm]"),
    ],
)
def test_coordinates_are_used_alone_and_unscaled(axes, others):
    axes, others = tuple(axes.split(",")), tuple(others.split(","))
    first = first_space(measured([*others, *axes[::-1]]))
    assert (first.space, first.others) == (Space(axes), others)


@pytest.mark.parametrize(
    "header",
    [
        "x,age,income",
        "x1,x2,y",
        "X,age,y",
        "accel_x,accel_y,accel_z,heat",
        "x [g],y [g],heat",
        "size_x_mm,size_y_mm,mass",
        "x (m),y (s),mass",
        "parallax,ecl_lon,ecl_lat",
        "Breite,Länge,Höhe",
        "flat,salon,rent",
    ],
)
def test_lookalikes_are_measurements_like_the_rest(header):
    assert first_space(measured(header.split(","))).space.columns == tuple(header.split(","))


@pytest.mark.parametrize("pair", ["ra,dec", "RAJ2000,DEJ2000", "RA_ICRS,DE_ICRS", "RA (deg),Dec (deg)"])
def test_a_catalogue_of_the_sky_opens_on_its_positions(pair):
    ascension, declination = pair.split(",")
    table = measured(["ra_error", ascension, declination, "dec_error", "bmag", "redshift"])
    first = first_space(table)
    assert (first.space.columns, first.space.scaling) == ((ascension, declination), "none")
    assert first.space.metric == "angular"
    assert "taken as flat" in first_space(table, tolerances={ascension: 1, declination: 2}).notes[-1]
    assert first_space(table, metric="haversine").space.columns == (declination, ascension)


def test_stars_are_clustered_by_their_motion_too():
    stars = measured(["ra", "dec", "parallax", "parallax_error", "pmra", "pmdec", "ecl_lon", "ecl_lat"]).frame
    space = first_space(table_of(dict(stars / [1, 1, 50, 500, 5, 5, 1, 1]))).space
    assert (space.columns, space.scaling) == (("ra", "dec", "parallax", "pmra", "pmdec"), "standard")


def test_runs_allowed_and_decisions_are_not_in_the_sky():
    assert first_space(table_of(R=[1.5, 2, 9], RA=[610, 705, 820], DEC=[3, 9, 4])).space.columns[0] == "R"


def test_the_sizes_of_diamonds_are_no_coordinates():
    size = np.random.default_rng(0).uniform(4, 9, 100)
    table = table_of(carat=size**3 / 160, price=size**4, x=size, y=size + 0.1, z=size * 0.6)
    assert len(first_space(table).space.columns) == 5


@pytest.mark.parametrize(
    "pair",
    [
        "Breitengrad,Längengrad",
        "geoBreite,geoLaenge",
        "Geographische Breite,Geographische Länge",
        "LATITUD,LONGITUD",
        "Широта,Долгота",
        "纬度,经度",
        "上车纬度,上车经度",
        "緯度（度）,経度（度）",
        "위도,경도",
        "Enlem,Boylam",
        "خط العرض,خط الطول",
        "अक्षांश,देशांतर",
        "szerokość geograficzna,długość geograficzna",
        "reclat,reclong",
    ],
)
def test_latitude_and_longitude_in_other_words(pair):
    latitude, longitude = pair.split(",")
    space = first_space(measured([longitude, "fare", latitude])).space
    assert space == Space((latitude, longitude), metric="haversine")


def test_what_the_reader_found_is_used():
    assert first_space(read_table(b"n,geom\n1.5,POINT (5 50)\n7,POINT (6 51)")).space.metric == "haversine"
    assert first_space(read_table(b"1.5 2.5 3.5 9.5\n2.5 1.5 7.5 4", name="a.xyz")).space == Space(
        ("column_1", "column_2", "column_3")
    )
    indexed = pd.DataFrame({"u": [1.5, 2, 9]}, index=[0.5, 7.5, 3.5])
    assert first_space(read_table(indexed.to_parquet())).space.columns == ("u",)


def test_the_order_on_the_globe_is_never_guessed():
    table = table_of(a=[10.5, 11], b=[60.5, 61])
    with pytest.raises(InputError, match="which is the latitude"):
        first_space(table, metric="haversine")
    assert first_space(table, ["b", "a"], metric="haversine").space.columns == ("b", "a")
    assert first_space(table_of(a=[139.5, 140], b=[35.5, 36]), metric="haversine").space.columns == ("b", "a")


def test_a_swap_stays_through_other_choices_and_in_a_recipe():
    dataset = opened("lat,lon\n10.5,60.5\n11,61\n")
    swapped = chosen(dataset, latitude="lon")
    for each in swapped, dataset.adopt_space(space_of(swapped)):
        assert space_of(chosen(chosen(each, every=2), metric="haversine")).columns == ("lon", "lat")


FIXES = "lat,lon\n0,0\n0,0\n0,36.82\n51.48,0\n"


def test_a_pile_at_the_origin_is_skipped_but_not_the_equator_or_greenwich():
    dataset = opened(FIXES)
    features = prepare(dataset.table, from_json(to_json(Recipe(space_of(dataset), 2, 10.0))).space)
    assert features.rows.tolist() == [2, 3] and "missing fix" in features.skipped_sentence
    assert not first_space(dataset.table, missing_codes=()).space.skip_origin


@pytest.mark.parametrize(
    "text", ["lat,lon\n0,0\n0,0\n0.001,0", "lat,lon\n0,0\n0,0\n5,5", "x,y\n0,0\n0,0\n50,50"]
)
def test_other_rows_at_the_origin_stay(text):
    assert not space_of(opened(text)).skip_origin


def test_an_older_recipe_keeps_its_rows_at_the_origin():
    dataset = chosen(opened(FIXES).adopt_space(Space(("lat", "lon"), metric="haversine")), every=1)
    assert len(prepare(dataset.table, space_of(dataset)).rows) == 4


@pytest.mark.parametrize("size", [5, 40])
def test_a_distance_matrix_is_refused_however_it_is_saved(size):
    line = np.random.default_rng(0).random(size)
    matrix = abs(line[:, None] - line)
    np.save(npy := io.BytesIO(), matrix)
    frame, lower = pd.DataFrame(matrix), pd.DataFrame(matrix).where(np.tri(size, dtype=bool)).add_prefix("s")
    texts = [
        frame.to_csv(),
        frame.to_csv(index=False),
        frame.to_csv(index=False, header=False),
        lower.to_csv(),
    ]
    for data in npy.getvalue(), *map(str.encode, texts):
        with pytest.raises(InputError, match=r'distance matrix.*metric="precomputed"'):
            first_space(read_table(data))
    assert first_space(table_of((frame + np.tri(size, k=-1)).add_prefix("s"))).space.columns


ARFF = "@relation r\n@attribute a numeric\n@attribute k {1,2}\n@data\n1.5,1,{%s}\n2.5,1\n9.5,2\n"


def test_arff_weights_are_used_until_turned_off():
    dataset = opened(ARFF % 3)
    assert space_of(dataset) == Space(("a",), weights="weight", scored=("a",))
    assert space_of(chosen(dataset, weights="")).weights is None
    assert space_of(chosen(dataset.adopt_space(Space(("a",))), every=1)).weights is None
    assert "not all whole numbers" in first_of(opened(ARFF % 0.5)).notes[0]


def test_numerals_in_text_are_clustered_when_asked_for():
    for table in read_table((ARFF % 1).encode()), table_of(k=pd.Categorical([1, 1, 2])):
        assert labels_of(result_of(table, ["k"], 0.5, 2)) == [0, 0, -1]
        assert first_space(table, ["k"]).space.columns == ("k",)


def test_limits_and_groups_are_offered_and_leave_the_columns():
    days = pd.date_range("2024-01-01", periods=6)
    table = table_of(at=days, frame=range(6), cell_id=[1, 2] * 3, trip_id=range(6), colour=["a", "b"] * 3)
    assert (likely_times(table), likely_groups(table)) == (["at", "frame"], ["cell_id"])
    dataset = chosen(chosen(opened("a,b,c\n1.5,2.5,3.5\n2.5,9.5,1.5\n"), within=(("b", 1.0),)), by=("c",))
    assert space_of(dataset).columns == ("a",)
    with pytest.raises(InputError, match="no column"):
        space_of(chosen(dataset, by=("a", "c")))


def images(prefix, apart):
    random = np.random.default_rng(0)
    points = random.uniform(0, 900, (6, 3)).repeat(20, axis=0) + random.normal(0, 5, (120, 3))
    frame = pd.DataFrame(points, columns=[prefix + axis for axis in "xyz"])
    frame["intensity"] = random.uniform(100, 9000, 120)
    return [(frame + shift).to_csv(index=False).encode() for shift in (0, apart)]


@pytest.mark.parametrize("prefix", ["position_", ""])
@pytest.mark.parametrize("units", ["x=nm", "x=nm y=nm", "z=nm", "y=130nm", "x=um z=nm", "x=nm y=nm z=nm"])
def test_stating_units_of_coordinates_leaves_the_analysis(prefix, units):
    files = images(prefix, 1)
    before, after = cluster(files), cluster(files, unit=[prefix + unit for unit in units.split()])
    assert len(before.recipe.space.columns) == 3 and before.recipe.space.by == ("file",)
    assert replace(after.recipe.space, units=()) == before.recipe.space
    assert after.labels.equals(before.labels)


def test_files_that_are_pooled_unasked_get_a_note_with_the_remedy():
    note = (
        'The files are pooled: to cluster each separately and get the Groups table, choose "file" with --by.'
    )
    assert note in cluster(images("", 5000)).notes
    assert note not in [*cluster(images("", 1)).notes, *cluster(images("", 5000), by="file").notes]
