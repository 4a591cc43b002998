"""Clusters of positions in words: where they lie, or their shape and size among coordinates."""

import numpy as np

from dbscan_explorer.features.units import format_number, name_without_unit, unit_of
from dbscan_explorer.summary.geometry import diameter, geometry_columns, whereabouts
from dbscan_explorer.summary.members import Members

_ROWS_FOR_A_SHAPE, _ROWS_FOR_A_HOLE = 20, 50
_THOUSANDFOLD = {"nm": "µm", "µm": "mm", "mm": "m", "m": "km"}
_ELONGATED = 2.5  # length over width
# In squared Mahalanobis distances: a disc has 7% of its rows within this, and their variance is 1.3.
_MIDDLE, _EMPTY, _FILLED, _RING_VARIANCE = 0.3, 0.015, 0.06, 0.6


def locations(members: Members) -> list[str]:
    """Each cluster's place on a map, or its coordinates in the sky."""
    if not members.features.space.distance.on_sky:
        return whereabouts(members)
    across, up = map(name_without_unit, members.features.space.position)
    centres = zip(*members.centres_on_sphere(), strict=True)
    return [f"{across} {round(x, 2) % 360:.2f}°, {up} {y:+.2f}°" for y, x in centres]


def shapes(members: Members) -> list[str]:
    """Such as "ring, 2.1 m across, area 3.4 m²". The length is left out where the units differ."""
    features, values = members.features, members.features.values[members.order]
    if not len(values):
        return []
    offsets = values - (members.sums(values) / members.sizes[:, None])[members.labels]
    scatter = np.stack([members.sums(offsets * column[:, None]) for column in offsets.T], axis=1)
    variances, axes = np.linalg.eigh(scatter / members.sizes[:, None, None])
    spreads = np.sqrt(variances[:, -2:].clip(1e-300))
    across, along = ((offsets * axes[members.labels, :, axis]).sum(axis=1) for axis in (-2, -1))
    with np.errstate(all="ignore"):
        squares = (across / spreads[members.labels, 0]) ** 2 + (along / spreads[members.labels, 1]) ** 2
        middle = members.means(squares < _MIDDLE)
        is_hollow = (middle < _EMPTY) & (members.sizes >= _ROWS_FOR_A_HOLE)
        words = {
            "": members.sizes < _ROWS_FOR_A_SHAPE,
            "ring": is_hollow & (members.means((squares - 2) ** 2) < _RING_VARIANCE),
            "curved": is_hollow & (variances[:, -2] > 1e-12 * variances[:, -1]),
            "elongated": spreads[:, 1] > _ELONGATED * spreads[:, 0],
            "flat": variances[:, -2] > (2 * _ELONGATED) ** 2 * variances[:, 0].clip(0),
            "compact": middle > _FILLED,
        }
    parts = [np.select(list(words.values()), list(words), "").tolist()]
    if len(units := {unit_of(features.table, column, features.space) for column in features.columns}) == 1:
        lengths = map(diameter, members.split(values))
        parts.append([f"{_rough(length, *units)} across" if length else "one spot" for length in lengths])
    for title, extents in list(geometry_columns(members).items())[:1]:
        name, _, unit = title.removesuffix(")").partition(" (")
        parts.append([f"{name} {_rough(float(extent), unit)}" if extent else "" for extent in extents])
    return [", ".join(filter(None, own)) for own in zip(*parts, strict=True)]


def _rough(number: float, unit: str) -> str:
    """An area or a volume of a million or more goes into the next larger unit."""
    if number >= 1e6 and unit[-1:] in ("²", "³") and unit[:-1] in _THOUSANDFOLD:
        return _rough(number / (1e6 if unit[-1] == "²" else 1e9), _THOUSANDFOLD[unit[:-1]] + unit[-1])
    return f"{format_number(float(f'{number:.2g}'))} {unit}".strip()
