"""Where each cluster lies and how large it is, on the globe or in plane or 3-D coordinates."""

import re
from collections import Counter
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from dbscan_core.neighbours import nearest
from dbscan_core.parallel import checkpoint
from dbscan_explorer.features import Features
from dbscan_explorer.features.columns import sample_of
from dbscan_explorer.features.geography import plane_axes
from dbscan_explorer.features.remembering import remembered
from dbscan_explorer.features.units import unit_of
from dbscan_explorer.home import HOME
from dbscan_explorer.metrics import EARTH_RADIUS, ON_GLOBE
from dbscan_explorer.summary.columns import telling_columns
from dbscan_explorer.summary.members import Members

_NEAR_KM, _IN_TOWN_KM = 50, 3  # within which a town names its only place, and the nearest of several
TOWNS_CREDIT = "Names of places are from GeoNames (geonames.org), under CC BY 4.0."
_BEARING = r"^\d+ ?km [NESW]{1,3} of "  # as earthquake catalogues write it before a town
_LEAST_SHARE = 0.2  # a rarer place does not name its cluster
_STEP = 0.05  # degrees: an edge this short stays straight in any projection, to a millionth of the area
# An outline's edge gives way when it is longer than this many mean spacings of the points, and than this
# share of the convex hull's perimeter. Chosen by eye: blobs stay round, and crescents are followed.
_SPACINGS, _PERIMETER_SHARE = 5.0, 1 / 30
# The pairs of so few points are quicker than a hull; and a hull with more corners is too round to lose much.
_PAIRED_DIRECTLY, _MOST_CORNERS = 300, 2_000
_POINTS_A_ROUND = 2_000  # GEOS takes some hundredths of a second for their concave hull


def _rounding(points: np.ndarray) -> float:
    """A hull that is thinner than this is flat, but for the rounding of its coordinates."""
    return 4 * np.spacing(np.abs(points).max())


def convex_size(points: np.ndarray) -> float:
    """The area or the volume of the convex hull."""
    from scipy.spatial import ConvexHull, QhullError  # it loads slowly, and so does shapely

    checkpoint()
    # Qhull's precision depends on the distance from the origin. A power of two rounds nothing.
    moved = points - points[0]
    scale = np.ldexp(1.0, np.frexp(np.abs(moved).max())[1])
    if len(points) > points.shape[1]:
        with suppress(QhullError):  # it is flat
            hull = ConvexHull(moved / scale)
            if hull.volume > hull.area * _rounding(points) / scale:
                return float(f"{hull.volume * scale ** points.shape[1]:.14g}")
    return 0.0


def diameter(points: np.ndarray) -> float:
    """The longest distance between two of the points, which are both corners of their convex hull."""
    from scipy.spatial import ConvexHull, QhullError, distance

    if len(points) > _PAIRED_DIRECTLY:
        with suppress(QhullError):  # they are all on one spot. With QJ, a flat hull is no obstacle.
            points = points[ConvexHull(points - points[0], qhull_options="QJ").vertices]
        points = points[sample_of(len(points), _MOST_CORNERS)]
    return float(distance.pdist(points).max(initial=0))


def outline(points: np.ndarray, narrowing: float = 1.0) -> Any:
    """A shapely polygon that holds the points and follows their shape, or else a line or a point.

    It is the χ-shape of Duckham and others (2008), with holes. Lengths along x count `narrowing` times.
    """
    import shapely

    checkpoint()
    plane = (points - points[0]) * [narrowing, 1]
    hull = shapely.convex_hull(shapely.linestrings(np.vstack([plane, plane[:1]])))
    area, perimeter = hull.area, hull.length
    if area <= perimeter * _rounding(points):
        along = plane[:, np.ptp(plane, axis=0).argmax()]
        ends = points[[along.argmin(), along.argmax()]]
        return shapely.linestrings(ends) if perimeter else shapely.points(points[0])
    longest = max(_SPACINGS * np.sqrt(area / len(points)), _PERIMETER_SHARE * perimeter)
    # Only points outside the outline so far are added, so most points of a large cluster never are.
    used, outside = shapely.get_coordinates(hull), plane if len(points) > _SPACINGS**2 else plane[:0]
    while len(outside):
        checkpoint()
        used = np.vstack([used, outside[sample_of(len(outside), _POINTS_A_ROUND)]])
        corners = shapely.linestrings(used)
        edges = shapely.length(shapely.get_parts(shapely.delaunay_triangles(corners, only_edges=True)))
        # GEOS takes the longest edge allowed as a share of the way from the shortest to the longest.
        ratio = (longest - edges.min()) / (np.ptp(edges) or 1)
        shapely.prepare(hull := shapely.concave_hull(corners, np.clip(ratio, 0, 1), allow_holes=True))
        outside = plane[~shapely.intersects_xy(hull, plane)]
        outside = outside[~np.isin(outside @ [1, 1j], used @ [1, 1j])]  # or rounding could keep it going
    return shapely.transform(hull, lambda corners: corners / [narrowing, 1] + points[0])


def outlines(members: Members) -> np.ndarray:
    """Each cluster's outline on the globe, for shapely. Longitudes go on past 180 where it does."""
    clusters = members.split(np.column_stack([members.whole_longitudes(), members.values(0)]))
    return np.array([outline(own, np.cos(np.radians(own[:, 1].mean()))) for own in clusters], object)


def _areas(shapes: np.ndarray) -> np.ndarray:
    """In square metres, by way of Lambert's cylindrical projection, which keeps areas."""
    import shapely

    def projected(degrees: np.ndarray) -> np.ndarray:
        return np.column_stack([np.radians(degrees[:, 0]), np.sin(np.radians(degrees[:, 1]))])

    return shapely.area(shapely.transform(shapely.segmentize(shapes, _STEP), projected)) * EARTH_RADIUS**2


@cache
def towns() -> pd.DataFrame:
    """Name, country, latitude, longitude and population, the largest first."""
    # Namibia's country code is NA, which pandas would read as missing.
    table = pd.read_csv(HOME / "sample_data" / "world_cities.csv", keep_default_na=False)
    return table.sort_values("population", ascending=False, kind="stable", ignore_index=True)


def whereabouts(members: Members) -> list[str]:
    """Each cluster on a map by the file's own commonest place, or else by a town or its coordinates."""
    centres = members.centres_on_sphere()
    sizes = np.hypot(*(np.ptp(members.ends(degrees), axis=0) for degrees in members.degrees()))
    names = place_names(*centres, sizes)
    if telling_columns(members.features).place is None or not names:
        return names
    codes, places = _own_places(members.features)
    best, shares = members.commonest(codes[members.rows])
    uses, coordinates = Counter(best.tolist()), _coordinate_names(*centres, sizes)
    for cluster in np.flatnonzero((best >= 0) & (shares >= _LEAST_SHARE)):
        name = places[best[cluster]] + ("" if shares[cluster] > 0.5 else " and nearby")
        names[cluster] = name if uses[best[cluster]] == 1 else f"{name} ({coordinates[cluster]})"
    return names


@remembered
def _own_places(features: Features) -> tuple[np.ndarray, pd.Index]:
    cells = features.table.frame[telling_columns(features).place].astype("string")
    return pd.factorize(cells.str.replace(_BEARING, "", regex=True))


def place_names(latitudes: np.ndarray, longitudes: np.ndarray, sizes: np.ndarray) -> list[str]:
    """Each place as "3 km from Lyon, FR", or by its coordinates where a town would not tell it apart.

    `sizes` say how many degrees each is across. Those on one spot, such as visits to one house, share a town.
    """
    known = towns()
    asked = np.radians(np.column_stack([latitudes, longitudes]))
    found, angles = nearest(np.radians(known[["latitude", "longitude"]].to_numpy()), asked, ON_GLOBE)
    kilometres = np.rint(angles * EARTH_RADIUS / 1000).astype(int).tolist()
    names, countries = (known[column].take(found).tolist() for column in ("name", "country"))
    by_town = pd.DataFrame(np.column_stack([latitudes, longitudes, sizes])).groupby(found)
    low, high = (by_town.transform(end).to_numpy() for end in ("min", "max"))
    is_alone = np.hypot(*(high - low).T[:2]) <= high[:, 2]
    is_nearest = pd.Series(angles).groupby(found).rank(method="first").to_numpy() == 1
    reaches = np.where(is_alone, _NEAR_KM, np.where(is_nearest, _IN_TOWN_KM, -1))
    texts = _coordinate_names(latitudes, longitudes, sizes)
    for at in np.flatnonzero(kilometres <= reaches):
        texts[at] = (f"{kilometres[at]} km from " if kilometres[at] else "") + f"{names[at]}, {countries[at]}"
    return texts


def _coordinate_names(latitudes: np.ndarray, longitudes: np.ndarray, sizes: np.ndarray) -> list[str]:
    """Such as "45.76° N, 4.84° E", with two to five decimals: the last is at most half of the size."""
    decimals = np.ceil(-np.log10((sizes / 2).clip(2e-5, 2e-2))).astype(int).tolist()
    return [
        f"{abs(north):.{digits}f}° {'NS'[north < 0]}, {abs(east):.{digits}f}° {'EW'[east < 0]}"
        for north, east, digits in zip(latitudes.tolist(), longitudes.tolist(), decimals, strict=True)
    ]


def credit_for(*tables: pd.DataFrame) -> str:
    """The credit that these tables of clusters or places owe, which is none unless they name a town."""
    texts = (str(text) for table in tables for text in table.filter(["place", "near"]).to_numpy().ravel())
    named = {re.sub(r"^\d+ km from ", "", text) for text in texts}
    return TOWNS_CREDIT if named and (towns()["name"] + ", " + towns()["country"]).isin(named).any() else ""


def geometry_columns(members: Members) -> dict[str, np.ndarray | list[str]]:
    """Columns for the table of clusters, with one entry a cluster. Most tables get none.

    On the globe they are the place, the radius from the centre to the furthest member, and the area within
    the outline. In the sky there is the radius. For coordinates they are the convex hull's area or volume,
    and the density, which is NaN for a flat hull.
    """
    features = members.features
    if features.space.distance.on_globe:
        places, areas = whereabouts(members), _areas(outlines(members))
        radii = (_radii(members) * EARTH_RADIUS).round(6)  # or equal points would be nanometres apart
        return {"place": places, "radius (m)": radii, "area (m²)": areas}
    if features.space.distance.on_sky:
        return {"radius (deg)": np.degrees(_radii(members)).round(11)}
    if not _has_coordinates(features):
        return {}
    columns = features.space.columns
    name, power = ("area", "²") if len(columns) == 2 else ("volume", "³")
    counts = members.sizes if features.weights is None else members.sums(features.weights[members.order])
    with np.errstate(over="ignore"):
        extents = np.array([*map(convex_size, members.split(features.values[members.order]))])
        densities = counts / np.where(extents > 0, extents, np.nan)
    units = [unit_of(features.table, column, features.space) for column in columns]
    if not all(units):
        return {name: extents, "density": densities}
    unit = units[0] + power if len(set(units)) == 1 else "·".join(units)
    return {f"{name} ({unit})": extents, f"density (per {unit})": densities}


def _has_coordinates(features: Features) -> bool:
    space = features.space
    axes = {*features.table.coordinates, *plane_axes(space.columns)}
    # Coordinates may have tolerances and still be coordinates, as when a microscope is less sharp in z.
    is_unscaled = space.scaling in ("none", "tolerance") and not (space.distance.by_direction or space.logs)
    return is_unscaled and len(space.columns) in (2, 3) and axes.issuperset(space.columns)


def _radii(members: Members) -> np.ndarray:
    """In radians."""
    (north, east), (centre, meridian) = np.radians(members.degrees()), np.radians(members.centres_on_sphere())
    turn = east - meridian[members.labels]
    haversines = np.sin((north - centre[members.labels]) / 2) ** 2
    haversines += np.cos(north) * np.cos(centre)[members.labels] * np.sin(turn / 2) ** 2
    return 2 * np.arcsin(np.sqrt(np.maximum.reduceat(haversines, members.starts).clip(0, 1)))
