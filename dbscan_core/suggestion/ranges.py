"""The range of eps over which a result holds, and short decimals for it."""

from collections.abc import Iterator
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context

import numpy as np

from dbscan_core.metrics import Floats
from dbscan_core.suggestion.rows import Rows, SpanningTree

CLEARANCE = 1.001  # keeps an eps clear of the distance that it was taken from
_DRIFT = 0.05  # how far a result may move and still hold, and eps to become a short decimal
_OPEN_END = 2.0  # the factor on eps at which a range ends if nothing ends it sooner
_HAIR = 1e-9  # keeps a value clear of tied distances, where rounding would decide the result
_DIGITS, _MOST_DIGITS = 3, 9  # as many as the app shows, and as stay clear of `_HAIR`


def noise_share(rows: Rows, tree: SpanningTree, eps: float) -> float:
    return float(rows.copies @ (tree.hierarchy.join_distances > eps) / rows.copies.sum())


def holding_range(rows: Rows, tree: SpanningTree, eps: float, unit: float) -> tuple[float, float]:
    """A result *holds* while its count of clusters moves by 5% at most, so not at all below 20, and
    the shares of noise and of the largest cluster move by 5 points at most. The ends are rounded inwards.
    """
    hierarchy = tree.hierarchy
    joins = np.sort(np.repeat(hierarchy.join_distances, rows.copies))
    joined, drift = int(joins.searchsorted(eps, "right")), int(_DRIFT * len(joins))
    low = max(joins[joined - drift - 1] if joined > drift else 0, eps / _OPEN_END)
    high = min(joins[joined + drift] if joined + drift < len(joins) else np.inf, eps * _OPEN_END)
    changes = np.concatenate([[low, eps], hierarchy.core_distances, tree.edges.eps])
    changes = np.unique(changes[(changes >= low) & (changes <= high)])
    clusters, _, largest = hierarchy.profile(changes)
    at = changes.searchsorted(eps)
    differs = np.abs(clusters - clusters[at]) > _DRIFT * clusters[at]
    differs |= np.abs(largest - largest[at]) > _DRIFT
    below, above = differs[at::-1].argmax(), differs[at:].argmax()  # 0 where nothing differs
    low, high = changes[at - below + 1] if below else low, changes[at + above] if above else high
    low = min(rounded(low * (1 + _HAIR), unit, ROUND_CEILING), eps)
    return low, max(rounded(high * (1 - _HAIR), unit, ROUND_FLOOR), eps)


def short_decimals(eps: float, unit: float, ties: Floats) -> Iterator[float]:
    """Values near `eps`, and clear of the sorted `ties`, with one significant digit in `unit`, then two..."""
    for digits in range(1, _MOST_DIGITS + 1):
        either_side = {rounded(eps, unit, way, digits) for way in (ROUND_FLOOR, ROUND_CEILING)}
        for short in sorted(either_side, key=lambda value: abs(value - eps)):
            is_tied = np.ptp(ties.searchsorted([short * (1 - _HAIR), short * (1 + _HAIR)]))
            if abs(short / eps - 1) <= _DRIFT and not is_tied:
                yield short


def rounded(eps: float, unit: float, way: str = ROUND_HALF_EVEN, digits: int = _DIGITS) -> float:
    return float(Context(digits, way).create_decimal(float(eps * unit))) / unit
