import csv
import io
import re

import pytest
from playwright.sync_api import expect

from dbscan_explorer.home import HOME
from dbscan_explorer.state.dataset import CHARTS

THREE_GROUPS = HOME / "sample_data" / "three_groups.csv"
RANGES = "[...graph._fullLayout.xaxis.range, ...graph._fullLayout.yaxis.range]"
WATCH_THE_CLICKS = """() => {
    const send = WebSocket.prototype.send;
    window.clicks = new Set();
    WebSocket.prototype.send = function (message) {
        const events = typeof message == "string" ? JSON.parse(message).events : [];
        for (const { id, kind } of events) if (kind == "click") clicks.add(id);
        send.call(this, message);
    };
}"""


@pytest.fixture
def visitor(visit):
    visitor = visit()
    visitor.sees("2 clusters")
    return visitor


@pytest.fixture
def three_groups(visitor):
    visitor.upload(THREE_GROUPS)
    expect(visitor.page.get_by_text("three_groups.csv:")).to_be_visible()
    visitor.sees("3 clusters")
    visitor.tune(eps=1, min_points=2)
    visitor.sees("3 clusters · 2 noise")
    return visitor


def eps_shown(visitor):
    return visitor.status.inner_text().split(" · ")[0].removeprefix("ε ")


def test_it_opens_well_clustered_checked_and_on_one_screen(visitor):
    visitor.rests()
    assert visitor.status.get_attribute("role") == "status"
    for component in ("scatter", "counts", "min_points", "suggestions", "note", "cluster-cards"):
        box = visitor.component(component).bounding_box()
        assert box["y"] + box["height"] <= 768
    expect(visitor.points()).to_have_count(1000)


def test_upload_tune_and_download(three_groups):
    three_groups.rests()
    rows = list(csv.DictReader(io.StringIO(three_groups.download("Download the rows").decode())))
    assert " ".join(row["cluster"] for row in rows) == "0 1 2 0 0 0 0 1 1 1 1 2 2 2 2 2 -1 -1"
    three_groups.tune(eps=20)
    three_groups.sees("1 cluster · 0 noise")


def test_the_picture_follows_a_drag_and_the_zoom_stays(visitor):
    visitor.rests()
    whole = visitor.plotly(RANGES)
    visitor.drag(visitor.on_chart(-2, -2), visitor.on_chart(3, 3))
    zoomed = visitor.plotly(RANGES)
    assert zoomed[3] - zoomed[2] < 0.7 * (whole[3] - whole[2])

    visitor.drag(visitor.on_slider(0.5), visitor.on_slider(0), release=False)
    visitor.sees("0 clusters")
    noise = visitor.plotly("graph.layout.images[0].source")
    visitor.page.mouse.move(*visitor.on_slider(1), steps=30)
    visitor.sees("1 cluster · 0 noise")
    assert visitor.plotly("graph.layout.images[0].source") != noise
    visitor.page.mouse.up()

    visitor.rests()
    assert eps_shown(visitor) == visitor.page.get_by_label("epsilon value").input_value()
    assert visitor.plotly("graph.layout.images.length") == 0
    assert visitor.plotly(RANGES) == pytest.approx(zoomed)
    visitor.page.mouse.dblclick(*visitor.on_chart(2, 0))
    expect(visitor.points()).to_have_count(1000)


def test_keys_curves_and_touch_move_eps(visit):
    visitor = visit(has_touch=True)
    visitor.rests()
    visitor.page.get_by_role("slider", name="epsilon").press("End")
    visitor.sees("1 cluster ·")
    for curve, share, counts in [("counts", 0.01, "0 clusters"), ("k-distance", 0.99, "1 cluster ·")]:
        visitor.rests()  # advice may yet move the chart
        visitor.component("charts").get_by_role("button", name=CHARTS[curve]).click()
        expect(visitor.component(curve).locator(".js-line").first).to_be_attached()
        box = visitor.component(curve).bounding_box()
        height = box["y"] + box["height"] / 2
        visitor.drag(*[(visitor.on_slider(at)[0], height) for at in (0.5, share)])
        visitor.sees(counts)
    touch = visitor.page.context.new_cdp_session(visitor.page)
    for kind, share in [("touchStart", 0.99), ("touchMove", 0.5), ("touchMove", 0.01)]:
        x, y = visitor.on_slider(share)
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    visitor.sees("0 clusters")
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    visitor.rests()


def test_a_click_explains_a_point_and_hovering_shows_its_row(three_groups):
    three_groups.rests()
    three_groups.page.mouse.move(*three_groups.on_chart(40, 40))
    expect(three_groups.component("scatter").locator(".hovertext")).to_contain_text("noise, row 18x: 40y: 40")
    three_groups.page.mouse.click(*three_groups.on_chart(1, 1))
    three_groups.sees("Row 17 is noise: it has 1 row within ε, itself included, which is under 2", "note")
    three_groups.sees("It becomes core at ε = 11.4.", "note")
    assert three_groups.plotly("graph.data.filter(trace => trace.mode == 'lines').length") == 1
    three_groups.page.mouse.click(*three_groups.on_chart(30, 5))
    three_groups.sees("Click a point", "note")


def test_many_points_are_an_image_that_still_answers_hovering(visitor):
    visitor.enter("Size", 30_000)
    expect(visitor.component("scatter").locator(".imagelayer image")).to_have_count(1)
    visitor.rests()
    visitor.page.mouse.move(*visitor.on_chart(0, 0))
    expect(visitor.component("scatter").locator(".panel-tip")).to_contain_text(
        re.compile(r"cluster \d, core, row")
    )


def test_a_senseless_value_is_refused_and_the_old_one_stays(three_groups):
    three_groups.enter("epsilon value", "-3")
    three_groups.sees("above 0", "refusal")
    expect(three_groups.page.get_by_label("epsilon value")).to_have_value("1")
    three_groups.enter("epsilon value", "0,5")
    three_groups.sees("ε 0.5 ·")


def test_a_failed_upload_leaves_the_data_and_settings(three_groups):
    three_groups.upload("ragged.csv", b"a,b\n1,2\n3,4,5,6\n7,8\n9,10\n")
    expect(three_groups.page.get_by_text("ragged.csv was not opened")).to_be_visible()
    three_groups.sees("ε 1 · 3 clusters · 2 noise")


def test_two_tabs_work_at_once_and_a_reload_works(visit):
    one, other = visit(), visit()
    for visitor in (one, other):
        visitor.sees("2 clusters")
    one.drag(one.on_slider(0.5), one.on_slider(0), release=False)
    other.drag(other.on_slider(0.5), other.on_slider(1))
    one.sees("0 clusters")
    other.sees("1 cluster ·")
    one.page.reload()
    one.tune(eps=50)
    one.sees("1 cluster ·")


def test_more_columns_offer_axes_pca_3d_and_the_unclustered_data(visitor):
    visitor.source("Sample")
    visitor.sees("2 skipped")
    counts = visitor.status.inner_text()
    visitor.component("axis-1").locator("select").select_option("body_mass_g")
    visitor.sees("body_mass_g", "scatter")
    visitor.page.get_by_role("button", name="PCA").click()
    visitor.sees("PC 1", "scatter")
    visitor.page.get_by_role("button", name="Unclustered").click()
    expect(visitor.points("unclustered")).to_have_count(342)
    visitor.page.get_by_role("button", name="3-D").click()
    expect(visitor.component("solid").locator("canvas").first).to_be_visible()
    assert visitor.status.inner_text() == counts


def test_tolerances_and_the_diagonal_recipe(visitor):
    visitor.source("Sample")
    visitor.select("Sample", "Height and weight")
    visitor.sees("weight (kg)", "scatter")
    visitor.select("Scaling", "Tolerances")
    visitor.enter("height (cm)", "10 cm")
    visitor.sees("10.0 cm", "reach")
    visitor.enter("weight (kg)", "1000 g")
    visitor.sees("up to 10.0 cm, and 1.00 kg", "reach")
    visitor.tune(min_points=2)
    visitor.page.get_by_role("button", name="diagonal recipe").click()
    visitor.sees("ε 0.476846 · 2 clusters · 1 noise")
    visitor.sees("up to 10.0 cm, or 19.1 kg", "reach")


def test_advice_has_a_remedy_and_a_suggestion_is_one_click_away(visitor):
    first = eps_shown(visitor)
    visitor.tune(eps=0.02)
    visitor.sees("noise", "advice")
    visitor.component("action").get_by_role("button", name="Use ε").click()
    visitor.sees("2 clusters")
    visitor.tune(eps=9)
    visitor.component("suggestions").get_by_role("button").first.click()
    visitor.sees(f"ε {first} · 2 clusters")


def test_a_double_click_picks_nothing_and_other_data_is_not_zoomed(three_groups):
    three_groups.rests()
    whole = three_groups.plotly(RANGES)
    three_groups.page.evaluate(WATCH_THE_CLICKS)
    three_groups.page.mouse.dblclick(*three_groups.on_chart(40, 40))
    # A click from the double click would be sent before these two.
    for place, note in [((1, 1), "Row 17 is noise"), ((30, 5), "Click a point")]:
        three_groups.page.mouse.click(*three_groups.on_chart(*place))
        three_groups.sees(note, "note")
    assert three_groups.page.evaluate("clicks.size") == 2
    three_groups.drag(three_groups.on_chart(5, 5), three_groups.on_chart(25, 25))
    for source, counts in [("Sample", "2 skipped"), ("Upload", "ε 1 · 3 clusters")]:
        three_groups.source(source)
        three_groups.sees(counts)
    assert three_groups.plotly(RANGES) == pytest.approx(whole)


def test_a_reload_keeps_an_upload_but_its_address_opens_it_for_nobody_else(three_groups, visit):
    expect(three_groups.page).to_have_url(re.compile(r"\?v=1&upload=1$"))
    three_groups.page.reload()
    three_groups.sees("ε 1 · 3 clusters · 2 noise")
    expect(three_groups.page.get_by_text("three_groups.csv:")).to_be_visible()
    expect(three_groups.component("notice")).to_have_count(0)
    other = visit("/?v=1&upload=1")
    other.sees("no link holds an uploaded file", "notice")
    assert other.component("notice").bounding_box()["y"] < other.status.bounding_box()["y"]
    other.sees("2 clusters")


def test_a_typed_min_points_is_the_users_even_if_it_was_the_suggested_one(visitor):
    visitor.rests()
    box = visitor.page.get_by_label("min_points value")
    typed = box.input_value()
    visitor.enter("min_points value", typed)
    expect(visitor.page.get_by_role("button", name="Undo")).to_be_enabled()
    visitor.enter("Size", 40)
    visitor.page.wait_for_url(re.compile(r"size=40&.*eps="))
    expect(box).to_have_value(typed)


def test_embeddings_open_on_their_topics_in_a_umap_view(visit):
    visitor = visit("/?sample=messages")
    visitor.sees(re.compile(r"^HDBSCAN.* (9|10|11) clusters"))
    visitor.sees("UMAP 1", "scatter")
    visitor.sees("a distance in the reduced space", "reach")


def test_a_drag_over_time_sets_the_normal_period(visit):
    visitor = visit("/?v=1&sample=pump&view=time")
    visitor.rests()
    visitor.page.get_by_role("button", name="Normal period").click()
    expect(visitor.component("scatter")).to_have_attribute("data-gesture", "span")
    visitor.drag(visitor.on_chart(1_741_000_000, 0.3), visitor.on_chart(1_741_500_000, 0.3))
    visitor.sees(re.compile("normal period, time from 2025-03-03 .* up to 2025-03-09"), "rows-kept")


def test_the_comparison_of_conditions_comes_into_view(visitor, tmp_path):
    for n, name in enumerate(["ctrl_1", "ctrl_2", "drug_1", "drug_2"]):
        rows = "".join(f"{at % 5 + 90 * (at % 2)},{at % 7}\n" for at in range(40 + n))
        (tmp_path / f"{name}.csv").write_text(f"x [nm],y [nm]\n{rows}")
    visitor.upload(sorted(tmp_path.glob("*.csv")))
    visitor.page.locator(".st-key-details").get_by_text("Groups", exact=True).click()
    visitor.page.get_by_role("button", name="Compare ctrl and drug").click()
    expect(visitor.component("conditions").locator(".point").first).to_be_in_viewport()
