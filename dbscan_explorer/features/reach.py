"""What ε means in each column's own units."""

import math
from collections.abc import Sequence

import numpy as np

from dbscan_explorer.features.conversion import is_length, symbol_of
from dbscan_explorer.features.geography import plane_axes
from dbscan_explorer.features.points import Features
from dbscan_explorer.features.units import format_eps, format_span, unit_of
from dbscan_explorer.wording import counted, list_of, quoted


def reach(features: Features, eps: float) -> np.ndarray:
    """How far a neighbour can be in each column alone, in its own units; under log, up from the median."""
    scaler = features.scaler
    if not scaler.has_logs:
        with np.errstate(over="ignore"):
            return eps * scaler.spread
    return scaler.undo(features.median_point + eps) - scaler.undo(features.median_point)


def reach_sentence(features: Features, eps: float, most: int = 4) -> str:
    """What ε means in the first `most` columns, such as "up to 10.0 cm, or 19.1 kg"."""
    table, space = features.table, features.space
    if features.reduction:
        where = "in the combined columns" if space.projection else "in the reduced space"
        return f"up to {format_eps(eps, '')} apart {where}"
    if space.distance.on_sphere:
        where = "over the Earth's surface" if space.distance.on_globe else "on the sky"
        return f"up to {format_eps(eps, features.eps_unit)} {where}"
    if space.common_unit and features.eps_unit:
        return f"up to {format_eps(eps, features.eps_unit)}, with every column converted to that unit"
    if space.distance.by_direction:
        return f"up to an angle of {math.degrees(math.acos(max(-1, 1 - eps))):.3g}° between rows"
    if features.columns != space.columns:
        return f"up to {format_eps(eps, '')} apart, over all the values"
    is_box = space.distance.power == math.inf
    columns = space.columns[:most]
    spans = [format_span(table, *pair) for pair in zip(columns, reach(features, eps), strict=False)]
    if space.scaling == "none" and len(space.columns) > 1 and len(set(spans)) == 1:
        return f"up to {spans[0]} in {'each' if is_box else 'any one'} column"
    units = [span.partition(" ")[2] for span in spans]
    if not all(units) or len(set(units)) < len(units) or len(space.columns) > 2:
        spans = [f"{span} in {column}" for span, column in zip(spans, columns, strict=True)]
    if space.distance.on_sky:
        angle = 2 * math.degrees(math.asin(min(math.radians(eps * features.scaler.spread[0]) / 2, 1)))
        spans[:2] = [f"{angle:.3g} deg on the sky"]
    sentence = "up to " + (", and " if is_box else ", or ").join(spans)
    if len(space.columns) > most:
        sentence += f", and likewise in {counted(len(space.columns) - most, 'more column')}"
    growth = ", upwards from the median; it grows with the values" if features.scaler.has_logs else ""
    return sentence + growth


def limits_in_words(features: Features) -> str:
    """Such as "2 days in time"."""
    return list_of([f"{format_span(features.table, c, limit)} in {c}" for c, limit in features.space.within])


def dominance_sentence(features: Features) -> str | None:
    """A warning if units are mixed, or if one column decides nearly all of the distance by accident."""
    space = features.space
    is_balanced = space.position == space.columns or space.scaling == "tolerance" or space.projection
    if not features.columns or len(space.columns) < 2 or is_balanced:
        return None
    units = (symbol_of(unit_of(features.table, column)) for column in space.columns)
    lengths = list(dict.fromkeys(filter(is_length, units)))
    if len(lengths) > 1 and space.scaling == "none" and not space.common_unit:
        return (
            f"The columns are in {list_of(lengths)}, and their numbers are compared without conversion. "
            "Choose the lengths alone to have them converted, or use standard scaling or tolerances."
        )
    sample = features.sample / (np.abs(features.sample).max() or 1)  # so that no square overflows
    from_centre = sample if space.distance.by_direction else sample - sample.mean(axis=0)
    parts = (np.abs(from_centre) ** min(space.distance.power, 2)).mean(axis=0)
    widest = parts[: len(features.columns)].argmax()
    share = parts[widest] / parts.sum() if np.count_nonzero(parts) > 1 else 0
    # Coordinates get a higher threshold, since one axis rightly dominates on a long, narrow site.
    if share < (0.999 if len(plane_axes(space.columns)) == len(space.columns) else 0.95):
        return None
    return (
        f"{quoted(features.columns[widest])} decides {min(share, 0.99):.0%} of the distance, "
        "so the other columns hardly count. Standard scaling or tolerances give each a say."
    )


def diagonal_eps(features: Features, tolerances: Sequence[float]) -> float:
    """ε under min-max scaling: the diagonal of the box whose sides are the scaled tolerances."""
    ranges = np.array([np.ptp(column) for column in features.values.T])
    sides = np.asarray(tolerances, dtype=float)[ranges > 0] / ranges[ranges > 0]
    return float(np.linalg.norm(sides, features.space.distance.power)) if len(sides) else 1.0
