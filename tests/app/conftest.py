import pytest
from streamlit.testing.v1 import AppTest

from dbscan_explorer.home import HOME
from tests.app.steps import WAIT


@pytest.fixture
def app():
    app = AppTest.from_file(HOME / "app.py", default_timeout=WAIT).run()
    yield app
    assert not app.exception
