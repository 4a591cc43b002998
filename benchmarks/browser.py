"""What a user waits for in Chromium: the drag, the start, an upload and a download."""

import math
import statistics
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import psutil
from playwright.sync_api import expect

from dbscan_explorer.data.generators import generate
from tests.browser.driver import Visitor, chromium, free_port, running_app

_DRAG_SECONDS = 4
# Counts the frames that the screen showed with a new line of counts, which changes only with the picture.
_COUNT_PICTURES = """status => {
    let shown = status.textContent;
    window.pictures = 0;
    const look = () => {
        if (status.textContent !== shown) window.pictures += 1;
        shown = status.textContent;
        requestAnimationFrame(look);
    };
    look();
}"""


def write_points(folder, size, shape="moons"):
    path = Path(folder, f"{shape}_{size}.csv")
    pd.DataFrame(generate(shape, size, 0.05, 7), columns=["x", "y"]).to_csv(path, index=False)
    return path


def pictures_a_second(visitor, slider="epsilon"):
    visitor.status.evaluate(_COUNT_PICTURES)
    (left, y), (right, _) = visitor.on_slider(0.1, slider), visitor.on_slider(0.8, slider)
    visitor.drag((left, y), release=False)
    start = time.perf_counter()
    while (elapsed := time.perf_counter() - start) < _DRAG_SECONDS:
        sweep = math.acos(math.cos(elapsed * math.pi)) / math.pi  # across in a second, then back
        visitor.page.mouse.move(left + (right - left) * sweep, y)
    pictures = visitor.page.evaluate("pictures")
    visitor.page.mouse.up()
    return pictures / elapsed


def drag(sizes=(1_000, 100_000, 1_000_000)):
    """Pictures a second while the mouse drags ε."""
    with chromium() as browser, tempfile.TemporaryDirectory() as folder:
        for size in sizes:
            with running_app(write_points(folder, size)) as server:
                visitor = Visitor(browser, server.url)
                visitor.sees("at every ε", "counts")
                visitor.rests()
                rate, target = (
                    pictures_a_second(visitor),
                    55 if size < 100_000 else 25 if size < 1_000_000 else 12,
                )
                print(f"{size:>9,} points: {rate:.1f} pictures a second (target {target})")
                visitor.close()


def size_drag(sizes=(100_000, 1_000_000)):
    """Pictures a second while the mouse drags HDBSCAN's smallest cluster size, and the server's memory."""
    with chromium() as browser:
        for size in sizes:
            with running_app() as server:
                visitor = Visitor(browser, f"{server.url}/?shape=densities&size={size}&method=hdbscan")
                visitor.sees("Cluster tree", "tree")
                visitor.sees("scikit-learn", "cross-check")  # on ties it is not quite the same
                rate, target = pictures_a_second(visitor, "size"), 25 if size < 1_000_000 else 10
                megabytes = psutil.Process(server.process.pid).memory_info().rss / 2**20
                print(
                    f"{size:>9,} points: {rate:.1f} pictures a second (target {target}), {megabytes:,.0f} MB"
                )
                visitor.close()


def usual_drag(sizes=(1_000, 100_000)):
    """Seconds for one change of ε with st.slider, scikit-learn and px.scatter."""
    command = [sys.executable, "-m", "streamlit", "run", str(Path(__file__).with_name("usual_app.py"))]
    command += ["--server.headless=true", "--server.address=127.0.0.1", "--browser.gatherUsageStats=false"]
    with chromium() as browser, tempfile.TemporaryDirectory() as elsewhere:
        for size in sizes:
            # Away from the checkout, whose configuration would speed it up.
            settings = {"env": {"POINTS": str(size)}, "cwd": elsewhere, "port_option": "--server.port"}
            with running_app(command=command, **settings) as server:
                page, times = Visitor(browser, server.url).page, []
                title = page.locator(".gtitle")
                for _ in range(4):
                    before, start = title.text_content(), time.perf_counter()
                    page.get_by_role("slider").press("ArrowRight")
                    page.wait_for_function(
                        "old => ![old, undefined].includes(document.querySelector('.gtitle')?.textContent)",
                        arg=before,
                    )
                    page.evaluate("new Promise(requestAnimationFrame)")
                    times.append(time.perf_counter() - start)
                print(f"{size:>9,} points: {statistics.median(times[1:]):.2f} s a change")
                page.close()


def wait_for_status(visitor, text):
    """Playwright's own assertions poll up to a second apart, too coarsely for a timing."""
    script = "text => document.querySelector('[role=status][data-component]')?.textContent.includes(text)"
    visitor.page.wait_for_function(script, arg=text)


def start():
    """From the command to the first picture, with the browser already open."""
    with chromium() as browser, tempfile.TemporaryDirectory() as cache:
        port, visitor = free_port(), None
        for state, new_browser, target in [
            ("just installed", True, 4),
            ("afterwards", False, 3),
            ("afterwards, from a browser with nothing cached", True, 3),
        ]:
            visitor = Visitor(browser, "about:blank") if new_browser else visitor
            began = time.perf_counter()
            with running_app(port=port, env={"NUMBA_CACHE_DIR": cache}) as server:
                visitor.page.goto(server.url, wait_until="commit")
                wait_for_status(visitor, "")
                points = time.perf_counter() - began
                wait_for_status(visitor, "clusters")
                clusters = time.perf_counter() - began
                print(
                    f"{state}: points after {points:.1f} s, clusters after {clusters:.1f} s (target {target})"
                )
                visitor.rests()
                while _is_compiling(server):
                    time.sleep(0.1)
                visitor.page.goto("about:blank")


def _is_compiling(server):
    """A fresh install compiles its other kernels in a second process."""
    return any(
        child.status() != psutil.STATUS_ZOMBIE for child in psutil.Process(server.process.pid).children()
    )


def upload(sizes=(1_000, 1_000_000)):
    """From choosing a CSV to its picture, to every ε, and to the labelled file."""
    with chromium() as browser, tempfile.TemporaryDirectory() as folder, running_app() as server:
        for size in sizes:
            visitor, path = Visitor(browser, server.url), write_points(folder, size + 1)
            visitor.rests()
            visitor.source("Upload")
            expect(visitor.page.get_by_test_id("stFileUploader")).to_be_visible()
            before, began = visitor.status.inner_text(), time.perf_counter()
            visitor.upload(path)
            changed = "old => ![old, undefined].includes(document.querySelector('.status')?.textContent)"
            visitor.page.wait_for_function(changed, arg=before)
            times = [time.perf_counter() - began]
            wait_for_status(visitor, "cluster")
            wait_for_status(visitor, "noise")
            times.append(time.perf_counter() - began)
            visitor.page.wait_for_function(
                "document.querySelector('[data-component=counts]').textContent.includes('at every')"
            )
            times.append(time.perf_counter() - began)
            visitor.rests()
            began = time.perf_counter()
            visitor.download("Download the rows")
            stages = "points {:.1f} s, clusters {:.1f} s (target 5), every ε {:.1f} s".format(*times)
            print(f"{size:>9,} rows: {stages}; download {time.perf_counter() - began:.1f} s")
            visitor.close()


def ten_million():
    """The server's peak memory for a fit, a hierarchy and a drag on 10M × 2."""
    with (
        chromium() as browser,
        tempfile.TemporaryDirectory() as folder,
        running_app(write_points(folder, 10_000_000)) as server,
    ):
        began, visitor = time.perf_counter(), Visitor(browser, server.url)
        wait_for_status(visitor, "noise")
        clusters = time.perf_counter() - began
        visitor.sees("at every ε", "counts")
        ready = time.perf_counter() - began
        visitor.rests()
        rate = pictures_a_second(visitor)
        status = Path(f"/proc/{server.process.pid}/status").read_text()  # only Linux keeps the peak
        peak = int(status.partition("VmHWM:")[2].split()[0]) / 2**20
        print(f"clusters after {clusters:.0f} s, every ε after {ready:.0f} s")
        print(f"{rate:.1f} pictures a second (target 15)")
        print(f"peak memory {peak:.1f} GB (target 6)")
