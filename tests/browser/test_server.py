"""The app as it is installed and started, and what it must never do."""

import os
import re
import shutil
import subprocess
import sys

import psutil
import pytest
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from dbscan_explorer.home import HOME
from tests.browser.driver import Visitor, free_port, running_app

# Runs before the server: every attempt to reach or look up another machine is written down and refused.
NETWORK_MOCK = """
import os, sys

def watch(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        target = arguments[0] if "get" in event else arguments[1]
        host = target[0] if isinstance(target, tuple) else target
        if host not in ("127.0.0.1", "::1", "localhost"):
            with open(os.environ["NETWORK_LOG"], "a") as log:
                print(host, file=log)
            raise OSError("no network in this test")

sys.addaudithook(watch)
from streamlit.web.cli import main
main()
"""


def test_streamlit_run_stays_on_loopback_and_asks_nobody_outside(visit, tmp_path):
    log = tmp_path / "network.log"
    log.touch()
    command = [sys.executable, "-c", NETWORK_MOCK, "run", str(HOME / "app.py"), "--server.headless=true"]
    settings = {"env": {"NETWORK_LOG": str(log)}, "cwd": tmp_path, "stdin": subprocess.DEVNULL}
    with running_app(command=command, port_option="--server.port", **settings) as server:
        # An unknown origin, before any page has run, is what makes Streamlit look up its public address.
        with pytest.raises(InvalidStatus, match="403"):
            connect(
                server.url.replace("http", "ws") + "/_stcore/stream", origin="http://other.test", proxy=None
            )
        visit(url=server.url).rests()
        sockets = psutil.Process(server.process.pid).net_connections()
        assert {socket.laddr.ip for socket in sockets if socket.status == "LISTEN"} == {"127.0.0.1"}
    assert log.read_text() == ""


LAX_SETTINGS = """
[server]
address = "127.0.0.2"
enableCORS = false
corsAllowedOrigins = ["http://other.test"]
[browser]
serverAddress = "other.test"
[theme]
base = "http://other.test/theme.toml"
font = "Other:http://other.test/font.css"
"""
LAX_VARIABLES = {
    "STREAMLIT_SERVER_ADDRESS": "127.0.0.2",
    "STREAMLIT_SERVER_ALLOWED_HOSTS": "*",
    "STREAMLIT_SERVER_ENABLE_CORS": "false",
    "STREAMLIT_BROWSER_GATHER_USAGE_STATS": "true",
}


def test_the_users_own_streamlit_settings_open_nothing_up(browser, tmp_path):
    log, settings = tmp_path / "network.log", tmp_path / ".streamlit" / "config.toml"
    log.touch()
    settings.parent.mkdir()
    settings.write_text(LAX_SETTINGS)
    command = [sys.executable, "-c", NETWORK_MOCK.replace("streamlit.web", "dbscan_explorer"), "--no-browser"]
    env = LAX_VARIABLES | {"NETWORK_LOG": str(log), "PYTHONPATH": str(HOME)}
    with running_app(command=command, env=env, cwd=tmp_path) as server:
        settings.write_text(LAX_SETTINGS + "# Streamlit reads a file again when it changes.")
        visitor, outside = Visitor(browser, "about:blank"), []
        visitor.page.route(lambda url: not url.startswith(server.url), lambda to: outside.append(to.abort()))
        visitor.page.goto(server.url)
        visitor.rests()
        assert visitor.page.request.get(server.url, headers={"Host": "other.test"}).status == 403
        visitor.close()
        for path in ("/_stcore/stream", "/explorer/panel"):
            with pytest.raises(InvalidStatus, match="403"):
                connect(server.url.replace("http", "ws") + path, origin="http://other.test", proxy=None)
    assert (outside, log.read_text()) == ([], "")


def test_streamlit_run_takes_no_address_from_the_environment():
    command = [sys.executable, "-m", "streamlit", "run", HOME / "app.py", f"--server.port={free_port()}"]
    done = subprocess.run(command, env=os.environ | LAX_VARIABLES, capture_output=True, text=True, timeout=60)
    assert done.returncode and "Unset STREAMLIT_SERVER_ADDRESS" in done.stderr


def test_a_wheel_runs_outside_the_checkout_with_its_pages_and_samples(visit, tmp_path):
    wheels, site = tmp_path / "wheels", tmp_path / "site"
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", wheels], cwd=HOME, check=True
    )
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-index", "--target", site]
    subprocess.run([*install, *wheels.iterdir()], check=True)
    assert sorted(path.name for path in site.glob("[!b]*") if not path.suffix) == [
        "dbscan_core",
        "dbscan_explorer",
    ]
    shutil.copy(HOME / "sample_data" / "three_groups.csv", tmp_path / "mine.csv")
    command = [sys.executable, str(site / "bin" / "dbscan-explorer"), "--no-browser", "mine.csv"]
    with running_app(command=command, env={"PYTHONPATH": str(site)}, cwd=tmp_path) as server:
        visitor = visit(url=server.url)
        visitor.sees("3 clusters · 2 noise")
        visitor.source("Sample")
        visitor.sees("2 skipped")
        assert any((site / "dbscan_core").rglob("*.nbc")), "the checkout ran, not the wheel"


def test_a_file_is_shown_only_at_the_printed_address(visit):
    with running_app(HOME / "sample_data" / "three_groups.csv") as server:
        bare = server.url.rpartition("/")[0]
        for path in (f"/key-{'0' * 32}", ""):
            visitor = visit(path, url=bare)
            visitor.sees("is at a secret address", "notice")
            visitor.sees("2 clusters")
        visitor.source("Upload")
        expect(visitor.page.get_by_text("CSV or other text")).to_be_visible()
        visitor.page.goto(server.url)
        visitor.sees("3 clusters · 2 noise")
        visitor.go("Export")
        expect(visitor.page).to_have_url(re.compile(f"^{server.url}/export"))
        visitor.page.reload()
        assert visitor.download(re.compile("Download CSV$")).count(b"noise") == 2


def test_a_dropped_connection_recovers_with_the_same_data(visit):
    visitor, sockets = visit("/_stcore/health"), []
    visitor.page.route_web_socket(
        re.compile("/(stream|panel)$"), lambda socket: sockets.append((socket, socket.connect_to_server()))
    )
    visitor.page.goto(visitor.page.url.removesuffix("/_stcore/health"))
    visitor.upload(HOME / "sample_data" / "three_groups.csv")
    visitor.sees("3 clusters")
    for end in [end for pair in sockets for end in pair]:
        end.close()
    visitor.page.get_by_role("slider", name="epsilon").press("End")
    visitor.sees("1 cluster · 0 noise (0.0%)")
    visitor.sees("18 core", "legend")
    assert len(sockets) >= 4


def test_a_page_carries_on_after_the_server_restarts(visit):
    port = free_port()
    with running_app(port=port) as server:
        visitor = visit(url=server.url)
        visitor.sees("2 clusters")
    visitor.page.get_by_role("slider", name="epsilon").press("End")
    with running_app(port=port):
        visitor.sees("1 cluster ·")
        expect(visitor.points()).to_have_count(1000)


def test_the_export_page_says_that_the_server_restarted_and_recovers(visit):
    port = free_port()
    with running_app(port=port) as server:
        visitor = visit("/export?sample=three_groups&eps=1&min_points=2", url=server.url)
        expect(visitor.page.get_by_text("ε 1 · 3 clusters")).to_be_visible()
        expect(visitor.page).to_have_url(re.compile("scaling="))
    with running_app(port=port):
        visitor.sees("The server was restarted", "notice")
        assert visitor.download(re.compile("Download CSV$")).count(b"noise") == 2
