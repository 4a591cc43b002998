import io
import os
import subprocess
import sys
import tempfile
import threading
import time
import venv
from pathlib import Path

import openpyxl
import psutil
import pytest

from dbscan_core.parallel import Cancelled, Watcher, checkpoint, watching
from dbscan_explorer import child_process, read_table
from dbscan_explorer.child_process import run_in_child
from dbscan_explorer.errors import InputError
from dbscan_explorer.limits import memory_allowance
from dbscan_explorer.tables import to_xlsx


@pytest.fixture(autouse=True)
def children(monkeypatch, tmp_path):
    """The app is serving. Each child that is started must end, and leave no file or descriptor."""
    started, begin = [], child_process.Child.__init__
    monkeypatch.setattr(child_process.Child, "__init__", lambda self: started.append(self) or begin(self))
    monkeypatch.setattr(child_process, "has_visitors", threading.Event())
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    child_process.has_visitors.set()
    yield started
    assert list(tmp_path.iterdir()) == []
    for process in (child.process for child in started):
        assert not process.is_running() and process.stdin.closed and process.stdout.closed


def test_short_work_and_work_outside_the_app_start_no_process():
    assert run_in_child(os.getpid, seconds=0.1) == os.getpid()
    child_process.has_visitors.clear()
    assert run_in_child(os.getpid, seconds=100) == os.getpid()


def _endless():
    print("noise")
    Path(tempfile.gettempdir(), "half-written").touch()
    checkpoint("Working", 0.25)
    time.sleep(600)


def test_progress_comes_back_and_a_cancel_stops_work_that_has_no_further_checkpoint():
    class CancelsAtFirstProgress(Watcher):
        cancelled = property(lambda self: self.fraction > 0, lambda self, value: None)

    with watching(CancelsAtFirstProgress()) as watcher, pytest.raises(Cancelled):
        run_in_child(_endless, seconds=100)
    assert (watcher.stage, watcher.fraction) == ("Working", 0.25)


def _greedy():
    held = b"x" * 2**27
    time.sleep(600)
    return held


def test_a_child_that_outgrows_the_allowance_is_stopped():
    with memory_allowance(2**26), pytest.raises(InputError, match="more than the 64 MB"):
        run_in_child(_greedy, seconds=100)


def test_the_allowance_holds_behind_a_launcher(monkeypatch, tmp_path_factory):
    launcher = (folder := tmp_path_factory.mktemp("environment")) / "python"
    if sys.platform == "win32":
        venv.create(folder)
        launcher = folder / "Scripts" / "python.exe"
    else:
        launcher.write_text(f'#!/bin/sh\n"{sys.executable}" "$@"\nexit $?\n')
        launcher.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(launcher))
    test_a_child_that_outgrows_the_allowance_is_stopped()


def _first_import():
    import scipy.linalg

    return scipy.linalg.det([[2]]), sys.stdin.read()


def test_a_child_loads_libraries_and_reads_standard_input_while_it_listens():
    assert run_in_child(_first_import, seconds=100) == (2, "")


CTRL_C = """
import ctypes, os, signal, time
from dbscan_explorer.child_process import Child

ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)  # the caller may have had Ctrl-C switched off
child = Child()
pid = child.call(os.getpid)
try:
    os.kill(0, signal.CTRL_C_EVENT)
    time.sleep(60)
except KeyboardInterrupt:
    child.call(time.sleep, 1)
    print(child.call(os.getpid) == pid)
"""


@pytest.mark.skipif(sys.platform != "win32", reason="needs a console of Windows")
def test_ctrl_c_in_a_console_spares_the_child():
    command = [sys.executable, "-c", CTRL_C]
    assert subprocess.check_output(command, creationflags=subprocess.CREATE_NO_WINDOW).strip() == b"True"


def test_a_crash_takes_down_only_the_child():
    with pytest.raises(InputError, match="ended before it was done"):
        run_in_child(os._exit, 9, seconds=100)


def test_a_child_passes_on_errors_and_ends_with_its_parent():
    child = child_process.Child()
    with pytest.raises(ZeroDivisionError, match="In the child process"):
        child.call(divmod, 1, 0)
    child.process.stdin.close()  # as when the parent is killed
    assert psutil.wait_procs([child.process], 60)[1] == [] and not Path(child.folder).exists()
    child.close()


def test_a_workbook_is_written_and_read_in_a_child_as_it_is_here(monkeypatch, children):
    table = read_table(b"x,day,kind\n1.50,2024-01-02,=a\n2.25,2024-01-03,b\n")
    here = read_table(to_xlsx(table, {}))
    assert children == []
    monkeypatch.setattr(child_process, "LONG_SECONDS", 1e-9)
    data = to_xlsx(table, {})
    there = read_table(data)
    assert len(children) == 2 and there.frame.equals(here.frame) and there.summary == here.summary
    assert openpyxl.load_workbook(io.BytesIO(data)).active["A2"].value == 1.5
