import os

import pytest
from playwright.sync_api import sync_playwright

from tests.browser.driver import CHROMIUM, OPTIONS, WINDOW, Visitor, running_app


@pytest.fixture(scope="session")
def profile(tmp_path_factory):
    """Only a profile on disk keeps the compiled scripts of Streamlit and Plotly. That halves a tab's cost."""
    if CHROMIUM is None:
        advice = "No Chromium on PATH. Install it, for example with `apt-get install chromium`."
        pytest.fail(advice) if os.environ.get("REQUIRE_BROWSER") else pytest.skip(advice)
    with sync_playwright() as playwright:
        launch, folder = playwright.chromium.launch_persistent_context, tmp_path_factory.mktemp("profile")
        with launch(folder, executable_path=CHROMIUM, args=OPTIONS, viewport=WINDOW) as profile:
            yield profile


@pytest.fixture(scope="session")
def browser(profile):
    return profile.browser


@pytest.fixture(scope="session")
def server(browser):
    with running_app() as server:
        yield server


def forget(profile, origin):
    """Streamlit stores whether the sidebar is open, which the next test must not inherit."""
    profile.clear_cookies()
    session = profile.new_cdp_session(profile.pages[0])
    session.send("Storage.clearDataForOrigin", {"origin": origin, "storageTypes": "local_storage"})
    session.detach()


@pytest.fixture
def visit(profile, server):
    """Opens a tab. Each must end with no script error, no exception and no request to another host.

    A tab with settings of its own, such as `has_touch`, is in a new profile with an empty cache.
    """
    visitors, faults = [], []

    def open_tab(path="", url=server.url, **context):
        visitors.append((Visitor(profile.browser if context else profile, url + path, **context), url))
        return visitors[-1][0]

    yield open_tab
    for visitor, url in visitors:
        faults += visitor.page.get_by_test_id("stException").or_(visitor.component("fault")).all_inner_texts()
        visitor.close()
        faults += visitor.errors
        faults += [request for request in visitor.requests if not request.startswith((url, "data:", "blob:"))]
    forget(profile, server.url)
    assert faults == []
