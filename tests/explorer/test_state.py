"""A choice stays until the user changes it, and undo takes back any step."""

import random

import numpy as np
import pytest

from dbscan_explorer.data.sources import Generated, Sample, Upload
from dbscan_explorer.errors import InputError
from dbscan_explorer.features import prepare
from dbscan_explorer.metrics import METRICS
from dbscan_explorer.recipe import PLANE, SCALINGS, Parameters, Recipe, RowFilter, Space
from dbscan_explorer.state.actions import (
    EndGesture,
    Name,
    Open,
    SetScreen,
    SetView,
    Several,
    Tune,
    Undo,
    Visit,
    apply,
)
from dbscan_explorer.state.change import Change
from dbscan_explorer.state.dataset import Dataset
from dbscan_explorer.state.state import State
from tests.choosing import PARAMETERS, Set, chosen, parameters_of, recipe_of, space_of

PLACES = Upload("t.csv", b"lat,lon,depth\n60.1,10.5,1.5\n60.2,10.1,90.2\n61.5,11.7,30.1\n")
CODED = Upload(
    "c.csv",
    b"a,b,n\n" + b"".join(b"%d.5,%d.25,%d\n" % (i, i * i % 7, i % 3) for i in range(30)) + b"-999,1,1\n",
)
CHOICES = {
    "columns": [("a",), ("a", "b"), ("b", "a")],
    "scaling": SCALINGS,
    "metric": list(METRICS),
    "tolerances": [(("a", 2.0),), (("b", 0.5),), (("a", 7.0),)],
    "weights": [None, "n"],
    "missing_codes": [None, ()],
    "filters": [(), (RowFilter("b", low=2.0),), (RowFilter("b", low=99.0),)],
    "every": [1, 2],
    "min_points": [1, 3, 5000],
    "eps": [0.5, 3.0],
}


def random_action(rng, state):
    name, row = rng.choice(list(CHOICES)), np.array([rng.randrange(30)])
    others = [
        Name(row, rng.choice("abc"), rng.random() < 0.5),
        SetView(beside=rng.random() < 0.5, picked=0),
        Visit(rng.choice(["Explore", "Tune", "Export"])),
        SetScreen(pasted="1"),
        Several(Open(Dataset.open(Sample("three_groups"))), Open(state.dataset)),
        Several(Visit("Learn"), Set(eps=9.0), Visit("Explore")),
    ]
    return Set(**{name: rng.choice(CHOICES[name])}) if rng.random() < 0.7 else rng.choice(others)


@pytest.mark.parametrize("seed", range(10))
def test_no_action_changes_a_choice_that_it_does_not_name_and_undo_restores_the_state(seed):
    rng, state = random.Random(seed), apply(State(), Open(Dataset.open(CODED)))
    for _ in range(80):
        action, old = random_action(rng, state), state.dataset
        try:
            after = apply(apply(state, action), EndGesture())
            space = space_of(new := after.dataset)
        except InputError:
            continue
        named, choices = getattr(action, "values", {}), new.kept.choices
        # A scaling takes the place of the globe, which cannot go with one.
        excused = {"metric"} if old.kept.choices.metric == "haversine" and "scaling" in named else set()
        assert set(Change.between(old.kept.choices, choices).names) <= named.keys() | excused
        assert named.keys() & PARAMETERS or (new.kept.tuned, new.kept.by_method) == (
            old.kept.tuned,
            old.kept.by_method,
        )
        assert isinstance(action, Name) or new.names is old.names
        # And what was chosen is in force, unless the globe rules it out.
        excused = {"scaling", "metric"} if choices.metric == "haversine" else set()
        for name in {"scaling", "metric", "weights", "missing_codes", "filters", "every"} - excused:
            assert getattr(choices, name) in (None, getattr(space, name))
        min_points = new.kept.by_method.get("dbscan", Parameters()).min_points
        assert parameters_of(new).min_points == min_points or (min_points == 5000 and not space.weights)
        steps = zip(space.columns, space.tolerances, strict=False)
        assert all(dict(choices.tolerances).get(column, step) == step for column, step in steps)
        if (named or isinstance(action, Name)) and new != old:
            undone = apply(after, Undo())
            assert undone.explore.present == state.explore.present
            assert apply(undone, Undo(redo=True)).explore.present == after.explore.present
        state = after


def test_tolerances_and_eps_come_back_with_their_scaling():
    typed = chosen(
        chosen(Dataset.open(CODED), scaling="tolerance", min_points=3), tolerances=(("a", 7.0),), eps=2.0
    )
    other = chosen(typed, scaling="standard")
    assert (parameters_of(other).eps, space_of(other).tolerances) == (None, ())
    assert recipe_of(chosen(other, scaling="tolerance")) == recipe_of(typed)


def test_a_recipe_that_keeps_codes_keeps_its_rows_under_another_distance():
    loaded = Dataset.open(CODED).adopt(Recipe(Space(("a", "b")), 2, 1.0))
    assert len(prepare(loaded.table, space_of(chosen(loaded, metric="manhattan"))).rows) == 31


def test_a_drag_is_one_step_for_undo():
    def slid(eps):
        return Tune(PLANE, "dbscan", Parameters(eps))

    state = apply(State(), Several(slid(1.0), EndGesture(), slid(2.0), slid(3.0), Undo()))
    assert parameters_of(state.dataset).eps == 1


def test_a_new_draw_keeps_the_users_settings():
    old = chosen(Dataset.open(Generated()), metric="manhattan", min_points=7, eps=0.5)
    assert recipe_of(Dataset.open(Generated(seed=1)).inherit(old)) == recipe_of(old)


def test_choices_carry_their_consequences():
    dataset = Dataset.open(PLACES)
    steps = [
        ({"columns": ("lat", "lon", "depth")}, "standard", "euclidean"),
        ({"columns": ("lon", "lat")}, "none", "haversine"),
        ({"scaling": "tolerance"}, "tolerance", "chebyshev"),
        ({"metric": "euclidean"}, "tolerance", "euclidean"),
        ({"columns": ("lon", "lat", "depth")}, "tolerance", "euclidean"),
        ({"scaling": "robust"}, "robust", "euclidean"),
        ({"metric": "manhattan"}, "robust", "manhattan"),
        ({"columns": ("lon", "depth")}, "robust", "manhattan"),
        ({"columns": ("lon", "lat"), "metric": "haversine"}, "none", "haversine"),
        ({"columns": ("lon", "lat", "depth")}, "robust", "euclidean"),
    ]
    for change, scaling, metric in steps:
        dataset = chosen(dataset, **change)
        assert (space_of(dataset).scaling, space_of(dataset).metric) == (scaling, metric), change
