"""The hulls of clusters, from GEOS and Qhull. Both load slowly, so they are imported when needed."""

from contextlib import suppress
from typing import Any

import numpy as np

from dbscan_core.parallel import checkpoint
from dbscan_explorer.features.columns import sample_of

# An outline's edge gives way when it is longer than this many mean spacings of the points, and than this
# share of the convex hull's perimeter. Chosen by eye: blobs stay round, and crescents are followed.
_SPACINGS, _PERIMETER_SHARE = 5.0, 1 / 30
_POINTS_A_ROUND = 2_000  # GEOS takes some hundredths of a second for their concave hull


def _rounding(points: np.ndarray) -> float:
    """A hull that is thinner than this is flat, but for the rounding of its coordinates."""
    return 4 * np.spacing(np.abs(points).max())


def convex_size(points: np.ndarray) -> float:
    """The area or the volume of the convex hull."""
    from scipy.spatial import ConvexHull, QhullError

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
