"""The example notebook in a real kernel, with a browser working in the app that it shows."""

import os
import re
import sys
from functools import partial
from http.client import HTTPConnection
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import urlsplit

import nbformat
import psutil
import pytest
from nbclient import NotebookClient
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from dbscan_explorer.home import HOME
from tests.browser.driver import TIMEOUT_MS, listens

EXAMPLES = HOME / "examples"


def status_of(port, path):
    connection = HTTPConnection("127.0.0.1", port)
    connection.request("GET", path)
    response = connection.getresponse()
    connection.close()
    return response.status


@pytest.fixture
def run(tmp_path):
    """Runs code as a cell, and returns what it shows. The kernel's home and temporary folders are empty."""
    folders = {name: tmp_path / name for name in ("HOME", "TMPDIR")}
    for folder in folders.values():
        folder.mkdir()
    env = os.environ | {name: str(folder) for name, folder in folders.items()}
    env |= {"PYTHONPATH": os.pathsep.join(sys.path), "IPYTHONDIR": str(tmp_path / "ipython")}
    notebook = nbformat.v4.new_notebook()
    client = NotebookClient(notebook, timeout=3 * TIMEOUT_MS // 1000, kernel_name="python3")

    def run_cell(code):
        notebook.cells.append(cell := nbformat.v4.new_code_cell(code))
        client.execute_cell(cell, len(notebook.cells) - 1)
        assert [output.text for output in cell.outputs if output.get("name") == "stderr"] == []
        return cell.outputs[-1].data if cell.outputs else None

    client.reset_execution_trackers()
    with client.setup_kernel(env=env, cwd=str(EXAMPLES)):
        yield run_cell


@pytest.fixture
def jupyter_page(tmp_path):
    """An address on another site than the app, as Jupyter's is, which shows the HTML that it is given."""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield (
            lambda html: (
                (tmp_path / "index.html").write_text(html) and f"http://localhost:{server.server_port}/"
            )
        )
        server.shutdown()


def test_a_frame_goes_into_the_app_and_its_named_labels_come_back(browser, run, jupyter_page, tmp_path):
    cells = [
        cell.source for cell in nbformat.read(EXAMPLES / "explore.ipynb", 4).cells if cell.cell_type == "code"
    ]
    start = next(index for index, code in enumerate(cells) if "explore(" in code) + 1
    shown = [run(code) for code in cells[:start]][-1]["text/html"]
    address = urlsplit(re.search('src="(.*?)"', shown)[1])
    port, secret = address.port, address.path.strip("/")
    assert run("app.result().labels.equals(cluster(measures).labels)")["text/plain"] == "True"

    page = browser.new_page(viewport={"width": 1366, "height": 768})
    page.set_default_timeout(TIMEOUT_MS)
    page.goto(jupyter_page(shown))
    app = page.frame_locator("iframe")
    status = app.locator('[data-component="status"]')
    expect(status).to_contain_text("2 skipped")
    app.get_by_label("epsilon value", exact=True).fill("50")
    page.keyboard.press("Enter")
    expect(status).to_contain_text("1 cluster")
    app.locator('[data-component="scatter"]').click(position=point_on_chart(app))
    app.get_by_label(re.compile("^Name for")).first.fill("birds")
    page.keyboard.press("Enter")
    expect(app.locator('[data-component="scatter"]')).to_contain_text("birds")
    page.close()

    # A tab that is opened later goes on from that work.
    page = browser.new_page()
    page.goto(address.geturl() + "export")
    with page.expect_download() as download:
        page.get_by_role("button", name=re.compile("Download CSV$")).click()
    assert download.value.path().read_text().count("birds") == 342
    file = urlsplit(download.value.url).path
    page.close()

    for path in ("/", "/_stcore/health", "/explorer/ui/panel.js", file.replace(f"/{secret}", "")):
        assert status_of(port, path) == status_of(port, f"/{secret[:-1]}{path}") == 404
    for path in ("_stcore/stream", "explorer/panel"):
        with pytest.raises(InvalidStatus, match="403"):
            connect(f"ws://127.0.0.1:{port}/{path}", proxy=None)
    ticket = run("from dbscan_explorer.ui.server.launch import new_ticket\napp._server.call(new_ticket)")
    assert [status_of(port, "/" + ticket["text/plain"].strip("'")) for _ in range(2)] == [307, 404]
    server = psutil.Process(int(run("app._server.process.pid")["text/plain"]))
    assert secret not in repr((server.cmdline(), server.environ()))

    for code in cells[start:]:
        run(code)
    assert run("found.recipe.eps, int(found.frame['label'].eq('birds').sum())")["text/plain"] == "(50.0, 342)"
    assert run("found.labels.index.equals(penguins.index)")["text/plain"] == "True"
    assert not listens(port) and not server.is_running()
    assert [
        path for name in ("HOME", "TMPDIR") for path in (tmp_path / name).rglob("*") if path.is_file()
    ] == []
    assert list((tmp_path / "TMPDIR").iterdir()) == []


def point_on_chart(app):
    """Where a point is drawn, within the chart."""
    chart = app.locator('[data-component="scatter"]')
    box, point = chart.bounding_box(), chart.locator(".scatterlayer .point").first.bounding_box()
    return {
        axis: point[axis] + point[size] / 2 - box[axis] for axis, size in (("x", "width"), ("y", "height"))
    }
