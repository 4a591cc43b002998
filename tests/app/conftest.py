from functools import cache

import pytest
from streamlit.components.v2 import manifest_scanner
from streamlit.testing.v1 import AppTest

from dbscan_explorer.home import HOME
from tests.app.steps import WAIT


@pytest.fixture(scope="session", autouse=True)
def one_search_for_components():
    """Each AppTest would read the metadata of every installed package, which takes longer than its page."""
    search = cache(manifest_scanner.scan_component_manifests)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(manifest_scanner, "scan_component_manifests", search)
        yield


@pytest.fixture
def app():
    app = AppTest.from_file(HOME / "app.py", default_timeout=WAIT).run()
    yield app
    assert not app.exception
