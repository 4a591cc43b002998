import random
from dataclasses import replace
from functools import cache
from urllib.parse import parse_qsl, urlencode

import pytest

from dbscan_explorer.data.sources import Sample
from dbscan_explorer.features import prepare
from dbscan_explorer.lessons.points import TWO_GROUPS
from dbscan_explorer.lessons.replay import Player, Replay
from dbscan_explorer.lessons.syllabus import SCREENS
from dbscan_explorer.recipe import PLANE
from dbscan_explorer.state.actions import SetView, Several, TurnTo, Visit, apply
from dbscan_explorer.state.state import State
from dbscan_explorer.state.tab import Tab
from tests.choosing import Set, on_screen, parameters_of, recipe_of

START = State()
# Never take a name away: they stand in links that people have saved.
SAVED = {
    "neighbourhoods": "core border noise density",
    "algorithm": "small ring own",
    "shapes": "ring moons spirals count",
    "epsilon": "k-distance plateau",
    "units": "raw scaled diagonal tolerances",
    "distance": "euclidean manhattan chebyshev",
    "failures": "densities bridge order",
    "draw": "pad",
}


def followed(query):
    tab = Tab()
    tab.dispatch(Visit("Learn"))
    for_explore = tab.follow(dict(parse_qsl(query, keep_blank_values=True)))
    return tab.state, tab.state.explore.present[0] if for_explore else None, tab.state.screen.notice


def at(screen):
    return apply(START, Several(Visit("Learn"), TurnTo(START.course.turn_to(screen))))


def test_the_names_in_saved_links_still_lead_to_their_scenes():
    for lesson, scenes in SAVED.items():
        for scene in scenes.split():
            state, _, notice = followed(f"v=1&lesson={lesson}&scene={scene}")
            assert (state.course.lesson.name, state.course.scene.name, notice) == (lesson, scene, "")


@pytest.mark.parametrize("screen", range(len(SCREENS)))
def test_a_link_restores_the_scene_as_it_was_left(screen):
    state = at(screen)
    course = state.course.shuffled() if state.course.scene.shuffles else state.course
    course = replace(course, k=course.k and 7, player=Player(10, 12))
    state = apply(state, Several(TurnTo(course), Set(eps=0.77, min_points=9), SetView(picked=None)))
    restored, _, notice = followed(on_screen(state).address())
    assert (restored.course.screen, on_screen(restored).address(), notice) == (
        screen,
        on_screen(state).address(),
        "",
    )


def test_a_short_link_changes_only_what_it_names():
    state, _, notice = followed("lesson=distance&eps=1.5")
    assert (
        parameters_of(state.dataset).eps,
        parameters_of(state.dataset).min_points,
        state.dataset.view.picked,
        notice,
    ) == (
        1.5,
        3,
        0,
        "",
    )


@pytest.mark.parametrize("data", ["shape=ring&size=2000000", "sample=people&scaling=log", "drawn=AAAA"])
def test_a_scene_keeps_the_data_that_its_text_describes(data):
    state, for_explore, notice = followed(f"lesson=units&{data}&eps=9")
    assert (recipe_of(state.dataset), for_explore) == (recipe_of(at(state.course.screen).dataset), None)
    assert "eps=9" in notice and "This lesson has its own" in notice


def test_the_users_own_data_goes_to_the_explore_page():
    state, for_explore, _ = followed("lesson=algorithm&scene=own&step=7&sample=penguins&eps=2")
    assert (for_explore.source, parameters_of(for_explore).eps, state.course.player.position) == (
        Sample("penguins"),
        2,
        7,
    )


def test_damaged_links_to_lessons_open():
    rng, addresses = random.Random(1), [on_screen(at(screen)).address() for screen in range(len(SCREENS))]
    notice_for = cache(lambda address: followed(address)[2])  # many links are mended into the same one
    for _ in range(400):
        fields = dict(parse_qsl(rng.choice(addresses), keep_blank_values=True))
        name = rng.choice(list(fields))
        fields[name] = rng.choice(
            ["", "-1", "0", "99999", "null", "é", "____", fields[name][:-1], "pad", "draw"]
        )
        opened = followed(urlencode(fields))[0]
        tab = on_screen(opened)
        assert notice_for(tab.address()) == "", fields
        assert opened.course.scene.source is None or tab.analysis().recipe


def test_the_replay_tells_how_noise_is_reclaimed():
    replay = Replay(prepare(TWO_GROUPS.table(), PLANE), 1.2, 4)
    assert [replay.at(position).sentence for position in (1, 2, 6, 8)] == [
        "Visit point 1. Within ε it has 2 points, itself included.",
        "2 is under 4, so point 1 is noise, for now.",
        "4 is enough: point 3 is core, and starts cluster 0. The queue gains 3 points.",
        "A core point has reached point 1, which was noise: it is border of cluster 0.",
    ]
    assert [replay.at(position).is_noise[0] for position in (1, 2, 7, 8)] == [False, True, True, False]
    assert [replay.at(position).labels[0] for position in (7, 8)] == [-1, 0]
    assert [replay.at(position).queue.tolist() for position in (5, 6, 7, 10)] == [
        [],
        [0, 3, 4],
        [3, 4],
        [4, 5, 6],
    ]


def test_the_player_keeps_time_skips_no_step_and_stops_at_the_end():
    player, seen = Player(speed=10).started(3), []
    for now in (1.0, 1.04, 60.0, 60.0):
        player = player.tick(3, now)
        seen.append((player.position, player.due))
    assert seen == [(1, 1.1), (1, 1.1), (2, 60), (3, None)]
    assert (player.started(3).position, player.started(3).playing) == (0, True)
