"""The map and the timeline in Chromium. Streets come from a mock on this machine."""

import io
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.browser.driver import Visitor, running_app
from tests.browser.test_screens import LAID_OUT

VANS = (
    "/?v=1&sample=vans&columns=latitude,longitude&metric=haversine&scaling=none"
    "&within=%5B%5B%22time%22,300%5D%5D&by=van&eps=50&min_points=8"
)
GRAPH = "document.querySelector('[data-component=scatter] .js-plotly-plot')"
WIDTH = f"({GRAPH}._fullLayout.xaxis.range[1] - {GRAPH}._fullLayout.xaxis.range[0])"
MAP_FITS = f"""(({{ images: [map], _size: area }}) =>
    Math.abs(map.sizex / map.sizey * area.h - area.w) < 0.5)({GRAPH}._fullLayout)"""


@pytest.fixture
def provider():
    class Tiles(BaseHTTPRequestHandler):
        def do_GET(self):
            server.referrers.append(self.headers["Referer"])
            Image.new("RGB", (256, 256), "tan").save(tile := io.BytesIO(), "PNG")
            self.send_response(200 if server.works else 503)
            self.send_header("Cache-Control", "max-age=600" if server.works else "no-store")
            self.end_headers()
            self.wfile.write(tile.getvalue() if server.works else b"")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Tiles) as server:
        server.referrers, server.works = [], True
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def middle_of(visitor, name="scatter"):
    box = visitor.component(name).bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] * 0.4


def ready(visitor):
    visitor.sees("van 4", "timeline")
    visitor.sees("Natural Earth", "scatter")
    return visitor


def settled(visitor):
    """The first map is for a guessed size. It comes again for the real one, and for what the cards leave."""
    ready(visitor).sees("Cluster", "cluster-cards")
    visitor.page.wait_for_function(f"{LAID_OUT} && {MAP_FITS}")
    return visitor


def test_the_wheel_and_a_pinch_zoom_about_their_position(visit):
    visitor = settled(visit(VANS, has_touch=True))
    page, (x, y) = visitor.page, visitor.on_chart(4.9, 51.6)
    width = page.evaluate(WIDTH)
    page.mouse.move(x, y)
    page.mouse.wheel(0, -300)
    page.wait_for_function(f"Math.abs({WIDTH} / {width} - 0.5) < 0.01")
    touch = page.context.new_cdp_session(page)
    for kind, spread in [("touchStart", 30), ("touchMove", 45), ("touchMove", 60), ("touchEnd", 0)]:
        fingers = [{"x": x + side * spread, "y": y} for side in (-1, 1) if spread]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    page.wait_for_function(f"Math.abs({GRAPH}.layout.images[0].sizex / {width} - 0.25) < 0.01")
    assert visitor.on_chart(4.9, 51.6) == pytest.approx([x, y], abs=4)


def test_a_drag_of_eps_draws_over_the_map_and_never_sends_it(visit):
    visitor, replies = visit(VANS), []
    visitor.page.on("websocket", lambda socket: socket.on("framereceived", lambda text: replies.append(text)))
    visitor.page.reload()
    settled(visitor)
    replies.clear()
    visitor.drag(visitor.on_slider(0.3), visitor.on_slider(0.7), release=False)
    expect(visitor.component("scatter").locator("image")).to_have_count(2)
    changes = [json.loads(text)["components"].get("scatter") for text in replies if isinstance(text, str)]
    visitor.page.mouse.up()
    expect(visitor.component("scatter").locator("image")).to_have_count(1)
    sent = {part for change in changes for part in change or ()}
    assert "image" in sent and "base_map" not in sent


def test_brushing_and_stepping_through_groups_change_no_label(visit):
    visitor = settled(visit(VANS))
    status, (x, y) = visitor.status.inner_text(), middle_of(visitor, "timeline")
    visitor.drag((x, y), (x + 90, y))
    visitor.sees("Points outside 2025-03-04 09:", "note")
    visitor.page.wait_for_function(f"{GRAPH}.data.some(trace => trace.opacity < 0.2)")
    visitor.page.mouse.click(x, y)
    visitor.sees("Drag along the timeline", "note")
    visitor.page.get_by_title("The next group").click()
    expect(visitor.component("timeline")).not_to_contain_text("van 4")
    tags = visitor.plotly("graph.data.at(-1).text")
    assert tags and {*tags} <= {*"012345678"} and visitor.status.inner_text() == status
    visitor.page.mouse.click(*visitor.on_chart(1741071900, 0, "timeline"))  # 07:05
    visitor.page.wait_for_function(f"{WIDTH} < 0.01")
    visitor.page.wait_for_function(f"{GRAPH}.data.some(trace => trace.fill)")


def test_streets_load_only_once_agreed_and_their_failure_leaves_the_map(profile, provider):
    host = f"127.0.0.1:{provider.server_port}"
    with running_app("--tiles", f"http://{host}/{{z}}/{{x}}/{{y}}.png") as server:
        visitor = ready(Visitor(profile, server.url + VANS))
        page, images = visitor.page, visitor.component("scatter").locator("image")
        address = page.url
        page.get_by_role("button", name="Streets", exact=True).click()
        visitor.sees(f"from {host}, which then learns", "streets")
        assert provider.referrers == []
        page.get_by_role("button", name="Load streets").click()
        visitor.sees(f"Tiles from {host}", "scatter")
        expect(images.nth(4)).to_be_attached()
        assert {*provider.referrers} == {server.url + "/"} and page.url == address

        provider.works = False
        page.mouse.move(*middle_of(visitor))
        page.mouse.wheel(0, -300)
        visitor.sees("The streets could not be loaded", "scatter")
        expect(images).to_have_count(1)

        asked = len(provider.referrers)
        visitor.select("Sample", "World cities")
        visitor.sees("São Paulo", "scatter")
        # A click waits longer for a second one than tiles wait to be loaded, so its answer comes after them.
        visitor.rests()
        page.mouse.click(*visitor.on_chart(-46.6, -23.5))
        visitor.sees("Row", "note")
        assert (len(provider.referrers), visitor.errors) == (asked, [])
        visitor.close()


def test_stops_are_found_with_one_click_and_the_timeline_zooms(visit):
    visitor = visit("/?v=1&sample=vans_asleep")
    visitor.page.get_by_role("button", name="Find stops").click()
    visitor.sees('in order of "time", for each "van"', "reach")
    visitor.enter("stay value", "5 min")
    visitor.sees("36 stops")
    visitor.sees("26 places", "places")
    visitor.sees("cannot check stops", "cross-check")
    visitor.page.mouse.move(*visitor.on_chart(1741071900, 0, "timeline"))  # 07:05
    visitor.page.mouse.wheel(0, -1500)
    visitor.sees("07:05", "timeline")
    visitor.page.reload()
    visitor.sees("36 stops")
