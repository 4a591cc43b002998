"""Links to the file of `--share-file`, and to files that are not shared."""

from dataclasses import replace
from urllib.parse import parse_qsl

import pytest

from dbscan_explorer.cli.serve import app_parser, serve
from dbscan_explorer.data.sources import Upload
from dbscan_explorer.read_options import ReadOptions
from dbscan_explorer.state import links
from dbscan_explorer.state.actions import SetScreen, Visit
from dbscan_explorer.state.dataset import Dataset
from dbscan_explorer.state.project import save_project
from dbscan_explorer.state.reading import Reading
from dbscan_explorer.ui.server import lifecycle
from dbscan_explorer.ui.server.launch import launch
from dbscan_explorer.ui.session import Session
from tests.choosing import Set, chosen, recipe_of

MARKS = b"mark, in points;age;hours\n1;10;5\n2;10;6\n3;11;5\n20;10;7\n21;11;5\n99;12;6\n"
TUNED = {"columns": ("mark, in points", "age"), "scaling": "none", "eps": 1.5, "min_points": 2}


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Does all that the command does, but runs no server."""
    monkeypatch.setattr(lifecycle, "run", lambda options: None)
    for name, value in vars(launch).items():
        monkeypatch.setattr(launch, name, value)

    def run(data, *options):
        (file := tmp_path / "marks").write_bytes(data)
        serve(app_parser().parse_args([str(file), *options]))

    return run


def visit(query="", key="", page="Explore"):
    tab = Session(key)
    tab.dispatch(Visit(page))
    tab.link = dict(parse_qsl(query))
    tab.open_link()
    tab.finish_reading(60)
    return tab


def read(tab, source):
    tab.dispatch(SetScreen(reading=Reading(source)))
    tab.finish_reading(60)


def tuned(tab):
    """The address after tuning."""
    tab.dispatch(Set(**TUNED))
    tab.wait_for_result()
    return tab.address()


def project():
    dataset = chosen(Dataset.open(Upload("marks.csv", MARKS)), method="hdbscan", min_cluster_size=3)
    return save_project(dataset, recipe_of(dataset))


@pytest.mark.parametrize("make", [lambda: MARKS, project], ids=["table", "project"])
@pytest.mark.parametrize(("missing", "labels"), [((), [0, 0, 0, 1, 1, -1]), (("99",), [0, 0, 0, 1, 1])])
def test_a_link_carries_the_settings_and_how_the_file_is_read(start, make, missing, labels):
    start(make(), "--share-file")
    teacher = visit()
    if missing:
        read(teacher, replace(teacher.state.dataset.source, options=ReadOptions(missing=missing)))
    teacher.dispatch(Set(method="dbscan", min_cluster_size=1))
    pupil = visit(address := tuned(teacher))
    assert pupil.wait_for_result().clustering.labels.tolist() == labels
    assert pupil.address() == address and "Ignored" not in pupil.state.screen.notice


def test_the_lesson_on_your_data_follows_the_link_too(start):
    start(MARKS, "--share-file")
    pupil = visit(f"{tuned(visit())}&lesson=algorithm&scene=own&step=3", page="Learn")
    assert (pupil.state.course.player.position, pupil.state.screen.notice) == (3, "")
    assert recipe_of(pupil.state.dataset).eps == 1.5


def test_an_upload_leaves_no_trace_on_a_server_that_shares_a_file(start):
    start(MARKS, "--share-file")
    read(tab := visit(), Upload("marks", MARKS))
    assert tuned(tab) == "v=1&upload=1"
    assert "not the link's data" in visit("v=1&upload=1").state.screen.notice


def test_a_file_at_a_secret_address_leaves_no_trace_and_no_link_opens_it(start):
    start(MARKS)
    assert tuned(visit(key=launch.file_key)) == "v=1&upload=1"
    for query in (f"shared={links.checksum(MARKS)}", "shared=&eps=1"):
        assert visit(query).state.latest(Upload) is None


def test_the_settings_for_another_file_are_ignored_with_a_notice(start):
    start(MARKS, "--share-file")
    address = tuned(visit())
    start(MARKS + b"4;10;5\n", "--share-file")
    pupil = visit(address)
    assert "does not share that file" in pupil.state.screen.notice
    assert len(pupil.state.dataset.table.frame) == 7 and not pupil.state.dataset.kept.tuned


def test_a_bad_field_and_settings_that_are_too_long_are_told(start, monkeypatch):
    start(MARKS, "--share-file")
    assert "read=7 and eps=x" in visit(f"shared={launch.shared}&read=7&eps=x").state.screen.notice
    monkeypatch.setattr(links, "MOST_LETTERS", 60)
    assert "too long for a link" in visit(tuned(visit())).state.screen.notice
