"""What each scene says about its picture, and what its task promises. One test a scene, named after it."""

import re
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import linprog

from dbscan_core import knee
from dbscan_core.neighbours import neighbours_of
from dbscan_core.textbook import StepKind
from dbscan_explorer.charts.projection import neighbourhood, project
from dbscan_explorer.data.drawing import stroke
from dbscan_explorer.data.sources import Drawn, Sample
from dbscan_explorer.features import prepare
from dbscan_explorer.features.methods.centres import k_means
from dbscan_explorer.features.methods.dbscan import Dbscan
from dbscan_explorer.features.methods.hdbscan import Hdbscan
from dbscan_explorer.features.reach import diagonal_eps, reach
from dbscan_explorer.lessons.records import MOST_CENTRES
from dbscan_explorer.lessons.replay import Replay
from dbscan_explorer.lessons.syllabus import SCREENS
from dbscan_explorer.recipe import Space
from dbscan_explorer.state.course import Course

SCENES = {f"{lesson.name}_{scene.name}".replace("-", "_"): scene for lesson, scene in SCREENS}


class Picture:
    def __init__(self, scene):
        self.scene = scene
        self.features = prepare(scene.source.table(), scene.space)
        self.points = self.features.values

    def at(self, eps=None, min_points=None):
        return Dbscan(eps or self.scene.eps, min_points or self.scene.min_points).label(self.features)

    def sizes(self, *setting, **named):
        """Noise, then the clusters from the largest down."""
        noise, *clusters = np.bincount(self.at(*setting, **named).labels + 1).tolist()
        return noise, sorted(clusters, reverse=True)

    def kind(self, row, **setting):
        found = self.at(**setting)
        return "core" if found.is_core[row] else "noise" if found.labels[row] < 0 else "border"

    def neighbours(self, eps=None):
        radius = self.features.radius(eps or self.scene.eps)
        return neighbours_of(self.features.points, self.scene.picked, radius, self.scene.space.metric)

    def at_every_eps(self):
        """Every clustering that any ε gives."""
        hierarchy = self.features.hierarchy(self.scene.min_points)
        changes = np.concatenate([hierarchy.edges().eps, hierarchy.core_distances, hierarchy.join_distances])
        return {eps: hierarchy.cut(eps) for eps in np.unique(changes[changes > 0])}

    def edge(self):
        """The neighbourhood as it is drawn, measured from its point."""
        point = self.scene.picked
        drawn = neighbourhood(self.features, project(self.features), point, self.scene.eps)
        return np.abs(np.column_stack(drawn) - self.points[point])

    def beside(self):
        return Picture(replace(self.scene, space=self.scene.beside))

    def replay(self):
        return Replay(self.features, self.scene.eps, self.scene.min_points)


@pytest.fixture
def picture(request):
    return Picture(SCENES[request.node.name.removeprefix("test_")])


def mixes(labels, groups):
    """Whether every label holds points of both groups."""
    return all(len(set(groups[labels == label])) == 2 for label in set(labels))


def test_every_scene_has_its_test():
    assert [name for name in SCENES if f"test_{name}" not in globals()] == []


@pytest.mark.parametrize("name", SCENES)
def test_the_words_name_the_settings_and_the_row_that_the_tests_use(name):
    scene = SCENES[name]
    words = f"{scene.text} {scene.task}"
    assert not re.search(r"this (point|ε)", words, re.IGNORECASE)  # the pupil may have chosen another
    for pattern, value in [
        (r"[Aa]t ε = ([\d.]*\d)", scene.eps),
        (r"(?:and|[Ww]ith) min_points (\d+)", scene.min_points),
        (r"with k = (\d+)", scene.k),
        (r"row (\d+)", (scene.picked or 0) + 1),
    ]:
        assert {float(number) for number in re.findall(pattern, words)} <= {value}


@pytest.mark.parametrize("min_points", [1, 2, 10, 20])
def test_claims_that_name_no_min_points_hold_along_its_slider(min_points):
    def picture(name):
        return Picture(replace(SCENES[name], min_points=min_points))

    assert picture("shapes_moons").sizes(2.5) == (0, [400])
    assert not finds_the_four_groups(picture("units_raw"))
    assert tight_groups_merge_first(picture("failures_densities"))


def test_neighbourhoods_core(picture):
    assert len(picture.neighbours()) == 6 and picture.scene.picked in picture.neighbours()
    assert picture.kind(picture.scene.picked) == "core" != picture.kind(picture.scene.picked, eps=0.95)


def test_neighbourhoods_border(picture):
    other, point = picture.neighbours()
    assert point == picture.scene.picked
    assert (picture.kind(point), picture.kind(other)) == ("border", "core")
    assert picture.kind(other, min_points=5) != "core" and picture.kind(point, min_points=5) == "noise"


def test_neighbourhoods_noise(picture):
    pair = picture.neighbours()
    assert [picture.kind(row) for row in pair] == ["noise", "noise"]
    labels = picture.at(min_points=2).labels
    assert labels[pair[0]] >= 0 and np.flatnonzero(labels == labels[pair[0]]).tolist() == pair.tolist()


def test_neighbourhoods_density(picture):
    assert picture.scene.min_points == 4 and picture.sizes()[1] == [15, 7]
    assert picture.at(min_points=7).n_clusters == 0


def test_algorithm_small(picture):
    assert f"{len(picture.points)} points" == picture.scene.label
    steps = picture.replay().steps
    visited = [step.row for step in steps if step.action is StepKind.VISIT]
    assert visited == sorted(visited)
    first = [step.action for step in steps if step.row == 0]
    assert first == [StepKind.VISIT, StepKind.MARK_NOISE, StepKind.TAKE, StepKind.RECLAIM]
    assert {step.action for step in steps} == set(StepKind)


def test_algorithm_ring(picture):
    assert f"{len(picture.points)} points" == picture.scene.label
    steps = picture.replay().steps
    ends = [step.action for step in steps if step.action in (StepKind.START, StepKind.FINISH)]
    assert ends == [StepKind.START, StepKind.FINISH] * 2
    x, y = picture.points[
        [step.row for step in steps if step.action is StepKind.GROW and step.cluster == 0]
    ].T
    assert np.hypot(x, y).min() > 3 and np.histogram(np.arctan2(y, x), 12, (-np.pi, np.pi))[0].all()


def test_algorithm_own():
    space = Space(("bill_length_mm", "bill_depth_mm", "body_mass_g"), "standard", "manhattan", weights="year")
    features = prepare(Sample("penguins").table(), space)
    replay, found = Replay(features, 0.7, 10_000), Dbscan(0.7, 10_000).label(features)
    last = replay.at(replay.end)
    assert found.n_clusters > 1 and last.labels.tolist() == found.labels.tolist()
    assert last.is_core.tolist() == found.is_core.tolist() and last.is_noise.sum() == found.n_noise


def test_shapes_ring(picture):
    radii, labels = np.hypot(*picture.points.T), picture.at().labels
    ring, blob = np.abs(radii - 4) < 0.4, radii < 1
    assert (set(labels[ring]), set(labels[blob]), set(labels)) == ({0}, {1}, {-1, 0, 1})
    assert mixes(k_means(picture.points, picture.scene.k)[1][ring | blob], ring[ring | blob])
    for k in range(1, MOST_CENTRES + 1):
        cut = k_means(picture.points, k)[1]
        assert len(set(cut)) == k and (len(set(cut[ring])) > 1 or cut[ring][0] in cut[blob])


def test_shapes_moons(picture):
    labels = picture.at().labels
    assert picture.sizes() == (0, [200, 200]) and mixes(k_means(picture.points, picture.scene.k)[1], labels)
    sides = np.column_stack([picture.points, np.ones(400)]) * (2 * labels - 1)[:, None]
    assert linprog(np.zeros(3), sides, -np.ones(400), bounds=(None, None)).status == 2  # no such line
    assert picture.sizes(2) == (0, [400])


def test_shapes_spirals(picture):
    assert picture.sizes() == (0, [250, 250]) and picture.at(0.25).n_clusters > 10
    x, y = picture.points.T
    arms = np.cos(np.arctan2(y, x) - 3 * np.pi * np.hypot(x, y) / 5) > 0
    assert len(set(zip(arms, picture.at().labels, strict=True))) == 2


def test_shapes_count(picture):
    assert len(set(k_means(picture.points, picture.scene.k)[1])) == 6 and picture.sizes() == (0, [100] * 4)
    assert picture.at(0.265).n_clusters == 6 and picture.at(0.265).n_noise > len(picture.points) / 10


def test_epsilon_k_distance(picture):
    distances = picture.features.hierarchy(picture.scene.min_points).k_distances
    assert picture.at().n_core == np.count_nonzero(distances <= picture.scene.eps)
    assert knee(distances) == pytest.approx(0.5, abs=0.05)
    assert picture.at().n_clusters > 10 and picture.at(0.5).n_clusters == 4
    # The generator's strays are 8% of the points.
    assert picture.at(0.5).n_core > 0.88 * len(distances)


def test_epsilon_plateau(picture):
    lasting = {found.n_clusters for eps, found in picture.at_every_eps().items() if 0.35 <= eps <= 1.15}
    assert lasting == {4} == {picture.at(eps).n_clusters for eps in (None, 0.35, 1.15)}
    assert picture.at(0.3).n_clusters > 4 > picture.at(1.25).n_clusters
    assert picture.at(0.15).n_clusters > 10 and picture.at(0.15).n_noise > 200
    assert picture.sizes(2.5) == (0, [400])


def test_units_raw(picture):
    in_cm = picture.beside()
    assert in_cm.points == pytest.approx(picture.points * [100, 1])
    assert (in_cm.sizes(), picture.sizes()) == ((2, [15] * 4), (2, [30, 30]))
    assert np.ptp(picture.points[:, 0]) < picture.scene.eps == 5
    by_weight = Picture(replace(picture.scene, space=Space(("weight (kg)",))))
    assert by_weight.at().labels.tolist() == picture.at().labels.tolist()
    assert not finds_the_four_groups(picture)


def finds_the_four_groups(picture):
    groups = Picture(SCENES["units_raw"]).beside().at().labels
    return any(
        all(np.array_equal(found.labels == found.labels[groups == g][0], groups == g) for g in range(4))
        for found in picture.at_every_eps().values()
    )


def test_units_scaled(picture):
    in_cm = picture.beside()
    assert picture.at().labels.tolist() == Picture(SCENES["units_raw"]).beside().at().labels.tolist()
    for eps in picture.at_every_eps():
        assert picture.at(eps).labels.tolist() == in_cm.at(eps).labels.tolist()


def test_units_diagonal(picture):
    scene = picture.scene
    assert scene.tolerances == (5, 3) and scene.space.scaling == "minmax"
    assert scene.eps == pytest.approx(diagonal_eps(picture.features, scene.tolerances), abs=5e-5)
    height, weight = picture.edge().max(axis=0)
    assert height > 5 and 9 < weight < 10
    assert reach(picture.features, scene.eps * 3 / weight)[0] < 2


def test_units_tolerances(picture):
    assert (picture.edge() / picture.scene.tolerances).max(axis=1) == pytest.approx(1)
    gaps = np.abs(picture.points - picture.points[picture.scene.picked])
    for eps, box in [(None, (5, 3)), (2, (10, 6))]:
        assert picture.neighbours(eps).tolist() == np.flatnonzero((gaps <= box).all(axis=1)).tolist()


def arms(picture, eps=None):
    """The directions in which the centre has a neighbour."""
    offsets = np.sign(picture.points[picture.neighbours(eps)] - picture.points[picture.scene.picked])
    return set(map(tuple, offsets)) - {(0, 0)}


def test_distance_euclidean(picture):
    assert np.hypot(*picture.edge().T) == pytest.approx(1)
    assert (len(arms(picture)), len(arms(picture, 1.3)), picture.sizes(1.3)) == (6, 8, (0, [25]))


def test_distance_manhattan(picture):
    assert picture.edge().sum(axis=1) == pytest.approx(1)
    assert [len(arms(picture, eps)) for eps in (None, 1.3, 1.79, 1.8)] == [4, 6, 6, 8]


def test_distance_chebyshev(picture):
    circle = SCENES["distance_euclidean"]
    assert (picture.scene.source, picture.scene.eps) == (circle.source, circle.eps)
    assert picture.edge().max(axis=1) == pytest.approx(1)
    assert (len(arms(picture)), picture.sizes()) == (8, (0, [25]))
    assert arms(picture, 0.7) == {(1, 1), (-1, -1)}


def unequal_groups(picture):
    x, y = picture.points.T
    return *(np.hypot(x + 3.4, y - middle) < 0.25 for middle in (0.45, -0.45)), x > -2.5


def tight_groups_merge_first(picture):
    upper, lower, loose = unequal_groups(picture)
    return all(
        len(set(found.labels[upper | lower])) == 1
        for found in picture.at_every_eps().values()
        if np.bincount(found.labels[loose] + 1)[1:].max(initial=0) > loose.sum() / 2
    )


def test_failures_densities(picture):
    upper, lower, loose = unequal_groups(picture)
    labels = picture.at().labels
    assert set(labels[loose]) == {-1} and {*labels[upper], *labels[lower]} == {0, 1}
    assert tight_groups_merge_first(picture) and picture.sizes(0.9) == (8, [201, 91])


def test_failures_bridge(picture):
    bridge = np.abs(picture.points[:, 0] - 7.5) < 1.8
    assert bridge.sum() == 8 and picture.at().is_core[bridge].all()
    assert (picture.at().n_clusters, picture.at(min_points=5).n_clusters) == (1, 2)


def test_failures_order():
    course = Course().turn_to(list(SCENES).index("failures_order"))
    sides = []
    for _ in range(5):
        dataset = course.history.present[0]
        picture = Picture(replace(course.scene, source=dataset.source, picked=dataset.view.picked))
        found, x, middle = picture.at(), picture.points[:, 0], dataset.view.picked
        assert x[middle] == 7.5 and np.flatnonzero(~found.is_core).tolist() == [middle] and not found.n_noise
        assert set(found.labels[picture.neighbours()]) == {0, 1} and found.labels[middle] == 0
        sides.append(x[found.labels == 0].mean() < 7.5)
        course = course.shuffled()
    assert sides == [True, False, True, False, True]


def test_draw_pad():
    drawn, clusters = Drawn(), []
    for strokes in [
        [("spray", (4, 4), (4, 6)), ("spray", (11, 4), (11, 6))],
        [("point", (4, 5), (11, 5))],
        [("erase", (7.5, 4), (7.5, 6))],
    ]:
        for tool, start, end in strokes:
            drawn, dab = stroke(drawn, tool, None, start)
            drawn, _ = stroke(drawn, tool, dab, end)
        clusters.append(Picture(replace(SCENES["draw_pad"], source=drawn)).at().n_clusters)
    assert clusters == [2, 1, 2]


def three_groups(found):
    return (np.bincount(found.labels + 1)[1:] > 60).sum() == 3


def test_tree_grow():
    picture = Picture(SCENES["tree_grow"])
    loose = picture.points[:, 0] > -2
    assert picture.at().n_clusters == 2 and (picture.at().labels[loose] < 0).all()
    merged = picture.at(0.5).labels
    assert len(set(merged[~loose]) - {-1}) == 1 and (merged[loose] >= 0).sum() < 30


def test_tree_cut():
    picture = Picture(SCENES["tree_cut"])
    assert max(found.n_clusters for found in picture.at_every_eps().values()) == 2


def test_tree_own():
    features = Picture(SCENES["tree_own"]).features
    first, *others = (
        Hdbscan(size, SCENES["tree_own"].min_points).label(features) for size in (30, *range(15, 91))
    )
    assert three_groups(first) and all((found.labels == first.labels).all() for found in others)
