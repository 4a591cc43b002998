"""Starts the app and works it as a user does. The browser tests and the benchmarks share this."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import psutil
from playwright.sync_api import Browser, expect, sync_playwright

from dbscan_explorer.child_process import stop_descendants

# The first is the same engine without the toolbar, which takes a second of CPU time for each window.
_PROGRAMS = "chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"
CHROMIUM = next(filter(None, map(shutil.which, _PROGRAMS)), None)
APP = [sys.executable, "-c", "from dbscan_explorer.cli import main; exit(main())", "--no-browser"]
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
_TEST_NAMES = "--host-resolver-rules=MAP *.test 127.0.0.1"
OPTIONS = [*_QUIET, _TEST_NAMES, "--enable-unsafe-swiftshader"]
WINDOW = {"width": 1366, "height": 768}
# Long enough for a first use that compiles.
TIMEOUT_MS = int(os.environ.get("BROWSER_TIMEOUT_MS", 60_000))
expect.set_options(timeout=TIMEOUT_MS)


@dataclass
class Server:
    url: str
    process: subprocess.Popen


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def running_app(*arguments, command=APP, port=None, port_option="--port", env=None, **popen):
    port = port or free_port()
    arguments = [*command, *map(str, arguments), port_option, str(port)]
    with subprocess.Popen(
        arguments, env=os.environ | (env or {}), stdout=subprocess.PIPE, **popen
    ) as process:
        try:
            wait_until_listening(process, port)
            printed = re.search(r"http\S+", process.stdout.readline().decode())
            yield Server(printed[0].rstrip("/") if printed else f"http://127.0.0.1:{port}", process)
        finally:
            # A killed server cannot end its helpers, and one that compiles would slow the next tests.
            with suppress(psutil.NoSuchProcess):
                stop_descendants(psutil.Process(process.pid))
            process.kill()


def wait_until_listening(process, port):
    deadline = time.monotonic() + 60
    while not listens(port):
        assert process.poll() is None and time.monotonic() < deadline, "the server did not start"
        time.sleep(0.02)


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=OPTIONS)
        yield browser
        browser.close()


class Visitor:
    """One tab, at 1366 × 768. Given a browser, it gets a profile of its own. Given a profile, it joins it."""

    def __init__(self, browser, url, **context):
        self.is_alone = isinstance(browser, Browser)
        profile = browser.new_context(viewport=WINDOW, **context) if self.is_alone else browser
        self.page = profile.new_page()
        self.page.set_default_timeout(TIMEOUT_MS)
        self.errors, self.requests = [], []
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.goto(url)
        self.status = self.component("status")

    def component(self, name):
        return self.page.locator(f'[data-component="{name}"]')

    def sees(self, text, component="status"):
        expect(self.component(component)).to_contain_text(text)

    def rests(self):
        """Waits until the picture is checked and the page below it is drawn."""
        self.sees("same as scikit-learn", "cross-check")
        expect(self.page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")

    def go(self, title):
        self.page.get_by_test_id("stTopNavLink").filter(has_text=title).first.click()

    def source(self, title):
        self.page.get_by_test_id("stSidebar").get_by_text(title, exact=True).first.click()

    def example(self, title):
        self.page.locator(".st-key-gallery").get_by_role("button", name=title).click()

    def upload(self, file, data=None):
        """A path, or a name and its bytes."""
        self.source("Upload")
        payload = file if data is None else {"name": file, "mimeType": "text/csv", "buffer": data}
        self.page.get_by_test_id("stSidebar").locator("input[type=file]").first.set_input_files(payload)

    def select(self, label, option):
        box = self.page.get_by_test_id("stSelectbox").filter(has=self.page.get_by_text(label, exact=True))
        box.get_by_role("combobox").click()
        self.page.get_by_role("listbox").get_by_role("option", name=option, exact=True).click()

    def enter(self, label, text):
        box = self.page.get_by_label(label, exact=True).and_(self.page.locator("input"))
        box.wait_for(state="attached")
        if (closed := self.page.locator("details:not([open])").filter(has=box)).count():
            closed.locator("summary").click()
        box.fill(str(text))
        box.press("Enter")

    def tune(self, eps=None, min_points=None):
        if min_points is not None:
            self.enter("min_points value", min_points)
        if eps is not None:
            self.enter("epsilon value", eps)
            self.sees(re.compile(rf"^ε {re.escape(str(eps))} ·"))

    def download(self, label):
        with self.page.expect_download() as download:
            self.page.get_by_role("button", name=label).click()
        return download.value.path().read_bytes()

    def on_slider(self, share, name="epsilon"):
        box = self.page.get_by_role("slider", name=name).bounding_box()
        return box["x"] + 8 + share * (box["width"] - 16), box["y"] + box["height"] / 2

    def plotly(self, script, component="scatter"):
        """Evaluates `script` with the chart as `graph`, once Plotly has drawn it."""
        drawn = self.component(component).locator(".js-plotly-plot:has(.main-svg)")
        return drawn.evaluate(f"graph => {script}")

    def on_chart(self, x, y, component="scatter"):
        """Where on the page the axes' coordinates are."""
        corner, layout = "graph.getBoundingClientRect()", "graph._fullLayout"
        across = f"{corner}.x + {layout}._size.l + {layout}.xaxis.l2p({x})"
        return self.plotly(f"[{across}, {corner}.y + {layout}._size.t + {layout}.yaxis.l2p({y})]", component)

    def drag(self, *path, release=True):
        self.page.mouse.move(*path[0])
        self.page.mouse.down()
        for place in path[1:]:
            self.page.mouse.move(*place, steps=5)
        if release:
            self.page.mouse.up()

    def points(self, name="scatter"):
        """The markers of a plot's rows, without the unseen ones that hold the clusters' tags."""
        return self.component(name).locator(".scatterlayer .trace:not(:has(.textpoint)) .point")

    def close(self):
        (self.page.context if self.is_alone else self.page).close()
