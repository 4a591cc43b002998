"""What the clusters are: phrases, profiles, rules, stability, texts, and the report made of them."""

import io
import json
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest
from small_tables import blobs, result_of, table_of

from dbscan_core import dbscan
from dbscan_core.parallel import Cancelled, Watcher, watching
from dbscan_explorer import read_table
from dbscan_explorer.charts.profiles import distinct_labels, distribution_figure, heat_map
from dbscan_explorer.charts.theme import DARK, LIGHT
from dbscan_explorer.defaults import first_space
from dbscan_explorer.errors import InputError
from dbscan_explorer.exports import export
from dbscan_explorer.home import HOME
from dbscan_explorer.recipe import Recipe, Space
from dbscan_explorer.result import run
from dbscan_explorer.summary import cluster_table
from dbscan_explorer.summary.members import largest_clusters
from dbscan_explorer.summary.phrases import phrases
from dbscan_explorer.summary.profiles import distributions, profile, totals
from dbscan_explorer.summary.rules import rule
from dbscan_explorer.summary.stability import eps_ranges, stability
from dbscan_explorer.summary.texts import keywords, matching_points, typical_texts

THIRDS = np.repeat([0, 10, 20], 30) + np.tile(np.arange(30) / 10, 3)


@pytest.fixture(scope="module")
def customers():
    table = read_table(HOME / "sample_data" / "customers.csv")
    return run(table, Recipe(first_space(table).space, 7, 1.0))


def thirds(**more):
    return result_of(table_of(more, x=THIRDS), "x", 0.5, 3)


def test_the_customers_have_five_plain_segments(customers):
    assert (customers.features.table.frame.shape, customers.clustering.n_noise) == ((1200, 20), 24)
    told = phrases(customers)
    assert len(told) == 5 and told[4].startswith("high income") and told[4].endswith("membership mostly gold")
    assert "younger" in told[0] and "region" not in str(told)


def test_phrases_use_unclustered_columns_but_no_ids_and_no_chance():
    result = thirds(
        number=np.arange(90),
        user_id=np.repeat([*"abc"], 30),
        luck=np.random.default_rng(0).normal(size=90),
        plan=["free"] * 25 + ["paid"] * 65,
    )
    assert phrases(result) == ["low x, plan mostly free", "mid-range x, plan paid", "high x, plan paid"]


def test_profiles_and_totals_agree_with_a_group_by(customers):
    groups, found = customers.features.table.frame.groupby(customers.clustering.labels), profile(customers)
    income = next(line for line in found.lines if line.column == "income")
    assert found.sizes == [380, 300, 220, 160, 116] and income.texts[3] == "128,000"
    np.testing.assert_allclose(income.numbers[:-1], groups.income.mean()[found.clusters])
    assert totals(customers, "revenue")["sum"].to_dict() == groups.revenue.sum().to_dict()
    with pytest.raises(InputError, match="cannot be added up"):
        totals(customers, "joined")


def test_no_colour_of_the_heat_map_contradicts_its_mean():
    # One large bill lifts the first cluster's mean above the others, though most of its bills are the lowest.
    found = profile(thirds(bill=[1.5] * 29 + [856.5] + [5.5] * 30 + [9.5] * 30))
    assert found.lines[1].numbers.tolist() == [30, 5.5, 9.5, 15]
    assert found.contrasts[1].tolist() == pytest.approx([0, 0, 0], abs=0.05)
    assert np.sign(found.contrasts[0][[0, 2]]).tolist() == [-1, 1]


def test_totals_leave_out_blanks_and_missing_value_codes():
    sums = totals(thirds(paid=[-999, np.nan, *[2.5] * 88]), "paid")
    assert sums.loc[0, ["rows", "rows with a value", "sum", "mean"]].tolist() == [30, 28, 70, 2.5]


@pytest.mark.parametrize("theme", [LIGHT, DARK])
def test_figures_keep_text_as_text(theme):
    result = thirds(**{"<i>%{x}": np.repeat(["<i>a", "$b$", "c"], 30)})
    figures = [
        heat_map(profile(result), theme, [0, 1, 2], ["<i>n", "", ""], 390),
        distribution_figure(distributions(result, 0), theme, 1, 390),
    ]
    for text in map(json.dumps, figures):
        assert "&lt;i&gt;" in text and not re.search(r"<i>|%\{x|\$", text)


@pytest.mark.parametrize(
    "steps",
    [
        np.arange(40, 58) / 10,
        np.arange(40, 58, dtype="f4") / 10,
        5 * np.arange(15),
        [1] * 200 + [*range(1, 100)],
    ],
)
def test_rounded_values_leave_no_false_gap_in_a_histogram(steps):
    rounded = np.tile(steps, 6)
    result = result_of(table_of(x=np.repeat([0, 9], len(rounded) // 2), size=rounded), "x", 1, 2)
    found = next(each for each in distributions(result, 0) if each.column == "size")
    assert len(found.bins) >= 10 and found.inside.all()


@pytest.mark.parametrize("scale", [1e-3, 1, 1e30])
def test_unrounded_values_get_all_bins_at_any_scale(scale):
    sizes = scale * np.append([0, 1e-300], np.random.default_rng(0).random(98))
    result = result_of(table_of(x=np.repeat([0, 9], 50), size=sizes), "x", 1, 2)
    assert [len(each.bins) for each in distributions(result, 0) if each.column == "size"] == [20]


def test_long_names_stay_distinct():
    names = [f"average_monthly_{word}_in_the_last_year" for word in ("spend", "visits", "spent")]
    labels = distinct_labels([*names, "age"], 18)
    assert len(set(labels)) == 4 and max(map(len, labels)) <= 18 and "vis" in labels[1]


def test_a_rule_finds_a_small_cluster_among_many_and_its_shares_are_exact():
    random = np.random.default_rng(1)
    centres = np.indices((30, 30)).reshape(2, -1).T * 10.0 + 5
    frame = pd.DataFrame(centres.repeat(40, 0) + random.uniform(-2, 2, (36_000, 2)), columns=["x", "y"])
    found = rule(result_of(table_of(frame), "xy", 3, 3), 95)
    meets = np.logical_and.reduce([frame[c.column].between(c.low, c.high) for c in found.conditions])
    assert np.flatnonzero(meets).tolist() == list(range(95 * 40, 96 * 40))
    assert (found.recall, found.others, found.precision) == (1, 0, 1)
    assert rule(thirds(), 2).sentence == "x at least 20: 100% of it, 0% of the others"
    with pytest.raises(InputError, match="no cluster 3"):
        rule(thirds(), 3)


@pytest.mark.parametrize("seed", range(3))
def test_ranges_of_eps_agree_with_clustering_at_their_ends(seed):
    points = blobs(300, seed=seed)
    result = result_of(table_of(x=points[:, 0], y=points[:, 1]), "xy", 0.45, 4)
    found = result.clustering
    for cluster, (low, high) in enumerate(zip(*eps_ranges(result), strict=True)):
        own = (found.labels == cluster) & found.is_core

        def largest(eps, own=own):
            other = dbscan(points, eps, 4)
            return np.bincount(other.labels[other.is_core], minlength=300)[
                other.labels[own & other.is_core]
            ].max(initial=0)

        assert largest(low * 0.99999) <= own.sum() / 2 < largest(low * 1.00001)
        if high < np.inf:
            before, after, rows = largest(high * 0.99999), largest(high * 1.00001), found.sizes[cluster]
            is_merger = after > rows and after >= before / 0.75
            assert before < rows / 0.75 and (after >= rows / 0.75 or is_merger)


def test_a_range_of_eps_ends_at_a_merger_even_where_few_points_are_core():
    # At ε 4, clusters of seven and five rows become one of twelve, which has only nine core points.
    x = [4, 5, 7, 10, 11, 13, 14, 18, 20, 21, 23, 25, 31, 38]
    assert eps_ranges(result_of(table_of(x=x), "x", 3, 4))[1].tolist() == [4, 4]


def test_a_branch_is_not_said_to_hold_while_it_sheds_rows():
    recipe = Recipe(Space(("x",)), 2, 0.0, method="hdbscan", min_cluster_size=3)
    result = run(table_of(x=[0, 1, 2, 40, 43, 46]), recipe)
    assert stability(result, 60).sentence(0).endswith("is a branch of the tree from ε 1 to 38.")


def test_a_cluster_that_lives_long_is_stable_and_a_chance_one_is_not():
    result = result_of(table_of(x=[*np.linspace(0, 1, 60), *range(10, 70)]), "x", 1, 2)
    sure = stability(result, 60)
    assert (sure.resamples, sure.verdict(0), sure.low[1], sure.high[1]) == (20, "Stable", 1, 9)
    assert sure.verdict(1) == "Stable"  # although ε is at the very end of its range
    x, y = np.random.default_rng(0).random((2, 1000))
    by_chance = result_of(table_of(x=x, y=y), "xy", 0.04, 5)
    assert stability(by_chance, 60).verdict(largest_clusters(by_chance, 1)[0]) == "Unstable"
    assert (stability(result, 0).resamples, stability(result, 0).sentence(0)) == (0, "")
    with watching(Watcher()) as watcher, pytest.raises(Cancelled):
        watcher.cancel()
        stability(result)


@pytest.fixture(scope="module")
def messages():
    topics = [
        "My parcel {} never arrived, the courier lost it",
        "Refund the <b>card</b> payment {} please",
        "Größe {} passt gar nicht",
    ]
    vectors = np.eye(32)[np.arange(90) // 30] + np.random.default_rng(0).normal(0, 0.01, (90, 32))
    table = table_of(
        {f"e{i}": v for i, v in enumerate(vectors.T)}, text=[topics[i // 30].format(i) for i in range(90)]
    )
    return result_of(table, [f"e{i}" for i in range(32)], 0.1, 3, metric="cosine")


def test_keywords_are_the_phrase_and_a_column(messages):
    assert keywords(messages)[1:] == [
        ("refund", "card", "payment", "please"),
        ("größe", "passt", "gar", "nicht"),
    ]
    assert (
        phrases(messages)[0] == cluster_table(messages).keywords[0] == "parcel, never, arrived, courier, lost"
    )
    assert [text[:6] for text in typical_texts(messages, 1)] == ["Refund"] * 3


def test_notes_that_have_nothing_to_do_with_the_clusters_give_no_keywords():
    words = np.random.default_rng(0).choice([a + b + "o" for a in "bcdfg" for b in "aeiou"], (90, 6))
    assert phrases(thirds(note=[" ".join(row) for row in words])) == ["low x", "mid-range x", "high x"]


@pytest.mark.parametrize(
    ("search", "points"),
    [("REFUND 31", [31]), ('"größe 7"', list(range(70, 80))), ("parcel card", []), (".*", []), (" ", [])],
)
def test_search(messages, search, points):
    assert matching_points(messages.features, search).tolist() == points


def report_of(result):
    return re.sub(r"(?s)<script>.*?</script>", "", export(result, "html").decode())


def test_the_report_tells_the_findings_the_oddest_rows_and_the_method(customers, messages):
    page = report_of(customers)
    told = [
        "form 5 clusters",
        "24 (2%) are in none",
        "sum of revenue",
        "high income: 229,100, where the usual rows reach 156,300",
        "run with ε = 1 and",
    ]
    assert [words for words in told if words not in page] == []
    assert "<q>Refund the &lt;b&gt;card" in report_of(messages)


def test_the_report_and_the_workbook_under_hdbscan_with_groups_and_limits():
    table = table_of(
        lat=[*THIRDS / 100, 5],
        lon=[7] * 91,
        van=[*"ab"] * 45 + ["c"],
        at=pd.date_range("2024", periods=91, freq="min"),
    )
    space = Space(("lat", "lon"), metric="haversine", by=("van",), within=(("at", 600),))
    result = run(table, Recipe(space, 3, 0, method="hdbscan", min_cluster_size=8))
    page = report_of(result)
    assert "minimum cluster size of 8" in page and "within 10 minutes in at" in page and "By group" in page
    book = openpyxl.load_workbook(io.BytesIO(data := export(result, "xlsx")))
    assert book.sheetnames == ["Data", "Clusters", "Groups", "Settings"] and book["Clusters"].max_row == 7
    assert ("method", "HDBSCAN") in book["Settings"].values and len(read_table(data).frame) == 91
