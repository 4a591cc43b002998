import numpy as np
import pandas as pd
import pytest
from small_tables import PEOPLE, blobs, result_of, table_of

from dbscan_explorer.errors import InputError
from dbscan_explorer.exports import export_table
from dbscan_explorer.names import RowNames
from dbscan_explorer.new_rows import label_new_rows
from dbscan_explorer.recipe import Recipe, Space
from dbscan_explorer.result import Result, run
from dbscan_explorer.summary import cluster_table, cross_table, listings, noise_rows, typical_rows
from dbscan_explorer.summary.describe import settings_of
from dbscan_explorer.summary.groups import group_table

TEAMS = ["red", "red", "red", "blue", "blue", None, None, None, "red"]


def people(eps=3):
    return result_of(table_of(PEOPLE, team=TEAMS), PEOPLE, eps, 2)


def test_cluster_table_in_original_units():
    result = result_of(table_of(PEOPLE, team=TEAMS), PEOPLE, 0.2, 2, scaling="minmax")
    table = cluster_table(result, RowNames.none(9).assign(np.array([4, 5, 6]), "tall"))
    assert table.iloc[0].to_dict() == {
        "cluster": 0,
        "name": "",
        "size": 4,
        "core": 4,
        "set apart by": "low height, low weight",
        "commonest team": "red (75%)",
        "height_cm centre": 160,
        "height_cm from": 159,
        "height_cm to": 161,
        "weight_kg centre": 60.25,
        "weight_kg from": 59,
        "weight_kg to": 61,
    }
    assert table.loc[1, ["name", "commonest team"]].tolist() == ["tall (75%)", "blank (75%)"]


def test_cluster_table_agrees_with_a_group_by():
    frame = pd.DataFrame(blobs(3_000), columns=["x", "y"]).assign(w=np.arange(3_000) % 3 + 1)
    result = result_of(table_of(frame), "xy", 0.05, 4, weights="w")
    groups = frame.assign(xw=frame.x * frame.w).groupby(result.clustering.labels)
    expected = groups.agg(size=("x", "size"), w=("w", "sum"), xw=("xw", "sum"), top=("y", "max")).drop(-1)
    table = cluster_table(result)
    assert len(table) > 200
    assert (
        table[["size", "weight", "y to"]].to_numpy().tolist()
        == expected[["size", "w", "top"]].values.tolist()
    )
    np.testing.assert_allclose(table["x centre"], expected.xw / expected.w)


def test_centre_and_extent_across_the_180th_meridian():
    table = table_of(lat=[-17, -17, -17, 50, 50], lon=[179.9, -179.9, -179.7, -0.1, 0.1])
    found = cluster_table(result_of(table, ["lat", "lon"], 50_000, 2, metric="haversine"))
    expected = [[-179.9, 179.9, -179.7], [0, -0.1, 0.1]]
    np.testing.assert_allclose(found[["lon centre", "lon from", "lon to"]], expected, atol=1e-6)


def test_dates_come_back_as_dates():
    table = table_of(at=pd.to_datetime(["2024-03-01", "2024-03-03"]))
    assert cluster_table(result_of(table, ["at"], 1e6, 2))["at centre"][0] == pd.Timestamp("2024-03-02")


def test_no_cluster_and_no_noise():
    assert cluster_table(people(0.1), RowNames.none(9).assign(np.array([0]), "a")).empty
    assert typical_rows(people(0.1), 0).empty
    assert noise_rows(people(0.1)).index[0] == 8
    assert noise_rows(people(99)).empty
    assert cluster_table(people(99))["set apart by"].tolist() == [""]


def test_typical_rows_run_from_the_middle_to_the_border():
    rows = typical_rows(result_of(table_of(x=[np.nan, 0, 1, 2.1, 2.5, 3, 4.5]), "x", 1.5, 3), 0)
    assert rows.index.tolist() == [3, 4, 5, 2, 1, 6]
    assert rows.point_type.tolist() == ["core"] * 4 + ["border"] * 2


def test_noise_is_listed_by_isolation_with_the_odd_column():
    rows = noise_rows(result_of(table_of(x=[0, 0, 5, 0], distance=[0, 1, 1, -9]), ["x", "distance"], 1, 2))
    assert rows.index.tolist() == [3, 2]
    assert rows["distance_"].tolist() == [9, 5]
    assert rows["odd by"].tolist() == ["low distance", "high x"]


def test_a_rows_odd_column_does_not_depend_on_the_eps_tried_before():
    table = table_of(zip("xy", blobs(300).T, strict=True))
    wide, fresh = (result_of(table, "xy", eps, 5) for eps in (0.6, 0.3))
    assert 0 < len(noise_rows(wide)) < fresh.clustering.n_noise
    assert noise_rows(Result.of(wide.features, fresh.recipe)).equals(noise_rows(fresh))


def test_a_commonest_value_with_exceptions_is_not_rounded_to_all():
    result = result_of(table_of(x=range(400), team=["red"] * 399 + ["blue"]), "x", 1, 2)
    assert cluster_table(result)["commonest team"].tolist() == ["red (over 99%)"]


def test_cross_table():
    assert cross_table(people(), "team").to_dict("index") == {
        "0": {"blue": 1, "red": 3, "(blank)": 0},
        "1": {"blue": 1, "red": 0, "(blank)": 3},
        "noise": {"blue": 0, "red": 1, "(blank)": 0},
    }


def test_cross_table_gathers_rare_values():
    table = cross_table(result_of(table_of(x=np.arange(80)), "x", 1, 2), "x")
    assert table.shape == (1, 51) and table["(other)"].tolist() == [30]


def test_new_rows_keep_the_first_tables_scaling_and_take_names():
    result = result_of(table_of(PEOPLE), PEOPLE, 0.2, 2, scaling="minmax")
    new = table_of(weight_kg=[90, 90.1, 60, np.nan], height_cm=[180, 180, 158, 160])
    added = label_new_rows(result, new, RowNames.none(9).assign(np.arange(4), "short"))
    assert {name: column.to_pylist() for name, column in added.items()} == {
        "cluster": [1, -1, 0, None],
        "point_type": ["border", "noise", "border", "skipped"],
        "label": [None, None, "short", None],
    }


def test_new_rows_are_reached_only_by_core_points():
    new = table_of(x=[3.0, 2.0])
    assert label_new_rows(result_of(table_of(x=[0, 1, 2]), "x", 1, 3), new)["cluster"].to_pylist() == [-1, 0]
    assert label_new_rows(result_of(table_of(x=[0, 1, 2]), "x", 1, 9), new)["cluster"].to_pylist() == [-1, -1]


@pytest.mark.parametrize("weights", [{}, {"weight_kg": ["heavy"]}, {"weight_kg": pd.to_datetime(["2024"])}])
def test_new_rows_that_do_not_fit_name_the_column(weights):
    with pytest.raises(InputError, match="weight_kg"):
        label_new_rows(people(), table_of(weights, height_cm=[160]))


def vans(**space):
    at = pd.Timestamp("2024-03-01 08:00") + pd.to_timedelta([0, 10, 30, 600, 610, 0, 5, 0], "min")
    table = table_of(x=[0, 0, 1, 0, 0, 0, 3, 0], van=[*"aaaaabbc"], bought=[pd.Timestamp("2020")] * 8, at=at)
    return result_of(table, "x", 1, 2, **{"by": ("van",), "within": (("at", 1200),)} | space)


def test_clusters_have_their_group_and_times():
    table = cluster_table(vans())
    assert table[["group", "size"]].to_numpy().tolist() == [["a", 3], ["a", 2]]
    assert table.start.dt.hour.tolist() == [8, 18] and table.end.dt.minute.tolist() == [30, 10]
    assert table.duration.dt.total_seconds().tolist() == [1800, 600]
    assert "start" not in cluster_table(vans(within=()))  # no time took part, and it is no map
    assert ",2024-03-01 08:30:00,0:30:00," in export_table(table, "csv").decode()


@pytest.mark.parametrize(("column", "durations"), [("frame", [3]), ("depth", [])])
def test_a_limit_on_numbers_gives_times_only_if_it_is_named_so(column, durations):
    table = cluster_table(
        result_of(table_of({"x": [0, 0], column: [4, 7]}), "x", 1, 2, within=((column, 5),))
    )
    assert list(table.get("duration", [])) == durations


def test_the_table_of_groups():
    assert group_table(vans()).iloc[:, :6].fillna(0).to_numpy().tolist() == [
        ["a", 5, 2, 0, 0, 2.5],
        ["b", 2, 0, 2, 1, 0],
        ["c", 1, 0, 1, 1, 0],
    ]
    assert listings.listing(vans(), listings.GROUPS, None, RowNames.none(8)).caption == '3 groups by "van".'
    with pytest.raises(InputError, match="not clustered in groups"):
        group_table(people())


def test_noise_is_not_near_a_cluster_of_another_group():
    assert noise_rows(vans()).distance.tolist() == [np.inf] * 3
    assert listings.noise(vans(), RowNames.none(8)).rows["distance"].to_pylist() == [None] * 3


def test_by_score_a_stray_near_a_small_group_is_odder_than_a_further_one_near_the_crowd():
    result = result_of(table_of(x=[*np.linspace(0, 5, 95), 9, 100, 100.1, 100.2, 103]), "x", 1, 2)
    assert noise_rows(result).index.tolist() == [95, 99]
    assert noise_rows(result, by_score=True).index.tolist() == [99, 95]


def test_hdbscan_tells_each_clusters_eps_and_its_own_settings():
    recipe = Recipe(Space(("x",)), 2, 0, method="hdbscan", min_cluster_size=3)
    result = run(table_of(x=[0, 1, 2, 20, 23, 26]), recipe)
    assert cluster_table(result).eps.tolist() == [1, 3]
    settings = settings_of(result)
    assert (settings["method"], settings["min_cluster_size"], settings.get("eps")) == ("HDBSCAN", "3", None)
    assert (settings_of(vans())["within"], settings_of(vans())["by"]) == (
        "20 minutes in at",
        "van (3 groups)",
    )
