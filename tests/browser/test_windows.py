"""One visit to the app as it runs on Windows. `make test-windows` names the Python to use."""

import os
import re
import shlex

import pytest
from playwright.sync_api import expect

from dbscan_explorer.home import HOME
from tests.browser.driver import APP, Visitor, running_app

PYTHON = shlex.split(os.environ.get("WINDOWS_PYTHON", ""))


@pytest.mark.skipif(not PYTHON, reason="runs in `make test-windows`")
def test_a_file_a_drag_an_upload_and_a_download(browser):
    with running_app("sample_data/three_groups.csv", command=[*PYTHON, *APP[1:]], cwd=HOME) as server:
        visitor = Visitor(browser, server.url)
        visitor.sees("3 clusters · 2 noise")
        visitor.rests()
        visitor.drag(visitor.on_slider(0.3), visitor.on_slider(1))
        visitor.sees("1 cluster · 0 noise")
        visitor.upload("größe.csv", "Höhe\n1\n2\n3\n".encode())
        expect(visitor.page.get_by_text("größe.csv: 3 rows")).to_be_visible()
        visitor.go("Export")
        assert "Höhe" in visitor.download(re.compile("Download CSV$")).decode()
        assert visitor.errors == []
        visitor.close()
