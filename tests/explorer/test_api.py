import inspect
import json
import subprocess
import sys
from datetime import date, timedelta
from pathlib import Path
from typing import get_args, get_type_hints

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from dbscan_explorer import cluster
from dbscan_explorer.api.options import OPTIONS
from dbscan_explorer.data.sources import Upload
from dbscan_explorer.errors import InputError
from dbscan_explorer.recipe_file import to_json
from dbscan_explorer.state.actions import Open
from dbscan_explorer.state.dataset import Dataset
from dbscan_explorer.state.tab import Tab
from dbscan_explorer.ui.server import private
from dbscan_explorer.ui.session import Session
from tests.choosing import chosen

POINTS = [[0, 0], [0, 1], [8, 8], [8, 9], [30, 0]]
LABELS = [0, 0, 1, 1, -1]
PAIRS = {"eps": 1, "min_points": 2}


@pytest.fixture
def stops():
    return pd.DataFrame(
        {
            "lat": [60, 60.0005, 60, 60.0005, 60, np.nan],
            "lon": [10.0] * 6,
            "time": pd.Timestamp("2024-03-01 23:00") + pd.to_timedelta([0, 10, 0, 20, 90, 0], "min"),
            "vehicle": ["a", "a", "b, c", "b, c", "b, c", "a"],
            "full": [True, True, False, False, False, True],
        },
        index=[7, 3, 3, 9, 1, 7],
    )


def labels(found):
    return [None if label is pd.NA else label for label in found.labels]


def test_the_keywords_are_the_declared_options_with_their_choices():
    hints = get_type_hints(cluster)
    assert inspect.signature(cluster).parameters.keys() == {*OPTIONS, "data", "recipe", "scores"}
    for keyword, option in OPTIONS.items():
        assert keyword in cluster.__doc__
        assert (hints[keyword] == int | None) == option.is_whole_number
        if option.setting.choices:
            assert get_args(get_args(hints[keyword])[0]) == option.setting.choices


def test_labels_line_up_with_an_unsorted_index_that_repeats(stops):
    before = stops.copy(deep=True)
    found = cluster(stops, eps="100m", min_points=2, by="vehicle", within={"time": "30min"}, scores=True)
    expected = pd.Series([0, 0, 1, 1, -1, None], before.index, "Int64", "cluster")
    pd.testing.assert_frame_equal(stops, before)
    stops.iloc[0, 0] = 0  # the result keeps the frame as it was given
    pd.testing.assert_series_equal(found.labels, expected)
    pd.testing.assert_frame_equal(found.frame.iloc[:, :5], before)
    assert found.frame["point_type"].tolist() == ["core"] * 4 + ["noise", "skipped"]
    pd.testing.assert_frame_equal(found.frame.iloc[:, 7:], found.scores)
    assert found.predict(before).equals(expected)
    assert found.groups["rows"].tolist() == [2, 3]
    found.frame.iloc[1, 0] = 0
    found.labels.iloc[0] = 5
    assert stops.iloc[1, 0] == 60.0005 and found.frame["cluster"].iloc[0] == 0


@pytest.mark.parametrize(
    ("values", "texts", "expected"),
    [
        ({"within": {"time": timedelta(minutes=10)}}, {"within": "time=10min"}, [0, 0, 0, 0, -1, None]),
        ({"by": ["vehicle", "full"]}, {"by": "vehicle,full"}, [0, 0, 1, 1, 1, None]),
        ({"keep": {"vehicle": "b, c"}}, {"keep": ['vehicle="b, c"']}, [None, None, 0, 0, 0, None]),
        ({"keep": {"full": True}}, {"keep": "full=true"}, [0, 0, None, None, None, None]),
        ({"range": {"time": (None, date(2024, 3, 1))}}, {"range": "time=..2024-03-01"}, [0] * 4 + [None] * 2),
        ({"range": {"lat": (60.0001, np.inf)}}, {"range": {"lat": "60.0001.."}}, [None, 0] * 2 + [None] * 2),
        ({"every": np.int64(2)}, {"every": "2"}, [0, None] * 3),
    ],
)
def test_an_option_takes_python_values_and_the_command_lines_text(stops, values, texts, expected):
    one, other = (cluster(stops, eps="100m", min_points=2, **options) for options in (values, texts))
    assert labels(one) == expected and one.recipe == other.recipe


def test_a_stated_unit_counts_in_every_option():
    frame = pd.DataFrame({"height": [1.5, 1.58, 1.9, 1.52], "depth": [0, 0, 0, 2]})
    given = {"unit": {"height": "m", "depth": "km"}, "within": {"depth": "500m"}, "min_points": 2}
    assert labels(cluster(frame, eps="10cm", **given)) == [0, 0, -1, -1]
    found = cluster(frame, tolerance={"height": "10cm"}, range={"height": (None, "160cm")}, **given)
    assert labels(found) == [0, 0, None, -1]
    assert labels(cluster(frame, eps=1, min_points=2, within={"depth": 0})) == [0, 0, 0, -1]


def test_tolerances_set_the_columns_and_eps():
    people = pd.DataFrame({"height (cm)": [150, 158, 190], "kg": [50, 51, 51], "shoe": [1, 99, 5]})
    found = cluster(people, tolerance={"height": "0.1m", "kg": 1}, min_points=2)
    assert labels(found) == [0, 0, -1] and found.recipe.space.tolerances == (10, 1)


@pytest.mark.parametrize(
    "data",
    [
        POINTS,
        np.array(POINTS, np.float32),
        pd.DataFrame(POINTS),
        pd.DataFrame(POINTS, columns=pd.MultiIndex.from_tuples([("at", "x"), ("at", "y")])),
        pa.table({"x": [0, 0, 8, 8, 30], "y": [0, 1, 8, 9, 0]}),
        pd.Series([0, 1, 8, 9, 30]),
        [0, 1, 8, 9, 30],
        b"x,y\n0,0\n0,1\n8,8\n8,9\n30,0\n",
    ],
    ids=lambda data: type(data).__name__,
)
def test_any_kind_of_data(data):
    found = cluster(data, **PAIRS)
    assert labels(found) == found.frame.iloc[:, -2].tolist() == LABELS
    assert found.frame.iloc[-1, 0] == 30 and found.predict(data).tolist() == LABELS


def test_columns_go_by_label_or_in_an_array_by_index():
    assert labels(cluster(np.array(POINTS), columns=[1], **PAIRS)) == [0, 0, 1, 1, 0]
    assert labels(cluster(pd.DataFrame(POINTS, columns=[1, 0]), columns=1, **PAIRS)) == LABELS


def test_masked_values_are_missing():
    assert labels(cluster(np.ma.masked_equal([0, 1, 2, 9], 2), **PAIRS)) == [0, 0, None, -1]


def test_a_named_index_can_set_a_limit(stops):
    found = cluster(stops.set_index("time"), eps="100m", min_points=2, within={"time": "30min"})
    assert labels(found) == [0, 0, 0, 0, -1, None] and "time" not in found.frame.columns


def test_the_callers_column_named_cluster_is_kept():
    found = cluster(pd.DataFrame({"x": [0, 1], "cluster": ["p", "q"]}), **PAIRS)
    assert found.frame.iloc[0].to_dict() == {"x": 0, "cluster": "p", "cluster_2": 0, "point_type": "core"}
    assert "cluster_2" in found.notes[-1]


def test_several_files_are_read_alike_and_joined(tmp_path):
    (may := tmp_path / "may.csv").write_text("x;kind\n1,25;a\n7,5;b\n")
    (june := tmp_path / "june.csv").write_text("x;kind\n1,250;c\n")
    found = cluster([may, str(june)], **PAIRS)
    assert found.frame[["x", "file", "cluster"]].to_numpy().tolist() == [
        [1.25, "may.csv", 0],
        [7.5, "may.csv", -1],
        [1.25, "june.csv", 0],
    ]


def test_a_recipe_is_a_value_a_dict_or_a_path(tmp_path):
    first = cluster(POINTS, scale="minmax", eps=0.2, min_points=2)
    (path := tmp_path / "recipe.json").write_text(to_json(first.recipe))
    for recipe in (first.recipe, json.loads(path.read_text()), path, str(path)):
        assert cluster(POINTS, recipe=recipe).recipe == first.recipe
    assert labels(cluster(POINTS, recipe=path, min_cluster_size=3)) == [-1] * 5
    assert cluster(POINTS, recipe=path, method="hdbscan").recipe.eps == 0
    with pytest.raises(InputError, match="NUL character"):
        cluster(POINTS, recipe="a\0.json")


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ([], {}, "no files"),
        ([[1, 2], [3]], {}, "same number of values"),
        ({"x": [1]}, {}, "not of a dict"),
        (pd.DataFrame({"x": []}), {}, "No column|no points|no rows"),
        (POINTS, {"min_points": 2.5}, "`min_points` must be a whole number"),
        (POINTS, {"min_points": 0}, "at least 1"),
        (POINTS, {"eps": -1}, "above 0"),
        (POINTS, {"eps": np.nan}, "above 0"),
        (POINTS, {"method": "optics"}, "hdbscan"),
        (POINTS, {"selection": "leaf"}, 'method="hdbscan"'),
        (POINTS, {"within": 5}, "a dict by column"),
        (POINTS, {"range": {0: 5}}, "low, high"),
        (POINTS, {"weights": np.ones(5)}, "the name of a column"),
        (POINTS, {"weights": True}, "no column"),
        (POINTS, {"every": 1e30}, "too large"),
        (POINTS, {"method": np.array(["dbscan", "hdbscan"])}, "no method"),
        (POINTS, {"eps": np.timedelta64(1, "Y")}, "has a unit"),
        (POINTS, {"log": {0: [1, 2]}}, "one number"),
        (POINTS, {"log": {0: 10**400}}, "takes numbers"),
        (POINTS, {"unit": {0: None}}, "such as m or kg"),
        (POINTS, {"stops": "", "time": 0}, "shortest stay"),
        (POINTS, {"columns": [2]}, "no column"),
        (POINTS, {"sheet": "one"}, "in memory"),
        (POINTS, {"recipe": {"eps": 1}}, "lacks"),
        (POINTS, {"recipe": 5}, "type int"),
        (pd.DataFrame({"lat": [60.1], "lon": [10.2]}), {"eps": 100}, 'eps="100m"'),
    ],
)
def test_refusals(data, options, message):
    with pytest.raises(InputError, match=message):
        cluster(data, **options)


@pytest.mark.parametrize("blank", [None, pd.NA, np.nan, -np.inf])
def test_any_blank_leaves_an_end_of_a_range_open(blank):
    assert labels(cluster(POINTS, range={0: (blank, 8)}, **PAIRS)) == [0, 0, 1, 1, None]


def test_a_notebook_shows_picture_clusters_and_choices_with_no_script_or_request():
    frame = pd.DataFrame(POINTS * 4, columns=["<script>kg", "height (cm)"]) * [1, 100]
    found = cluster(frame)
    html = found._repr_html_()
    assert 'src="data:image/png;base64,' in html and html.count("●") == len(found.clusters) > 0
    assert "Standard scaling" in html and "Standard scaling" in repr(found) and "&lt;script&gt;kg" in html
    assert "<script" not in html and "://" not in html
    assert "0 clusters" in cluster(POINTS, eps=0.1, min_points=2)._repr_html_()


def test_the_figure_is_plotlys(stops):
    for found in (cluster(stops, eps="100m", min_points=2), cluster(np.eye(3), **PAIRS)):
        assert json.loads(found.figure().to_json())["data"]


def test_importing_the_package_loads_no_slow_library():
    program = (
        "import sys, dbscan_explorer; assert 'pandas' not in sys.modules; dbscan_explorer.cluster;"
        "assert not {'streamlit', 'plotly', 'sklearn'} & sys.modules.keys()"
    )
    assert subprocess.run([sys.executable, "-c", program], cwd=Path(__file__).parents[2]).returncode == 0


def test_the_apps_result_comes_back_once_a_unit_is_stated(monkeypatch):
    tab, data = Tab(), Upload("line.csv", b"x\n0\n1\n9\n")
    tab.dispatch(Open(chosen(Dataset.open(data), units=(("x", "m"),), eps=1.0, min_points=2)))
    monkeypatch.setattr(Session, "latest", tab)
    monkeypatch.setattr(private, "_given", [data])
    result, _, is_the_callers = private.on_screen()
    assert result.clustering.labels.tolist() == [0, 0, -1] and is_the_callers
