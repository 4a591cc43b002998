"""Statistics by cluster, and conditions compared with the groups as replicates."""

import json
from urllib.parse import parse_qsl

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_ind

from dbscan_explorer import cluster
from dbscan_explorer.charts.conditions import conditions_figure
from dbscan_explorer.charts.theme import LIGHT
from dbscan_explorer.cli import main
from dbscan_explorer.data.sources import Sample, Upload
from dbscan_explorer.errors import InputError
from dbscan_explorer.exports import export
from dbscan_explorer.snippets import snippet
from dbscan_explorer.state.actions import Choose, SetConditions
from dbscan_explorer.state.dataset import Dataset
from dbscan_explorer.state.links import Link, read_dataset
from dbscan_explorer.state.project import open_project, save_project
from dbscan_explorer.summary.conditions import (
    comparison_sentences,
    comparison_table,
    difference_text,
    replicates,
)
from dbscan_explorer.summary.method import method_paragraph
from dbscan_explorer.summary.phrases import group_columns
from dbscan_explorer.summary.profiles import distributions
from dbscan_explorer.tables.conditions import likely_rules
from tests.choosing import link_to

SALES = pd.DataFrame({"x": [0, 1, 2, 10, 11, 30], "paid": [1, 2, 6, 7, None, 4]})
SALES["churn"] = ["Yes", "No", None, "No", "No", "Yes"]
NEAR = {"columns": "x", "eps": 1, "min_points": 2}
RULES = {"control": "ctrl_*", "treated": "drug_*"}


def test_each_statistic_joins_the_table_and_leads_the_report():
    found = cluster(
        SALES, **NEAR, stat={"churn": "share:yes", "paid": ["sum", "mean", "median", "min", "max"]}
    )
    assert found.clusters.iloc[:, 3:10].to_dict("list") == {
        "share with churn Yes": [0.5, 0],
        "sum of paid": [9, 7],
        "share of all paid": [0.45, 0.35],
        "mean paid": [3, 7],
        "median paid": [2, 7],
        "min paid": [1, 7],
        "max paid": [6, 7],
    }
    told = "is 40% over the 6 rows, and 100% in the noise. It is highest in cluster 0 (50%) and lowest in"
    assert told in export(found.result, "html").decode()
    assert "sum of paid" in cluster(SALES.drop(columns="churn"), recipe=found.recipe).clusters


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"stat": "paid=most"}, "no statistic"),
        ({"stat": "churn=mean"}, "no plain numbers"),
        ({"stat": "churn=share:maybe"}, 'It has "Yes" and "No"'),
        ({"compare": "churn"}, "needs groups"),
        ({"compare": "paid", "by": "churn"}, "several values"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        cluster(SALES, **NEAR, **options)


@pytest.fixture
def files(tmp_path):
    """Each has two squares, whose side goes by the file, and a stray."""
    sides = {"drug_1": 4, "drug_2": 5, "drug_3": 4.5, "ctrl_1": 1, "ctrl_2": 2, "ctrl_3": 3}
    for name, side in sides.items():
        square = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]) * side
        rows = pd.DataFrame([*square, *np.add(square, [100, 0]), [50, 50]], columns=["x [nm]", "y [nm]"])
        rows.to_csv(tmp_path / f"{name}.csv", index=False)
    return [tmp_path / f"{name}.csv" for name in sides]


def test_conditions_are_compared_by_welchs_interval_on_the_groups(files):
    found = cluster(files, eps=8, min_points=3, condition=RULES)
    first = found.groups.iloc[0]
    assert first[["condition", "median area (nm²)"]].tolist() == ["control", pytest.approx(1)]
    assert first[["share in clusters", "clusters per µm²"]].tolist() == pytest.approx([8 / 9, 2e6 / 2575.5])
    row = found.comparison.set_index("measure").loc["median area (nm²)"]
    expected = ttest_ind([16, 25, 20.25], [1, 4, 9], equal_var=False).confidence_interval()
    assert [row["low"], row["high"]] == pytest.approx([*expected]) and row["reference"] == "control"
    assert cluster(files, recipe=found.recipe).comparison.equals(found.comparison)
    exec(snippet(found.result, "python", files), script := {})
    assert script["result"].comparison.equals(found.comparison)


def test_a_comparison_gives_the_means_and_no_cluster_repeats_its_condition(files):
    result = cluster(files, eps=8, min_points=3, condition=RULES).result
    assert "median area (nm²) 20.4 against 4.67, +15.8 (" in next(comparison_sentences(result))
    assert "The 95% intervals are Welch's" in method_paragraph(result)
    layout = conditions_figure(replicates(result), comparison_table(result), LIGHT)["layout"]
    assert layout["xaxis3"]["ticktext"][0] == "control<br>88.9%"
    shares = pd.Series({"measure": "share in clusters", "difference": -0.006, "low": -0.08, "high": 0.07})
    assert difference_text(shares) == "-0.6 % points (-8 to 7)"
    assert group_columns(result.features) == {"file", "condition"}
    assert {one.column for one in distributions(result, 0)} == {"x [nm]", "y [nm]"}


def test_the_figure_is_valid_json_without_intervals_or_clusters():
    rows = {"x": [0, 1, 0, 0, 50, 99], "y": [0, 0, 1, 0, 50, 0], "cell": [*"aaabbb"], "drug": [*"nnnyyy"]}
    result = cluster(pd.DataFrame(rows), columns="x,y", by="cell", compare="drug", eps=2, min_points=3).result
    traces = conditions_figure(replicates(result), comparison_table(result), LIGHT)["data"]
    dots, means = json.loads(json.dumps(traces, allow_nan=False))[2:4]
    assert dots["y"] == means["y"] == [3, None] and means["error_y"]["array"] == [None, None]


def test_a_measure_without_an_interval_is_not_put_down_to_chance():
    cells = pd.DataFrame({"x": [0, 1] * 5 + [0, 50], "cell": [*"aabbccddeeff"], "drug": [*"nnnnnnyyyyyy"]})
    cells.loc[12] = [2, "d", "y"]
    result = cluster(cells, columns="x", by="cell", compare="drug", eps=1, min_points=2).result
    assert next(comparison_sentences(result)) == (
        "For y (3 groups) against n (3), no measure with an interval differs by more than chance could "
        "explain. There is no interval for median size."
    )


def test_with_two_groups_a_side_there_is_no_interval(files, tmp_path, capsys):
    flags = ["--eps=8", "--min-points=3", "--condition=control=ctrl*", "--condition=<b>=drug*"]
    main(["cluster", *map(str, files[1:]), *flags, "-o", str(report := tmp_path / "report.html")])
    assert "For <b> (2 groups) against control (3) there is no interval" in capsys.readouterr().err
    assert "For &lt;b&gt; (2 groups)" in report.read_text("utf-8")
    assert "intervals are Welch" not in report.read_text("utf-8")
    assert cluster(files[1:], eps=8, min_points=3, condition=RULES).comparison["low"].isna().all()


@pytest.mark.parametrize(
    ("rules", "message"), [("a", "NAME=GLOB"), ("a=no*", "No file"), (["a=*1*", "b=c*"], "both")]
)
def test_bad_conditions_are_refused(files, rules, message):
    with pytest.raises(InputError, match=message):
        cluster(files, condition=rules)


def test_the_common_part_of_the_names_is_offered():
    names = [f"cell{n}_{kind}.csv" for kind in ("treated", "untreated") for n in (1, 12)]
    assert likely_rules(names) == ("untreated=cell[0-9]*_untreated.*", "treated=cell[0-9]*_treated.*")
    assert likely_rules(["a1.csv", "a2.csv"]) == likely_rules(["a.csv", "b.csv"]) == ()


def test_outcomes_travel_in_projects_and_links(files):
    dataset = Dataset.open(Upload.of([(file.name, file.read_bytes()) for file in files]))
    found = cluster(files, eps=8, min_points=3, condition=RULES, stat="x=max")
    saved = save_project(SetConditions(found.recipe.reading.condition).edit(dataset), found.recipe)
    assert open_project(saved).dataset.kept.choices.stats == (("x [nm]", "max"),)
    assert cluster(saved).comparison.equals(found.comparison)
    penguins = Choose(stats=(("sex", "share:male"),), compare="island").edit(Dataset.open(Sample("penguins")))
    choices = read_dataset(Link(dict(parse_qsl(link_to(penguins))))).kept.choices
    assert (choices.stats, choices.compare) == ((("sex", "share:male"),), "island")
