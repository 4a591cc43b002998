"""The pages on a phone, a tablet, a laptop and a large screen; and a file dropped on them."""

import re

import pytest
from playwright.sync_api import expect

from dbscan_explorer.lessons.syllabus import LESSONS

SIZES = [(1920, 1080), (1366, 768), (820, 1100), (390, 844)]
LAID_OUT = """[...document.querySelectorAll(".panel-plot")].every(
    (plot) => plot.querySelector(".js-plotly-plot")?._fullLayout?.width == plot.clientWidth)"""
# The pictures, sliders, task and buttons of a lesson that are off the screen or under something else.
HIDDEN = """[...document.querySelectorAll(
    ".panel-plot, .panel [type=range], [data-component=task], [data-component=turn], [data-component=play]")]
    .filter((part) => {
        const { x, width, top, bottom } = part.getBoundingClientRect();
        return [top + 2, bottom - 2].some((y) => !part.contains(document.elementFromPoint(x + width / 4, y)));
    })
    .map((part) => part.closest("[data-component]").dataset.component)"""
STILL = "document.getAnimations().every(motion => motion.playState != 'running')"
# What sticks out at the side of the page, and the parts that are too small for what they hold.
OVERFLOWING = """[...document.querySelectorAll("[data-component], [data-testid=stMain]")]
    .filter((part) => part.getBoundingClientRect().right > innerWidth + 1
        || (part.matches(".panel-row, .panel-column, .panel-buttons, [data-testid=stMain]")
            && part.scrollWidth > part.clientWidth + 4))
    .map((part) => part.dataset.component ?? "page")"""
DROP = """(text) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], "dropped.csv"));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


def resize(visitor, width, height):
    page = visitor.page
    page.set_viewport_size({"width": width, "height": height})
    if width < 768 and "learn" not in page.url:
        expect(page.get_by_test_id("stSidebar")).to_have_attribute("data-collapsed", "true")
    page.wait_for_function(STILL)
    page.wait_for_function(LAID_OUT)


@pytest.mark.parametrize(
    ("path", "plot", "last"),
    [
        ("/?sample=customers", "scatter", "heat-map"),
        ("/tune?sample=penguins", "map", "scatter"),
        ("/learn?lesson=algorithm", "scatter", "scatter"),
        ("/learn?lesson=tree", "scatter", "tree"),
    ],
)
def test_nothing_overflows_and_the_plot_is_seen_with_its_slider(visit, path, plot, last):
    visitor = visit(path)
    page = visitor.page
    expect(visitor.component(last).locator(".main-svg").first).to_be_attached()
    for width, height in SIZES:
        resize(visitor, width, height)
        assert page.evaluate(OVERFLOWING) == [], width
        assert visitor.plotly("Math.min(graph._fullLayout._size.w, graph._fullLayout._size.h)", plot) >= 280
        for part in (visitor.component(plot), page.get_by_role("slider", name="epsilon")):
            expect(part).to_be_in_viewport(ratio=0.99)


def test_the_pseudocode_is_whole_in_a_laptops_browser_window(visit):
    visitor = visit("/learn?lesson=algorithm")
    visitor.page.set_viewport_size({"width": 1366, "height": 650})
    for part in ("pseudocode", "task"):
        expect(visitor.component(part)).to_be_in_viewport(ratio=0.99)


@pytest.mark.parametrize("path", ["", "/learn"])
def test_a_file_dropped_anywhere_is_clustered(visit, path):
    visitor = visit(path)
    visitor.sees("2 clusters")
    visitor.page.evaluate(DROP, "across,up\n1.5,2.5\n1.7,2.1\n9.5,4.5\n")
    visitor.sees("across", "scatter")
    expect(visitor.page.get_by_text("dropped.csv:")).to_be_visible()


def test_an_example_leads_to_its_clusters_and_on_to_the_report(visit):
    visitor = visit()
    visitor.rests()
    visitor.example("Customers")
    visitor.component("cluster-cards").get_by_role("button", name="high income").click()
    visitor.page.get_by_role("link", name="Details").click()
    expect(visitor.component("rule")).to_be_in_viewport()
    cards = visitor.component("cluster-cards").get_by_role("button")
    colours = cards.evaluate_all("cards => cards.map(card => card.style.getPropertyValue('--colour'))")
    report = visitor.download("Get the report").decode()
    assert re.findall(r'class="dot" style="background: (#\w+)', report)[:5] == colours


def test_on_a_phone_the_menu_closes_after_a_choice_and_each_lesson_fits_the_screen(visit):
    visitor = visit(has_touch=True)
    page, menu = visitor.page, visitor.page.get_by_test_id("stSidebar")
    visitor.sees("2 clusters")
    resize(visitor, 390, 700)
    page.get_by_test_id("stExpandSidebarButton").click()
    visitor.example("Penguins")
    expect(menu).to_have_attribute("data-collapsed", "true")
    page.get_by_test_id("stExpandSidebarButton").click()
    page.get_by_test_id("stSidebarNavLink").filter(has_text="Learn").click()
    visitor.sees("1.", "title")
    expect(menu).to_have_attribute("data-collapsed", "true")
    resize(visitor, 390, 844)
    for number, lesson in enumerate(LESSONS[1:], 2):
        visitor.component("lessons").get_by_role("button", name=str(number)).tap()
        visitor.sees(lesson.scenes[0].task, "task")
        expect(page.locator(".panel-plot").first).to_be_visible()
        assert (page.evaluate(HIDDEN), page.evaluate(OVERFLOWING)) == ([], []), lesson.name
