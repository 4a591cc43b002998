"""The Learn page, the drawing pad and links through the entry point, without a browser."""

import base64
import io

import numpy as np
import pytest
from PIL import Image
from streamlit.testing.v1 import AppTest

from dbscan_explorer.charts.tree import TreeLayout
from dbscan_explorer.data.sources import Drawn, Generated, Sample, Upload
from dbscan_explorer.home import HOME
from dbscan_explorer.lessons.syllabus import SCREENS
from dbscan_explorer.state import jobs
from dbscan_explorer.state.actions import Open, SetCourse, Several, TurnTo, Visit
from dbscan_explorer.state.dataset import Dataset
from dbscan_explorer.ui.live.messages import Request
from dbscan_explorer.ui.live.panel import Panel
from dbscan_explorer.ui.pages.learn.lesson_panel import lesson_view
from dbscan_explorer.ui.session import Session
from tests.app.steps import (
    WAIT,
    act,
    dataset,
    press,
    settled,
    tab,
)
from tests.choosing import Set, parameters_of, recipe_of

NAMES = [(lesson.name, scene.name) for lesson, scene in SCREENS]


def started(**query):
    app = AppTest.from_file(HOME / "app.py", default_timeout=WAIT)
    app.query_params.update(query)
    assert not app.run().exception
    return app, app.session_state["tab"]


def in_lesson(*name, on=None):
    """The Learn page's panel at this scene, with `on` as the data of the Explore page."""
    tab = Session()
    opened = [Open(Dataset.open(on))] if on else []
    tab.dispatch(Several(*opened, Visit("Learn"), TurnTo(tab.state.course.turn_to(NAMES.index(name)))))
    return tab, Panel(tab, lesson_view)


@pytest.mark.parametrize("name", NAMES, ids="-".join)
def test_every_scene_survives_the_ends_of_its_sliders(name):
    _, panel = in_lesson(*name)
    shown = settled(panel)
    for slider in [component for component in shown.values() if component["kind"] == "slider"]:
        for end in ("first", "last"):
            shown = settled(panel, (slider["name"], "slide", slider[end]))
            assert "problem" not in shown and shown[slider["name"]]["position"] == slider[end]
        assert "must be" in settled(panel, (slider["name"], "type", "many"))["refusal"]["text"]


@pytest.mark.parametrize(
    "data",
    [b"a\n1\n2\n9\n", b"lat,lon\n50,8\n50.1,8\n0,0\n", b"a,b,c\n1,2,3\n1,2,4\n,1,1\n9,0,9\n", b"a,b\n1,1\n"],
)
def test_the_algorithm_runs_on_any_small_table(data):
    tab, panel = in_lesson("algorithm", "own", on=Upload("mine.csv", data))
    last = settled(panel)["step"]["last"]
    sentences = [settled(panel, ("step-on", "press", "Step ›"))["caption"]["text"] for _ in range(last)]
    assert sentences[0].startswith("Visit point 1.") and sentences[-1].startswith("Every point has been seen")
    assert tab.address() == f"v=1&lesson=algorithm&scene=own&step={last}&speed=30&upload=1"


def test_at_speed_only_the_image_changes_and_it_holds_the_circle():
    tab, panel = in_lesson("algorithm", "ring")
    settled(panel)
    pictures = []
    for _ in range(2):
        tab.dispatch(SetCourse(player=tab.state.course.player.started(end=999)))
        panel.answer(Request())
        pictures.append(panel.components["scatter"])
    assert pictures[0]["figure"] == pictures[1]["figure"] and pictures[0]["image"] != pictures[1]["image"]
    image = Image.open(io.BytesIO(base64.b64decode(pictures[0]["image"]["source"].partition(",")[2])))
    rows, columns = np.nonzero(np.asarray(image) == np.asarray(image).max())
    across = 2 * parameters_of(tab.state.dataset).eps / pictures[0]["image"]["sizex"] * image.width
    assert [np.ptp(rows), np.ptp(columns)] == pytest.approx([across, across], abs=6)


def test_too_much_data_for_the_algorithm_is_sampled_at_random_on_request_and_for_that_screen_only():
    # Every second row would hold one group alone.
    rows = "".join(f"{50 * (row % 2) + row % 97 / 50},{row % 89 / 50}\n" for row in range(4000))
    tab, panel = in_lesson("algorithm", "own", on=Upload("two.csv", f"x,y\n{rows}".encode()))
    assert "4,000 points" in settled(panel)["too-many"]["text"]
    shown = settled(panel, ("sample", "press", "Use 2,000 of them, picked at random"))
    assert "caption" in shown and "random sample of 2,000" in shown["text-0"]["text"]
    assert 900 < (tab.state.dataset.table.frame["x"] > 25).sum() < 1100
    settled(panel, ("open", "press", "Open in Explore"))
    tab.dispatch(Visit("Explore"))
    assert len(tab.wait_for_result().features.rows) == 4000


@pytest.mark.parametrize("mine", [Drawn.of([(1, 1)]), Generated(seed=3), Upload("mine.csv", b"x\n1\n2\n")])
@pytest.mark.parametrize("scene", [("distance", "manhattan"), ("shapes", "moons"), ("algorithm", "own")])
def test_a_lesson_opened_in_explore_leaves_the_users_work_one_click_away(app, mine, scene):
    act(app, Open(Dataset.open(mine)), Set(eps=0.77, min_points=2))
    before, state = dataset(app), tab(app).state
    act(app, TurnTo(state.course.turn_to(NAMES.index(scene))))
    app.switch_page("pages/learn/page.py").run()
    settled(tab(app).panels["learn"], ("epsilon", "type", "1.3"), ("open", "press", "Open in Explore"))
    lesson = dataset(app)
    app.run()
    assert (tab(app).state.screen.page, tab(app).state.is_drawing) == ("Explore", False)
    assert (dataset(app).source, recipe_of(dataset(app)), parameters_of(lesson).eps) == (
        lesson.source,
        recipe_of(lesson),
        1.3,
    )
    app.switch_page("pages/explore/page.py").run()
    press(app, "Go back")
    assert dataset(app) == before


def test_a_failed_job_in_a_lesson_is_told_and_the_way_on_stays(monkeypatch):
    monkeypatch.setattr(jobs, "budget", lambda: 100_000 + jobs.bytes_in_use())
    shown = settled(in_lesson("shapes", "moons")[1])
    assert "MB of memory" in shown["problem"]["text"] and "turn" in shown


def test_every_page_opens_on_a_blank_pad_and_on_a_single_point():
    for letters in ("", "AYfM"):
        app, tab = started(drawn=letters)
        assert (type(tab.state.dataset.source), tab.state.is_drawing, tab.state.screen.notice) == (
            Drawn,
            not letters,
            "",
        )
        for page in sorted(HOME.glob("pages/*/page.py")):
            assert not app.switch_page(str(page.relative_to(HOME))).run().exception


def test_a_damaged_link_says_what_it_ignored_as_plain_text_until_that_is_closed():
    app, tab = started(sample="penguins", min_points="9", eps="![a](/b.png)")
    assert (tab.state.dataset.source, parameters_of(tab.state.dataset).min_points) == (Sample("penguins"), 9)
    notice = "Ignored in this link: eps=![a](/b.png). Defaults stand in."
    assert settled(tab.panels["window"])["notice-text"]["text"] == notice
    assert "notice-text" not in settled(
        app.run().session_state["tab"].panels["window"], ("close-notice", "press", "Close")
    )


@pytest.mark.parametrize("min_points", [5, 10, 15])
def test_the_trees_line_crosses_a_branch_for_each_cluster_in_the_headline(min_points):
    session = Session()
    screen = next(index for index, (_, scene) in enumerate(SCREENS) if scene.name == "cut")
    session.dispatch(Several(Visit("Learn"), TurnTo(session.state.course.turn_to(screen))))
    panel = Panel(session, lesson_view)
    for eps in (0.05, 0.1, 0.3, 0.45, 0.6, 1.0):
        session.dispatch(Set(eps=eps, min_points=min_points))
        page = settled(panel)
        tree = next(value for value in panel.memo.last_frame.values() if isinstance(value, TreeLayout))
        crossed = sum(tree.lives_at(branch, eps) for branch in tree.branches)
        assert page["status"]["text"].startswith(f"{crossed} cluster")
