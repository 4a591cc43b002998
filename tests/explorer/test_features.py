import numpy as np
import pandas as pd
import pytest
from small_tables import PEOPLE, blobs, labels_of, result_of, table_of

from dbscan_explorer.errors import InputError
from dbscan_explorer.features import prepare
from dbscan_explorer.features.columns import numbers_of, usable_columns
from dbscan_explorer.features.methods.dbscan import Dbscan
from dbscan_explorer.names import RowNames
from dbscan_explorer.recipe import Inside, RowFilter, Space

NAN, INF = np.nan, np.inf


@pytest.mark.parametrize(
    ("scaling", "expected"),
    [
        ("none", [1, 3, 5]),
        ("minmax", [0, 0.5, 1]),
        ("standard", [-(1.5**0.5), 0, 1.5**0.5]),
        ("robust", [-1, 0, 1]),
    ],
)
def test_scalings(scaling, expected):
    assert prepare(table_of(x=[1, 3, 5]), Space(("x",), scaling)).points[:, 0] == pytest.approx(expected)


def test_log_keeps_signs_and_then_standardises():
    table = table_of(x=[-(np.e - 1), 0, np.e - 1])
    assert prepare(table, Space(("x",), "log")).points[:, 0] == pytest.approx([-(1.5**0.5), 0, 1.5**0.5])


@pytest.mark.parametrize("scaling", ["minmax", "standard", "robust", "log"])
def test_scaling_survives_constant_and_nearly_constant_columns_and_can_be_undone(scaling):
    table = table_of(same=[0.1] * 7, nearly=[2.0] * 6 + [9.0])
    features = prepare(table, Space(("same", "nearly"), scaling))
    assert not features.points[:, 0].any()
    assert 1 <= np.ptp(features.points[:, 1]) < 3
    assert features.scaler.undo(features.points) == pytest.approx(features.values)


def test_skipped_rows_count_under_each_blamed_column_and_are_not_noise():
    table = table_of(x=[0, NAN, 1, 0, -200, 50], y=[0, NAN, 0, INF, 0, 0])
    result = result_of(table, "xy", 1, 2, missing_codes=(("x", -200.0),))
    assert result.features.skipped == {"x": 2, "y": 2}
    assert result.features.skipped_sentence == 'Skipped 3 rows with no usable value in "x" (2) and "y" (2).'
    assert labels_of(result) == [0, None, 0, None, None, -1]
    types = result.columns()["point_type"].to_pylist()
    assert types == ["core", "skipped", "core", "skipped", "skipped", "noise"]


def test_cosine_skips_rows_that_scaling_turns_to_zeros():
    result = result_of(table_of(a=[1, 2, 3], b=[5, 6, 7]), "ab", 0.01, 2, metric="cosine", scaling="minmax")
    assert labels_of(result) == [None, 0, 0]
    assert "no direction" in result.features.skipped_sentence


@pytest.mark.parametrize("start", [0, 1e3, 5_400_000, 1.7e9])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev"])
def test_decimals_exactly_eps_apart_are_neighbours_and_further_ones_are_not(start, metric):
    table = table_of(x=[float(f"{start + step / 10:.1f}") for step in range(30)])
    assert labels_of(result_of(table, "x", 0.1, 2, metric=metric)) == [0] * 30
    assert labels_of(result_of(table, "x", 0.0999, 2, metric=metric)) == [-1] * 30


def test_widening_is_capped_and_takes_arrays():
    features = prepare(table_of(x=[1e15, 2e15]), Space(("x",)))
    assert features.radius(np.array([1, INF])).tolist() == [1.0001, INF]


def test_dates_and_times_are_seconds():
    table = table_of(
        at=pd.to_datetime(["1970-01-02", None]), clock=pd.to_timedelta(["01:00:00", None]), word=["a", "b"]
    )
    assert usable_columns(table) == ["at", "clock", "at + clock"]
    np.testing.assert_array_equal(numbers_of(table, "at"), [86_400, NAN])
    np.testing.assert_array_equal(numbers_of(table, "clock"), [3_600, NAN])


def test_a_tolerance_of_minutes_holds_to_the_second():
    table = table_of(at=pd.to_datetime(["2024-03-01 10:00:00", "2024-03-01 10:15:00", "2024-03-01 10:30:01"]))
    result = result_of(table, ["at"], 1, 2, scaling="tolerance", tolerances=(900.0,), metric="chebyshev")
    assert labels_of(result) == [0, 0, -1]


def test_weights_lift_the_limit_on_min_points_and_a_blank_one_skips_its_row():
    table = table_of(x=[0, 1, 9, 0], people=[600_000, 400_000, 5, NAN])
    assert labels_of(result_of(table, "x", 1, 1_000_000, weights="people")) == [0, 0, -1, None]
    with pytest.raises(InputError, match="limit is 1,000"):
        result_of(table, "x", 1, 1_001)


@pytest.mark.parametrize(
    ("row_filter", "rows"),
    [
        (RowFilter("kind", ("a", "")), [0, 2, 3]),
        (RowFilter("year", ("2007",)), [0, 1]),
        (RowFilter("year", ("2009.0", "")), [2, 3]),
        (RowFilter("x", low=1, high=2), [1, 2]),
        (RowFilter("year", high=2008), [0, 1]),
    ],
)
def test_filters(row_filter, rows):
    table = table_of(x=[0, 1, 2, 3], kind=["a", "b", "a", None], year=[2007, 2007, 2009, NAN])
    features = prepare(table, Space(("x",), filters=(row_filter,)))
    assert (features.rows.tolist(), features.filtered, features.skipped) == (rows, 4 - len(rows), {})


def test_inside_a_cluster_the_scaling_is_fitted_anew():
    table = table_of(x=[100, 0, 1, 4, 5, 101])
    inside = Inside(Space(("x",)), min_points=2, eps=3, cluster=1)
    result = result_of(table, "x", 0.2, 2, scaling="minmax", inside=inside)
    assert labels_of(result) == [None, 0, 0, 1, 1, None]


@pytest.mark.parametrize(
    ("space", "message"),
    [
        (Space(()), "at least one"),
        (Space(("speed",)), 'no column "speed"'),
        (Space(("x", "x")), "twice"),
        (Space(("word",)), 'row 2 has "two"'),
        (Space(("empty",)), '"empty"'),
        (Space(("huge",)), "too large"),
        (Space(("x",), metric="taxi"), "taxi"),
        (Space(("x",), metric="haversine"), "two columns"),
        (Space(("x", "half"), "standard", "haversine"), "no scaling"),
        (Space(("x",), "tolerance", tolerances=(0.0,)), 'tolerance of "x"'),
        (Space(("x",), weights="half"), '"half" has 0.5 in row 2'),
        (Space(("x",), filters=(RowFilter("x", low=9),)), 'filter on "x"'),
        (Space(("x",), inside=Inside(Space(("x",)), 2, 1.0, 7)), "no cluster 7"),
    ],
)
def test_refusals_name_the_cause(space, message):
    table = table_of(x=[0, 1], half=[1, 0.5], word=["1", "two"], empty=[NAN, NAN], huge=[0, 1e300])
    with pytest.raises(InputError, match=message):
        prepare(table, space)


@pytest.mark.parametrize(
    ("lat", "lon", "cause"),
    [
        ([139.7, 139.8], [35.6, 35.7], "swapped"),
        ([48.1, 48.2, 148.3], [11.5, 11.6, 11.7], "Only 1 of 3 rows.*typing error"),
        ([5_400_000, 5_400_100], [500_000, 500_100], "projected"),
        ([4807.038, 4807.1], [1131.0, 1131.1], "minutes"),
        ([10, 11, 12], [20, 21, 2200], '"lon" has 2200 in row 3.*typing error'),
    ],
)
def test_impossible_places_are_refused_with_the_likely_cause(lat, lon, cause):
    with pytest.raises(InputError, match=cause):
        prepare(table_of(lat=lat, lon=lon), Space(("lat", "lon"), metric="haversine"))


def test_longitudes_may_run_to_360():
    table = table_of(lat=[0, 0, 0], lon=[359.9996, 0.0004, 180])
    assert labels_of(result_of(table, ["lat", "lon"], 100, 2, metric="haversine")) == [0, 0, -1]


def test_a_hierarchy_cut_at_the_radius_is_the_fit():
    features = prepare(table_of(zip("xy", blobs(300).round(1).T, strict=True)), Space(("x", "y")))
    cut = features.hierarchy(4).cut(features.radius(0.5))
    assert cut.labels.tolist() == Dbscan(0.5, 4).label(features).labels.tolist()


def test_names_stay_with_rows_and_earlier_values_are_untouched():
    none = RowNames.none(9)
    named = none.assign(np.array([0, 1, 8]), "short").assign(np.array([1]), "")
    result = result_of(table_of(PEOPLE), PEOPLE, 3, 2)
    assert not none and list(result.columns(none)) == ["cluster", "point_type"]
    assert result.columns(named)["label"].to_pylist() == ["short", *[None] * 7, "short"]


def test_more_names_than_a_byte_can_count():
    names = RowNames.none(300)
    for row in range(300):
        names = names.assign(np.array([row]), f"n{row}")
    assert names.texts(np.array([0, 255, 299])).tolist() == ["n0", "n255", "n299"]


def test_the_rows_of_a_cluster_are_found_once_and_by_the_units_of_that_time(monkeypatch):
    table = table_of(x_m=[0, 0, 0, 0], y_cm=[0, 50, 500, 550])
    inside = Inside(Space(("x_m", "y_cm"), common_unit="m"), 2, 1.0, 0)
    space = Space(("y_cm",), inside=inside, units=(("y_cm", "mm"),))
    assert prepare(table, space).rows.tolist() == [0, 1]
    monkeypatch.setattr(Dbscan, "label", None)
    assert prepare(table, Space(("x_m",), inside=inside)).rows.tolist() == [0, 1]


def test_vectors_cannot_be_the_groups():
    table = table_of(x=[0, 1], vector=list(np.eye(2, 32)))
    with pytest.raises(InputError, match="can set no limit or groups"):
        prepare(table, Space(("x",), by=("vector",)))
