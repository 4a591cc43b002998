"""Touch, the keyboard and screen readers in Chromium, and a first visit in Firefox."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect
from websockets.sync.client import connect

from tests.browser.driver import TIMEOUT_MS, free_port, wait_until_listening
from tests.browser.test_map_and_timeline import GRAPH, VANS, WIDTH, settled
from tests.browser.test_screens import LAID_OUT, STILL

BLOBS = "/?shape=blobs&size=600&eps=0.5&min_points=8"
AXE = Path(sys.prefix, "node_modules/axe-core/axe.min.js")
FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
SCROLLED = "document.querySelector('[data-testid=stMain]').scrollTop"
# Streamlit fades what is left of the last page, which would count as too little contrast.
DRAWN = "!document.querySelector('[data-test-script-state=running], [data-stale=true]')"


def require(present, advice):
    if not present:
        pytest.fail(advice) if os.environ.get("REQUIRE_BROWSER") else pytest.skip(advice)


def touch(visitor, *steps):
    """Each step has the position of every finger."""
    session = visitor.page.context.new_cdp_session(visitor.page)
    for index, fingers in enumerate([*steps, []]):
        kind = "touchStart" if index == 0 else "touchMove" if fingers else "touchEnd"
        points = [{"x": x, "y": y} for x, y in fingers]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})


def swipe(visitor, *path):
    touch(visitor, *([position] for position in path))


def keys(visitor, component, *presses):
    cursor = visitor.component(component).first.get_by_role("application")
    expect(visitor.component(component).first.locator(".main-svg").first).to_be_attached()
    cursor.focus()
    for key in presses:
        visitor.page.keyboard.press(key)


def announces(visitor, text):
    expect(visitor.page.locator(".panel-announcer[aria-live=polite]")).to_contain_text(text)


def press(visitor, name):
    button = visitor.page.get_by_role("button", name=name, exact=True).first
    button.press("Enter")
    return button


def first_tag(visitor):
    visitor.page.wait_for_function(f"{GRAPH}?._fullData?.at(-1).text?.length")
    return visitor.plotly("[graph._fullData.at(-1).x[0], graph._fullData.at(-1).y[0]]")


def test_a_finger_picks_pinches_pans_lassoes_draws_and_scrolls(visit):
    visitor = visit(BLOBS, has_touch=True)
    visitor.rests()
    page, middle = visitor.page, first_tag(visitor)
    (x, y), width = visitor.on_chart(*middle), page.evaluate(WIDTH)
    page.touchscreen.tap(x, y)
    visitor.sees("core", "note")

    touch(visitor, *([(x - spread, y), (x + spread, y)] for spread in (20, 30, 40)))
    page.wait_for_function(f"Math.abs({WIDTH} / {width} - 0.5) < 0.01")
    left = visitor.plotly("graph._fullLayout.xaxis.range[0]")
    swipe(visitor, (x, y), (x + 20, y), (x + 40, y))
    page.wait_for_function(f"{GRAPH}._fullLayout.xaxis.range[0] < {left - width / 100}")

    expect(press(visitor, "Lasso")).to_have_attribute("aria-pressed", "true")
    x, y = visitor.on_chart(*middle)
    swipe(visitor, (x - 25, y - 25), (x - 25, y + 25), (x + 25, y + 25), (x + 25, y - 25))
    expect(visitor.component("target").first).to_contain_text("rows selected")
    expect(press(visitor, "Lasso")).to_have_attribute("aria-pressed", "false")

    area = visitor.component("counts").bounding_box()
    swipe(visitor, *((area["x"] + across, area["y"] + area["height"] / 2) for across in (60, 90, 120)))
    expect(visitor.status).not_to_contain_text("ε 0.5 ·")

    visitor.source("Draw")
    visitor.sees("No points yet")
    expect(visitor.component("pad").locator(".main-svg").first).to_be_attached()
    swipe(visitor, *(visitor.on_chart(5, up, "pad") for up in (3, 4, 5, 6)))
    visitor.sees("1 cluster")
    assert page.evaluate(SCROLLED) == 0

    visitor.source("Generate")
    visitor.rests()
    area = visitor.component("scatter").bounding_box()
    swipe(visitor, *((area["x"] + 200, area["y"] + down) for down in (300, 260, 220, 180)))
    page.wait_for_function(f"{SCROLLED} > 50")


def test_the_keyboard_alone_picks_steps_brushes_tunes_and_draws(visit):
    visitor = settled(visit(VANS))
    page = visitor.page
    keys(visitor, "scatter", "PageDown", "PageDown")
    announces(visitor, re.compile(r"cluster \d+, core, row"))
    expect(visitor.component("scatter").first.locator(".panel-keys-hint")).to_be_visible()
    page.keyboard.press("Enter")
    visitor.sees("core", "note")
    announces(visitor, visitor.component("note").inner_text())
    page.get_by_title("Select nothing").first.press("Enter")
    keys(visitor, "timeline", "Space", "Shift+ArrowRight", "Shift+ArrowRight", "Space")
    visitor.sees("Points outside", "note")

    page.get_by_role("slider", name="epsilon").press("End")
    expect(visitor.status).not_to_contain_text("ε 50 m")
    announces(visitor, visitor.status.inner_text())
    expect(visitor.status).to_have_attribute("aria-live", "off")

    page.goto(page.url.partition("/?")[0] + "/?shape=blobs&size=600&method=hdbscan&min_cluster_size=3")
    visitor.sees("Cluster tree", "tree")
    size = page.get_by_role("slider", name="size")
    for value in "45":  # each has many positions on the slider
        size.press("ArrowRight")
        expect(size).to_have_attribute("aria-valuetext", value)

    visitor.go("Tune")
    expect(visitor.component("map").locator("image")).to_be_attached()
    before = visitor.status.inner_text()
    keys(visitor, "map", "Shift+ArrowUp", "ArrowRight", "Enter")
    expect(visitor.status).not_to_have_text(before)

    visitor.go("Explore")
    visitor.source("Draw")
    expect(press(visitor, "Single points")).to_have_attribute("aria-pressed", "true")
    keys(visitor, "pad", "Enter", "Shift+ArrowLeft", "Enter")
    visitor.sees("2 noise")


def test_axe_finds_nothing_serious_in_our_markup(visit):
    require(AXE.exists(), "No axe-core in the environment. `make test` installs it.")
    visitor, found = visit(BLOBS), []
    visitor.rests()
    assert "600 points in view" in visitor.component("scatter").get_attribute("aria-description")
    visitor.page.evaluate(AXE.read_text())
    for title, ready_when in [("Explore", "scatter"), ("Tune", "map"), ("Learn", "title"), ("Export", None)]:
        visitor.go(title)
        download = visitor.page.get_by_role("button", name="Download").first
        expect(visitor.component(ready_when) if ready_when else download).to_be_visible()
        visitor.page.wait_for_function(f"{DRAWN} && {LAID_OUT} && {STILL}")
        report = visitor.page.evaluate("axe.run('.panel, .panel-announcer', {resultTypes: ['violations']})")
        found += [
            (title, fault["id"], node["html"][:120], node["failureSummary"])
            for fault in report["violations"]
            for node in fault["nodes"]
            if fault["impact"] in ("serious", "critical")
        ]
    assert found == []


class Firefox:
    """A tab in a stock Firefox, through WebDriver BiDi. Playwright needs a build of its own."""

    def __init__(self, socket):
        self.socket = socket
        self.send("session.new", capabilities={})
        self.tab = self.send("browsingContext.getTree")["contexts"][0]["context"]

    def send(self, method, **params):
        self.socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        reply = json.loads(self.socket.recv(TIMEOUT_MS / 1000))
        assert reply["type"] == "success", reply
        return reply["result"]

    def waits_for(self, script):
        """The value of a script, once it is true."""
        deadline = time.monotonic() + TIMEOUT_MS / 1000
        call = {"expression": f"JSON.stringify({script})", "target": {"context": self.tab}}
        while True:
            reply = self.send("script.evaluate", awaitPromise=False, **call)
            if value := json.loads(reply.get("result", {}).get("value", "null")):
                return value
            assert time.monotonic() < deadline, reply
            time.sleep(0.1)

    def sees(self, text, component="status"):
        self.waits_for(
            f"document.querySelector('[data-component={component}]').textContent.includes('{text}')"
        )

    def act(self, device, *actions):
        actions = [{"type": device, "id": device, "actions": actions}]
        self.send("input.performActions", context=self.tab, actions=actions)


@pytest.fixture
def firefox(tmp_path):
    require(FIREFOX, "No Firefox on PATH. Install it, for example with `apt-get install firefox-esr`.")
    (tmp_path / "user.js").write_text('user_pref("network.dns.disabled", true);')  # it calls no other host
    port = free_port()
    options = ["--headless", "--no-remote", "--profile", tmp_path, "--remote-debugging-port", str(port)]
    with subprocess.Popen([FIREFOX, *options]) as process:
        try:
            wait_until_listening(process, port)
            with connect(f"ws://127.0.0.1:{port}/session", proxy=None) as socket:
                yield Firefox(socket)
        finally:
            process.kill()


def test_firefox_shows_the_picture_and_follows_the_keyboard_and_a_drag(server, firefox):
    firefox.send("browsingContext.setViewport", context=firefox.tab, viewport={"width": 1366, "height": 768})
    firefox.send("browsingContext.navigate", context=firefox.tab, url=server.url + BLOBS, wait="interactive")
    firefox.sees("same as scikit-learn", "cross-check")
    firefox.waits_for(f"{GRAPH}.querySelectorAll('.scatterlayer .point').length >= 600")
    firefox.waits_for("document.querySelector('[data-component=scatter] .panel-keys').focus() ?? true")
    page_down, enter = "\ue00f", "\ue007"
    firefox.act("key", *({"type": t, "value": k} for k in (page_down, enter) for t in ("keyDown", "keyUp")))
    firefox.sees("core", "note")
    box = firefox.waits_for(
        "document.querySelector('[type=range][aria-label*=epsilon]').getBoundingClientRect()"
    )
    y = round(box["y"] + box["height"] / 2)
    middle, start = ({"type": "pointerMove", "x": round(box["x"] + x), "y": y} for x in (box["width"] / 2, 2))
    firefox.act("pointer", middle, {"type": "pointerDown", "button": 0}, start)
    firefox.sees("0 clusters")
    firefox.waits_for(f"{GRAPH}.querySelector('image')?.getBoundingClientRect().width > 300")
