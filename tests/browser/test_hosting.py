"""The app behind a real nginx, set up as docs/hosting.md says, and the checks on who is served."""

import os
import re
import shutil
import subprocess
import time
from http.client import HTTPConnection
from types import SimpleNamespace

import psutil
import pytest
from playwright.sync_api import expect
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from dbscan_explorer.home import HOME
from dbscan_explorer.ui.live.socket import MOST_LETTERS
from tests.browser.driver import free_port, running_app, wait_until_listening

NGINX = shutil.which("nginx", path=os.pathsep.join([os.environ["PATH"], "/usr/sbin"]))
CONFIGURATION = """
daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}
http {{
    access_log off; {folders}
    server {{
        listen 127.0.0.1:{port} ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem;
        {location}
        {blocked}
        location /blocked/explorer/panel {{ return 404; }}
    }}
}}
"""


@pytest.fixture(scope="module")
def hosted(browser, tmp_path_factory):
    if NGINX is None:
        advice = "No nginx. Install it, for example with `apt-get install nginx-light`."
        pytest.fail(advice) if os.environ.get("REQUIRE_BROWSER") else pytest.skip(advice)
    folder, port = tmp_path_factory.mktemp("nginx"), free_port()
    certificate = "req -x509 -newkey rsa:2048 -nodes -subj /CN=lab.test -keyout key.pem -out cert.pem"
    subprocess.run(["openssl", *certificate.split()], cwd=folder, check=True, capture_output=True)
    log = folder / "terminal.log"
    with log.open("w") as terminal, running_app("--allow-host", "lab.test", stderr=terminal) as app:
        location = re.search("(?s)```nginx\n(.*?)```", (HOME / "docs" / "hosting.md").read_text())[1]
        location = location.replace("http://127.0.0.1:8501", app.url)
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        (folder / "nginx.conf").write_text(
            CONFIGURATION.format(
                folders=" ".join(f"{kind}_temp_path {kind};" for kind in kinds),
                port=port,
                location=location,
                blocked=location.replace("/dbscan/", "/blocked/"),
            )
        )
        with subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as nginx:
            try:
                wait_until_listening(nginx, port)
                yield SimpleNamespace(url=f"https://lab.test:{port}", app=app, log=log)
            finally:
                nginx.terminate()
    assert "Traceback" not in log.read_text()


@pytest.fixture(scope="module")
def server(hosted):
    return hosted.app


def open_socket(server, path, **settings):
    return connect(f"{server.url.replace('http', 'ws')}/{path}", proxy=None, **settings)


def test_an_upload_a_drag_a_reload_and_a_download_work_through_the_proxy(visit, hosted):
    visitor = visit("/dbscan/tune", url=hosted.url, ignore_https_errors=True)
    expect(visitor.component("map")).to_be_visible()
    visitor.go("Explore")
    visitor.source("Upload")
    data = (HOME / "sample_data" / "three_groups.csv").read_bytes()
    files = [{"name": name, "mimeType": "text/csv", "buffer": data} for name in ("may.csv", "june.csv")]
    visitor.page.get_by_test_id("stSidebar").locator("input[type=file]").first.set_input_files(files)
    expect(visitor.page.get_by_text("may.csv and 1 more: 36 rows")).to_be_visible()
    visitor.sees("6 clusters · 4 noise (11.1%)")  # The sidebar shows the upload before the chart does.
    visitor.rests()
    visitor.drag(visitor.on_slider(0.3), visitor.on_slider(1), release=False)
    visitor.sees("2 clusters · 0 noise (0.0%)")
    visitor.sees("36 core", "legend")
    visitor.page.mouse.up()
    visitor.page.reload()
    visitor.sees("2 clusters · 0 noise (0.0%)")
    visitor.sees("36 core", "legend")
    visitor.go("Export")
    assert visitor.download(re.compile("Download CSV$")).count(b"june.csv,1,core") == 18


def test_the_page_says_so_if_the_proxy_blocks_the_charts_socket(visit, hosted):
    visitor = visit("/blocked/", url=hosted.url, ignore_https_errors=True)
    alert = visitor.page.get_by_role("alert").filter(has_text="The chart cannot connect")
    expect(alert).to_contain_text("WebSockets to /blocked/explorer/panel")


def test_another_host_name_is_refused_and_explained_once_in_the_terminal(hosted):
    connection = HTTPConnection(hosted.app.url.removeprefix("http://"))
    for path, status in [("/", 403), ("/tune", 403), ("/_stcore/health", 200)]:
        connection.request("GET", path, headers={"Host": "other.test:80"})
        response = connection.getresponse()
        assert (response.status, b"--allow-host other.test" in response.read()) == (status, status == 403)
    connection.close()
    assert hosted.log.read_text().count("--allow-host other.test") == 1


@pytest.mark.parametrize("path", ["_stcore/stream", "explorer/panel"])
def test_both_sockets_take_the_same_origins(server, path):
    with open_socket(server, path, origin="https://lab.test") as socket:
        assert socket.ping().wait(30)
    for origin in ("https://elsewhere.test", "null", "http://["):
        with pytest.raises(InvalidStatus, match="403"):
            open_socket(server, path, origin=origin)


@pytest.mark.parametrize(
    ("frame", "code"),
    [
        (b"\0", 1003),
        ("{", 1007),
        ("[" * 99_999, 1007),
        ('{"token": 1}', 1007),
        (" " * (MOST_LETTERS + 1), 1009),
    ],
    ids=["binary", "no JSON", "nested", "no message", "too long"],
)
def test_a_bad_frame_closes_its_socket_with_the_reason(server, frame, code):
    with open_socket(server, "explorer/panel") as socket, pytest.raises(ConnectionClosed) as closed:
        socket.send(frame)
        socket.recv(30)
    assert closed.value.rcvd.code == code


def test_visits_leave_no_descriptors_however_early_they_end(server):
    process, run_page = psutil.Process(server.process.pid), BackMsg(rerun_script={}).SerializeToString()
    before = process.num_fds()
    for stay in ["not at all", "until the page begins", "until it is drawn"] * 5:
        with open_socket(server, "_stcore/stream", subprotocols=["streamlit"], max_queue=None) as socket:
            if stay != "not at all":
                socket.send(run_page)
                while (
                    not ForwardMsg.FromString(socket.recv(60)).HasField("script_finished") and "drawn" in stay
                ):
                    pass
    deadline = time.monotonic() + 30
    while process.num_fds() > before:
        assert time.monotonic() < deadline, f"{process.num_fds() - before} descriptors are left"
        time.sleep(0.05)
