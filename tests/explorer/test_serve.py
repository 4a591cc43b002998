import platform
import socket
import subprocess
import sys
from types import SimpleNamespace

import numba
import psutil
import pytest
import segno
from streamlit.testing.v1.util import patch_config_options
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from dbscan_explorer import child_process, explore
from dbscan_explorer.cli.serve import app_parser, serve, server_options
from dbscan_explorer.errors import InputError
from dbscan_explorer.home import HOME
from dbscan_explorer.ui.server import access, addresses, startup
from dbscan_explorer.ui.server.launch import launch, new_key, new_ticket


def test_without_options_the_configuration_stands():
    assert server_options(None, None, None) == {}


@pytest.fixture
def adapters(monkeypatch):
    found = {"lo": "127.0.0.1", "eth0": "192.0.2.9", "docker0": "192.0.2.8", "wlan0": "192.0.2.7"}
    addresses = {name: [SimpleNamespace(family=socket.AF_INET, address=ip)] for name, ip in found.items()}
    states = {name: SimpleNamespace(isup=name != "eth0") for name in found}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: addresses)
    monkeypatch.setattr(psutil, "net_if_stats", lambda: states)
    monkeypatch.setattr(socket, "gethostname", lambda: "desk")
    return states


def announced(capsys, options):
    with patch_config_options({"server.port": 8600, **options}):
        addresses.announce()
    return capsys.readouterr().out.splitlines()


def test_a_class_gets_matching_hosts_and_a_lower_upload_limit(adapters):
    ours = ["192.0.2.9", "192.0.2.7", "192.0.2.8", "desk", "desk.local"]
    assert server_options(8600, "0.0.0.0", None) == {
        "server.port": 8600,
        "server.address": "0.0.0.0",
        "server.allowedHosts": [*ours, "localhost", "127.0.0.1", "::1"],
        "server.maxUploadSize": 50,
    }
    assert server_options(None, "192.0.2.7", 200)["server.maxUploadSize"] == 200
    assert "server.maxUploadSize" not in server_options(None, "localhost", None)


def test_an_allowed_host_may_be_given_as_a_whole_address():
    given = ["--allow-host", "https://Lab.test:8443/x", "--allow-host", "*.school.test"]
    names = app_parser().parse_args(given).allowed_hosts
    assert names == ["lab.test", "*.school.test"]
    options = server_options(None, None, None, names)
    assert options["server.allowedHosts"] == ["localhost", "127.0.0.1", "::1", *names]
    assert "server.address" not in options


def test_a_class_is_told_an_address_that_is_up_with_its_qr_code(adapters, capsys):
    options = server_options(None, "0.0.0.0", None) | {"server.baseUrlPath": "a/b", "server.sslCertFile": "c"}
    first, others, *code = announced(capsys, options)
    assert "https://192.0.2.7:8600/a/b/ " in first and others.endswith(": https://192.0.2.8:8600/a/b/")
    halves = [[letter not in light for letter in line] for line in code for light in ("█▀", "█▄")]
    wanted = segno.make_qr("https://192.0.2.7:8600/a/b/").matrix
    assert [row[4:-4] for row in halves[4 : 4 + len(wanted)]] == [[*map(bool, row)] for row in wanted]


def test_with_no_network_the_address_is_this_machines_own(adapters, capsys):
    for state in adapters.values():
        state.isup = False
    (line,) = announced(capsys, server_options(None, "0.0.0.0", None))
    assert "http://localhost:8600 " in line
    assert "http://[::1]:8600 " in announced(capsys, {"server.address": "::1"})[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--host 0.0.0.0", "--share-file"),
        ("--allow-host lab.test", "--share-file"),
        ("", "Cannot read"),
        ("--max-upload 5000", "--max-upload"),
    ],
)
def test_refusals_come_before_the_server_starts(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        serve(app_parser().parse_args([str(tmp_path / "absent.csv"), *options.split()]))


@pytest.mark.parametrize("tiles", ["none", "https://{s}.maps.test/{z}/{x}/{y}{r}.png?key=1#© {Maps}"])
def test_tiles_are_an_address_or_none(tiles):
    assert app_parser().parse_args(["--tiles", tiles]).tiles == tiles


@pytest.mark.parametrize(
    "tiles",
    ["off", "maps.test/{z}/{x}/{y}", "https://maps.test/{z}/{x}", "https://maps.test/{z}/{x}/{y}?k={key}"],
)
def test_tiles_that_could_not_load_are_refused(tiles, capsys):
    with pytest.raises(SystemExit):
        app_parser().parse_args(["--tiles", tiles])
    assert "must be none, or an address" in capsys.readouterr().err


def test_the_browser_is_started_with_a_ticket_that_leads_to_the_file_once(monkeypatch):
    monkeypatch.setattr(launch, "file_key", new_key())
    request = {"path": f"/{new_ticket()}", "query_string": b"", "headers": []}
    first, second = (access._take_key(request).headers["location"] for _ in range(2))
    assert (first, second) == (f"./{launch.file_key}/", f".{request['path']}/")


def test_colab_shows_the_app_through_its_own_proxy(monkeypatch):
    shown = []
    output = SimpleNamespace(serve_kernel_port_as_iframe=lambda port, **look: shown.append((port, look)))
    monkeypatch.setitem(sys.modules, "google.colab.output", output)
    with explore([[0, 0], [0, 1], [9, 9]], height=500) as app:
        ((port, look),) = shown
        assert (f"http://127.0.0.1:{port}{look['path']}", look["height"]) == (app.url, 500)
        for path in ("_stcore/stream", "explorer/panel"):
            proxy = {"origin": "https://proxy.test", "proxy": None, "open_timeout": 60}
            with connect(app.url.replace("http", "ws") + path, **proxy) as socket:
                assert socket.ping().wait(60)
            with pytest.raises(InvalidStatus, match="403"):
                connect(f"ws://127.0.0.1:{port}/{path}", **proxy)


THREADS_ALLOCATE = """
import ctypes, threading
from dbscan_explorer.ui.server.lifecycle import share_freed_memory

share_freed_memory()
thread = threading.Thread(target=bytearray, args=(10_000,))
thread.start()
thread.join()
ctypes.CDLL(None).malloc_stats()
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc has a heap for each thread")
def test_threads_share_one_heap():
    done = subprocess.run([sys.executable, "-c", THREADS_ALLOCATE], capture_output=True, text=True, cwd=HOME)
    assert done.stderr.count("Arena ") == 1


def test_umap_is_compiled_once_after_an_install(monkeypatch, tmp_path):
    runs = []

    def run(function, points, method, seconds):
        runs.append(method)
        if len(runs) == 1:
            raise InputError("The work ended before it was done.")

    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(child_process, "run_in_child", run)
    for gigabytes, runs_so_far in [("1", 0), ("4", 1), ("4", 2), ("4", 2)]:
        monkeypatch.setenv("DBSCAN_EXPLORER_MEMORY_GB", gigabytes)
        startup.compile_umap()
        assert runs == ["umap"] * runs_so_far
