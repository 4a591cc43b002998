import numpy as np
import pytest

from dbscan_explorer.data.drawing import HEIGHT, MOST_DRAWN, WIDTH, from_letters, to_letters
from dbscan_explorer.data.sources import Drawn
from dbscan_explorer.state.actions import Draw, EndGesture, SetScreen, Several, Undo, apply
from dbscan_explorer.state.dataset import Dataset
from dbscan_explorer.state.history import History
from dbscan_explorer.state.links import MOST_LETTERS
from dbscan_explorer.state.state import State
from tests.choosing import chosen, link_to, recipe_of

BLANK = Drawn()


def pad(drawn=BLANK):
    return State(History((Dataset.open(drawn),)))


def stroke(tool, *path, on=None):
    return apply(on or pad(), Several(SetScreen(tool=tool), *map(Draw, path), EndGesture()))


def test_a_click_is_one_point_and_a_drag_a_line_however_fast():
    assert stroke("point", (1.234, 5), (1.24, 5)).dataset.source.points == ((1.23, 5),)
    assert [x for x, _ in stroke("point", (1, 5), (2, 5)).dataset.source.points] == [1, 1.25, 1.5, 1.75, 2]


def test_erasing_takes_what_the_stroke_passes_over():
    drawn = Drawn.of([(1, 1), (5, 1.5), (5, 3)])
    assert stroke("erase", (0, 1), (10, 1), on=pad(drawn)).dataset.source.points == ((5, 3),)


def test_undo_takes_back_whole_strokes_and_a_clearing():
    first = stroke("spray", (3, 3), (4, 4), (5, 3))
    second = stroke("erase", (3, 3), (4, 4), on=first)
    assert stroke("erase", (14, 9), on=second).explore == second.explore
    assert len(first.dataset.source.points) > len(second.dataset.source.points) > 0
    undone = [
        apply(second, Several(Draw(clear=True), *[Undo()] * steps)).dataset.source for steps in range(5)
    ]
    assert undone == [BLANK, second.dataset.source, first.dataset.source, BLANK, BLANK]


def test_a_full_pad_stays_in_its_frame_and_fits_in_a_link():
    drawn = stroke("spray", *[(-1e9, 0), (WIDTH, 0), (0, HEIGHT), (1e9, 1e9)] * 10).dataset.source
    assert len(drawn.points) == MOST_DRAWN and ((drawn.array >= 0) & (drawn.array <= (WIDTH, HEIGHT))).all()
    assert from_letters(to_letters(drawn)) == drawn
    assert len(link_to(Dataset.open(drawn).on_the_pad(drawn))) < MOST_LETTERS


def test_the_letters_of_saved_drawings_keep_their_meaning():
    assert from_letters("AAAAAYfMFu0k").points == ((0, 0), (1, 2), (15, 10))
    assert from_letters("") == BLANK


@pytest.mark.parametrize(
    "letters", ["AAA", "AA==", "____", "A A!", "éééé", "AAAA" * 2001], ids=lambda s: s[:4]
)
def test_garbled_letters_are_refused(letters):
    with pytest.raises(ValueError):
        from_letters(letters)


def test_the_settings_outlast_a_stroke_unless_their_space_is_another():
    old = chosen(Dataset.open(Drawn.of(np.eye(2))), min_points=9, eps=2.0)
    assert recipe_of(old.on_the_pad(Drawn.of([(1, 1)]))) == recipe_of(old)
    assert recipe_of(chosen(old, scaling="standard", eps=0.01).on_the_pad(old.source)) == recipe_of(old)
