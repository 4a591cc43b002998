"""The verdict and the descriptions say only what is true of the rows."""

import re
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from dbscan_explorer import cluster
from dbscan_explorer.charts.curves import eps_axis
from dbscan_explorer.charts.hover import HoverTexts
from dbscan_explorer.charts.profiles import distinct_labels
from dbscan_explorer.charts.projection import project
from dbscan_explorer.charts.still import still_figure
from dbscan_explorer.charts.theme import LIGHT
from dbscan_explorer.cli import main
from dbscan_explorer.exports import export
from dbscan_explorer.features import prepare
from dbscan_explorer.home import HOME
from dbscan_explorer.names import RowNames
from dbscan_explorer.result import Result
from dbscan_explorer.summary.clusters import cluster_table, readable
from dbscan_explorer.summary.geometry import place_names
from dbscan_explorer.summary.method import method_paragraph
from dbscan_explorer.summary.oddest import oddest_rows
from dbscan_explorer.summary.overview import overview
from dbscan_explorer.summary.phrases import phrases
from dbscan_explorer.summary.profiles import profile
from dbscan_explorer.summary.rules import rule
from dbscan_explorer.summary.statistics import Statistic, statistic_sentence
from dbscan_explorer.summary.texts import keywords, typical_texts


def bells(*centres, rows=400):
    noise = np.random.default_rng(0).normal(size=(rows * len(centres), 2))
    return pd.DataFrame(noise + np.repeat(centres, rows)[:, None] * [1, 0], columns=["a", "b"])


@pytest.mark.parametrize(
    ("centres", "options", "title"),
    [
        ((0, 12), {}, "Clear groups"),
        ((0, 12), {"eps": 0.3}, "Clear groups"),
        ((0, 12), {"eps": 30}, "No clear groups"),
        ((0, 12), {"eps": 1e-6, "min_points": 5}, "No clear groups"),
        ((0, 12), {"count": 2}, "Convenient parts"),
        ((0, 3.6), {}, "Groups that touch"),
        ((0,), {}, "No clear groups"),
        ((0,), {"eps": 0.12, "min_points": 4}, "Convenient parts"),
    ],
)
def test_the_command_line_the_report_and_the_app_lead_with_one_verdict(
    centres, options, title, tmp_path, capsys
):
    bells(*centres).to_csv(file := tmp_path / "rows.csv", index=False)
    found = cluster(file, **options)
    assert found.verdict.title == overview(found.result, RowNames.none(800)).verdict.title == title
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    main(["cluster", str(file), *flags, "-o", str(tmp_path / "report.html")])
    said = capsys.readouterr().err
    assert said.splitlines()[1] == found.verdict.sentence
    assert said.count("use --method kmeans") == (title == "No clear groups")
    assert f'<p class="lead"><b>{title}.</b>' in (tmp_path / "report.html").read_text("utf-8")


def test_one_crowd_in_each_group_and_piles_of_rounded_values_are_no_clear_groups():
    sites = bells(0, 12).assign(site=np.repeat(["north", "south"], 400))
    assert cluster(sites, by="site", eps=1, min_points=5).verdict.title == "No clear groups"
    marks = np.random.default_rng(0).integers(1, 6, (2000, 2))
    assert cluster(marks, eps=0.5, min_points=5).verdict.title == "Convenient parts"


@pytest.mark.parametrize("assign", ["fringe", "all"])
def test_assigning_noise_does_not_turn_groups_into_chance(assign):
    random = np.random.default_rng(0)
    clumps = random.uniform(0, 30, (12, 2)).repeat(30, 0) + random.normal(0, 0.2, (360, 2))
    points = np.vstack([clumps, random.uniform(0, 30, (1500, 2))])
    assert cluster(points, eps=0.4, min_points=10).verdict.title == "Clear groups"
    assert cluster(points, eps=0.4, min_points=10, assign=assign).verdict.title == "Groups that touch"


def test_a_small_cluster_beside_a_crowd_is_not_passed_over_in_silence():
    rows = pd.concat([bells(0, rows=60), pd.DataFrame({"a": [4.6, 5.2, 5.8], "b": 0.0})])
    found = cluster(rows, eps=1, min_points=3)
    assert len(found.clusters) == 2 and "The other clusters are too small" in found.verdict.reason


def test_many_small_clusters_among_many_rows_are_clear():
    centres = np.indices((30, 30)).reshape(2, -1).T.repeat(30, 0) * 20
    points = centres + np.random.default_rng(0).normal(size=centres.shape)
    assert cluster(points, eps=2, min_points=5).verdict.title == "Clear groups"


@pytest.mark.parametrize(("gap", "title"), [(10.5, "Groups that touch"), (30, "Clear groups")])
def test_a_gap_is_clear_only_if_it_is_wider_than_those_within_the_clusters(gap, title):
    spots = np.r_[0:40:10, np.r_[30:70:10] + gap].repeat(30)
    points = np.random.default_rng(0).normal(0, 0.02, (240, 2)) + spots[:, None] * [1, 0]
    found = cluster(points, eps=10.2, min_points=5, scale="none")
    assert (found.result.clustering.n_clusters, found.verdict.title) == (2, title)


def told(frame, **options):
    return phrases(cluster(frame, min_points=3, **options).result)


def test_a_phrase_holds_for_most_rows_and_the_bulk_is_everyone_else():
    score = np.r_[np.linspace(1, 94, 200), np.linspace(97, 99, 30)]
    bonus = np.r_[np.arange(200) % 7, [50] * 4, [np.nan] * 26]
    assert told(pd.DataFrame({"score": score, "bonus": bonus}), columns="score", eps=1) == [
        "everyone else",
        "high score",
    ]


def test_near_copies_count_once_and_only_counts_are_few():
    step = np.r_[np.arange(30), np.arange(100, 130)]
    frame = pd.DataFrame({"charges": step + 0.5, "charges with tax": step * 1.2 + 0.5})
    frame["visits"], frame["debt"] = (
        np.tile([1, 2, 3, 4, 5], 12) + step // 100 * 4,
        step // 100 * (step % 2 + 1),
    )
    assert told(frame, columns="charges", eps=2)[0] == "zero debt, low charges, few visits"


def test_coordinates_are_described_by_shape_and_a_group_by_its_name():
    turn, along = np.linspace(0, 2 * np.pi, 200, endpoint=False), np.linspace(10, 14, 60)
    frame = pd.DataFrame(
        {"x [m]": np.r_[np.cos(turn), along], "y [m]": np.r_[np.sin(turn), along * 0], "cell": 3}
    )
    frame["corrected"] = frame["x [m]"] + 0.01
    result = cluster(frame, columns=["x [m]", "y [m]"], by="cell", eps=0.2, min_points=3).result
    words = overview(result, RowNames.none(260)).phrases
    assert words == ["cell 3; ring, 2 m across, area 3.1 m²", "cell 3; elongated, 4 m across"]


@pytest.mark.parametrize("copies", [1, 200])
def test_a_cluster_is_as_far_across_as_its_two_furthest_rows(copies):
    corners = np.array([[0, 0], [40, 0], [0, 30], [40, 30]]).repeat(copies, axis=0)
    frame = pd.DataFrame(np.vstack([corners, corners * 0 + 900]), columns=["x [nm]", "y [nm]"])
    first, second = told(frame, eps=45)
    assert "50 nm across" in first and "one spot" in second


def test_a_map_is_described_by_its_own_places_and_not_by_bookkeeping():
    frame = pd.DataFrame(
        {"latitude": np.repeat([38.8, 33.5], 30), "longitude": np.linspace(-120.01, -120, 60)}
    )
    frame["place"] = [f"{n % 9}km NW of {'The Geysers' if n < 30 else 'Anza'}, CA" for n in range(60)]
    frame["net"] = frame["magSource"] = np.repeat(["nc", "ci"], 30)
    assert told(frame, eps="1km") == ["The Geysers, CA", "Anza, CA"]


def test_a_town_is_named_only_where_it_tells_places_apart():
    north, east = np.array([[62.6, 62.54, 62.55, 52, 64.3, 64.301], [29.76, 29.6, 29.6, -175, -51.7, -51.7]])
    names = place_names(north, east, np.array([0.01, 0.005, 0.0008, 1, 0.01, 0.01]))
    assert names[:3] == ["Joensuu, FI", "62.540° N, 29.600° E", "62.5500° N, 29.6000° E"]
    assert names[3:] == ["52.00° N, 175.00° W", "13 km from Nuuk, GL", "13 km from Nuuk, GL"]


def test_numbers_have_the_digits_that_the_difference_needs():
    north = 5_400_000 + np.r_[np.linspace(0.1, 0.19, 30), np.linspace(0.41, 0.5, 30)]
    result = cluster(pd.DataFrame({"north": north}), eps=0.05, min_points=3).result
    assert rule(result, 0).words == "north at most 5,400,000.2"
    table = pd.DataFrame(
        {
            "area": [9929.03500000001, 0.0123456],
            "x centre": 5400000.14512,
            "x from": 5400000.1,
            "x to": 5400000.19,
        }
    )
    assert readable(table).iloc[:, :2].to_numpy().tolist() == [[9929, 5400000.1451], [0.01235, 5400000.1451]]


@pytest.mark.parametrize(("weight", "named"), [(0.01, "a"), (-0.8, "a and b")])
def test_the_report_names_only_columns_that_carry_weight(weight, named):
    result = cluster(bells(0, 12), columns="a,b", project=["a=1", f"b={weight}"], eps=1).result
    assert f"Most weight is on {named}." in export(result, "html").decode()


def test_the_report_shows_the_given_view_and_the_names_of_odd_rows():
    result = cluster(bells(0, 12).assign(c=np.arange(800) % 7 / 7), columns="a,b,c", eps=1).result
    names = RowNames.none(800).assign(np.arange(800), "Ours")
    page = export(result, "html", names, projection=project(result.features, "columns", (2, 0))).decode()
    assert page.count("<td>Ours</td>") >= 10
    assert '"xaxis":{"type":"linear","title":{"text":"c"' in page


@pytest.fixture(scope="module")
def posts():
    vectors = np.random.default_rng(0).normal(size=(80, 40)) + np.eye(40)[[0] * 40 + [1] * 40] * 30
    texts = [f"{'rock &amp; roll' if n < 40 else 'tea'} post {n} " + "and so on " * 40 for n in range(80)]
    frame = pd.DataFrame({"embedding": [*vectors], "source": "x" * 51, "text": texts})
    return frame, cluster(frame, reduce="pca", reduced_columns=2, eps=0.5, min_points=3).result


def test_typical_texts_are_nearest_to_the_mean_of_the_vectors_before_their_reduction(posts):
    frame, result = posts
    vectors = np.stack(frame["embedding"][:40])
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    assert typical_texts(result, 0) == frame["text"][np.argsort(-vectors @ vectors.mean(axis=0))[:3]].tolist()
    assert keywords(result)[0] == ("rock", "roll")


def titled(**more):
    """Three topics of 30 rows, with titles of two words."""
    random, topics = np.random.default_rng(0), np.arange(90) // 30
    vectors = np.eye(40)[topics] + random.normal(0, 0.01, (90, 40))
    titles = [f"{['apple', 'wheel', 'snow'][topic]} w{n}" for n, topic in enumerate(topics)]
    return cluster(pd.DataFrame({"embedding": [*vectors], **more, "title": titles}), eps=0.1, min_points=3)


def test_short_texts_beside_an_embedding_have_keywords():
    found = titled().clusters
    assert found["keywords"].tolist() == ["apple", "wheel", "snow"] and "keywords from" not in found


def test_keywords_come_from_the_texts_that_fit_the_vectors_and_not_from_notes_or_labels():
    words = np.random.default_rng(0).choice([a + b + "o" for a in "bcdfg" for b in "aeiou"], (90, 12))
    found = titled(notes=[*map(" ".join, words)], label=np.repeat(["fruit shop", "car park", "ski run"], 30))
    assert found.clusters[["keywords", "keywords from"]].iloc[0].tolist() == ["apple", "title"]
    assert "from the column <b>title</b>" in export(found.result, "html").decode()


def test_hovering_gives_the_text_first_and_wrapped_and_no_vector(posts):
    frame, result = posts
    row, *text, source = HoverTexts(result.features)(np.array([50]))[0].split("\n")
    assert (row, source) == ("row 51", f"source: {'x' * 50}…")
    assert "".join(text) == f"text: {frame['text'][50][:280]}…" and max(map(len, text)) <= 61


def test_a_reason_quotes_no_gap():
    size = np.linspace(0, 100, 300)
    frame = pd.DataFrame({"a": size, "b": size, "c": np.where(np.arange(300) % 5, np.nan, size)})
    frame.loc[280, "c"] = 10
    result = cluster(frame, columns="a", eps=1).result
    features = prepare(result.features.table, replace(result.recipe.space, scored=("a", "b", "c")))
    told = oddest_rows(Result.of(features, replace(result.recipe, space=features.space)), 300)["what is odd"]
    assert re.fullmatch(r"low c for this [ab]: 10, where [89]\d is usual", told[280])
    assert not told.str.contains("blank|where  is").any()


def test_shares_are_of_the_known_values():
    sex = ["M", "M", "M", "F", *[None] * 396, *["F"] * 300, *["M"] * 100]
    lines = profile(cluster(bells(0, 12).assign(sex=sex), columns="a,b", eps=3).result).lines
    assert (lines[-1].title, lines[-1].texts) == ("sex: M", ["75%", "25%", "25%"])


def test_a_cluster_has_one_name_everywhere_and_none_from_a_few_rows():
    result = cluster(bells(0, 12, 24), eps=3).result
    names = RowNames.none(1200).assign(np.arange(816), "Ours")
    assert (
        overview(result, names).names == cluster_table(result, names)["name"].tolist() == ["Ours"] * 2 + [""]
    )
    assert [text.strip() for text in still_figure(result, names)["data"][-1]["text"]] == [
        "0 Ours",
        "1 Ours",
        "2",
    ]
    assert names.cluster_name(np.arange(800, 1200))[0] == ""


def test_a_name_of_the_minority_is_no_title():
    rows, names = np.arange(28), RowNames.none(28).assign(np.arange(9), "bins")
    assert (names.title(rows), names.cluster_name(rows)[0], names.mix(rows)) == ("", "", "bins (32%)")
    assert names.assign(np.arange(9, 17), "parks").title(rows) == "bins + parks"


def test_skipped_rows_get_their_own_rate_where_it_differs():
    frame = bells(0, 12).assign(status=np.where(np.arange(800) % 4, "good", "bad"), even=np.arange(800) % 2)
    frame.loc[:39, ["a", "status"]] = np.nan, "bad"
    result = cluster(frame, columns="a,b", eps=3).result
    told = "is 25% over the 760 clustered rows. Among the 40 skipped rows it is 100%."
    assert statistic_sentence(result, Statistic("status", "share:bad")).endswith(told)
    assert "skipped" not in statistic_sentence(result, Statistic("even", "mean"))
    assert profile(result).whole == "clustered rows"


@pytest.mark.parametrize("far", [[], [900]])
def test_the_report_lists_only_rows_that_are_odd(far):
    page = export(cluster(pd.DataFrame({"a": [*range(100), *far]}), eps=2).result, "html").decode()
    assert "".join(re.findall(r"may be errors.*?</table>", page, re.DOTALL)).count("<tr>") == len(far)


def test_large_volumes_long_ticks_and_file_names_stay_readable():
    cube = pd.DataFrame(np.indices((2, 2, 2)).reshape(3, -1).T * 2000, columns=["x [nm]", "y [nm]", "z [nm]"])
    assert told(cube, eps=2000)[0].endswith("volume 8 µm³")
    ticks = eps_axis(SimpleNamespace(low=50, high=25_000), "nm", LIGHT)["ticktext"]
    assert ticks == ["100 nm", "1000 nm", "10000 nm"]
    assert distinct_labels(["drug_4.csv", "drug_2.csv"], 8) == ["drug_4", "drug_2"]


def test_a_lone_clump_is_one_clear_group():
    field = np.random.default_rng(0).uniform(-40, 40, (600, 2))
    assert cluster(np.vstack([bells(0), field]), eps=1, min_points=10).verdict.title == "One clear group"


def test_the_summary_says_a_caveat_once_and_why_later_rows_are_noise(tmp_path, capsys):
    pump = ["cluster", str(HOME / "sample_data" / "pump.csv"), "-o", str(tmp_path / "out.csv")]
    main([*pump, "--count=2"])
    assert capsys.readouterr().err.count("convenient cuts") == 1
    main([*pump, "--normal=time=..2025-03-09", "--within=time=1h"])
    why = "2,010 of the 2,016 other rows can only be noise, since no row of the normal period is"
    assert why in capsys.readouterr().err


def test_the_report_rounds_its_figures_and_counts_a_single_row():
    frame = bells(0, rows=60).assign(a=lambda rows: rows["a"].mask(rows.index == 0, 835.6251984))
    found = cluster(frame, columns="a,b", scale="standard", eps=1, min_points=1, stat="a=max")
    page = export(found.result, "html").decode()
    words = page.partition("<body>")[2].partition("<details>")[0]
    assert "high a: 835.63," in words and "The max a is 835.63 " in words and "835.625" not in words
    assert "\\u003e1 row" in page and "1 rows" not in page.replace("61 rows", "")
    table = pd.DataFrame({"area (nm²)": [50_733_212.0], "a from": 5.64432239, "a to": 151.753895})
    assert readable(table).iloc[0].tolist() == [50_730_000, 5.6, 151.8]


def test_the_method_names_the_conditions():
    frame = bells(0, rows=60).assign(cell=np.arange(60) % 2, condition=["wt", "ko"] * 30)
    found = cluster(frame, columns="a,b", eps=1, by="cell", compare="condition")
    assert 'The conditions "wt" and "ko" were compared' in method_paragraph(found.result)


@pytest.mark.parametrize(
    ("ending", "options", "said"),
    [
        ("Z", {"time_zone": "Asia/Tokyo"}, "Times are in Asia/Tokyo."),
        ("+02:00", {}, "Times are in UTC+02:00."),
        ("", {}, "Times are as in the file, which names no time zone."),
    ],
)
def test_the_report_of_stops_opens_with_them_and_names_the_time_zone(ending, options, said):
    times = [f"2025-03-04T07:{minute:02}:00{ending}" for minute in range(30)]
    fixes = pd.DataFrame({"latitude": 45.5, "longitude": [4.5] * 15 + [4.6] * 15, "time": times})
    page = export(cluster(fixes, stops="10min", eps="50m", **options).result, "html").decode()
    lead = "The 30 rows hold 2 stops at 2 places. A stop is a stay of 10 minutes or more within 50 m."
    assert f"<b>2 stops.</b> {lead}" in page and said in page and "were compared by" not in page


@pytest.mark.parametrize(("strays", "told"), [([], []), ([50], ["1"]), ([50, 50.1, 50.2, 90], ["4"])])
def test_the_report_counts_a_small_cluster_among_the_rows_outside_one_crowd(strays, told):
    crowd = np.random.default_rng(0).uniform(0, 10, 400)
    found = cluster(pd.DataFrame({"a": [*crowd, *strays]}), scale="none", eps=1, min_points=3)
    page = export(found.result, "html").decode()
    assert found.verdict.title == "No clear groups"
    assert re.findall(r"rows, (\d+) \(.+?\) \w+ outside the crowd", page) == told


def topics_of(texts, places, **options):
    vectors = np.eye(40)[0] * np.array(places)[:, None] + np.random.default_rng(0).normal(
        0, 0.01, (len(texts), 40)
    )
    frame = pd.DataFrame({"embedding": [*vectors], "text": texts})
    return cluster(frame, metric="euclidean", eps=0.5, min_points=5, **options).result


def test_a_topic_that_is_mostly_one_text_shows_that_text():
    unhurt = ["NO INJURY"] * 8 + ["No injury."] * 8 + [f"no injury noted w{n}" for n in range(14)]
    hurt = [f"{word} of wing w{n}" for n, word in enumerate(["injury"] * 20 + ["injuries"] * 10)]
    assert keywords(topics_of(unhurt + hurt, [0] * 30 + [9] * 30)) == [('"NO INJURY"',), ("wing", "injuries")]


def test_assigned_noise_does_not_rename_a_topic():
    texts = [f"{word} w{n}" for n, word in enumerate(["law"] * 30 + ["art"] * 30 + ["stray"] * 20)]
    result = topics_of(texts, [0] * 30 + [-9] * 30 + [*range(2, 22)], assign="all")
    assert result.clustering.sizes.tolist() == [50, 30] and keywords(result) == [("law",), ("art",)]
