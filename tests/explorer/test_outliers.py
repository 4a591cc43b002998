"""The outlier score, the oddest rows, episodes and the normal period."""

import numpy as np
import pandas as pd
import pytest

from dbscan_explorer import cluster
from dbscan_explorer.defaults.choices import Choices
from dbscan_explorer.defaults.space import fewest_choices, resolve_space


def people(rows=300):
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "id": np.arange(rows),
            "when": pd.date_range("2025-01-01", periods=rows, freq="min"),
            "height": random.normal(170, 8, rows),
            "income": random.normal(50_000, 9_000, rows),
            "member": random.integers(0, 2, rows),
        }
    )


@pytest.mark.parametrize(
    ("options", "scored"),
    [
        ({}, ("height", "income", "member")),
        ({"scale": "robust"}, ("height", "income", "member")),
        ({"by": "member"}, ("height", "income")),
        ({"columns": "income,id"}, ("income", "id")),
        ({"tolerance": {"height": 5}}, ()),
        ({"metric": "cosine"}, ()),
    ],
)
def test_the_scored_columns_are_all_numbers_but_ids_and_survive_as_choices(options, scored):
    features = cluster(people(), min_points=5, **options).result.features
    assert features.space.scored == scored
    for choices in (Choices.of_space(features.space), fewest_choices(features.table, features.space)):
        assert resolve_space(features.table, choices).space == features.space


@pytest.mark.parametrize("names", [("x", "y"), ("lat", "lon")])
def test_places_and_coordinates_are_scored_alone(names):
    frame = pd.DataFrame(np.random.default_rng(0).random((50, 2)), columns=names).assign(flag=[0, 1] * 25)
    assert cluster(frame, min_points=5).recipe.space.scored == ()
