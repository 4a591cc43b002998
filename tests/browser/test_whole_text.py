"""No text that is on show is cut off, or lies under something else."""

from contextlib import suppress

import pytest
from playwright.sync_api import TimeoutError, expect

from dbscan_explorer.state.examples import EXAMPLES
from tests.browser.test_screens import resize

SIZES = [(1366, 768), (1280, 800), (820, 1100), (390, 844)]
# Each line of text must lie within every box that clips it, and must not meet another line.
# What is in the window must be on top. In a chart, that goes for the labels of the clusters.
SPOILT = """() => {
    const faults = [], lines = [], texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
        const words = texts.currentNode.data.trim(), part = texts.currentNode.parentElement;
        const isOurs = part.closest(".panel, .st-key-gallery") && !part.closest("[data-collapsed=true]");
        const isTick = part.closest("svg") && !part.closest("[data-component=scatter] .textpoint");
        if (!words || !isOurs || isTick || !part.checkVisibility({ visibilityProperty: true })) continue;
        const range = new Range();
        range.selectNode(texts.currentNode);
        if (part.getBoundingClientRect().width < 2) faults.push(`no room: ${words}`);
        for (const { left, right, top, bottom, height } of range.getClientRects()) {
            const line = { words, left: left + 1, right: right - 1 };
            Object.assign(line, { top: top + height / 5, bottom: bottom - height / 5 });
            for (let box = part; box.closest(".panel, .st-key-gallery"); box = box.parentElement) {
                const edge = box.getBoundingClientRect(), { overflow, display } = getComputedStyle(box);
                const bounds = (overflow != "visible" || box.matches("button")) && display != "contents";
                const outside = line.left < edge.left || line.right > edge.right
                    || line.top < edge.top || line.bottom > edge.bottom;
                if ((bounds && outside) || line.right > innerWidth) faults.push(`clipped: ${words}`);
            }
            const meets = (other) => line.left < other.right && other.left < line.right
                && line.top < other.bottom && other.top < line.bottom;
            for (const other of lines.filter(meets)) faults.push(`${words} meets ${other.words}`);
            lines.push(line);
            const over = document.elementFromPoint((left + right) / 2, (top + bottom) / 2);
            const isHit = getComputedStyle(part).pointerEvents != "none" && !part.closest("svg");
            if (over && isHit && !part.contains(over) && !over.contains(part)) {
                faults.push(`covered: ${words}`);
            }
        }
    }
    return [...new Set(faults)];
}"""
SCROLLS = "document.querySelector('[data-component=largest]').getBoundingClientRect().bottom > innerHeight"


def test_the_check_finds_text_that_is_clipped_squeezed_or_covered(browser):
    page = browser.new_page()
    page.set_content(
        """<section class=panel><p style="width: 9px; overflow: hidden">long</p><p style="width: 0">none</p>
        <p>under</p><div style="position: relative; top: -40px; height: 40px"></div></section>"""
    )
    assert page.evaluate(SPOILT) == ["clipped: long", "no room: none", "covered: under"]
    page.close()


def test_every_example_is_whole_at_every_width(visit):
    visitor, faults = visit(), {}
    sizes = SIZES
    for example in EXAMPLES.values():
        before = visitor.status.inner_text()
        if visitor.page.get_by_test_id("stSidebar").get_attribute("data-collapsed") == "true":
            visitor.page.get_by_test_id("stExpandSidebarButton").click()
        visitor.example(example.title)
        if example.title != "Ring":
            expect(visitor.status).not_to_have_text(before)
        visitor.sees("scikit-learn", "cross-check")
        expect(visitor.page.locator(":not(.stale) > * > .card-detail:not(:empty)").first).to_be_visible()
        for width, height in sizes:
            resize(visitor, width, height)
            with suppress(TimeoutError):  # the server draws again for the new size
                visitor.page.wait_for_function(f"!({SPOILT})().length", polling=100, timeout=10_000)
            scrolls = ["scrolls"] if width >= 1280 and visitor.page.evaluate(SCROLLS) else []
            faults[example.title, width] = visitor.page.evaluate(SPOILT) + scrolls
        sizes = sizes[::-1]
    assert {where: found for where, found in faults.items() if found} == {}


@pytest.mark.parametrize(("width", "height"), [(1280, 800), (390, 844)])
def test_an_explanation_is_whole_and_in_view_beside_advice(visit, width, height):
    visitor = visit("/?v=1&sample=penguins&method=dbscan&eps=0.05&min_points=9", has_touch=True)
    visitor.sees("noise", "advice")
    resize(visitor, width, height)
    x, y = visitor.plotly("(({x, y}) => [x[0], y[0]])(graph._fullData.find(trace => trace.text?.length > 9))")
    visitor.page.touchscreen.tap(*visitor.on_chart(x, y))
    visitor.sees("is noise: ", "note")
    expect(visitor.component("note")).to_be_in_viewport(ratio=1)
    row = visitor.component("note").inner_text().split()[1]
    expect(visitor.component("scatter").locator(".panel-tip")).to_contain_text(f"row {row}\n")
    expect(visitor.component("scatter").locator(".hovertext")).to_be_hidden()
    assert [fault for fault in visitor.page.evaluate(SPOILT) if f"row {row}" not in fault] == []


def test_a_date_on_a_card_stays_on_one_line(visit):
    visitor = visit()
    rows = "".join(f"46.{row % 2},7.5,2023-10-{row + 10} 08:00\n" for row in range(20))
    visitor.upload("quakes.csv", f"lat,lon,time\n{rows}".encode())
    visitor.sees("46.10000° N", "cluster-cards")
    visitor.select("Also within…", "time")
    visitor.enter("Largest difference in time", "9 days")
    visitor.tune("1 km", 2)
    date = visitor.component("cluster-cards").get_by_text("2023-10-28", exact=True)
    date.evaluate("date => date.parentElement.style.maxWidth = '3em'")
    assert date.evaluate("date => date.getClientRects().length") == 1


def test_a_clusters_small_plots_and_the_heading_of_the_cards_have_room(visit):
    visitor = visit("/?sample=customers")
    visitor.component("cluster-cards").get_by_role("button").first.click()
    plots = visitor.component("distributions")
    expect(plots.locator(".annotation")).to_have_count(4)
    rows = plots.locator(".annotation").evaluate_all("all => all.map(one => one.getBoundingClientRect().top)")
    assert plots.bounding_box()["height"] >= 90 * len(set(rows))
    resize(visitor, 390, 844)
    assert visitor.component("largest-title").bounding_box()["width"] > 300
