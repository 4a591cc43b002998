import math
import re

import pytest
from playwright.sync_api import expect

from dbscan_explorer.home import HOME
from tests.browser.driver import running_app

RANGES = "[...graph._fullLayout.xaxis.range, ...graph._fullLayout.yaxis.range]"
MARKS = "graph._fullData.filter(t => t.name == '{}').flatMap(t => [...t.x].map((x, i) => [x, t.y[i]]))"
COLOURS = (
    "graph._fullData.filter(t => t.hoverinfo == 'text').map(t => [t.marker.color, t.x.length, t.opacity])"
)


@pytest.fixture
def visitor(visit):
    visitor = visit("/tune")
    visitor.sees("exact", "map-state")
    return visitor


def press(visitor, label):
    visitor.page.get_by_role("button", name=label, exact=True).click()


def test_it_opens_as_a_new_servers_first_visit(visit):
    with running_app(HOME / "sample_data" / "three_groups.csv") as server:
        visitor = visit("/tune", url=server.url)
        visitor.sees("exact, on all 18 rows", "map-state")
        expect(visitor.page.get_by_text("Page not found")).to_have_count(0)


def test_a_click_gives_what_the_hover_told_and_explore_follows(visitor):
    place = visitor.on_chart(math.log10(0.15), 2, "map")
    visitor.page.mouse.move(*place)
    tip = visitor.component("map").locator(".panel-tip")
    expect(tip).to_be_visible()
    eps, min_points, clusters, noise = re.match(
        r"ε (\S+) · min_points (\d+)\n(\d+ clusters) · (\S+%) noise", tip.inner_text()
    ).groups()
    visitor.page.mouse.click(*place)
    visitor.sees(re.compile(rf"^ε {eps} · {clusters} · \d+ noise \({noise}\)"))
    expect(visitor.page.get_by_label("min_points value")).to_have_value(min_points)
    visitor.sees(re.compile(r"DBCV −?\d"), "current-quality")
    line, colours = visitor.status.inner_text(), visitor.plotly(COLOURS)
    visitor.go("Explore")
    visitor.rests()
    assert (visitor.status.inner_text(), visitor.plotly(COLOURS)) == (line, colours)


def test_a_click_near_a_mark_adopts_exactly_that_setting(visitor):
    for name in ("suggested", "knee"):
        x, y = visitor.plotly(MARKS.format(name), "map")[-1]
        across, down = visitor.on_chart(x, y, "map")
        visitor.page.mouse.click(across, down + 3)
        visitor.sees(f"ε {10**x:.6g} ·")
        if name == "suggested":
            expect(visitor.component("suggestions").locator("button").last).to_have_attribute(
                "aria-pressed", "true"
            )


def test_a_pinned_setting_is_compared_on_one_screen_with_one_zoom(visitor):
    visitor.tune(eps=0.6, min_points=10)
    press(visitor, "Pin to compare")
    visitor.sees("Pinned: ε 0.6 · min_points 10", "pinned-heading")
    visitor.tune(eps=3)
    visitor.sees("Merged: 0 and 1 → 0.", "changes")
    visitor.sees(re.compile(r"DBCV 0\.\d\d · covers 9"), "pinned-quality")
    for component in ("map", "pinned-scatter", "scatter", "min_points", "changes", "footer"):
        box = visitor.component(component).bounding_box()
        assert box["y"] + box["height"] <= 768 and box["x"] + box["width"] <= 1366

    assert min(opacity for *_, opacity in visitor.plotly(COLOURS)) < 1
    press(visitor, "Light up changes")
    expect(visitor.component("changes-title")).not_to_contain_text("faded")
    assert {opacity for *_, opacity in visitor.plotly(COLOURS)} == {1}

    visitor.drag(visitor.on_chart(-2, 2), visitor.on_chart(2, -2))
    expect(visitor.points("pinned-scatter")).not_to_have_count(1000)
    zoomed = visitor.plotly(RANGES, "pinned-scatter")
    assert zoomed == pytest.approx(visitor.plotly(RANGES), abs=0.05) and zoomed[1] < 3
