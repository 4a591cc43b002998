import numpy as np
import pandas as pd
import pytest
from small_tables import PEOPLE, blobs, table_of

from dbscan_explorer.defaults import first_space
from dbscan_explorer.defaults.column_choice import GAPS, choose_columns
from dbscan_explorer.errors import InputError
from dbscan_explorer.features import prepare
from dbscan_explorer.features.methods.dbscan import Dbscan
from dbscan_explorer.recipe import RowFilter, Space
from dbscan_explorer.tables import read_table

ROWS = 200
random = np.random.default_rng(0)
LENGTH, MASS = random.normal(40, 5, ROWS).round(1), random.normal(4000, 800, ROWS).round()
MEASURES = {"length": LENGTH, "mass": MASS}


def some_of(values, share, other):
    return np.where(np.arange(ROWS) < share * ROWS, other, values)


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("n", np.arange(1, ROWS + 1), "row numbers"),
        ("shuffled", random.permutation(ROWS), "row numbers"),
        ("CustomerID", random.integers(100, 150, ROWS), "ids"),
        ("geonameid", random.choice(10**6, ROWS, replace=False), "ids"),
        ("account", 10**10 + random.choice(10**9, ROWS, replace=False), "ids"),
        ("index", np.arange(ROWS) % 50, "ids"),
        ("zip_code", random.integers(10_000, 99_999, ROWS), "ids"),
        ("label", random.integers(0, 40, ROWS), "class labels"),
        ("cluster_2", random.integers(-1, 40, ROWS), "class labels"),
        ("year", random.integers(1990, 2020, ROWS), "codes"),
        ("region", random.integers(1, 9, ROWS), "codes"),
        ("flag", random.choice([0.48, 1], ROWS), "codes"),
        ("remark", some_of(LENGTH, 0.6, np.nan), "mostly missing"),
        ("sensor", some_of(LENGTH, 0.9, -200), "mostly missing"),
        ("version", np.full(ROWS, 1.5), "the same in every row"),
        ("phone_home", 5_550_000 + np.arange(ROWS) // 2, "ids"),
        ("phone_service", np.arange(ROWS) % 2, "codes"),
        ("id_verified", np.arange(ROWS) % 2, "codes"),
        ("when", pd.date_range("2024-01-01", periods=ROWS), "dates or times"),
    ],
)
def test_what_is_no_measurement_is_left_out_with_its_reason(name, values, reason):
    first = first_space(table_of({name: values, **MEASURES}))
    assert first.space.columns == ("length", "mass")
    assert first.notes[0].startswith(f'"{name}" is left out, because') and reason in first.notes[0]


@pytest.mark.parametrize(
    "name", ["citric acid", "humid", "NO", "number_of_visits", "price index", "class size", "phone_calls"]
)
def test_measurements_with_suspicious_names_stay(name):
    assert name in first_space(table_of({name: random.integers(0, 90, ROWS), **MEASURES})).space.columns


@pytest.mark.parametrize(
    ("columns", "chosen"),
    [
        ({"id": np.arange(ROWS), "a": np.arange(ROWS) % 3, "b": np.arange(ROWS) % 4}, ("a", "b")),
        ({"when": pd.date_range("2024-01-01", periods=9), "word": list("abcdefghi")}, ("when",)),
        ({"n": [1, 2, 3]}, ("n",)),
        ({"a": [5], "b": [6]}, ("a", "b")),
        ({"x": np.arange(ROWS), "y": np.arange(ROWS) % 2}, ("x", "y")),
        ({"rare": some_of(LENGTH, 0.9, np.nan), "none": np.full(ROWS, np.nan)}, ("rare",)),
    ],
)
def test_something_is_chosen_whenever_something_is_usable(columns, chosen):
    assert first_space(table_of(columns)).space.columns == chosen


def test_row_names_in_an_unnamed_first_column_are_left_out():
    assert first_space(read_table(b",a,b\n7,1.5,2\n3,2.5,4\n40,0.5,9\n")).space.columns == ("a", "b")


def test_a_table_of_text_is_refused():
    with pytest.raises(InputError, match="No column holds numbers"):
        first_space(table_of(word=["a", "b"]))


def test_a_questionnaire_keeps_its_ratings():
    ratings = {f"q{number}": random.integers(1, 6, ROWS) for number in range(8)}
    assert first_space(table_of(ratings, age=LENGTH)).space.columns == (*ratings, "age")


@pytest.mark.parametrize("name", ["duration_in_month", "tenure_month", "age_year"])
def test_a_span_of_time_is_a_measurement_and_no_calendar_code(name):
    assert name in first_space(table_of(MEASURES, **{name: np.arange(ROWS) % 30 + 4})).space.columns


@pytest.mark.parametrize(("full", "blanks", "is_kept"), [(8, 40, False), (30, 9, True), (2, 30, True)])
def test_a_column_is_left_out_if_its_blanks_cost_more_values_than_it_adds(full, blanks, is_kept):
    samples = {f"c{at}": np.arange(100.0) for at in range(full)} | {"gappy": np.arange(100.0)}
    samples["gappy"][:blanks] = np.nan
    columns, reasons = choose_columns(samples, dict.fromkeys(samples))
    assert (len(columns), reasons) == ((full + 1, {}) if is_kept else (full, {"gappy": GAPS}))


def test_columns_whose_gaps_together_spoil_most_rows_are_thinned():
    table = table_of(MEASURES, a=some_of(LENGTH, 0.4, np.nan), b=some_of(LENGTH, 0.3, np.nan)[::-1])
    assert first_space(table).space.columns == ("length", "mass", "b")


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (some_of(LENGTH, 0.05, -200), [-200]),
        (some_of(MASS - MASS.min(), 0.05, -200), [-200]),
        (some_of(LENGTH - 40, 0.005, -9999), [-9999]),
        (some_of(LENGTH, 0.05, 999), [999]),
        (some_of(LENGTH, 0.05, -1), [-1]),
        (some_of(some_of(LENGTH, 0.1, -888), 0.05, -999), [-999, -888]),
        (some_of(LENGTH, 0.005, 999), []),  # once is an outlier
        (some_of(LENGTH, 0.05, -217), []),
        (np.clip(MASS - 4000, -900, 999), []),  # a sensor at its limits
        (np.arange(ROWS) % 20 - 1, []),
        (np.arange(ROWS) % 100, []),
        (np.arange(ROWS) % 20 * 100 - 100, []),
    ],
)
def test_missing_value_codes(values, codes):
    first = first_space(table_of(a=values), ["a"])
    assert [code for _, code in first.space.missing_codes] == codes
    assert len([note for note in first.notes if "as missing" in note]) == len(codes)


def test_a_code_proven_in_one_column_counts_in_the_others():
    table = table_of(a=some_of(LENGTH, 0.1, -200), b=some_of(LENGTH, 0.005, -200))
    assert first_space(table).space.missing_codes == (("a", -200), ("b", -200))
    assert first_space(table, missing_codes=()).space.missing_codes == ()


@pytest.mark.parametrize(
    ("columns", "scaling"),
    [
        (MEASURES, "standard"),
        (PEOPLE, "standard"),
        ({"height": PEOPLE["height_cm"], "weight": PEOPLE["weight_kg"]}, "standard"),
        ({"x": LENGTH, "y": LENGTH[::-1] * 9, "z": LENGTH / 500}, "none"),
        ({"Easting": 500_000 + MASS, "Northing": 5_400_000 + LENGTH * 20}, "none"),
        ({"x": LENGTH / 50, "y": MASS}, "standard"),
        ({"x (m)": LENGTH, "y (s)": LENGTH[::-1]}, "standard"),
        ({"petal_cm": LENGTH, "stem_cm": MASS}, "none"),
        ({"column_1": LENGTH, "column_2": 2 * LENGTH[::-1]}, "none"),
        ({"column_1": LENGTH, "column_2": MASS}, "standard"),
        ({name: random.lognormal(8, 1.2, ROWS) for name in ("milk", "fish", "soap")}, "log"),
        ({"length": some_of(LENGTH, 0.01, 5e4), "mass": some_of(MASS, 0.01, 5e6)}, "standard"),
    ],
)
def test_first_scaling(columns, scaling):
    first = first_space(table_of(columns))
    assert first.space.scaling == scaling
    assert ("look odd" in first.scaling_reason) == (scaling == "log")


@pytest.mark.parametrize(
    ("latitude", "longitude"),
    [
        ("lat", "lng"),
        ("Latitude (N)", "Longitude (E)"),
        ("decimalLatitude", "decimalLongitude"),
        ("GPSLatitude", "GPSLongitude"),
        ("pickup_lat", "pickup_long"),
        ("LAT_DD", "LON_DD"),
    ],
)
def test_latitude_and_longitude_are_found_in_either_order_and_used_alone(latitude, longitude):
    table = table_of({longitude: LENGTH, "depth": MASS, latitude: LENGTH})
    expected = Space((latitude, longitude), metric="haversine")
    assert first_space(table).space == first_space(table, [longitude, latitude]).space == expected
    assert first_space(table, scaling="standard").space.metric == "euclidean"


@pytest.mark.parametrize("names", [("lat_acc", "long_acc"), ("latency", "long_jump"), ("lat", "long_term")])
def test_lookalikes_are_not_places(names):
    assert first_space(table_of(zip(names, (LENGTH, MASS), strict=True))).space.metric == "euclidean"


def test_on_the_sphere_y_is_the_latitude():
    assert first_space(table_of(x=LENGTH, y=LENGTH), metric="haversine").space.columns == ("y", "x")


def test_tolerances_bring_their_columns_and_the_box():
    space = first_space(table_of(MEASURES), tolerances={"mass": 50}).space
    assert space == Space(("mass",), "tolerance", "chebyshev", (50,))


def test_the_weight_is_no_feature_and_the_choice_follows_the_kept_rows():
    table = table_of(MEASURES, count=MASS, site=some_of(LENGTH, 0.3, 7.5))
    first = first_space(table, weights="count", filters=[RowFilter("site", ("7.5",))])
    assert first.space.columns == ("length", "mass")


def test_suggestions_on_the_sphere_are_short_numbers_of_metres():
    table = table_of(zip(("lat", "lon"), blobs(400).T / 100, strict=True))
    features = prepare(table, first_space(table).space)
    best = features.suggestions()[0]
    assert 100 < best.eps < 10_000 and best.eps == float(f"{best.eps:.3g}")
    assert best.eps_range[0] <= best.eps <= best.eps_range[1]
    assert Dbscan(best.eps, best.min_points).label(features).n_clusters == best.clusters
