"""Two clusterings of the same rows: their agreement, and what changed between them."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from dbscan_core import Clustering, dbscan
from dbscan_explorer.summary.overlap import adjusted_rand
from dbscan_explorer.tuning.comparison import compare, matching_colours


def clustering(text):
    """A row a letter: A is core in cluster 0, b is border in cluster 1, a dot is noise."""
    labels = [-1 if letter == "." else ord(letter.lower()) - ord("a") for letter in text]
    return Clustering(np.array(labels), np.array([letter.isupper() for letter in text]))


def told(before, after):
    comparison = compare(clustering(before), clustering(after))
    lit = "".join("^" if changed else " " for changed in comparison.changed)
    return comparison.cluster_sentences(), comparison.row_sentence(), lit


@pytest.mark.parametrize(
    ("first", "second", "index"),
    [
        ("AABB", "BBAA", 1),
        ("AABB", "AABC", 4 / 7),
        ("AABB", "ABAB", -0.5),
        ("AA..", "AABB", 4 / 7),  # noise is not the second cluster
        ("....", "AAAA", 0),
        ("AAAA", "AAAA", 1),
        ("....", "....", 1),
        ("A", ".", 1),
    ],
)
def test_the_adjusted_rand_index_of_tiny_cases(first, second, index):
    assert adjusted_rand(clustering(first).labels, clustering(second).labels) == pytest.approx(index)


@pytest.mark.parametrize("groups", [2, 9, 300])
def test_the_index_is_scikit_learns_once_each_noise_row_stands_alone(groups):
    random = np.random.default_rng(groups)
    first = random.integers(-1, groups, 900)
    second = np.where(random.random(900) < 0.6, first, random.integers(-1, groups // 2, 900))
    apart = [np.where(labels < 0, 1000 + np.arange(900), labels) for labels in (first, second)]
    assert adjusted_rand(first, second) == pytest.approx(adjusted_rand_score(*apart), abs=1e-12)


def test_renumbering_changes_nothing():
    assert told("AABB.", "BBAA.") == ([], "No row changed cluster.", "     ")


def test_in_a_split_and_a_merge_the_smaller_part_changes():
    assert told("AAAAA", "AABBB") == (["Split: 0 → 1 and 0."], "2 rows changed cluster.", "^^   ")
    assert told("AABBB", "AAAAA") == (["Merged: 1 and 0 → 0."], "2 rows changed cluster.", "^^   ")


def test_a_cluster_falls_to_noise_and_another_is_new():
    rows = "2 rows fell to noise and 3 rows left the noise."
    assert told("AABB...", "..AABBb") == (["Fell to noise: 0.", "New: 1."], rows, "^^  ^^^")


def test_a_border_point_that_changes_sides_splits_nothing():
    assert told("AAbBB", "AAaBB") == ([], "1 row changed cluster.", "  ^  ")


def test_all_noise_compares_too():
    assert told("...", "...") == ([], "No row changed cluster.", "   ")
    assert told("...", "AA.") == (["New: 0."], "2 rows left the noise.", "^^ ")
    assert told("AA.", "...") == (["Fell to noise: 0."], "2 rows fell to noise.", "^^ ")


def test_long_lists_are_cut_short():
    assert told("AAAAAAA", "AABCDEF")[0] == ["Split: 0 → 0, 1, 2 and 3 more."]
    splits = ["Split: 0 → 0 and 1; 1 → 2 and 3; 2 → 4 and 5; 2 more."]
    assert told("AABBCCDDEE", "ABCDEFGHIJ")[0] == splits


def test_a_cluster_that_lives_on_has_one_colour_and_an_absorbed_one_another():
    comparison = compare(clustering("AAABBCC"), clustering("AAAAABB"))
    assert matching_colours(comparison, np.array([1, 2, 3]), np.array([2, 5])).tolist() == [2, 1, 5]


@pytest.mark.parametrize("seed", range(12))
def test_against_sets_of_rows(seed):
    random = np.random.default_rng(seed)
    points = random.random((200, 2))
    before, after = (dbscan(points, random.uniform(0.04, 0.1), int(random.integers(2, 7))) for _ in "12")
    core = before.is_core | after.is_core
    links = {(a, b) for a, b in zip(before.labels[core], after.labels[core], strict=True) if min(a, b) >= 0}
    parts = {a: sum(link[0] == a for link in links) for a in range(before.n_clusters)}
    sources = {b: sum(link[1] == b for link in links) for b in range(after.n_clusters)}

    found = compare(before, after)
    assert sorted(found.split) == [a for a, count in parts.items() if count > 1]
    assert sorted(found.fallen) == [a for a, count in parts.items() if count == 0]
    assert sorted(found.merged) == [b for b, count in sources.items() if count > 1]
    assert sorted(found.new) == [b for b, count in sources.items() if count == 0]
    assert found.to_noise == np.count_nonzero((before.labels >= 0) & (after.labels < 0))
    assert found.from_noise == np.count_nonzero((before.labels < 0) & (after.labels >= 0))
    # The rows left unlit are grouped alike on both sides.
    assert adjusted_rand(before.labels[~found.changed], after.labels[~found.changed]) == 1
