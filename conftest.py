import gc
import logging

import pytest

from dbscan_explorer import read_table
from dbscan_explorer.recipe import Recipe, Space
from dbscan_explorer.result import run

collect_ignore_glob = ["tests/*/conftest.py"]  # they hold no examples, and their names clash


def pytest_collection_finish():
    gc.freeze()  # later collections of garbage then pass over the libraries and the list of tests


@pytest.fixture(scope="session")
def example_result():
    table = read_table(b"x,kind\n0,a\n1,a\n2,a\n10,b\n11,b\n30,b\n")
    return run(table, Recipe(Space(("x",)), 2, 1.0))


@pytest.fixture(autouse=True)
def result_for_examples(request, doctest_namespace):
    """The examples in docstrings may use `result`."""
    if isinstance(request.node, pytest.DoctestItem):
        doctest_namespace["result"] = request.getfixturevalue("example_result")


@pytest.fixture(autouse=True)
def no_logged_bugs(caplog):
    """The app logs a bug and carries on, but a test must not. One that expects a bug clears the log."""
    yield
    logged = [record for record in caplog.get_records("call") if record.name.startswith("dbscan")]
    assert [record.exc_info for record in logged if record.levelno >= logging.ERROR] == []
