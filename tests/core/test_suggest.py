import numpy as np
import pytest
from sklearn.datasets import make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score

from benchmarks import families
from dbscan_core import Constraints, Survey, dbscan, knee, suggest
from dbscan_core.parallel import Cancelled, Watcher, watching
from dbscan_core.suggestion import suggestions
from dbscan_core.suggestion.agreement import Reference
from dbscan_core.suggestion.rows import distinct_rows
from dbscan_explorer.data.generators import generate

FOUR = [[0, 0], [12, 0], [60, 0], [60, 14]]
METRES = 6_371_008.8  # in a radian


def blobs(rows, centres=FOUR, spread=1.0):
    return make_blobs(rows, centers=centres, cluster_std=spread, random_state=0)


def noise_apart(labels):
    return np.where(labels < 0, -1 - np.arange(len(labels)), labels)


def first_labels(points, metric="euclidean", weights=None):
    first = suggest(points, metric, weights)[0]
    return dbscan(points, first.eps, first.min_points, metric, weights).labels


def agreement(points, truth, **options):
    return adjusted_rand_score(truth, noise_apart(first_labels(points, **options)))


def assert_true_of(points, found, metric="euclidean", weights=None, constraints=None):
    assert 1 <= len(found) <= 5
    for suggestion in found:
        result = dbscan(points, suggestion.eps, suggestion.min_points, metric, weights, constraints)
        assert not suggestion.estimated
        assert suggestion.clusters == result.n_clusters
        assert suggestion.noise_share == pytest.approx(result.n_noise / len(points))
        assert 0 < suggestion.eps_range[0] <= suggestion.eps <= suggestion.eps_range[1] < np.inf


CASES = {
    "touching": (blobs(2000, [[0, 0], [4, 0]]), 0.72),  # about the best that any setting reaches
    "thirty-six": (blobs(3600, 5.5 * np.indices((6, 6)).reshape(2, -1).T), 0.9),
    "unequal sizes": (make_blobs([3000, 60, 40], centers=[[0, 0], [9, 0], [0, 9]], random_state=0), 0.97),
    "one column": (blobs(600, [[0], [7]]), 0.95),
    "many columns": (blobs(600, 8 * np.eye(6, 40)), 0.95),
}


@pytest.mark.parametrize("name", CASES)
def test_the_first_suggestion_finds_the_groups(name):
    (points, truth), least = CASES[name]
    assert agreement(points, truth) >= least
    assert_true_of(points, suggest(points))


@pytest.mark.parametrize("seed", range(10))
def test_textbook_shapes_open_on_two_clusters(seed):
    moons = make_moons(600, noise=0.06, random_state=seed)
    circles = make_circles(400, noise=0.05, factor=0.5, random_state=seed)
    for points, truth in (moons, circles):
        assert suggest(points)[0].clusters == 2
        assert agreement(points, truth) > 0.97


def test_a_background_is_left_as_noise():
    first = suggest(generate("ring", 1000, 0.05, 0))[0]
    assert first.clusters == 2
    assert first.min_points <= 15
    assert 0.015 <= first.noise_share <= 0.06  # of the 5% of strays, some fall on or beside the shapes


@pytest.mark.parametrize("columns", [2, 3])
def test_the_fringe_of_a_blob_is_no_background(columns):
    assert suggest(blobs(6000, 12 * np.eye(2, columns))[0])[0].noise_share < 0.02


@pytest.mark.parametrize(("shape", "noise", "count"), [("moons", 0.2, 2), ("ring", 0.2, 2), ("blobs", 0, 4)])
def test_large_data_opens_without_specks(shape, noise, count):
    points = generate(shape, 400_000, noise, 0)
    first = suggest(points)[0]
    assert first.clusters == count
    assert_true_of(points, [first])


@pytest.mark.parametrize("metric", ["manhattan", "chebyshev", "cosine"])
def test_other_metrics(metric):
    points, truth = blobs(600, 12 * np.eye(3))
    assert agreement(points, truth, metric=metric) > 0.97
    assert_true_of(points, suggest(points, metric), metric)


@pytest.mark.parametrize("centres", [[[20], [35]], [[0, 0], [15, 0]]])
def test_whole_numbers_with_no_gap_between_the_groups(centres):
    points, truth = blobs(4000, centres, spread=3)
    assert agreement(points.round(), truth) > 0.9
    assert_true_of(points.round(), suggest(points.round()))


@pytest.mark.parametrize("scaling", [lambda values: values, np.log])
def test_the_steps_of_a_count_are_no_gaps(scaling):
    rng = np.random.default_rng(0)
    orders = scaling(np.c_[rng.geometric(0.4, 3000), rng.gamma(9, size=3000)])
    first = suggest(orders / orders.std(axis=0))[0]
    assert (first.clusters, first.clear) == (1, False)


def test_a_column_with_two_values_is_two_groups():
    rng = np.random.default_rng(0)
    classes = rng.integers(0, 2, (500, 1))
    for points in classes, np.c_[classes, rng.normal(0, 0.5, 500)]:
        first = suggest(points)[0]
        assert (first.clusters, first.clear) == (2, True)


def test_the_list_runs_from_fine_to_coarse_in_short_decimals():
    found = suggest(blobs(1200)[0])
    counts = [suggestion.clusters for suggestion in found]
    assert counts[0] == 4
    assert {1, 2} <= set(counts)
    assert len(set(counts)) == len(counts)
    assert found[0].eps == float(f"{found[0].eps:.2g}")


@pytest.mark.parametrize("spread", [1, 3, 4])
def test_the_result_holds_over_its_range(spread):
    points, _ = blobs(1200, spread=spread)
    for suggestion in suggest(points):
        # The ends must still be true when they are shown to three digits.
        for eps in np.geomspace(*(float(f"{end:.3g}") for end in suggestion.eps_range), 7):
            result = dbscan(points, eps, suggestion.min_points)
            assert result.n_clusters == pytest.approx(suggestion.clusters, rel=0.05)
            assert result.n_noise / len(points) == pytest.approx(suggestion.noise_share, abs=0.0501)


@pytest.mark.parametrize("factor", [1e-200, 0.001, 7.3, 1e200])
def test_scale_does_not_matter(factor):
    points, _ = blobs(600)
    plain, scaled = suggest(points)[0], suggest(points * factor)[0]
    assert (scaled.min_points, scaled.clusters) == (plain.min_points, plain.clusters)
    assert scaled.eps / factor == pytest.approx(plain.eps, rel=0.11)


def test_the_order_of_rows_does_not_matter():
    points, _ = blobs(600)
    assert suggest(points) == suggest(points[::-1])


@pytest.mark.parametrize("shape", [(500, 1), (1000, 2), (400, 6), (1500, 12), (60_000, 2)])
def test_a_single_cloud_opens_on_one_group_and_its_outliers(shape):
    first = suggest(np.random.default_rng(0).standard_t(5, shape))[0]
    assert first.reason.startswith("No clear clusters")
    assert (first.clusters, first.clear) == (1, False)
    assert 0 < first.noise_share < 0.1


def test_it_says_when_no_single_eps_serves():
    points, _ = blobs(900, [[0, 0], [0.8, 0], [12, 0]], spread=[0.1, 0.1, 2])
    first = suggest(points)[0]
    assert first.uneven and first.hdbscan.clusters == 3
    assert first.reason.startswith("No single ε")
    assert not suggest(blobs(900)[0])[0].uneven


def test_hdbscan_is_not_urged_for_parting_the_steps_of_a_count():
    rng = np.random.default_rng(1)
    sizes, has_none = rng.lognormal(0, 0.6, (2000, 2)), rng.random(2000) < 0.3
    points = np.c_[sizes, np.where(has_none, 0, rng.poisson(7, 2000))]
    assert not suggest(points / points.std(axis=0))[0].uneven


def test_on_a_map_it_finds_towns_rather_than_continents():
    rng = np.random.default_rng(0)
    towns = np.vstack([rng.uniform(-4, 4, (20, 2)) + continent for continent in ([50, 10], [-20, 140])])
    degrees, truth = blobs(2400, towns, spread=0.02)
    assert agreement(np.radians(degrees), truth, metric="haversine") > 0.9
    metres = suggest(np.radians(degrees), "haversine", unit=METRES)[0].eps * METRES
    assert metres == pytest.approx(float(f"{metres:.2g}"), rel=1e-12)


def test_the_scale_of_a_map_does_not_hang_on_a_few_rows():
    rng = np.random.default_rng(0)
    towns, spreads = rng.normal(0, 0.02, (80, 2)), 1e-4 * 10 ** rng.random(80)
    points, _ = make_blobs(2000 // np.arange(1, 81), centers=towns, cluster_std=spreads, random_state=0)
    found = [suggest(points[rng.random(len(points)) < 0.9], "haversine")[0].eps for _ in range(4)]
    assert max(found) < 1.5 * min(found)


def test_a_map_offers_towns_beside_their_spots_and_never_one_cluster():
    rng = np.random.default_rng(0)
    towns, town = blobs(600, rng.uniform((40, -5), (52, 20), (6, 2)), spread=0.01)
    points = np.radians(np.vstack([towns, rng.normal(towns[:20].repeat(40, axis=0), 2e-5)]))
    truth, found = np.append(town, town[:20].repeat(40)), suggest(points, "haversine", unit=METRES)
    labels = [dbscan(points, one.eps, one.min_points, "haversine").labels for one in found]
    assert max(adjusted_rand_score(truth, noise_apart(one)) for one in labels) > 0.9
    assert min(one.eps for one in found) * METRES < 100
    assert min(one.clusters for one in found) > 1


def test_far_strays_do_not_set_the_scale_of_a_town():
    rng = np.random.default_rng(0)
    degrees = np.vstack([rng.normal((51.5, 0), 0.005, (150, 2)), rng.uniform((51, -3), (55, 1), (10, 2))])
    assert suggest(np.radians(degrees), "haversine")[0].eps * METRES < 1000


def test_a_time_limit_does_not_widen_eps_beyond_the_places():
    rng = np.random.default_rng(0)
    regions = rng.uniform(0, 10_000, (4, 2))
    points, _ = blobs(3000, rng.normal(regions.repeat(10, axis=0), 100))
    found = suggest(points, constraints=Constraints(rng.uniform(0, 300, len(points)), 1))
    assert max(one.eps for one in found) < 100


@pytest.mark.parametrize("limited", [False, True])
def test_clumps_of_four_are_found_in_large_data(monkeypatch, limited):
    monkeypatch.setattr("dbscan_core.suggestion.rows.SLOW_ROWS", 0)
    rng = np.random.default_rng(0)
    points = rng.normal(rng.uniform(0, 6e5, (2000, 2)).repeat(4, axis=0), 10)
    survey = Survey(points, constraints=Constraints(np.arange(8000) // 4, 50) if limited else None)
    assert [survey.dbscan()[0].clusters, survey.hdbscan().clusters] == pytest.approx([2000, 2000], rel=0.02)


def test_weak_clumps_do_not_make_a_field_pass_for_groups_at_every_scale():
    rng = np.random.default_rng(7)
    field = rng.uniform(0, [26_000, 26_000, 1000], (3500, 3))
    dense = rng.normal(field[:7].repeat(150, axis=0), [500, 60, 100])
    first = suggest(np.vstack([field, dense, rng.normal(field[7:37].repeat(5, axis=0), 100)]))[0]
    assert first.clear and 7 <= first.clusters <= 15  # some of the weak clumps may show
    assert first.noise_share == pytest.approx(3500 / 4700, abs=0.05)


@pytest.mark.parametrize("seed", range(4))
def test_a_clump_in_a_peaked_field(seed):
    points, truth = families.clump_in_a_peak(np.random.default_rng(seed))
    assert agreement(points, noise_apart(truth)) > 0.6


def test_weights_are_the_same_as_copies():
    points, _ = blobs(400)
    weights = np.random.default_rng(0).integers(1, 9, len(points))
    weighed, copied = suggest(points, weights=weights), suggest(np.repeat(points, weights, axis=0))
    assert [(s.eps, s.min_points) for s in weighed[:2]] == [(s.eps, s.min_points) for s in copied[:2]]
    assert_true_of(points, weighed, weights=weights)
    weights[::5] = 0  # such rows can still be core, and can join two clusters
    assert suggest(points, weights=weights)[0].clusters == 4
    assert_true_of(points, suggest(points, weights=weights), weights=weights)


def test_a_few_very_heavy_rows_are_not_taken_for_clusters():
    points, truth = blobs(2000)
    weights = np.random.default_rng(0).lognormal(8, 2, len(points)).astype(int)
    assert agreement(points, truth, weights=weights) > 0.95


@pytest.mark.parametrize("min_points", [1, 2, 5, 100])
def test_a_given_min_points_is_kept(min_points):
    found = suggest(blobs(1200)[0], min_points=min_points)
    assert {suggestion.min_points for suggestion in found} == {min_points}
    assert found[0].clusters == 4


@pytest.mark.parametrize("options", [{"min_points": 4}, {"weights": [0, 0, 0]}])
def test_min_points_out_of_reach(options):
    [only] = suggest([[0], [1], [2]], **options)
    assert (only.clusters, only.noise_share) == (0, 1)


@pytest.mark.parametrize(
    ("family", "least"),
    [(families.crowd, 0.78), (families.rare_clumps, 0.95), (families.near_copies, 0.98)],
)
@pytest.mark.parametrize("seed", [1, 3])
def test_small_clusters_among_many_rows(family, least, seed):
    points, truth = family(np.random.default_rng(seed))
    assert agreement(points, noise_apart(truth)) > least


@pytest.mark.parametrize("count", [1, 4])
def test_hot_spots_in_an_even_field(count):
    rng = np.random.default_rng(0)
    field = rng.random((5000, 2))
    points, truth = families.in_field(rng, field, field[:count], np.full(count, 60), 0.003)
    first = suggest(points)[0]
    assert (first.clusters, first.uneven) == (count, False)
    assert "field" in first.reason
    assert agreement(points, noise_apart(truth)) > 0.85


def test_a_few_near_copies_do_not_hide_the_groups():
    points, _ = blobs(1200)
    assert suggest(np.vstack([points, points[:10] + 1e-7]))[0].clusters == 4


def test_both_scales_are_offered():
    centres = 20 * np.indices((5, 5)).reshape(2, -1).T + 500 * np.indices((3, 2)).reshape(2, -1).T[:, None]
    found = suggest(blobs(6000, centres.reshape(-1, 2))[0])
    assert {suggestion.clusters for suggestion in found[:2]} == {150, 6}


@pytest.mark.parametrize("seed", range(5))
def test_the_spirals_open_whole(seed):
    assert suggest(generate("spirals", 1000, 0.05, seed))[0].clusters == 2


@pytest.mark.parametrize("seed", range(8))
def test_sparse_spirals_do_not_crumble(seed):
    assert suggest(generate("spirals", 500, 0.05, seed))[0].clusters < 15


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.random((20_000, 1)),
        lambda rng: rng.lognormal(size=(30_000, 3)),
        lambda rng: rng.normal(50, 4, (20_000, 2)).round(1),
        lambda rng: rng.normal(0, 3, (300, 5)).round(),
        lambda rng: rng.exponential(size=(20_000, 3)) * (rng.random((20_000, 3)) > 0.2),
    ],
    ids=["one column", "skewed", "rounded", "whole numbers", "many zeros"],
)
def test_no_clusters_are_invented(draw):
    assert suggest(draw(np.random.default_rng(0)))[0].reason.startswith("No clear clusters")


@pytest.mark.parametrize("min_points", [None, 10])
@pytest.mark.parametrize("columns", [4, 32])
def test_above_the_cap_a_sample_serves_but_all_rows_are_counted(monkeypatch, min_points, columns):
    monkeypatch.setattr(suggestions, "most_rows", lambda columns: 1500)
    rng = np.random.default_rng(0)
    field = rng.uniform(0, 100, (420, columns))
    points, _ = families.in_field(rng, field[20:], field[:20], np.full(20, 400), 1)
    found = suggest(points, min_points=min_points)
    assert (found[0].sampled, found[0].clusters) == (True, 20)
    assert found[0].noise_share == pytest.approx(0.05, abs=0.015)
    assert found == suggest(points, min_points=min_points)
    assert_true_of(points, found)


@pytest.mark.parametrize(
    ("clumps", "size", "spread", "is_sampled"),
    [(0, 1, 0, True), (30, 30, 2e-3, False), (400, 2, 1e-6, False)],
)
def test_a_small_sample_serves_large_groups_unless_it_hides_clumps(
    monkeypatch, clumps, size, spread, is_sampled
):
    monkeypatch.setattr(suggestions, "SLOW_ROWS", 0)
    monkeypatch.setattr(suggestions, "_QUICK_ROWS", 2000)
    points, _ = blobs(30_000)
    points = np.vstack(
        [points, np.random.default_rng(1).normal(points[:clumps].repeat(size, axis=0), spread)]
    )
    survey = Survey(points)
    [first] = survey.dbscan(first_only=True)
    assert first.sampled == is_sampled and (first.clusters == 4 or clumps)
    assert first == survey.dbscan()[0]
    assert_true_of(points, [first])


def test_a_sample_is_never_enough_to_say_that_there_are_no_clusters(monkeypatch):
    monkeypatch.setattr(suggestions, "SLOW_ROWS", 0)
    monkeypatch.setattr(suggestions, "_QUICK_ROWS", 2000)
    assert not suggest(np.random.default_rng(0).normal(size=(10_000, 2)))[0].sampled


def test_the_first_setting_alone_needs_no_fit_where_there_are_no_groups(monkeypatch):
    monkeypatch.setattr(suggestions, "most_rows", lambda columns: 1500)
    survey = Survey(np.random.default_rng(0).normal(size=(6000, 3)))
    [alone], counted = survey.dbscan(first_only=True), survey.dbscan()[0]
    assert (alone.eps, alone.min_points, alone.reason) == (counted.eps, counted.min_points, counted.reason)
    assert (alone.estimated, counted.estimated) == (True, False)


def test_a_sample_that_misleads_is_corrected(monkeypatch):
    monkeypatch.setattr(suggestions, "most_rows", lambda columns: 1500)
    monkeypatch.setattr(suggestions, "_CORRECTIONS", [(1e-3, 1), (1, 1)])  # the first fit leaves all as noise
    assert suggest(blobs(8000)[0])[0].clusters == 4


def test_a_quick_suggestion_is_an_estimate_only_of_large_data():
    [only] = suggest(blobs(50_000)[0], quick=True)
    assert (only.estimated, only.clusters) == (True, 4)
    points, _ = blobs(600)
    assert suggest(points, quick=True) == suggest(points)


@pytest.mark.parametrize("family", families.CONSTRAINED)
@pytest.mark.parametrize("seed", [1, 2])
def test_limits_and_groups(family, seed):
    points, truth, constraints = family(np.random.default_rng(seed))
    found = suggest(points, constraints=constraints)
    result = dbscan(points, found[0].eps, found[0].min_points, constraints=constraints)
    assert adjusted_rand_score(noise_apart(truth), noise_apart(result.labels)) > 0.9
    assert_true_of(points, found, constraints=constraints)


def test_groups_alone_are_no_evidence_of_clusters():
    points = np.random.default_rng(0).normal(size=(3000, 2))
    first = suggest(points, constraints=Constraints(groups=np.arange(3000) % 6))[0]
    assert (first.clusters, first.reason[:17]) == (6, "No clear clusters")


def test_rows_are_copies_only_within_their_group_and_time():
    visits = Constraints([0, 0, 0, 9], 1, [1, 1, 2, 1])
    assert sorted(distinct_rows(np.zeros((4, 2)), "euclidean", None, visits, 4).copies) == [1, 1, 2]


def test_returns_to_exactly_the_same_spots():
    points = np.repeat(np.tile([[0, 0], [500, 0], [0, 900]], (10, 1)), 12, axis=0)
    first = suggest(points, constraints=Constraints(np.arange(360), 15))[0]
    assert (first.clusters, first.noise_share) == (30, 0)


@pytest.mark.parametrize("kind", ["groups", "values"])
def test_a_sample_keeps_small_groups_and_short_spans_whole(monkeypatch, kind):
    monkeypatch.setattr(suggestions, "most_rows", lambda columns: 1500)
    points = np.random.default_rng(0).normal(np.tile([[0, 0], [30, 0]], (6000, 1)))
    limits = [1] if kind == "values" else []
    constraints = Constraints(**{kind: np.arange(12_000) // 24 * 3}, limits=limits)
    first = suggest(points, constraints=constraints)[0]
    assert (first.clusters, first.sampled) == (1000, True)
    assert first.noise_share < 0.02


@pytest.mark.parametrize("seed", range(40))
def test_tiny_and_tied_inputs_always_get_a_true_answer(seed):
    rng = np.random.default_rng(seed)
    rows, columns = seed % 20 + 1, rng.integers(1, 4)
    points = rng.integers(0, rng.choice([1, 3, 50]), (rows, columns)) / 10
    weights = rng.integers(0, 20, rows) if seed % 3 == 0 else None
    min_points = int(rng.integers(1, 9)) if seed % 4 == 0 else None
    limited = Constraints(rng.integers(0, 9, rows), seed % 3, rng.integers(0, 1 + seed % 5, rows))
    for options in {"weights": weights}, {"weights": weights, "constraints": limited}:
        assert_true_of(points, suggest(points, min_points=min_points, **options), **options)


def test_nine_rows():
    points = [[0, 0], [0, 1], [1, 0], [1, 1], [20, 20], [20, 21], [21, 20], [21, 21], [10, -20]]
    assert first_labels(np.array(points)).tolist() == [0, 0, 0, 0, 1, 1, 1, 1, -1]


def test_a_few_piles_are_each_a_cluster():
    assert first_labels(np.repeat([[1], [5], [9]], 3, axis=0)).tolist() == [0, 0, 0, 1, 1, 1, 2, 2, 2]


def test_a_bad_row_is_refused_even_where_the_sample_would_miss_it():
    points = np.zeros((100_000, 2))
    points[77, 1] = np.nan
    with pytest.raises(ValueError, match="row 77"):
        suggest(points)


def test_it_can_be_cancelled():
    with watching(Watcher()) as watcher, pytest.raises(Cancelled):
        watcher.cancel()
        suggest(blobs(100)[0])


def test_agreement_is_the_adjusted_rand_index_with_noise_apart():
    rng = np.random.default_rng(0)
    truths = [rng.integers(-1, 4, 3000), np.arange(3000) // 1000]
    labels = np.where(rng.random(3000) < 0.3, truths[1], truths[0])
    expected = [adjusted_rand_score(noise_apart(truth), noise_apart(labels)) for truth in truths]
    assert [Reference(truth).agreement(labels) for truth in truths] == pytest.approx(expected, abs=0.002)


def test_the_knee_is_furthest_below_the_chord():
    assert knee([1, 1.1, 1.2, 1.3, 5, 9, np.inf]) == 1.3
    assert knee([2, 2, 2]) == 2
    assert np.isnan(knee([np.inf]))


@pytest.mark.parametrize(("groups", "size"), [(3, 6), (5, 5), (10, 6)])
def test_outliers_beside_groups_of_a_few_rows_are_noise(groups, size):
    centres = np.array([(20 * (group % 4), 20 * (group // 4)) for group in range(groups)])
    rows = centres.repeat(size, axis=0) + np.random.default_rng(0).normal(0, 0.5, (groups * size, 2))
    first = suggest(np.vstack([rows, [[-9, -9], centres[-1] + [9, 11]]]))[0]
    assert (first.clusters, round(first.noise_share * (len(rows) + 2))) == (groups, 2)
