"""A browser that lags behind never changes the state, and loses no work."""

import pytest
from playwright.sync_api import expect

from dbscan_explorer import cluster
from dbscan_explorer.home import HOME
from tests.browser.test_finishing import give_name

FILE = HOME / "sample_data" / "three_groups.csv"
WATCH_THE_HEADLINE = """
window.headlines = new Set();
new MutationObserver(() => {
    const status = document.querySelector('[data-component="status"]');
    if (status?.textContent) headlines.add(status.textContent);
}).observe(document, { childList: true, subtree: true, characterData: true });
"""


@pytest.fixture
def visitor(visit):
    visitor = visit()
    visitor.sees("2 clusters")
    visitor.upload(FILE)
    visitor.sees("3 clusters")
    visitor.rests()
    return visitor


def slow_down(visitor, times):
    session = visitor.page.context.new_cdp_session(visitor.page)
    session.send("Emulation.setCPUThrottlingRate", {"rate": times})


def click_in_cluster(visitor, number):
    rows = cluster(FILE).frame.query(f"cluster == {number}")
    visitor.page.mouse.click(*visitor.on_chart(*rows.iloc[0, :2]))


def test_a_reload_shows_the_upload_and_nothing_else_first(visitor):
    headline = visitor.status.text_content()
    visitor.page.add_init_script(WATCH_THE_HEADLINE)
    slow_down(visitor, 4)
    visitor.page.reload()
    visitor.sees(headline)
    assert visitor.page.evaluate("[...headlines]") in ([headline], ["18 rows, not clustered yet", headline])


def test_quick_undos_and_redos_bring_back_the_upload_and_its_names(visitor):
    click_in_cluster(visitor, 0)
    visitor.page.get_by_label("Name for cluster 0").fill("typed and left")
    click_in_cluster(visitor, 1)
    give_name(visitor, "cluster 1", "entered")
    visitor.sees("0 typed and left", "scatter")
    visitor.sees("1 entered", "scatter")
    slow_down(visitor, 6)
    tools = visitor.page.locator(".st-key-explore")
    undo, redo = (tools.get_by_role("button", name=name) for name in ("Undo", "Redo"))
    undo.evaluate("""async button => {
        for (let press = 0; press < 5; press++) {
            button.click();
            await new Promise(done => setTimeout(done, 200));
        }
    }""")
    visitor.sees("2 clusters")
    expect(undo).to_be_disabled()
    for _ in range(3):
        redo.click()
    visitor.sees("0 typed and left", "scatter")
    visitor.sees("1 entered", "scatter")
    expect(redo).to_be_disabled()
