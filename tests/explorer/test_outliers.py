"""The outlier score, the oddest rows, episodes and the normal period."""

import numpy as np
import pandas as pd
import pytest

from dbscan_core.constraints import Constraints
from dbscan_core.neighbours import mean_distances
from dbscan_explorer import cluster
from dbscan_explorer.cli import main
from dbscan_explorer.data.sources import Sample
from dbscan_explorer.defaults.choices import Choices
from dbscan_explorer.defaults.space import fewest_choices, resolve_space
from dbscan_explorer.errors import InputError
from dbscan_explorer.exports import export
from dbscan_explorer.summary.reasons import reasons


def people(rows=300):
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "id": np.arange(rows),
            "when": pd.date_range("2025-01-01", periods=rows, freq="min"),
            "height": random.normal(170, 8, rows),
            "income": random.normal(50_000, 9_000, rows),
            "member": random.integers(0, 2, rows),
        }
    )


@pytest.mark.parametrize(
    ("options", "scored"),
    [
        ({}, ("height", "income", "member")),
        ({"scale": "robust"}, ("height", "income", "member")),
        ({"by": "member"}, ("height", "income")),
        ({"columns": "income,id"}, ("income", "id")),
        ({"tolerance": {"height": 5}}, ()),
        ({"metric": "cosine"}, ()),
    ],
)
def test_the_scored_columns_are_all_numbers_but_ids_and_survive_as_choices(options, scored):
    features = cluster(people(), min_points=5, **options).result.features
    assert features.space.scored == scored
    for choices in (Choices.of_space(features.space), fewest_choices(features.table, features.space)):
        assert resolve_space(features.table, choices).space == features.space


@pytest.mark.parametrize("names", [("x", "y"), ("lat", "lon")])
def test_places_and_coordinates_are_scored_alone(names):
    frame = pd.DataFrame(np.random.default_rng(0).random((50, 2)), columns=names).assign(flag=[0, 1] * 25)
    assert cluster(frame, min_points=5).recipe.space.scored == ()


def scores(frame, **options):
    return cluster(frame, **{"min_points": 5, **options}).scores["outlier_score"].to_numpy()


def test_mean_distances_agree_with_sorting_all_distances():
    random = np.random.default_rng(0)
    points, queries = random.normal(size=(60, 3)), random.normal(size=(40, 3))
    ours, theirs = random.integers(0, 3, 60), random.integers(0, 4, 40)
    first, last = random.integers(0, 3, 40), random.integers(3, 30, 40)
    groups = Constraints(groups=ours), Constraints(groups=theirs)
    found = mean_distances(points, queries, first, last, "manhattan", *groups)
    for query, group, start, stop, mean in zip(queries, theirs, first, last, found, strict=True):
        ranked = np.sort(np.abs(points[ours == group] - query).sum(axis=1))[start:stop]
        assert mean == pytest.approx(ranked.mean() if len(ranked) else np.inf)


def test_the_score_depends_on_no_method_parameter_scaling_or_reduction():
    usual = scores(people())
    for options in (
        {"eps": 3},
        {"method": "hdbscan"},
        {"scale": "log"},
        {"reduce": "pca", "reduced_columns": 1},
    ):
        assert scores(people(), **options).tolist() == usual.tolist()
    assert 0 <= usual.min() < usual.max() < 1


def test_a_weight_counts_as_copies_do():
    frame = people(80)[["height", "income"]].assign(count=np.arange(80) % 4 + 1)
    copies = frame.loc[frame.index.repeat(frame["count"]), ["height", "income"]]
    assert scores(frame, weights="count").repeat(frame["count"]) == pytest.approx(scores(copies))


@pytest.mark.parametrize("options", [{"by": "site"}, {"within": {"when": "20min"}}])
def test_a_value_that_is_usual_elsewhere_is_odd_in_its_group_or_at_its_time(options):
    frame = people()[["when", "height"]].assign(site=["a"] * 150 + ["b"] * 150)
    frame.loc[150:, "height"] += 100
    frame.loc[20, "height"] = 270
    assert scores(frame)[20] < 0.5 < scores(frame, **options)[20]


def test_copies_constants_gaps_and_a_wild_cell_leave_the_odd_row_on_top():
    frame = people().assign(constant=7.0)
    frame.loc[100:250, ["height", "income"]] = 170, 50_000
    frame.loc[5, "income"], frame.loc[6, "income"], frame.loc[7, "member"] = 1e30, 150_000, np.nan
    found = scores(frame, keep_codes=True)
    assert np.argsort(-found)[:2].tolist() == [5, 6]
    assert found[7] < 0.5


@pytest.mark.parametrize("values", [[1.5], [1.5, 1.5], [1.5, 2.5], [1.5, 1.5, 1.5, 9]])
def test_tiny_tables_have_scores(values):
    found = cluster(pd.DataFrame({"a": values}), eps=1, min_points=2)
    assert found.scores["outlier_score"].between(0, 1).all()
    assert len(found.oddest) == len(values)


def test_a_small_tight_group_is_odd_and_the_report_says_so():
    frame = people(600)[["height", "income"]]
    frame.loc[:24] = np.random.default_rng(1).normal([250, 50_000], [0.5, 500], (25, 2))
    found = cluster(frame, eps=0.5, min_points=5, scale="standard")
    assert sorted(found.oddest.index[:25]) == list(range(25))
    assert found.oddest["cluster"].iloc[0] == "0, an odd group"
    assert "Cluster 0 is an odd group of 25 rows. Its oddest row is marked by high height" in report(found)


def report(found):
    return export(found.result, "html").decode()


@pytest.mark.parametrize("column", ["age", "income", "order_value", "site_visits", "days_since_order"])
def test_the_reason_names_a_planted_value(column):
    frame = Sample("customers").table().frame.astype({column: float})
    frame.loc[3, column] = 1.5 * frame[column].max()
    assert (
        cluster(frame, min_points=5, eps=1)
        .oddest["what is odd"][3]
        .startswith(f"high {column.replace('_', ' ')}: ")
    )


def test_the_reason_names_a_combination():
    frame = people()[["height", "member"]].assign(age=np.linspace(20, 70, 300).round(1))
    frame["income"] = 1_000 * frame["age"] + np.random.default_rng(1).normal(0, 900, 300)
    frame.loc[20, "income"] = 62_000
    reason = cluster(frame, min_points=5).oddest["what is odd"][20]
    assert reason.startswith(("high income for this age: 62,000, where 2", "low age for this income"))


def test_coordinates_are_isolated():
    frame = pd.DataFrame({"x (m)": [0, 1, 2, 3, 3003], "y (m)": [0, 1, 0, 1, 1]})
    reason = cluster(frame, eps=2, min_points=2).oddest["what is odd"].iloc[0]
    assert reason == "isolated, 3 km from the nearest cluster"


def test_a_reason_says_that_clusters_at_other_times_do_not_count():
    rows = pd.DataFrame({"x": [0, 0, 0, 50, 50, 50, 0, 0], "y": 0.5, "day": [1, 1, 1, 9, 9, 9, 9, 20]})
    result = cluster(rows, columns="x,y", eps=1, min_points=3, within={"day": 2}).result
    assert reasons(result, np.array([6, 7])) == [
        "isolated, 50 from the nearest cluster that is close in day",
        "isolated, with no cluster that is close in day",
    ]


@pytest.fixture(scope="module")
def pump():
    return cluster(Sample("pump").path, normal="time=..2025-03-09")


def test_the_faults_of_the_pump_are_its_first_episodes(pump):
    assert pump.episodes[["start", "end"]][:3].astype(str).to_numpy().tolist() == [
        ["2025-03-19 00:00:00", "2025-03-22 07:50:00"],
        ["2025-03-15 13:00:00", "2025-03-15 16:50:00"],
        ["2025-03-12 09:00:00", "2025-03-12 14:50:00"],
    ]
    assert "and the oddest is 2025-03-19 to 2025-03-22 07:50." in report(pump)


def test_rows_outside_the_normal_period_are_labelled_and_scored_as_new_rows(pump):
    frame, added = Sample("pump").table().frame, ["cluster", "point_type", "outlier_score"]
    first = cluster(frame[:1008], recipe=pump.recipe, scores=True)
    expected = pd.concat([first.frame[added], first.score(frame[1008:])[added]])
    pd.testing.assert_frame_equal(pump.frame[added], expected)


def test_a_fault_of_a_third_of_the_recording_ranks_above_the_normal_rows():
    frame = people()
    frame.loc[:99, "height"] += 70
    found = scores(frame, normal={"id": (150, None)})
    assert found[:100].min() > found[100:].max()


def test_new_rows_far_beyond_all_known_ones_keep_their_order(tmp_path):
    people().to_csv(tmp_path / "old.csv", index=False)
    people(4).drop(columns="member").assign(height=[170, 1e3, 1e6, 1e9]).to_csv(
        tmp_path / "new.csv", index=False
    )
    old, new, out = (str(tmp_path / f"{name}.csv") for name in ("old", "new", "out"))
    main(["cluster", old, "--min-points", "5", "--new-rows", new, "--scores", "-o", out])
    found = pd.read_csv(out)["outlier_score"].tolist()
    assert found[0] < 0.5 < found[1] < found[2] < found[3] < 1


def test_seconds_are_a_time_and_peaks_that_recur_in_the_normal_period_are_no_episodes():
    signal = np.random.default_rng(0).normal(size=2_000)
    signal[::25], signal[1_500:1_504] = 12, 30
    frame = pd.DataFrame({"time (s)": np.arange(2_000) / 4, "signal": signal})
    assert cluster(frame, min_points=5).recipe.space.columns == ("signal",)
    episodes = cluster(frame, min_points=5, normal="time (s)=..200").episodes
    assert episodes[["start", "end"]].to_numpy().tolist() == [[375, 375.75]]


def test_groups_and_pauses_part_episodes():
    frame = people()[["when", "height"]].assign(site=["a"] * 150 + ["b"] * 150)
    frame.loc[147:151, "height"], frame.loc[200:203, "height"] = 400, 300
    frame.loc[202:, "when"] += pd.Timedelta("1D")
    found = cluster(frame, by="site", min_points=5).episodes[:4]
    assert sorted(zip(found["group"], found["odd rows"], strict=True)) == [
        ("a", 3),
        ("b", 2),
        ("b", 2),
        ("b", 2),
    ]


@pytest.mark.parametrize(("normal", "words"), [("id=5", "LOW..HIGH"), ("id=900..", "No row is left")])
def test_a_bad_normal_period_is_refused(normal, words):
    with pytest.raises(InputError, match=words):
        cluster(people(), normal=normal)
