"""What the pages say about the clusters: cards, profiles, sums, thumbnails and the examples."""

import pytest

from dbscan_explorer.data.sources import Upload
from dbscan_explorer.state.actions import Choose, Open
from dbscan_explorer.state.dataset import Dataset
from dbscan_explorer.state.examples import EXAMPLES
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
    assert lit(found) == 8 and found["naming-hint"]["text"] == "The search found 8 rows."
    assert lit(shown(notes, ("search", "type", " "))) == 21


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


def test_a_column_is_added_up_by_cluster(notes):
    sees(notes, "2 clusters, the largest first")
    widget(notes, "listing").set_value("Sums")
    sees(notes, 'The sum and the mean of "paid"')
    rows = notes.dataframe[0].value[["cluster", "sum", "mean"]].to_numpy().tolist()
    assert rows == [["1", 400, 50], ["0", 60, 5], ["noise", 7, 7]]
    widget(notes, "summed").select("x")
    sees(notes, 'The sum and the mean of "x"')


@pytest.mark.parametrize(("name", "clusters"), [("customers", 5), ("vans", 36), ("localisations", 114)])
def test_an_example_opens_on_the_groups_that_it_was_made_from(app, name, clusters):
    app.button(key=f"example-{name}").click().run()
    assert result(app).clustering.n_clusters == clusters
    assert result(app).features.table.name == EXAMPLES[name].source.table().name
