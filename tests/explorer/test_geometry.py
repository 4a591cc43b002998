"""Hulls, outlines, places and sizes of clusters."""

import numpy as np
import pandas as pd
import pytest
import shapely
from scipy.spatial import ConvexHull, QhullError

from dbscan_explorer import read_table
from dbscan_explorer.recipe import Recipe, Space
from dbscan_explorer.result import run
from dbscan_explorer.summary.geometry import convex_size, geometry_columns, outline
from dbscan_explorer.summary.members import Members

DEGREE = 111_195.08  # metres


def columns_of(rows, names, eps, **space):
    table = read_table(pd.DataFrame(rows, columns=names).to_csv(index=False).encode())
    return geometry_columns(Members(run(table, Recipe(Space(tuple(names), **space), 2, eps))))


def on_globe(rows, eps):
    return columns_of(rows, ["lat", "lon"], eps, metric="haversine")


def clouds(dimensions):
    """Blobs, lattices with copies and ties, lines and sheets."""
    rng = np.random.default_rng(dimensions)
    found = []
    for size in [*rng.integers(1, 60, 40), 400, 1_000, 1_500]:
        found += [rng.normal(size=(size, dimensions)), rng.integers(0, 5, (size, dimensions)) * 0.1 + 7]
        found.append(
            rng.integers(0, 9, (size, dimensions - 1)) @ rng.integers(-2, 3, (dimensions - 1, dimensions))
        )
    return found


@pytest.mark.parametrize("dimensions", [2, 3])
def test_convex_hulls_are_the_same_far_from_the_origin(dimensions):
    def expected(points):
        try:
            return ConvexHull(points).volume
        except (QhullError, ValueError):
            return 0

    for points in clouds(dimensions):
        far = points + np.array([5e5, 5.4e6, 100])[:dimensions]
        assert convex_size(far) == pytest.approx(expected(points), rel=1e-5, abs=1e-12)


@pytest.mark.parametrize(("size", "decimals"), [(400, 0), (400, 3), (30_000, 9)])
@pytest.mark.parametrize(("arc", "holes"), [(5, 0), (2 * np.pi, 1)])
def test_an_outline_holds_every_point_and_follows_a_crescent_or_a_ring(size, decimals, arc, holes):
    rng = np.random.default_rng(0)
    angles = rng.uniform(0, arc, size)
    points = np.column_stack([np.cos(angles), np.sin(angles)]) * rng.uniform(20, 26, (size, 1))
    shape = outline(points := points.round(decimals))
    assert shape.is_valid and len(shape.interiors) == holes
    assert shape.area == pytest.approx(arc / 2 * (26**2 - 20**2), rel=0.25)
    assert shapely.intersects_xy(shape.buffer(1e-9), points).all()


def test_outlines_of_points_that_coincide_or_lie_on_a_line():
    assert outline(np.array([[1.0, 2]])).wkt == outline(np.array([[1.0, 2]] * 3)).wkt == "POINT (1 2)"
    assert (
        outline(np.array([[10.2, 50.2], [10.1, 50.1], [10.3, 50.3]]), 0.6).wkt
        == "LINESTRING (10.1 50.1, 10.3 50.3)"
    )


@pytest.mark.parametrize("west", [10, 179.995])
def test_a_square_on_the_globe_has_one_size_wherever_it_lies(west):
    square = [(lat, (lon + 180) % 360 - 180) for lat in (-0.005, 0.005) for lon in (west, west + 0.01)]
    found = on_globe(square, 2_000)
    assert found["area (m²)"] == pytest.approx([(DEGREE / 100) ** 2], rel=1e-6)
    assert found["radius (m)"] == pytest.approx([DEGREE / 100 / 2**0.5], rel=1e-6)


def test_places_name_the_nearest_town_and_points_and_lines_have_no_area():
    found = on_globe([(-22.55941, 17.08323)] * 2 + [(64.2, -51.72157), (64.22, -51.72157)], 5_000)
    assert found["place"] == ["Windhoek, NA", "3 km from Nuuk, GL"]
    assert found["area (m²)"].tolist() == [0, 0]
    assert found["radius (m)"] == pytest.approx([0, DEGREE / 100])


def test_coordinates_get_a_size_and_a_density_in_their_unit():
    found = columns_of([(0, 0), (2, 0), (0, 4), (50, 0), (51, 0)], ["x [nm]", "y [nm]"], 5)
    assert found["area (nm²)"].tolist() == [4, 0]
    assert found["density (per nm²)"] == pytest.approx([0.75, np.nan], nan_ok=True)
    assert columns_of([(0, 0, 0), (1, 0, 0), (0, 2, 0), (0, 0, 3)], list("xyz"), 5)["volume"].tolist() == [1]


def test_other_columns_get_nothing_and_no_clusters_give_empty_columns():
    rows = [(0, 0), (2, 0), (0, 4)]
    assert columns_of(rows, ["age", "income"], 5) == columns_of(rows, list("xy"), 5, scaling="standard") == {}
    empty = on_globe(rows, 1) | columns_of(rows, list("xy"), 1) | columns_of(np.eye(3), list("xyz"), 1)
    assert [len(column) for column in empty.values()] == [0] * 6
