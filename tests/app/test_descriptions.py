"""What the pages say about the clusters: cards, profiles, statistics, thumbnails and the examples."""

import re

import numpy as np
import pytest

from dbscan_explorer.charts.theme import LIGHT
from dbscan_explorer.data.sources import Upload
from dbscan_explorer.state.actions import Choose, Name, Open, Restore, SetScreen, SetView, Undo, Visit
from dbscan_explorer.state.dataset import Dataset
from dbscan_explorer.state.examples import EXAMPLES
from dbscan_explorer.state.state import State
from dbscan_explorer.ui.live.messages import Event, Request
from tests.app.steps import act, result, sees, settled, tab, tune, widget
from tests.choosing import Set

# Twelve complaints about late parcels, eight about refunds, and a stray.
ROWS = [(n / 10, 5, f"my parcel is late again number {n}") for n in range(12)]
ROWS += [(10 + n / 10, 50, f"please refund my broken order number {n}") for n in range(8)]
ROWS += [(50, 7, "what a lovely day it is")]
NOTES = Upload("notes.csv", ("x,paid,note\n" + "".join(f"{x},{paid},{n}\n" for x, paid, n in ROWS)).encode())


@pytest.fixture
def notes(app):
    act(app, Open(Dataset.open(NOTES)), Choose(columns=("x",), scaling="none"))
    tune(app, 1, 3)
    return app.run()


def shown(app, *events, **request):
    return settled(tab(app).panels["explore"], *events, **request)


def cards(components):
    return [(card["label"], card["detail"]) for card in components["cluster-cards"]["buttons"]]


def lit(components):
    return sum(len(t["text"]) for t in components["scatter"]["figure"]["data"] if t.get("opacity") == 1)


def test_a_tab_that_goes_on_from_another_does_not_ask_for_its_report_again():
    earlier = SetScreen(report_request="asked").update(State())
    assert Restore(earlier).update(State()).screen.report_request == ""


def test_a_card_describes_selects_and_names_its_cluster(notes):
    first = shown(notes)
    assert cards(first) == [("Cluster 0", "12 rows (57%)"), ("Cluster 1", "8 rows (38%)")]
    on_chart = {t["marker"]["color"] for t in first["scatter"]["figure"]["data"] if "opacity" in t}
    assert {card["colour"] for card in first["cluster-cards"]["buttons"]} < on_chart

    selected = shown(notes, ("cluster-cards", "press", "Cluster 1"))
    assert lit(selected) == 8 and selected["rule"]["text"].endswith("100% of it, 0% of the others.")
    assert "holds from ε 0.1 to 8.9" in selected["sureness"]["text"] and "distributions" in selected
    assert selected["text-0"]["text"].startswith("please refund")
    assert cards(shown(notes, ("name", "type", "Refunds")))[1][0] == "1 Refunds"
    assert lit(shown(notes, ("cluster-cards", "press", "1 Refunds"))) == 21
    assert shown(notes, ("heat-map", "click", [0.2, 0]))["cluster-title"]["text"] == "Cluster 0"


def test_under_hdbscan_each_card_has_its_own_eps(notes):
    act(notes, Set(method="hdbscan", min_cluster_size=5))
    assert [detail.partition(", ")[2][:2] for _, detail in cards(shown(notes))] == ["ε ", "ε "]


def test_a_search_lights_the_rows_that_match(notes):
    shown(notes)
    found = shown(notes, ("search", "type", "REFUND"))
    assert lit(found) == 8 and found["naming-hint"]["text"] == 'The search of "note" found 8 rows.'
    assert found["search"]["label"] == "Search note"
    assert lit(shown(notes, ("search", "type", " "))) == 21


def tags(components):
    trace = components["scatter"]["figure"]["data"][-1]
    return dict(zip(trace["text"], trace["textfont"]["color"], strict=True))


def test_cards_and_labels_take_the_colours_of_the_picture(notes):
    def colours(components):
        return [card["colour"] for card in components["cluster-cards"]["buttons"]]

    first = shown(notes)
    assert [*tags(first).values()] == colours(first)
    act(notes, Name(np.arange(12, 20), "Refunds"), SetView(colour_by_names=True))
    named = shown(notes)
    assert colours(named) == [LIGHT.noise, LIGHT.clusters[0]]
    assert tags(named)["1 Refunds"] == LIGHT.clusters[0]


def test_clusters_that_share_a_name_are_labelled_by_it_as_their_cards_are(notes):
    act(notes, Name(np.arange(21), "Complaints"))
    assert [*tags(shown(notes))] == ["0 Complaints", "1 Complaints"]


def test_the_legend_has_the_counts_and_own_data_needs_no_opening_sentence(notes):
    page = shown(notes)
    assert [page[name]["text"] for name in page["legend"]["children"]] == ["20 core", "0 border", "noise"]
    assert page["status"]["text"] == "ε 1 · 2 clusters · 1 noise (4.8%)" and "intro" not in page


@pytest.mark.parametrize("action", [Set(eps=2.0), Undo(), Visit("Tune"), Open(Dataset.open(NOTES))])
def test_a_notice_goes_when_the_user_goes_on(notes, action):
    act(notes, SetScreen(notice="Loaded recipe.json.", refusal="No."), SetView(picked=1))
    assert tab(notes).state.screen.notice
    act(notes, action)
    assert (tab(notes).state.screen.notice, tab(notes).state.screen.refusal) == ("", "")


def test_a_refusal_names_a_control_and_no_option(notes):
    refusal = shown(notes, ("epsilon", "type", "3 km"))["refusal"]["text"]
    assert 'unit under "Units" in the sidebar. Latitude' in refusal and "--" not in refusal


def test_parts_are_never_called_clusters(notes):
    act(notes, Choose(method="kmeans"))
    page = shown(notes, ("cluster-cards", "press", "Part 0"))
    looks = [look for part in page.values() for look in [part, *part.get("buttons", ())]]
    words = [look.get(key, "") for look in looks for key in ("text", "label", "title", "description")]
    purposes = {button["title"] for button in page["method"]["buttons"] + page["suggestions"]["buttons"]}
    assert [text for text in {*words} - purposes if re.search(r"(?<![\d ]{2})\bclusters?\b", text)] == []


def test_a_held_slider_starts_no_job_and_changes_no_description(notes):
    shown(notes)
    before = shown(notes, ("cluster-cards", "press", "Cluster 1"))
    panel, jobs = tab(notes).panels["explore"], dict(tab(notes).cache.jobs)
    assert len(set(before["suggestions"]["pictures"])) == len(before["suggestions"]["buttons"])
    panel.answer(Request(held=True), [Event("epsilon", "type", "100")])
    during = panel.components
    assert tab(notes).cache.jobs == jobs and during["cluster-cards"]["stale"]
    for name, part in [("heat-map", "figure"), ("cluster-cards", "buttons"), ("suggestions", "pictures")]:
        assert during[name][part] == before[name][part]
    assert during["distributions"]["figure"] is before["distributions"]["figure"]
    assert cards(shown(notes)) == [("Cluster 0", "21 rows (100%)")]


def test_a_statistic_joins_the_table_of_clusters(notes):
    sees(notes, "2 clusters, the largest first")
    widget(notes, "stats").select("sum of paid")
    sees(notes, "The sum of paid is 467 over the 21 rows, and 7 in the noise.")
    assert notes.dataframe[0].value["sum of paid"].tolist() == [60, 400]


def test_files_are_sorted_into_conditions_and_compared(app):
    names = [f"{drug}_{n}.csv" for drug in ("drug", "ctrl") for n in range(3)]
    files = [(name, b"x,y\n" + b"0,0\n1,0\n0,1\n" * (n + 1)) for n, name in enumerate(names)]
    act(app, Open(Dataset.open(Upload.of(files))), Choose(columns=("x", "y"), by=("file",)))
    tune(app, 1, 3)
    sees(app.run(), "6 clusters")
    widget(app, "listing").set_value("Groups")
    sees(app, "6 groups")
    next(button for button in app.button if button.label == "Compare ctrl and drug").click()
    sees(app, "For drug (3 groups) against ctrl (3), these differ")
    sees(app, "with their 95% intervals: median size 6 against 15, -9")
    assert "conditions" in settled(tab(app).panels["conditions"])


@pytest.mark.parametrize(("name", "clusters"), [("customers", 5), ("vans", 36), ("localisations", 114)])
def test_an_example_opens_on_the_groups_that_it_was_made_from(app, name, clusters):
    app.button(key=f"example-{name}").click().run()
    assert result(app).clustering.n_clusters == clusters
    assert result(app).features.table.name == EXAMPLES[name].source.table().name
