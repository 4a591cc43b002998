import numpy as np
import pytest
from sklearn.datasets import make_blobs, make_moons
from small_tables import table_of

from dbscan_explorer.data.generators import generate
from dbscan_explorer.diagnostics.advice import advise, with_parts
from dbscan_explorer.features import prepare
from dbscan_explorer.features.methods.dbscan import Dbscan
from dbscan_explorer.recipe import Parameters, Recipe, Space
from dbscan_explorer.result import run
from dbscan_explorer.settings import given_in

MOONS = make_moons(600, noise=0.05, random_state=0)[0]


def features_of(points, **space):
    columns = {f"c{index}": column for index, column in enumerate(points.T)}
    return prepare(table_of(columns), Space(tuple(columns), **space))


def result_of(features, **parameters):
    return run(features.table, Recipe(features.space, **parameters))


def advice_for(features, eps=None, min_points=None, offered=True, **more):
    found = features.suggestions()
    eps, min_points = eps or found[0].eps, min_points or found[0].min_points
    result = result_of(features, eps=eps, min_points=min_points, **more)
    return advise(result, features.hierarchy(min_points), found if offered else [])


def cured(features, advice, min_points):
    return result_of(
        features, **{"min_points": min_points, **given_in(advice.parameters), "method": advice.method}
    ).clustering


def in_groups(points, groups):
    table = table_of({"x": points[:, 0], "y": points[:, 1], "g": groups})
    return prepare(table, Space(("x", "y"), by=("g",)))


@pytest.mark.parametrize("setting", [(), (0.15, 5), (0.2, 10)])
def test_clean_moons_get_none(setting):
    assert advice_for(features_of(MOONS), *setting) is None


@pytest.mark.parametrize("setting", [(), (9.0, 5)])
def test_one_group_is_no_fault_where_there_is_only_one(setting):
    assert advice_for(features_of(np.random.default_rng(0).normal(size=(500, 6))), *setting) is None


def test_a_big_cluster_beside_a_small_one_is_no_fault():
    points, _ = make_blobs([1000, 40], centers=[[0, 0], [15, 0]], random_state=0)
    assert advice_for(features_of(points), 1.5, 5) is None


def test_a_suggestion_is_not_argued_with():
    features = features_of(MOONS)
    assert not any(advice_for(features, s.eps, s.min_points) for s in features.suggestions())


@pytest.mark.parametrize("offered", [True, False])
def test_nearly_all_noise(offered):
    features = features_of(MOONS)
    advice = advice_for(features, 0.001, 5, offered)
    assert advice.text.startswith("Every point is noise")
    assert cured(features, advice, 5).n_noise < 60


def test_hot_spots_are_rightly_mostly_noise():
    rng = np.random.default_rng(0)
    field = rng.random((5000, 2))
    features = features_of(np.vstack([field, rng.normal(np.repeat(field[:4], 60, axis=0), 0.003)]))
    assert Dbscan(0.006, 12).label(features).n_noise > 4900
    assert advice_for(features, 0.006, 12) is None
    assert cured(features, advice_for(features, 0.0001, 12), 12).n_clusters == 4


def test_on_the_sphere_the_remedy_is_in_metres():
    features = features_of(MOONS, metric="haversine")
    advice = advice_for(features, 10.0, 5, offered=False)
    assert advice.remedy.endswith(" km")
    assert cured(features, advice, 5).n_noise < 60


def test_one_cluster_swallows_the_rest():
    features = features_of(MOONS)
    advice = advice_for(features, 1.0, 5)
    assert advice.text == "One cluster holds every point, while the first suggestion finds 2 clusters."
    assert cured(features, advice, 5).n_clusters == 2


def test_a_result_on_the_brink_of_a_merge():
    features = features_of(MOONS)
    advice = advice_for(features, 0.99 * features.hierarchy(5).edges().eps[-1], 5)
    assert "just 5% larger" in advice.text
    assert (
        advice_for(features, **{"min_points": 5, **given_in(advice.parameters), "method": advice.method})
        is None
    )
    tolerant = features_of(MOONS, scaling="tolerance", tolerances=(1.0, 1.0))
    assert advice_for(tolerant, 0.99 * tolerant.hierarchy(5).edges().eps[-1], 5) is None


def test_a_smallest_size_is_blamed_only_where_it_leaves_nothing():
    features = features_of(MOONS)
    assert advice_for(features, min_cluster_size=400).parameters == Parameters(min_cluster_size=1)
    assert advice_for(features, 0.2, 5, min_cluster_size=200) is None


def test_each_group_has_become_one_cluster():
    features = in_groups(MOONS, np.arange(600) % 2)
    advice = advice_for(features, 1.5, 5)
    assert advice.text.startswith("Only the groups keep these clusters apart")
    assert cured(features, advice, 5).n_clusters == 4


def test_groups_too_small_for_any_eps():
    advice = advice_for(in_groups(MOONS, np.arange(600)), 1.0, 5)
    assert "no ε would help" in advice.text
    assert advice.space.by == ()


@pytest.mark.parametrize("setting", [(), (0.1, 7), (0.7, 7)])
def test_unequal_density_is_cured_by_hdbscan(setting):
    features = features_of(generate("densities", 1000, 0.05, 0))
    advice = advice_for(features, *setting)
    assert advice.text.endswith("finds 3 clusters.")
    result = result_of(features, **given_in(advice.parameters), method=advice.method)
    assert (result.method.title, result.clustering.n_clusters) == ("HDBSCAN", 3)
    assert result.clustering.n_noise < 60
    assert advise(result, None, features.suggestions()) is None


def test_beside_no_clear_groups_the_advice_claims_none_and_offers_parts():
    features = features_of(generate("densities", 1000, 0.05, 0))
    crowd = result_of(features, eps=50.0, min_points=7)
    advice = with_parts(advise(crowd, None, features.suggestions()), crowd)
    assert advice.text.startswith("This ε finds no clear groups. HDBSCAN")
    assert (advice.remedy, advice.other.remedy) == ("Switch to HDBSCAN", "Split into parts")
    assert with_parts(None, crowd).remedy == "Split into parts"
    assert with_parts(None, result_of(features_of(MOONS), eps=0.15, min_points=5)) is None


def test_too_many_columns_keeps_the_ones_with_structure():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(500, 80))
    points[:, 17] += 12 * rng.integers(2, size=500)
    advice = advice_for(features_of(points, scaling="standard"))
    assert advice.text.startswith("With 80 columns")
    assert "c17" in advice.space.columns
    assert (len(advice.space.columns), advice.space.scaling) == (3, "standard")
    assert prepare(features_of(points).table, advice.space).suggestions()[0].clusters == 2


def test_many_columns_with_clear_clusters_get_none():
    assert advice_for(features_of(make_blobs(400, n_features=80, random_state=0)[0])) is None


@pytest.mark.parametrize("min_points", [1, 5])
def test_one_row_with_no_hierarchy_or_suggestions(min_points):
    features = features_of(np.zeros((1, 2)))
    assert advise(result_of(features, eps=1.0, min_points=min_points), None, []) is None
